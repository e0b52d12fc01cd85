import { ignoring } from '@firnlake/model/errors'
import { NEVER } from '@firnlake/model/expression/predicate'
import { diffTasks } from '@firnlake/planner/history/snapshot-diff'
import { isOlder } from '@firnlake/planner/history/snapshot-lines'
import type { FileTask } from '@firnlake/planner/scan/plan-scan'
import type { RangeCommit, TableAdapter, TableVersion } from '../adapter/table-adapter.js'
import type { FileDelta } from './row-delta.js'
import type { RowReader } from './row-reader.js'

/** Looking at one commit, or planning one file, takes about as long as comparing this many bytes of files. */
const BYTES_PER_STEP = 200

/** A `FileDelta`, and what it costs to find and to read, in bytes of files. */
interface Priced extends FileDelta {
  readonly cost: number
}

/** Whether a version was made after another, or is the same. */
export function isSameOrLater(one: TableVersion, other: TableVersion): boolean {
  if (one.version !== undefined) return one.version >= other.version!
  return !other.snapshot || (one.snapshot !== undefined && !isOlder(one.snapshot, other.snapshot))
}

/** The empty table, with a version's columns. */
export function withoutRows(version: TableVersion): TableVersion {
  return { ...version, snapshot: undefined, plan: (_, signal) => version.plan(NEVER, signal) }
}

/** The files that may hold the reader's rows, and in which two versions differ. */
export async function fileDelta(
  table: TableAdapter,
  before: TableVersion,
  after: TableVersion,
  reader: RowReader,
): Promise<Priced> {
  // A transaction records all that a plan finds, as what it depends on.
  const plan = async (version: TableVersion, other: TableVersion): Promise<readonly FileTask[]> => {
    const beside = table.operations.transaction ? undefined : other.snapshot
    return (await version.plan(reader.predicateFor(version), reader.signal, undefined, beside)).tasks
  }
  const [earlier, later] = [await plan(before, after), await plan(after, before)]
  const files = diffTasks(earlier, later)
  const bytes = [...files.removed, ...files.added].reduce((sum, { file }) => sum + file.sizeInBytes, 0)
  return { ...files, before, after, cost: bytes + BYTES_PER_STEP * (earlier.length + later.length) }
}

/**
 * Deltas that add up to that between two versions. A compaction makes every file differ and changes no row, so if it
 * costs less, there is one for each stretch of commits between compactions.
 */
export async function fileDeltas(
  table: TableAdapter,
  earlier: TableVersion,
  later: TableVersion,
  reader: RowReader,
): Promise<FileDelta[]> {
  const direct = await fileDelta(table, earlier, later, reader)
  const commits = positionOf(later) - positionOf(earlier)
  const budget = direct.cost - BYTES_PER_STEP * commits
  if (direct.removed.length === 0 || direct.added.length === 0 || budget < 0) return [direct]
  // The two may be on different branches, and the versions between them may be gone.
  const stretches = await betweenCompactions(table, earlier, later, reader, budget).catch(
    ignoring('NOT_AN_ANCESTOR', 'SNAPSHOT_EXPIRED', 'SNAPSHOT_NOT_FOUND', 'VERSION_VACUUMED', 'LOG_GAP'),
  )
  return stretches ?? [direct]
}

/** What `commitsSince` knows a version by. */
export function idOf({
  snapshotId,
  version,
}: Pick<TableVersion, 'snapshotId' | 'version'>): bigint | number | null {
  return version ?? snapshotId
}

async function betweenCompactions(
  table: TableAdapter,
  earlier: TableVersion,
  later: TableVersion,
  reader: RowReader,
  budget: number,
): Promise<FileDelta[] | undefined> {
  const { commits, isReplaced } = await table.commitsSince({ from: idOf(earlier), to: idOf(later) })
  if (isReplaced || !commits.some(({ keepsRows }) => keepsRows)) return undefined
  const versionAt = async (commit: RangeCommit | undefined): Promise<TableVersion> => {
    if (!commit || commit === commits.at(-1)) return commit ? later : earlier
    return table.resolve({ snapshotId: commit.snapshotId ?? undefined, version: commit.version })
  }
  const deltas: FileDelta[] = []
  let [start, cost] = [0, 0]
  for (let end = 0; end <= commits.length; end++) {
    if (commits[end]?.keepsRows === false) continue
    if (end > start) {
      const delta = await fileDelta(
        table,
        await versionAt(commits[start - 1]),
        await versionAt(commits[end - 1]),
        reader,
      )
      cost += delta.cost
      if (cost > budget) return undefined
      deltas.push(delta)
    }
    start = end + 1
  }
  return deltas
}

function positionOf({ version, snapshot }: TableVersion): number {
  return version ?? snapshot?.sequenceNumber ?? 0
}
