import { requireColumn } from '@firnlake/model/schema/columns'
import type { Field, Schema } from '@firnlake/model/schema/types'
import { recordBatches } from '@firnlake/table/scan/sql-result'
import { adapterOf, type Table } from '@firnlake/table/table'
import type { ChangeResult } from '@firnlake/table/write/options'
import type { RecordBatch } from 'apache-arrow'
import type { Context, Statement } from '../execution/context.js'
import { type Output, Query } from '../query/query.js'
import type { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, startsQuery, type Token, toFragment } from '../syntax/tokens.js'
import { changeTable, subqueriesIn } from './change.js'
import { readValues, valueRows } from './insert-values.js'

/** `INSERT INTO`, with or without `REPLACE WHERE`, and `INSERT OVERWRITE` */
export const insert: Statement = async (cursor, context) => {
  const overwrites = cursor.expect('INTO', 'OVERWRITE') === 'OVERWRITE'
  cursor.accept('TABLE')
  const path = cursor.path("a table's name")
  if (cursor.sees('PARTITION ('))
    throw invalidStatement(
      overwrites
        ? 'to replace one partition, write INSERT INTO t REPLACE WHERE condition, and give its columns as values. A plain INSERT OVERWRITE replaces them all'
        : 'rows find their own partitions. Leave PARTITION out, and give its columns as values',
      cursor.next,
    )
  const listsColumns = cursor.sees('(') && !startsQuery(cursor.tokens[cursor.index + 1])
  const names = listsColumns
    ? cursor.listInParentheses(() => cursor.identifier("a column's name"))
    : undefined
  const isByName = cursor.accept('BY NAME') !== undefined
  const replaced =
    !overwrites && cursor.accept('REPLACE WHERE') && cursor.until('a condition', 'SELECT', 'WITH', 'VALUES')
  const tokens = readQuery(cursor)

  const cells = isByName ? undefined : readValues(tokens)

  const write = async (table: Table, within: Context): Promise<ChangeResult> => {
    const [schema, { signal }] = [await schemaOf(table), within]
    const data = cells
      ? await valueRows(within, cells, (count) => columnsFor(schema, names, count))
      : await queryRows(within, tokens, schema, isByName || names)
    if (overwrites) return table.overwrite(data, { signal })
    if (replaced) return table.overwrite(data, { where: toFragment(replaced), signal })
    let insertedRows = 0
    const result = await table.append(data, {
      signal,
      onProgress: (progress) => {
        insertedRows = progress.rows
      },
    })
    return { ...result, insertedRows, updatedRows: 0, deletedRows: 0 }
  }
  return changeTable(context, path, cells ? subqueriesIn(tokens) : [tokens], write)
}

/** A query's rows, cast for the table's columns that `names` lists. `true` stands for BY NAME. */
async function queryRows(
  context: Context,
  tokens: readonly Token[],
  schema: Schema,
  names: readonly string[] | true | undefined,
): Promise<AsyncIterable<RecordBatch>> {
  const query = await Query.prepare(context, tokens)
  const named = names === true ? query.fields.map(({ name }) => name) : names
  return recordBatches(await query.run(outputsFor(schema, query, named)))
}

/** The rest of the statement, which must be a query. */
export function readQuery(cursor: TokenCursor): Token[] {
  if (!startsQuery(cursor.next)) cursor.fail('VALUES or a query')
  const tokens = cursor.until('a query')
  cursor.expectEnd()
  return tokens
}

/** A table's current columns. */
export async function schemaOf(table: Table): Promise<Schema> {
  return (await adapterOf(table)!.resolve({})).schema
}

/** A query's columns, cast to those of the table that they are for: the named ones, or else all in order. */
export function outputsFor(
  schema: Pick<Schema, 'fields'>,
  query: Query,
  names: readonly string[] | undefined,
): Output[] {
  return columnsFor(schema, names, query.fields.length).map((field, position) => ({ position, field }))
}

function columnsFor(
  schema: Pick<Schema, 'fields'>,
  names: readonly string[] | undefined,
  count: number,
): readonly Field[] {
  const fields: readonly Field[] = names?.map((name) => requireColumn(schema, [name]).field) ?? schema.fields
  if (new Set(fields).size < fields.length) throw invalidStatement('it names a column twice')
  if (fields.length === count) return fields
  const listed = fields
    .slice(0, 20)
    .map(({ name }) => name)
    .join(', ')
  throw invalidStatement(
    `a row has ${count} values, for the ${fields.length} columns ${listed}. Name the columns that the values are for, as in INSERT INTO t (a, b)`,
  )
}
