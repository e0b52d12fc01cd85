import { FirnlakeError, show } from '@firnlake/model/errors'
import { ALWAYS, type Predicate } from '@firnlake/model/expression/predicate'
import { findColumn } from '@firnlake/model/schema/columns'
import { showsRename } from '@firnlake/model/schema/departed-columns'
import type { WritableVersion } from '../adapter/table-adapter.js'
import type { MergeSource } from '../write/merge-source.js'
import { Prober } from '../write/probe.js'
import { type ConsumedRows, consumerOfApp } from './consume.js'

// Where `applyChanges` could not leave its target equal to the source, it refuses the commit.

const AFRESH = 'Reset the consumer with resetConsumer, and delete the rows of this table'

/** Refuses a commit that does not begin where the last one that the table applied ended. */
export function requireInStep(table: string, rows: ConsumedRows, applied: bigint | undefined): void {
  const { previous, appId } = rows
  if (previous === undefined || applied === previous) return
  throw applied !== undefined && applied > previous
    ? outOfStep(
        table,
        rows,
        'has applied a commit that was never acknowledged, and the source has since merged that one with later ones',
        AFRESH,
      )
    : outOfStep(
        table,
        rows,
        'lacks an earlier commit. That was passed over or rolled back, or the table is new',
        `${AFRESH}. Or go on without that commit, by resetTxnApplication('${appId}', ${previous}n)`,
      )
}

/** Refuses the first commit after a reset if it would leave rows from before that behind. */
export async function requireCleanReset(
  target: WritableVersion,
  rows: ConsumedRows,
  keys: MergeSource | undefined,
): Promise<void> {
  // Replaying changes by key ends in the right rows. Starting afresh does only if it leaves no old row behind.
  if ((rows.isStart || !keys) && (await hasRows(target, ALWAYS, keys)))
    throw outOfStep(
      target.tableName,
      rows,
      'holds rows from before the consumer was reset, which the source may have deleted or may send again',
      `Delete its rows, or keep them with dropTxnApplication('${rows.appId}')`,
    )
}

/** Refuses a source's first commit if it would leave behind the rows of a table that was dropped and made again. */
export async function requireNoFormerSource(
  target: WritableVersion,
  rows: ConsumedRows,
  keys: MergeSource | undefined,
  txnVersions: ReadonlyMap<string, bigint>,
): Promise<void> {
  const isNameTaken = [...txnVersions.keys()].some(
    (appId) => appId !== rows.appId && consumerOfApp(appId) === rows.consumer,
  )
  if (isNameTaken && (await hasRows(target, ALWAYS, keys)))
    throw outOfStep(
      target.tableName,
      rows,
      `holds rows that a consumer of that name brought from another table, such as an earlier ${rows.table}`,
      'Delete its rows, or keep them by giving this consumer another name',
    )
}

/** Refuses a commit while the target has values in a column that has left the source. A new column of that name would inherit them. */
export async function requireNoStaleColumns(target: WritableVersion, rows: ConsumedRows): Promise<void> {
  const departed = rows.departedColumns()
  for (const each of departed) {
    const [column, { renamedTo }] = [findColumn(target.schema, each.path), each]
    if (!column || showsRename(target.schema, each, departed)) continue
    if (!(await hasRows(target, column.repeated ? ALWAYS : { kind: 'notNull', field: column.field })))
      continue
    throw outOfStep(
      target.tableName,
      rows,
      `has values in the column ${show(column.name)}, which the source has ${renamedTo ? `renamed to ${show(renamedTo.join('.'))}` : 'lost'}`,
      `${renamedTo ? 'Rename it here too' : 'Drop the column here too, set it to null, or rename it to keep its values'}. If another column has taken its name, copy the rows afresh with resetConsumer`,
    )
  }
}

/** Whether a version has a row for which `condition` holds, and whose key is not among `keys`. */
async function hasRows(version: WritableVersion, condition: Predicate, keys?: MergeSource): Promise<boolean> {
  const prober = new Prober({ source: keys, whenNotMatchedBySource: [{ condition }] }, version)
  for (const task of (await version.plan(condition, undefined)).tasks)
    if ((await prober.probe(task)).positions.length > 0) return true
  return false
}

function outOfStep(table: string, rows: ConsumedRows, problem: string, remedy: string): FirnlakeError {
  return new FirnlakeError(
    'TXN_OUT_OF_ORDER',
    `The commit from the consumer ${show(rows.consumer)} of ${rows.table} was not applied, because ${table} ${problem}. ${remedy}.`,
    { table },
  )
}
