import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { CommitRange, TableAdapter, TableVersion, VersionSelector } from '../adapter/table-adapter.js'
import { twinsOf } from '../diff/common-columns.js'
import { fileDelta, idOf } from '../diff/file-deltas.js'
import { RowReader } from '../diff/row-reader.js'
import { labelOf, versionBefore } from '../diff/version-before.js'

/** A commit, as the versions on either side of it, and the commits since. */
export interface Commit {
  readonly before: TableVersion
  readonly after: TableVersion
  readonly later: CommitRange
}

/** Finds a commit that can be reverted in `head`, or raises the reason why it cannot. */
export async function findCommit(
  table: TableAdapter,
  selector: VersionSelector,
  head: TableVersion,
): Promise<Commit> {
  const after = await table.resolve(selector)
  const refuse = (code: FirnlakeError['code'], reason: string): never => {
    const message = `Cannot revert ${labelOf(after)} of ${table.name}: ${reason}.`
    throw new FirnlakeError(code, message, {
      table: table.name,
      snapshotId: selector.snapshotId,
      version: selector.version,
    })
  }
  const outside = (): never =>
    refuse(
      'NOT_AN_ANCESTOR',
      'it is not in the history of the branch. It was rolled back already, is on another branch, or is from before the table was replaced',
    )
  const since = (version: TableVersion): Promise<CommitRange> =>
    table
      .commitsSince({ from: idOf(version), to: idOf(head) })
      .catch((error) => (hasCode(error, 'NOT_AN_ANCESTOR') ? outside() : Promise.reject(error)))

  if (idOf(head) === null) outside()
  if (table.operations.transaction && after.version !== undefined && after.version === head.version) {
    const own = await fileDelta(table, after, head, new RowReader(head, ALWAYS, undefined))
    if (own.added.length + own.removed.length + own.altered.length > 0)
      refuse(
        'INVALID_ARGUMENT',
        "this transaction's own writes report that number too, and have no version until it commits. Revert it before any write",
      )
  }
  const later = await since(after)
  const before = await versionBefore(table, after)
  if (idOf(before) === idOf(after) || idOf(before) === null) return { before, after, later }

  const startsAnew = after.snapshot && after.snapshot.parentId === undefined
  const range = startsAnew ? undefined : await since(before)
  // Rows come back without a column that has been dropped, but must not be cut to the columns of another table.
  const losesColumn = twinsOf(before, before.schema.fields, head, head.schema.fields).includes(undefined)
  if (
    !range ||
    (range.isReplaced && losesColumn) ||
    range.commits.some(({ operation }) => operation?.includes('REPLACE TABLE'))
  )
    refuse('TABLE_REPLACED', 'it or a later commit replaced the table. Go back across that with restore')
  return { before, after, later }
}
