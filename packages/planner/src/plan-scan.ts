import {
  type ContentFile,
  type ManifestEntry,
  type ManifestFile,
  mapConcurrently,
  type Partitioning,
  type Predicate,
  partitioningOf,
  readManifest,
  readManifestList,
  type Snapshot,
  type Storage,
  type TableState,
  throwIfAborted,
} from '@firnlake/format'
import { DeleteIndex } from './delete-index.js'
import { Pruner } from './pruning.js'

const MANIFESTS_IN_FLIGHT = 8

/** One data file to read. */
export interface FileTask {
  readonly file: ContentFile
  readonly partitioning: Partitioning
  readonly sequenceNumber: number
  /** The delete files that reach it. */
  readonly deletes: readonly ManifestEntry[]
  /** Whether metadata proves that the filter holds for every row, so that it need not be applied. */
  readonly allRowsMatch: boolean
}

/** How much a plan left out, and at which level. Files in skipped manifests are never looked at. */
export interface PruningReport {
  manifestsRead: number
  manifestsSkipped: number
  filesInSkippedManifests: number
  filesSkippedByPartition: number
  filesSkippedByBounds: number
}

/** The files that a scan must read, oldest first. */
export interface ScanPlan {
  readonly tasks: readonly FileTask[]
  readonly pruning: Readonly<PruningReport>
}

/** What to plan. */
export interface PlanRequest {
  readonly storage: Storage
  readonly table: TableState
  readonly snapshot: Snapshot | undefined
  readonly predicate: Predicate
  readonly signal?: AbortSignal
}

/** Lists a snapshot's files, pruned by manifest summary, then by partition value, then by column bounds. */
export async function planScan({
  storage,
  table,
  snapshot,
  predicate,
  signal,
}: PlanRequest): Promise<ScanPlan> {
  const pruning = {
    manifestsRead: 0,
    manifestsSkipped: 0,
    filesInSkippedManifests: 0,
    filesSkippedByPartition: 0,
    filesSkippedByBounds: 0,
  }
  const pruners = new Map<number, Pruner>()
  const prunerFor = (specId: number): Pruner => {
    if (!pruners.has(specId))
      pruners.set(specId, new Pruner(predicate, partitioningOf(table.metadata, specId)))
    return pruners.get(specId)!
  }

  const matchingEntries = async (manifest: ManifestFile): Promise<ManifestEntry[]> => {
    throwIfAborted(signal)
    const pruner = prunerFor(manifest.specId)
    const { addedFiles, existingFiles } = manifest.counts
    const isEmpty = addedFiles === 0 && existingFiles === 0
    if (isEmpty || !pruner.manifestMightMatch(manifest)) {
      pruning.manifestsSkipped++
      if (manifest.content === 'data')
        pruning.filesInSkippedManifests += (addedFiles ?? 0) + (existingFiles ?? 0)
      return []
    }
    pruning.manifestsRead++
    return (await readManifest(storage, manifest, pruner.partitioning)).filter(({ status, file }) => {
      if (status === 'deleted') return false
      if (file.content !== 'data') return pruner.partitionMightMatch(file)
      if (!pruner.partitionMightMatch(file)) pruning.filesSkippedByPartition++
      else if (!pruner.metricsMightMatch(file)) pruning.filesSkippedByBounds++
      else return true
      return false
    })
  }

  // Lists put the newest manifest first.
  const manifests = snapshot ? (await readManifestList(storage, snapshot)).reverse() : []
  const entries = (await mapConcurrently(manifests, MANIFESTS_IN_FLIGHT, matchingEntries)).flat()
  const deletes = new DeleteIndex(
    entries.filter(({ file }) => file.content !== 'data'),
    (specId) => prunerFor(specId).partitioning,
  )
  const tasks = entries
    .filter(({ file }) => file.content === 'data')
    .sort((a, b) => a.sequenceNumber - b.sequenceNumber)
    .map((entry): FileTask => {
      const { file, sequenceNumber } = entry
      const pruner = prunerFor(file.specId)
      const allRowsMatch = pruner.mustMatch(file)
      return {
        file,
        partitioning: pruner.partitioning,
        sequenceNumber,
        deletes: deletes.deletesFor(entry),
        allRowsMatch,
      }
    })
  return { tasks, pruning }
}
