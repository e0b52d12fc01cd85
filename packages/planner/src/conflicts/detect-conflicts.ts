import { readManifestList } from '@firnlake/format/manifest/manifest-list'
import { readManifest } from '@firnlake/format/manifest/manifest-reader'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { currentSchema, partitioningOf, type TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { branchHead, NO_CHANGE, type Operation } from '@firnlake/format/update/operation'
import { ancestorOutside, uncommittedSnapshots } from '@firnlake/format/update/table-draft'
import { getOrCreate } from '@firnlake/model/collections'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, show } from '@firnlake/model/errors'
import type { Predicate } from '@firnlake/model/expression/predicate'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { Storage } from '@firnlake/model/storage/storage'
import { DeleteFileIndex } from '../scan/delete-file-index.js'
import { type FileTask, isWrittenBy } from '../scan/plan-scan.js'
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
      const since = await ancestorsBetween(table, start?.snapshotId, head)
      if (!since) {
        throw conflict(
          head?.snapshotId,
          `${show(branch)} is now at snapshot ${head?.snapshotId}, after a rollback or an expiry of what was read`,
        )
      }
      for (const snapshot of since.filter(({ snapshotId }) => !cleared.has(snapshotId))) {
        const problem = await findConflict(storage, table.metadata, snapshot, dependency)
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

/** What another commit's snapshot did that breaks the dependency, if anything. */
async function findConflict(
  storage: Storage,
  metadata: TableMetadata,
  snapshot: Snapshot,
  { files, toleratesDeletes, toleratesEqualityDeletes, isRelevant }: Dependency,
): Promise<string | undefined> {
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

  const removed = new Set(withStatus('deleted').map(({ file }) => file.path))
  const gone = removed.size > 0 && files.find(({ file }) => removed.has(file.path))
  if (gone) return `removed or rewrote ${gone.file.path}`

  // Only a pure delete is harmless. An update moves a row to another file, and deleting its old position would miss it.
  const isHarmless = toleratesDeletes && operation === 'delete'
  const harmful = withStatus('added').filter(
    ({ file }) => !isHarmless && !(toleratesEqualityDeletes && file.content === 'equality-deletes'),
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
