import { parseTableName } from '@firnlake/catalog/api/names'
import { likePattern } from '@firnlake/model/expression/bind-scalar'
import { matchesLike } from '@firnlake/model/expression/like'
import { describeSchema, type TableDescription } from '@firnlake/table/adapter/description'
import type { IcebergSchema } from '@firnlake/table/arguments/schema-input'
import type { Rows } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import {
  type Context,
  namespaceName,
  requireTable,
  type Statement,
  storedLevels,
} from '../execution/context.js'
import { resultRow, resultRows } from '../execution/results.js'
import { textConstant } from '../query/duck-types.js'
import { commitRows, METADATA_TABLES } from '../query/metadata-tables.js'
import { Query } from '../query/query.js'
import type { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, isName, startsQuery } from '../syntax/tokens.js'
import { nameAsTyped, sqlTypeName } from '../syntax/types.js'
import { readValue, toCount } from '../syntax/values.js'
import { commitColumn } from './change.js'
import { readQuery } from './insert.js'

/** `SHOW` */
export const show: Statement = async (cursor, context) => {
  const what = cursor.expect(
    'TABLES',
    'NAMESPACES',
    'SCHEMAS',
    'DATABASES',
    'COLUMNS',
    'TBLPROPERTIES',
    'PARTITIONS',
    'CREATE TABLE',
  )
  const isWithin = cursor.accept('IN', 'FROM') !== undefined
  if (['TABLES', 'NAMESPACES', 'SCHEMAS', 'DATABASES'].includes(what)) {
    const namespace = isWithin
      ? namespaceName(await storedLevels(context, cursor.path("a namespace's name")))
      : undefined
    const matches = readPattern(cursor)
    cursor.expectEnd()
    const { catalog } = context
    if (what !== 'TABLES') {
      const namespaces = (await catalog.listNamespaces(namespace)).filter(matches)
      return resultRows(namespaces, { namespace: ['string', (name) => name] })
    }
    const names = (await catalog.listTables(namespace))
      .map(parseTableName)
      .filter(({ table }) => matches(table))
    return resultRows(names, {
      namespace: ['string', (each) => each.namespace],
      table_name: ['string', (each) => each.table],
    })
  }
  const table = await readTable(cursor, context)
  if (what === 'COLUMNS') return columnRows(await table.schema())
  if (what === 'PARTITIONS') return METADATA_TABLES.get('partitions')!(table, {})
  const description = await table.describe()
  if (what === 'CREATE TABLE') return resultRow({ statement: ['string', createStatement(description)] })
  return resultRows(Object.entries(description.properties).sort(), {
    key: ['string', ([key]) => key],
    value: ['string', ([, value]) => value],
  })
}

/** `DESCRIBE [TABLE]`, `DESCRIBE DETAIL` and `DESCRIBE HISTORY`, which has the newest commit first. */
export const describe: Statement = async (cursor, context) => {
  // A table may be called `history`, or be in a namespace of that name.
  const keyword = (...words: string[]): string | undefined =>
    isName(cursor.tokens[cursor.index + 1]) ? cursor.accept(...words) : undefined
  if (keyword('QUERY') || startsQuery(cursor.next)) {
    const { fields } = await Query.prepare(context, readQuery(cursor))
    return columnRows(describeSchema({ schemaId: 0, fields }))
  }
  keyword('TABLE')
  const what = keyword('HISTORY', 'DETAIL', 'EXTENDED')
  if (what !== 'HISTORY') {
    const table = await readTable(cursor, context)
    return what ? detailRows(await table.describe()) : columnRows(await table.schema())
  }
  const path = cursor.path("a table's name")
  const limit = cursor.accept('LIMIT') && toCount(readValue(cursor))
  if (limit !== undefined && !(Number.isInteger(limit) && limit >= 0))
    throw invalidStatement('LIMIT takes a whole number of at least 0')
  cursor.expectEnd()
  const table = await requireTable(context, path)
  return commitRows(table, (await table.history()).reverse().slice(0, limit))
}

function readTable(cursor: TokenCursor, context: Context): Promise<Table> {
  const path = cursor.path("a table's name")
  cursor.expectEnd()
  return requireTable(context, path)
}

/** Reads `LIKE 'ev%'`. Spark's `*` does what `%` does. */
function readPattern(cursor: TokenCursor): (name: string) => boolean {
  if (!cursor.accept('LIKE')) return () => true
  const pattern = likePattern(cursor.text('a pattern').toLowerCase().replaceAll('*', '%'), undefined)
  return (name) => matchesLike(pattern, name.toLowerCase())
}

function columnRows({ fields }: IcebergSchema): Rows {
  return resultRows(fields, {
    col_name: ['string', (each) => each.name],
    data_type: ['string', (each) => sqlTypeName(each.type)],
    nullable: ['boolean', (each) => !each.required],
    comment: ['string', (each) => each.doc],
  })
}

function detailRows(table: TableDescription): Rows {
  const [column, commit] = commitColumn(table, { ...table, snapshotId: table.currentSnapshotId })
  return resultRow({
    name: ['string', table.name],
    format: ['string', table.format],
    format_version: ['int', table.formatVersion],
    id: ['string', table.uuid],
    location: ['string', table.location],
    [column]: ['long', commit],
    partitioned_by: [{ list: 'string' }, table.partitionBy],
    sorted_by: [{ list: 'string' }, table.sortBy],
    properties: [{ map: ['string', 'string'] }, table.properties],
  })
}

/** A CREATE TABLE that can be run, so without the properties that the table maintains itself, such as its name mapping. */
function createStatement({
  name,
  format,
  formatVersion,
  schema,
  partitionBy,
  properties,
}: TableDescription): string {
  const { namespace, table } = parseTableName(name)
  const columns = schema.fields.map(
    ({ name: column, type, required, doc }) =>
      `  ${nameAsTyped(column)} ${sqlTypeName(type)}${required ? ' NOT NULL' : ''}${doc ? ` COMMENT ${textConstant(doc)}` : ''}`,
  )
  const settings = Object.entries({
    ...properties,
    ...(format === 'iceberg' && { 'format-version': String(formatVersion) }),
  })
    .filter(([key]) => !/^firnlake\.|^schema\.name-mapping|maxColumnId$|TimestampEnablement/.test(key))
    .map(([key, value]) => `  ${textConstant(key)} = ${textConstant(value)}`)
  return [
    `CREATE TABLE ${[...namespace.split('.'), table].map(nameAsTyped).join('.')} (\n${columns.join(',\n')}\n) USING ${format}`,
    ...(partitionBy.length > 0 ? [`PARTITIONED BY (${partitionBy.join(', ')})`] : []),
    ...(settings.length > 0 ? [`TBLPROPERTIES (\n${settings.sort().join(',\n')}\n)`] : []),
  ].join('\n')
}
