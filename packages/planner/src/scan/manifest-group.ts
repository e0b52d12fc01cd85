import { liveFileCount, type ManifestFile, mayHaveLiveFiles } from '@firnlake/format/manifest/manifest-file'
import { readManifest } from '@firnlake/format/manifest/manifest-reader'
import { partitioningOf } from '@firnlake/format/metadata/table-metadata'
import { throwIfAborted } from '@firnlake/model/errors'
import type { EntryOutline, ManifestEntry } from '@firnlake/model/files/manifest-entry'
import { ColumnRangeBuilder, cachedRange } from './column-range-cache.js'
import type { PlanRequest, PruningReport } from './plan-scan.js'
import { FilePruner } from './prune-files.js'
import { manifestMightMatch } from './prune-manifests.js'

/** Reads a snapshot's manifests for one plan. It prunes each manifest, then the files in it, and counts what it leaves out. */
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

  /** The live entries that might match, and that `keep` accepts. */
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
      report.manifestsSkipped++
      if (isData) report.filesInSkippedManifests += liveFileCount(manifest)
      return []
    }
    report.manifestsRead++

    // Column ranges that earlier plans cached can prune the manifest unread. They are used only where every file would
    // be tested by its bounds, so that the report is the same with and without the cache.
    const columns = isData && !onlyAdded && !pruner.usesPartitions ? pruner.columns : []
    const cached = new Map(columns.map((field) => [field.id, cachedRange(storage, manifest, field)]))
    const known = [...cached.values()].find((each) => each !== undefined)
    if (known && !pruner.rangesMightMatch(({ id }) => cached.get(id)?.range)) {
      report.filesSkippedByBounds += known.files
      return []
    }
    const builders = columns.filter(({ id }) => !cached.get(id)).map((field) => new ColumnRangeBuilder(field))

    const byOutline = (outline: EntryOutline): boolean => {
      const { status, snapshotId, content } = outline
      if (status === 'deleted') return false
      // Deletes are planned first, so a delete file in a data manifest would be found too late.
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
    const outlinesSplits = pruner.columns.some(({ type }) => type.kind === 'uuid')
    const entries = await readManifest(storage, manifest, pruner.partitioning, {
      byOutline,
      byEntry,
      outlinesSplits,
    })
    for (const builder of builders) builder.remember(storage, manifest)
    return entries
  }
}
