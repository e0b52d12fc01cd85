import {
  type ListedFile,
  type ManifestEntry,
  type ManifestFile,
  mapConcurrently,
  mayHaveLiveFiles,
  type Partitioning,
  type Predicate,
  partitioningOf,
  readManifest,
  readManifestList,
  requireKnownVersion,
  type Snapshot,
  type Storage,
  type TableState,
  throwIfAborted,
} from '@firnlake/format'
import { DeleteIndex } from './delete-index.js'
import { Pruner } from './pruning.js'

const MANIFESTS_IN_FLIGHT = 8

/** One data file to read. */
export interface FileTask extends ListedFile {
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
  /** The delete files of the partitions that might match, whether or not they still reach a data file. */
  readonly deleteFiles: readonly ManifestEntry[]
  readonly pruning: Readonly<PruningReport>
}

/** What to plan. */
export interface PlanRequest {
  readonly storage: Storage
  readonly table: TableState
  readonly snapshot: Snapshot | undefined
  readonly predicate: Predicate
  /** Plans only the data files that the snapshot itself added, and no deletes. */
  readonly onlyAdded?: boolean
  readonly signal?: AbortSignal
}

/** Lists a snapshot's files, pruned by manifest summary, then by partition value, then by column bounds. */
export async function planScan({
  storage,
  table,
  snapshot,
  predicate,
  onlyAdded,
  signal,
}: PlanRequest): Promise<ScanPlan> {
  requireKnownVersion(table)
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
    if (!mayHaveLiveFiles(manifest) || !pruner.manifestMightMatch(manifest)) {
      pruning.manifestsSkipped++
      if (manifest.content === 'data')
        pruning.filesInSkippedManifests += (addedFiles ?? 0) + (existingFiles ?? 0)
      return []
    }
    pruning.manifestsRead++
    return (await readManifest(storage, manifest, pruner.partitioning)).filter(
      ({ status, snapshotId, file }) => {
        if (status === 'deleted') return false
        if (onlyAdded && (status !== 'added' || snapshotId !== snapshot?.snapshotId)) return false
        if (file.content !== 'data') return pruner.partitionMightMatch(file)
        if (!pruner.partitionMightMatch(file)) pruning.filesSkippedByPartition++
        else if (!pruner.metricsMightMatch(file)) pruning.filesSkippedByBounds++
        else return true
        return false
      },
    )
  }

  // Lists put the newest manifest first.
  const manifests = snapshot ? (await readManifestList(storage, snapshot)).reverse() : []
  const wanted = onlyAdded
    ? manifests.filter((manifest) => isWrittenBy(snapshot!, manifest) && manifest.content === 'data')
    : manifests
  const entries = (await mapConcurrently(wanted, MANIFESTS_IN_FLIGHT, matchingEntries)).flat()
  const deleteFiles = entries.filter(({ file }) => file.content !== 'data')
  const deletes = new DeleteIndex(deleteFiles, (specId) => prunerFor(specId).partitioning)

  const tasks = entries
    .filter(({ file }) => file.content === 'data')
    .sort((a, b) => a.sequenceNumber - b.sequenceNumber)
    .map((entry): FileTask => {
      const { file, sequenceNumber, manifestPath } = entry
      const pruner = prunerFor(file.specId)
      const allRowsMatch = pruner.mustMatch(file)
      return {
        file,
        manifestPath,
        partitioning: pruner.partitioning,
        sequenceNumber,
        deletes: deletes.deletesFor(entry),
        allRowsMatch,
      }
    })
  return { tasks, deleteFiles, pruning }
}

/** Whether a manifest may record a file that the snapshot added or removed. */
export function isWrittenBy({ snapshotId }: Snapshot, { addedSnapshotId, counts }: ManifestFile): boolean {
  return addedSnapshotId === snapshotId && (counts.addedFiles !== 0 || counts.deletedFiles !== 0)
}

/** A task's live, matching rows, if metadata says. A deletion vector's size is exact; other deletes may overlap. */
export function knownRowCount({ file, deletes, allRowsMatch }: FileTask): number | undefined {
  if (!allRowsMatch || deletes.length > 1) return undefined
  const deleteFile = deletes[0]?.file
  if (!deleteFile) return file.recordCount
  return deleteFile.format === 'puffin' ? file.recordCount - deleteFile.recordCount : undefined
}
