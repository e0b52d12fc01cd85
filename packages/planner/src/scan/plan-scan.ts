import type { ManifestFile } from '@firnlake/format/manifest/manifest-file'
import { readManifestList } from '@firnlake/format/manifest/manifest-list'
import { requireKnownVersion, type TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { currentSchema } from '@firnlake/format/metadata/table-metadata'
import { mapConcurrently } from '@firnlake/model/concurrency'
import type { Predicate } from '@firnlake/model/expression/predicate'
import type { ListedFile, ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { Storage } from '@firnlake/model/storage/storage'
import { DeleteFileIndex } from './delete-file-index.js'
import { ManifestGroup } from './manifest-group.js'

const MANIFESTS_IN_FLIGHT = 8

/** One data file to read. */
export interface FileTask extends ListedFile {
  readonly partitioning: Partitioning
  readonly sequenceNumber: number
  /** The delete files that apply to it. */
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
  /** The delete files of the partitions that might match, whether or not they still apply to a data file. */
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
  /** May leave out files that this other snapshot has too, under the same deletes. Planning that one beside this leaves out the same. */
  readonly beside?: Snapshot
  /** Sees each task as it is found. A task for which it returns false is left out of the plan, and takes no memory. */
  readonly keep?: (task: FileTask) => boolean
  readonly signal?: AbortSignal
}

/**
 * Lists a snapshot's files, pruned by manifest summary, then by partition value, then by column bounds.
 * https://iceberg.apache.org/spec/#scan-planning
 */
export async function planScan(request: PlanRequest): Promise<ScanPlan> {
  const { storage, table, snapshot, onlyAdded, beside, keep } = request
  requireKnownVersion(table)
  const group = new ManifestGroup(request)
  // Lists put the newest manifest first.
  const listed = snapshot ? (await readManifestList(storage, snapshot)).reverse() : []
  const manifests = beside ? unshared(listed, await readManifestList(storage, beside)) : listed
  const ofDeletes = onlyAdded ? [] : manifests.filter(({ content }) => content === 'deletes')
  const ofData = manifests.filter(
    (manifest) => manifest.content === 'data' && (!onlyAdded || isWrittenBy(snapshot!, manifest)),
  )

  const deleteFiles = await gather(ofDeletes, (manifest) => group.entriesOf(manifest))
  const deletes = new DeleteFileIndex(
    deleteFiles,
    (specId) => group.prunerFor(specId).partitioning,
    currentSchema(table.metadata),
  )
  const tasks = await gather(ofData, async (manifest) => {
    const found: FileTask[] = []
    await group.entriesOf(manifest, (entry, pruner) => {
      const task = {
        file: entry.file,
        manifestPath: entry.manifestPath,
        partitioning: pruner.partitioning,
        sequenceNumber: entry.sequenceNumber,
        deletes: deletes.deletesFor(entry),
        allRowsMatch: pruner.mustMatch(entry.file),
      }
      const isKept = keep?.(task) ?? true
      if (isKept) found.push(task)
      // Told how few entries are kept, the manifest reader copies them, so that they do not pin their whole block.
      return isKept
    })
    return found
  })
  return {
    tasks: tasks.sort((a, b) => a.sequenceNumber - b.sequenceNumber),
    deleteFiles,
    pruning: group.report,
  }
}

/** The manifests, less those of data that both lists have. If their deletes differ, any file may be affected, and all stay. */
function unshared(ours: readonly ManifestFile[], theirs: readonly ManifestFile[]): readonly ManifestFile[] {
  const [inOurs, inTheirs] = [ours, theirs].map((list) => new Set(list.map(({ path }) => path)))
  const isShared = ({ path }: ManifestFile): boolean => inOurs!.has(path) && inTheirs!.has(path)
  const hasSameDeletes = [...ours, ...theirs].every((each) => each.content === 'data' || isShared(each))
  return hasSameDeletes ? ours.filter((each) => each.content !== 'data' || !isShared(each)) : ours
}

/** What is found in the manifests, in their order. */
async function gather<Item>(
  manifests: readonly ManifestFile[],
  find: (manifest: ManifestFile) => Promise<Item[]>,
): Promise<Item[]> {
  const all: Item[] = []
  // `flat` takes ten times as long.
  for (const items of await mapConcurrently(manifests, MANIFESTS_IN_FLIGHT, find))
    for (const item of items) all.push(item)
  return all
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
