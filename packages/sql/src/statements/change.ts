import { hasCode } from '@firnlake/model/errors'
import type { WriteResult } from '@firnlake/table/adapter/table-adapter'
import { type Rows, rowsOf } from '@firnlake/table/scan/sql-result'
import { adapterOf, type Table } from '@firnlake/table/table'
import type { ChangeResult } from '@firnlake/table/write/options'
import { type Context, requireTable } from '../execution/context.js'
import { tablesRead, viewOf } from '../query/sources.js'
import { TokenCursor } from '../syntax/token-cursor.js'
import type { Token } from '../syntax/tokens.js'

/** A transaction that streams its rows cannot run again by itself, but a statement can. */
const MAX_RUNS = 20

/**
 * Changes a table's rows, with one read view for all the statement's queries. If they read that table too, it is
 * a transaction: otherwise `INSERT OVERWRITE t SELECT … FROM t` would lose a row that came between the two.
 */
export async function changeTable(
  context: Context,
  path: readonly string[],
  queries: readonly (readonly Token[])[],
  change: (table: Table, context: Context) => Promise<ChangeResult>,
): Promise<Rows> {
  const [table, names] = [await requireTable(context, path), await tablesRead(context, queries)]
  const isCircular = names.includes(table.name) && !Object.values(context.tables).includes(table)
  const run = async (target: Table): Promise<ChangeResult> => {
    const view = await viewOf(context, names)
    return change(target, { ...context, view: isCircular ? view.set(table.name, target) : view })
  }
  const result = await (isCircular ? inTransaction(table, run, context) : run(table))
  // Inside a transaction, a Delta version has no number yet.
  const { version } = isCircular && result.committed ? await adapterOf(table)!.resolve({}) : result
  const [column, commit] = commitColumn(table, { ...result, version })
  const { insertedRows, updatedRows, deletedRows } = result
  return rowsOf({ inserted_rows: 'long', updated_rows: 'long', deleted_rows: 'long', [column]: 'long' }, [
    { inserted_rows: insertedRows, updated_rows: updatedRows, deleted_rows: deletedRows, [column]: commit },
  ])
}

async function inTransaction(
  table: Table,
  run: (target: Table) => Promise<ChangeResult>,
  { signal }: Context,
): Promise<ChangeResult> {
  for (let runs = 1; ; runs++) {
    try {
      return await table.transaction(run, { signal })
    } catch (error) {
      if (!hasCode(error, 'COMMIT_CONFLICT') || runs === MAX_RUNS) throw error
    }
  }
}

/** Whether a query in parentheses comes next. */
export function seesSubquery(cursor: TokenCursor): boolean {
  return cursor.sees('( SELECT') || cursor.sees('( WITH') || cursor.sees('( FROM') || cursor.sees('( VALUES')
}

/** The outermost queries in parentheses. */
export function subqueriesIn(tokens: readonly Token[]): Token[][] {
  const queries: Token[][] = []
  for (const cursor = new TokenCursor(tokens); cursor.next; ) {
    if (seesSubquery(cursor)) queries.push(cursor.inParentheses('a query'))
    else cursor.take()
  }
  return queries
}

/** The column that names a commit, by what the table's format calls one. */
export function commitColumn(
  table: Table,
  { snapshotId, version }: WriteResult,
): [name: string, value: unknown] {
  return table.format === 'delta' ? ['version', version] : ['snapshot_id', snapshotId]
}
