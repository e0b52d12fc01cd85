import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import type { TableAdapter, TableVersion, VersionSelector } from '../adapter/table-adapter.js'
import { twinsOf } from '../diff/common-columns.js'
import { idOf, withoutRows } from '../diff/file-deltas.js'

/** A commit, as the versions on either side of it. */
export interface Commit {
  readonly before: TableVersion
  readonly after: TableVersion
}

/** A commit in words, as in `snapshot 123`. */
export function labelOf({ snapshotId, version }: VersionSelector): string {
  return version === undefined ? `snapshot ${snapshotId}` : `version ${version}`
}

/** Finds a commit that can be reverted in `head`, or raises the reason why it cannot. */
export async function findCommit(
  table: TableAdapter,
  selector: VersionSelector,
  head: TableVersion,
): Promise<Commit> {
  const after = await table.resolve(selector)
  const { snapshot, version } = after
  const refusal = (code: FirnlakeError['code'], reason: string, cause?: unknown): FirnlakeError =>
    new FirnlakeError(code, `Cannot revert ${labelOf(selector)} of ${table.name}: ${reason}.`, {
      table: table.name,
      ...(snapshot ? { snapshotId: snapshot.snapshotId } : { version }),
      cause,
    })
  const replaced = (): FirnlakeError =>
    refusal('TABLE_REPLACED', 'it or a later commit replaced the table. Go back across that with restore')

  const { snapshots } = table.capabilities
  if (snapshots) {
    const line = head.snapshotId === null ? [] : await snapshots.ancestry(head.snapshotId)
    if (!line.some(({ snapshotId }) => snapshotId === after.snapshotId))
      throw refusal(
        'NOT_AN_ANCESTOR',
        'it is not in the history of the branch. It was rolled back already, is on another branch, or is from before the table was replaced',
      )
  }
  const parent = snapshot ? { snapshotId: snapshot.parentId } : { version: version! - 1 }
  if (snapshot ? snapshot.parentId === undefined : version === 0) {
    // A replacement starts a new line of snapshots, and so has no parent either. Nor has any snapshot of BigQuery's.
    const log = (await snapshots?.listLog()) ?? []
    const isFirst = log.findIndex(({ snapshotId }) => snapshotId === after.snapshotId) <= 0
    if (!isFirst || snapshot?.summary?.operation === 'replace') throw replaced()
    return { before: withoutRows(after), after }
  }
  const before = await table.resolve(parent).catch((error) => {
    if (!hasCode(error, 'SNAPSHOT_NOT_FOUND', 'SNAPSHOT_EXPIRED')) throw error
    throw refusal(
      'SNAPSHOT_EXPIRED',
      'what the table held just before it has expired or been thinned away. Use diff from an earlier version to find the rows',
      error,
    )
  })
  // Rows come back without a column that has been dropped, but must not be cut to the columns of another table.
  const losesColumn = twinsOf(before, before.schema.fields, head, head.schema.fields).includes(undefined)
  if (losesColumn && (await table.commitsSince({ from: idOf(before), to: idOf(head) })).isReplaced)
    throw replaced()
  return { before, after }
}
