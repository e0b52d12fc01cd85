import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { groupBy } from '@firnlake/model/collections'
import { type ErrorCode, FirnlakeError } from '@firnlake/model/errors'
import { fileKey } from '@firnlake/model/files/content-file'
import { ancestorsBetween } from '../conflicts/detect-conflicts.js'
import { type FileTask, type PlanRequest, planScan } from '../scan/plan-scan.js'
import { requireSnapshot } from './time-travel.js'

/** How a snapshot's data files differ from its parent's. */
export interface SnapshotDiff {
  readonly removed: readonly FileTask[]
  readonly added: readonly FileTask[]
  /** Files that are in both, under other deletes. */
  readonly altered: readonly { readonly before: FileTask; readonly after: FileTask }[]
}

/** The files that may hold rows which a snapshot changed. Without a parent, all its rows are new. */
export async function diffSnapshots(
  request: PlanRequest,
  parent: Snapshot | undefined,
): Promise<SnapshotDiff> {
  const operation = parent && request.snapshot?.summary?.operation
  if (operation === 'replace') return { removed: [], added: [], altered: [] }
  const onlyAdded = operation === 'append'
  const { tasks } = await planScan({ ...request, onlyAdded })
  const earlier = onlyAdded ? [] : (await planScan({ ...request, snapshot: parent })).tasks

  const unmatched = groupBy(earlier, ({ file }) => file.path)
  const deletesOf = ({ deletes }: FileTask): string =>
    deletes
      .map(({ file }) => fileKey(file))
      .sort()
      .join('\n')
  const added: FileTask[] = []
  const altered: SnapshotDiff['altered'][number][] = []
  for (const after of tasks) {
    const before = unmatched.get(after.file.path)?.shift()
    if (!before) added.push(after)
    else if (before.deletes.length !== after.deletes.length || deletesOf(before) !== deletesOf(after))
      altered.push({ before, after })
  }
  return { removed: [...unmatched.values()].flat(), added, altered }
}

/** The snapshots after `from` up to `head`, oldest first. Without `from`, all of its retained ancestry. */
export async function snapshotsSince(
  table: TableState,
  from: bigint | undefined,
  head: Snapshot | undefined,
): Promise<Snapshot[]> {
  const unreadable = (code: ErrorCode, reason: string): Error =>
    new FirnlakeError(
      code,
      `The changes to ${table.name} since snapshot ${from} cannot be read: ${reason}. Scan the table afresh, and go on from that snapshot.`,
      { table: table.name, snapshotId: from },
    )
  if (from !== undefined && !(await table.history.snapshot(from)))
    throw unreadable('SNAPSHOT_EXPIRED', 'it has expired, or never existed')
  const oldest =
    from === undefined && head ? (await table.history.ancestry(head.snapshotId)).at(-1) : undefined
  const start = oldest ? (await requireSnapshot(table, oldest.snapshotId)).parentId : from
  const between = await ancestorsBetween(table, start, head)
  if (between) return between

  // If the head's ancestry ends at an expired parent that is newer than `from`, it may well have led back to `from`.
  const [root, position] = await Promise.all(
    [head && (await table.history.ancestry(head.snapshotId)).at(-1)?.snapshotId, from].map((id) =>
      id === undefined ? id : table.history.snapshot(id),
    ),
  )
  if (root?.parentId !== undefined && position && root.timestampMs >= position.timestampMs)
    throw unreadable('SNAPSHOT_EXPIRED', `snapshot ${root.parentId}, which came after it, has expired`)
  throw unreadable(
    'NOT_AN_ANCESTOR',
    `it is not an ancestor of snapshot ${head?.snapshotId}, so it was rolled back or is on another branch`,
  )
}
