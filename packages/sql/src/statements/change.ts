import type { CommitOptions, WriteResult } from '@firnlake/table/adapter/table-adapter'
import type { Rows } from '@firnlake/table/scan/sql-result'
import { adapterOf, type Table } from '@firnlake/table/table'
import type { ChangeResult } from '@firnlake/table/write/options'
import type { Context } from '../execution/context.js'
import { resultRow } from '../execution/results.js'
import { requireTarget } from '../execution/targets.js'
import { tablesRead, viewOf } from '../query/sources.js'
import { queriesOf } from '../syntax/queries.js'
import type { Delete, Insert, Merge, Update } from '../syntax/tree.js'

/**
 * Changes a table's rows, with one read view for all the statement's queries. If a query reads the changed table,
 * the statement is a transaction, or `INSERT OVERWRITE t SELECT … FROM t` would lose a row that was appended meanwhile.
 */
export async function changeTable(
  context: Context,
  statement: Insert | Update | Delete | Merge,
  change: (
    table: Table,
    options: Pick<CommitOptions, 'branch' | 'signal' | 'message' | 'author'>,
    context: Context,
  ) => Promise<ChangeResult>,
): Promise<Rows> {
  const { table, branch } = await requireTarget(context, statement.table)
  const { signal } = context
  const names = await tablesRead(context, queriesOf(statement))
  const readsTarget = names.includes(table.name) && !Object.values(context.tables).includes(table)
  const run = async (target: Table): Promise<ChangeResult> => {
    const view = await viewOf(context, names)
    return change(
      target,
      { branch, signal, ...context.note },
      { ...context, view: readsTarget ? view.set(table.name, target) : view },
    )
  }
  const result = await (readsTarget ? table.transaction(run, { signal }) : run(table))
  // Inside a transaction, a Delta version has no number yet.
  const { version } = readsTarget && result.committed ? await adapterOf(table)!.resolve({}) : result
  return resultRow(changeColumns(table, { ...result, version }))
}

/** The result of a statement that changes rows. */
export function changeColumns(table: Table, result: ChangeResult): Parameters<typeof resultRow>[0] {
  const [column, commit] = commitColumn(table, result)
  return {
    inserted_rows: ['long', result.insertedRows],
    updated_rows: ['long', result.updatedRows],
    deleted_rows: ['long', result.deletedRows],
    [column]: ['long', commit],
  }
}

/** The result column that identifies a commit, and its value: `snapshot_id` on Iceberg, `version` on Delta Lake. */
export function commitColumn(
  { format }: Pick<Table, 'format'>,
  { snapshotId, version }: Pick<WriteResult, 'snapshotId' | 'version'>,
): [name: string, value: unknown] {
  return format === 'delta' ? ['version', version] : ['snapshot_id', snapshotId]
}
