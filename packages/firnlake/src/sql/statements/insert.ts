import { type Field, requireColumn, type Schema } from '@firnlake/format'
import { formatOf, type Table } from '../../table.js'
import type { WriteResult } from '../../table-format.js'
import type { ChangeResult } from '../../write/options.js'
import { requireTable, type Statement } from '../context.js'
import type { Cursor } from '../cursor.js'
import { type Output, Query } from '../query/query.js'
import { type Rows, recordBatches, rowsOf } from '../result.js'
import { invalidStatement, spells, type Token } from '../tokens.js'

/** The words that a query can start with. */
export const QUERY_STARTS = ['SELECT', 'WITH', 'VALUES', 'FROM', '('] as const

/** `INSERT INTO` and `INSERT OVERWRITE` */
export const insert: Statement = async (cursor, context) => {
  const overwrites = cursor.expect('INTO', 'OVERWRITE') === 'OVERWRITE'
  cursor.accept('TABLE')
  const path = cursor.path("a table's name")
  const listsColumns =
    cursor.sees('(') && !QUERY_STARTS.some((word) => spells(cursor.tokens[cursor.index + 1], word))
  const names = listsColumns
    ? cursor.listInParentheses(() => cursor.identifier("a column's name"))
    : undefined
  const isByName = cursor.accept('BY NAME') !== undefined
  const tokens = readQuery(cursor)

  const table = await requireTable(context, path)
  const query = await Query.prepare(context, tokens)
  const rows = await query.run(
    outputsFor(await schemaOf(table), query, isByName ? query.fields.map(({ name }) => name) : names),
  )
  const { signal } = context
  if (overwrites) return changeRows(table, await table.overwrite(recordBatches(rows), { signal }))
  let insertedRows = 0
  const result = await table.append(recordBatches(rows), {
    signal,
    onProgress: (progress) => {
      insertedRows = progress.rows
    },
  })
  return changeRows(table, { ...result, insertedRows, updatedRows: 0, deletedRows: 0 })
}

/** The rest of the statement, which must be a query. */
export function readQuery(cursor: Cursor): Token[] {
  if (!QUERY_STARTS.some((word) => cursor.sees(word))) cursor.fail('VALUES or a query')
  const tokens = cursor.until('a query')
  cursor.expectEnd()
  return tokens
}

/** A table's current columns. */
export async function schemaOf(table: Table): Promise<Schema> {
  return (await formatOf(table)!.resolve({})).schema
}

/** A query's columns, cast to those of the table that they are for: the named ones, or else all in order. */
export function outputsFor(
  schema: Pick<Schema, 'fields'>,
  query: Query,
  names: readonly string[] | undefined,
): Output[] {
  const fields: readonly Field[] = names?.map((name) => requireColumn(schema, [name]).field) ?? schema.fields
  if (new Set(fields).size < fields.length) throw invalidStatement('it names a column twice')
  if (fields.length === query.fields.length) return fields.map((field, position) => ({ position, field }))
  const listed = fields
    .slice(0, 20)
    .map(({ name }) => name)
    .join(', ')
  throw invalidStatement(
    `each row has ${query.fields.length} values, for the ${fields.length} columns ${listed}. Name the columns that the values are for, as in INSERT INTO t (a, b)`,
  )
}

/** The column that names a commit, by what the table's format calls one. */
export function commitColumn(
  table: Table,
  { snapshotId, version }: WriteResult,
): [name: string, value: unknown] {
  return table.format === 'delta' ? ['version', version] : ['snapshot_id', snapshotId]
}

/** What a change to rows came to, as one row. */
export function changeRows(table: Table, result: ChangeResult): Rows {
  const [column, commit] = commitColumn(table, result)
  const { insertedRows, updatedRows, deletedRows } = result
  return rowsOf({ inserted_rows: 'long', updated_rows: 'long', deleted_rows: 'long', [column]: 'long' }, [
    { inserted_rows: insertedRows, updated_rows: updatedRows, deleted_rows: deletedRows, [column]: commit },
  ])
}
