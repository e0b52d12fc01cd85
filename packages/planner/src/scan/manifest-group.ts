import type { ManifestFile } from '@firnlake/format/manifest/manifest-file'
import { mayHaveLiveFiles, readManifest } from '@firnlake/format/manifest/manifest-reader'
import { partitioningOf } from '@firnlake/format/metadata/table-metadata'
import { throwIfAborted } from '@firnlake/model/errors'
import type { EntryOutline, ManifestEntry } from '@firnlake/model/files/content-file'
import { knownSpan, SpanBuilder } from './column-range-cache.js'
import type { PlanRequest, PruningReport } from './plan-scan.js'
import { FilePruner } from './prune-files.js'
import { manifestMightMatch } from './prune-manifests.js'

/** Finds the entries of one manifest after another that a plan needs, and counts what it leaves out. */
export class ManifestGroup {
  readonly report: PruningReport = {
    manifestsRead: 0,
    manifestsSkipped: 0,
    filesInSkippedManifests: 0,
    filesSkippedByPartition: 0,
    filesSkippedByBounds: 0,
  }
  readonly #request: PlanRequest
  readonly #pruners = new Map<number, FilePruner>()

  constructor(request: PlanRequest) {
    this.#request = request
  }

  prunerFor(specId: number): FilePruner {
    const { predicate, table } = this.#request
    if (!this.#pruners.has(specId))
      this.#pruners.set(specId, new FilePruner(predicate, partitioningOf(table.metadata, specId)))
    return this.#pruners.get(specId)!
  }

  /** The live entries that might match, as far as `keep` wants them. */
  async entriesOf(
    manifest: ManifestFile,
    keep: (entry: ManifestEntry, pruner: FilePruner) => boolean = () => true,
  ): Promise<ManifestEntry[]> {
    const { storage, snapshot, onlyAdded, signal } = this.#request
    const { report } = this
    throwIfAborted(signal)
    const pruner = this.prunerFor(manifest.specId)
    const isData = manifest.content === 'data'
    if (
      !mayHaveLiveFiles(manifest) ||
      !manifestMightMatch(manifest, pruner.partitionFilter, pruner.partitioning)
    ) {
      const { addedFiles = 0, existingFiles = 0 } = manifest.counts
      report.manifestsSkipped++
      if (isData) report.filesInSkippedManifests += addedFiles + existingFiles
      return []
    }
    report.manifestsRead++

    // Ranges that earlier plans found can rule the manifest out unread. They are used only where every file would
    // be tested by its bounds, so that the report is the same either way.
    const columns = isData && !onlyAdded && !pruner.usesPartitions ? pruner.columns : []
    const spans = new Map(columns.map((field) => [field.id, knownSpan(storage, manifest, field)]))
    const known = [...spans.values()].find((span) => span !== undefined)
    if (known && !pruner.rangesMightMatch(({ id }) => spans.get(id)?.range)) {
      report.filesSkippedByBounds += known.files
      return []
    }
    const builders = columns.filter(({ id }) => !spans.get(id)).map((field) => new SpanBuilder(field))

    const byOutline = (outline: EntryOutline): boolean => {
      const { status, snapshotId, content } = outline
      if (status === 'deleted') return false
      // Deletes are planned first, so one found among the data would come too late.
      if ((content === 'data') !== isData)
        throw new Error(`it is listed as ${manifest.content}, but has ${content}`)
      if (onlyAdded && (status !== 'added' || snapshotId !== snapshot?.snapshotId)) return false
      if (!isData) return pruner.partitionMightMatch(outline)
      for (const builder of builders) builder.add(pruner.columnRange(outline, builder.field))
      if (!pruner.partitionMightMatch(outline)) report.filesSkippedByPartition++
      else if (!pruner.metricsMightMatch(outline)) report.filesSkippedByBounds++
      else return true
      return false
    }
    const byEntry = (entry: ManifestEntry): boolean => keep(entry, pruner)
    const entries = await readManifest(storage, manifest, pruner.partitioning, { byOutline, byEntry })
    for (const builder of builders) builder.remember(storage, manifest)
    return entries
  }
}
