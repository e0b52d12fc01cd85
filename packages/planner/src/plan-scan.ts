import {
  type ContentFile,
  FirnlakeError,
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
import { Pruner } from './pruning.js'

const MANIFESTS_IN_FLIGHT = 8

/** One data file to read. */
export interface FileTask {
  readonly file: ContentFile
  readonly partitioning: Partitioning
  readonly sequenceNumber: number
  /** Whether metadata proves that the filter holds for every row, so that it need not be applied. */
  readonly allRowsMatch: boolean
}

/** How much a plan left out, and at which level. Files in skipped manifests are never looked at. */
export interface PruningReport {
  manifestsRead: number
  manifestsSkipped: number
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
    const isEmpty = manifest.counts.addedFiles === 0 && manifest.counts.existingFiles === 0
    if (isEmpty || !pruner.manifestMightMatch(manifest)) {
      pruning.manifestsSkipped++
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
  const deletes = entries.find(({ file }) => file.content !== 'data')
  if (deletes) {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Table ${table.name} has ${deletes.file.content.replace('-', ' ')}, which firnlake cannot apply. Compact the table with the engine that wrote them.`,
      { table: table.name, file: deletes.file.path },
    )
  }
  const tasks = entries
    .sort((a, b) => a.sequenceNumber - b.sequenceNumber)
    .map(({ file, sequenceNumber }): FileTask => {
      const pruner = prunerFor(file.specId)
      return { file, partitioning: pruner.partitioning, sequenceNumber, allRowsMatch: pruner.mustMatch(file) }
    })
  return { tasks, pruning }
}
