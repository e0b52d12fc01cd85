import { readManifestList } from '@firnlake/format/manifest/manifest-list'
import { readManifest } from '@firnlake/format/manifest/manifest-reader'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import {
  currentSchema,
  erasedMs,
  partitioningOf,
  type TableMetadata,
} from '@firnlake/format/metadata/table-metadata'
import { isThinned } from '@firnlake/format/metadata/thinned-history'
import { branchHead, NO_CHANGE, type Operation } from '@firnlake/format/update/operation'
import { ancestorOutside, uncommittedSnapshots } from '@firnlake/format/update/table-draft'
import { getOrCreate } from '@firnlake/model/collections'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, show, unlessMissing } from '@firnlake/model/errors'
import { ALWAYS, type Predicate } from '@firnlake/model/expression/predicate'
import { type ContentFile, fileKey } from '@firnlake/model/files/content-file'
import type { ListedFile, ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { Storage } from '@firnlake/model/storage/storage'
import { DeleteFileIndex } from '../scan/delete-file-index.js'
import { type FileTask, isWrittenBy, planScan, type ScanPlan } from '../scan/plan-scan.js'
import { FilePruner } from '../scan/prune-files.js'

/** What an operation read of a branch, and so what other commits must have left alone. */
export interface Dependency {
  /** Data files that must still be there, with no further rows deleted. */
  readonly files: readonly FileTask[]
  /** True if a commit that only deletes more of their rows does no harm, as when the operation itself only adds position delete files. */
  readonly toleratesDeletes?: boolean
  /** True if the operation's new files keep an old sequence number, as a compaction's do, so that later equality deletes apply to them. */
  readonly toleratesEqualityDeletes?: boolean
  /** For serializable isolation: whether a data file that another commit added would have changed the operation's result. */
  readonly isRelevant?: (file: ContentFile, partitioning: Partitioning) => boolean
}

/** The test for data files that might hold a row for which the predicate holds. */
export function mightHoldMatch(
  predicate: Predicate,
): (file: ContentFile, partitioning: Partitioning) => boolean {
  const pruners = new Map<number, FilePruner>()
  return (file, partitioning) => {
    const pruner = getOrCreate(pruners, file.specId, () => new FilePruner(predicate, partitioning))
    return pruner.partitionMightMatch(file) && pruner.metricsMightMatch(file)
  }
}

/**
 * The operation that changes nothing, and raises `COMMIT_CONFLICT` if a commit since `read` broke the dependency.
 * https://iceberg.apache.org/spec/#commit-conflict-resolution-and-retry
 */
export function requireUndisturbed(
  storage: Storage,
  read: TableState,
  branch: string,
  dependency: Dependency,
): Operation {
  // A transaction's own snapshots are no conflict: each attempt makes them again, on top of what has landed.
  const own = uncommittedSnapshots(read)
  const cleared = new Set(own)
  return {
    async plan(table) {
      const start = await ancestorOutside(read, await branchHead(read, branch), own)
      const head = await branchHead(table, branch)
      const conflict = (snapshotId: bigint | undefined, problem: string): FirnlakeError =>
        new FirnlakeError(
          'COMMIT_CONFLICT',
          `Another commit to ${table.name} conflicts with this operation, which changed nothing: ${problem}. Run it again.`,
          { table: table.name, snapshotId },
        )
      if (table.metadata.formatVersion !== read.metadata.formatVersion) {
        throw conflict(head?.snapshotId, 'it changed the format version')
      }
      if (erasedMs(table.metadata) !== erasedMs(read.metadata))
        throw conflict(head?.snapshotId, 'it erased rows from the history')
      const since = await ancestorsBetween(table, start?.snapshotId, head)
      if (!since) {
        // A long operation outlasts the commits that a writer keeps, but the files of its start wait out a grace period.
        const landed = await ancestorOutside(table, head, own)
        const net = isThinned(table)
          ? await netEffect(storage, table, start, landed, dependency).catch(unlessMissing)
          : undefined
        const problem = net
          ? findConflict(table.metadata, net, dependency)
          : 'came after a rollback, or after an expiry of what was read'
        if (problem)
          throw conflict(
            head?.snapshotId,
            `the commits to ${show(branch)} up to snapshot ${head?.snapshotId} ${problem}`,
          )
        return NO_CHANGE
      }
      for (const snapshot of since.filter(({ snapshotId }) => !cleared.has(snapshotId))) {
        const effect = await effectOf(storage, table.metadata, snapshot, dependency)
        const problem = effect && findConflict(table.metadata, effect, dependency)
        if (problem) throw conflict(snapshot.snapshotId, `snapshot ${snapshot.snapshotId} ${problem}`)
        cleared.add(snapshot.snapshotId)
      }
      return NO_CHANGE
    },
  }
}

/** The snapshots after `from` up to `head`, oldest first, or `undefined` if `head` is not known to descend from it. */
export async function ancestorsBetween(
  { history }: TableState,
  from: bigint | undefined,
  head: Snapshot | undefined,
): Promise<Snapshot[] | undefined> {
  const found = new Map<bigint, Snapshot>()
  for (let id = head?.snapshotId; id !== from; id = found.get(id)?.parentId) {
    const snapshot = id === undefined || found.has(id) ? undefined : await history.snapshot(id)
    if (id === undefined || !snapshot) return undefined
    found.set(id, snapshot)
  }
  return [...found.values()].reverse()
}

/** What other commits did that may break a dependency. */
interface Effect {
  /** The paths of data files. */
  readonly removed: ReadonlySet<string>
  readonly addedDeletes: readonly ManifestEntry[]
  /** A new data file that the operation should have seen. */
  readonly added: ContentFile | undefined
}

/** The effect of one snapshot, by its own manifests. */
async function effectOf(
  storage: Storage,
  metadata: TableMetadata,
  snapshot: Snapshot,
  { toleratesDeletes, isRelevant }: Dependency,
): Promise<Effect | undefined> {
  const operation = snapshot.summary?.operation
  if (operation === 'append' && !isRelevant) return undefined
  const manifests = (await readManifestList(storage, snapshot)).filter((manifest) =>
    isWrittenBy(snapshot, manifest),
  )
  // A compaction's files hold no row that is new.
  const wantsAdded = operation !== 'replace'
  let added: ContentFile | undefined
  const entries = await mapConcurrently(manifests, 8, (manifest) => {
    const partitioning = partitioningOf(metadata, manifest.specId)
    const byEntry = ({ snapshotId, status, file }: ManifestEntry): boolean => {
      // When PyIceberg rewrites a file, the entry that removes it keeps the id of the snapshot that added it.
      if (status === 'deleted') return file.content === 'data'
      if (status !== 'added' || snapshotId !== snapshot.snapshotId) return false
      if (file.content !== 'data') return true
      if (wantsAdded && !added && isRelevant?.(file, partitioning)) added = file
      return false
    }
    return readManifest(storage, manifest, partitioning, { byEntry })
  })
  const changed = entries.flat()
  const withStatus = (wanted: ManifestEntry['status']): ManifestEntry[] =>
    changed.filter(({ status }) => status === wanted)

  // Only a pure delete is harmless. An update moves a row to another file, and deleting its old position would miss it.
  const isHarmless = toleratesDeletes && operation === 'delete'
  return {
    removed: new Set(withStatus('deleted').map(({ file }) => file.path)),
    addedDeletes: isHarmless ? [] : withStatus('added'),
    added,
  }
}

/** The effect of all commits between two snapshots, by the files of the two. A compaction's files then pass for new ones. */
async function netEffect(
  storage: Storage,
  table: TableState,
  start: Snapshot | undefined,
  end: Snapshot | undefined,
  { isRelevant }: Dependency,
): Promise<Effect> {
  const plan = (snapshot: Snapshot | undefined): Promise<ScanPlan> =>
    planScan({ storage, table, snapshot, predicate: ALWAYS })
  const [before, after] = [await plan(start), await plan(end)]
  const known = new Set([...before.tasks, ...before.deleteFiles].map(({ file }) => fileKey(file)))
  const live = new Set(after.tasks.map(({ file }) => file.path))
  const isNew = ({ file }: ListedFile): boolean => !known.has(fileKey(file))
  return {
    removed: new Set(before.tasks.map(({ file }) => file.path).filter((path) => !live.has(path))),
    addedDeletes: after.deleteFiles.filter(isNew),
    added: after.tasks.find((task) => isNew(task) && isRelevant?.(task.file, task.partitioning))?.file,
  }
}

/** What an effect has that breaks the dependency, if anything. */
function findConflict(
  metadata: TableMetadata,
  { removed, addedDeletes, added }: Effect,
  { files, toleratesEqualityDeletes }: Dependency,
): string | undefined {
  const gone = removed.size > 0 && files.find(({ file }) => removed.has(file.path))
  if (gone) return `removed or rewrote ${gone.file.path}`

  const harmful = addedDeletes.filter(
    ({ file }) => !(toleratesEqualityDeletes && file.content === 'equality-deletes'),
  )
  const deletes = new DeleteFileIndex(
    harmful,
    (specId) => partitioningOf(metadata, specId),
    currentSchema(metadata),
  )
  const reached = harmful.length > 0 && files.find((task) => deletes.deletesFor(task).length > 0)
  if (reached) return `deleted rows of ${reached.file.path}`

  return added && `added ${added.path}, which may hold rows that it should have seen`
}
