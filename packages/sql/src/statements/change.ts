import { hasCode } from '@firnlake/model/errors'
import type { WriteResult } from '@firnlake/table/adapter/table-adapter'
import type { Rows } from '@firnlake/table/scan/sql-result'
import { adapterOf, type Table } from '@firnlake/table/table'
import type { ChangeResult } from '@firnlake/table/write/options'
import { type Context, requireTable } from '../execution/context.js'
import { resultRow } from '../execution/results.js'
import { tablesRead, viewOf } from '../query/sources.js'
import { TokenCursor } from '../syntax/token-cursor.js'
import type { Token } from '../syntax/tokens.js'

/** How often a statement is run on a conflict. Its transaction cannot retry by itself, since it has used up its rows. */
const MAX_RUNS = 20

/**
 * Changes a table's rows, with one read view for all the statement's queries. If a query reads the changed table,
 * the statement is a transaction, or `INSERT OVERWRITE t SELECT … FROM t` would lose a row that was appended meanwhile.
 */
export async function changeTable(
  context: Context,
  path: readonly string[],
  queries: readonly (readonly Token[])[],
  change: (table: Table, context: Context) => Promise<ChangeResult>,
): Promise<Rows> {
  const [table, names] = [await requireTable(context, path), await tablesRead(context, queries)]
  const readsTarget = names.includes(table.name) && !Object.values(context.tables).includes(table)
  const run = async (target: Table): Promise<ChangeResult> => {
    const view = await viewOf(context, names)
    return change(target, { ...context, view: readsTarget ? view.set(table.name, target) : view })
  }
  const result = await (readsTarget ? inTransaction(table, run, context) : run(table))
  // Inside a transaction, a Delta version has no number yet.
  const { version } = readsTarget && result.committed ? await adapterOf(table)!.resolve({}) : result
  const [column, commit] = commitColumn(table, { ...result, version })
  return resultRow({
    inserted_rows: ['long', result.insertedRows],
    updated_rows: ['long', result.updatedRows],
    deleted_rows: ['long', result.deletedRows],
    [column]: ['long', commit],
  })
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

/** The result column that identifies a commit, and its value: `snapshot_id` on Iceberg, `version` on Delta Lake. */
export function commitColumn(
  { format }: Pick<Table, 'format'>,
  { snapshotId, version }: Pick<WriteResult, 'snapshotId' | 'version'>,
): [name: string, value: unknown] {
  return format === 'delta' ? ['version', version] : ['snapshot_id', snapshotId]
}
