import { hasCode } from '@firnlake/model/errors'
import { withIdsAfter } from '@firnlake/model/schema/columns'
import { type CreateTableOptions, replaceTable, tableRequest } from '@firnlake/table/create-table'
import { adapterOf, type Table } from '@firnlake/table/table'
import { queryRows } from '../change/new-rows.js'
import {
  type Context,
  findTable,
  namespaceName,
  newName,
  requireParent,
  requireTable,
  storedLevels,
} from '../execution/context.js'
import { createAtPath, registerAt, tablePathOf } from '../execution/path-tables.js'
import { Query } from '../query/query.js'
import { tablesRead, viewOf } from '../query/sources.js'
import { queriesOf } from '../syntax/queries.js'
import type { CreateNamespace, CreateTable, RegisterTable } from '../syntax/tree.js'
import { propertiesOf } from '../syntax/values.js'
import { fromProperties } from './definition-properties.js'

/** `CREATE NAMESPACE` */
export async function createNamespace(
  { namespace, ifNotExists, properties }: CreateNamespace,
  context: Context,
): Promise<void> {
  const levels = await storedLevels(context, namespace)
  if (levels.length > 1) await requireParent(context, levels)
  await context.catalog.createNamespace(namespaceName(levels), {
    ifNotExists,
    properties: propertiesOf(properties),
  })
}

/** `CREATE TABLE … LOCATION` */
export async function registerTable(
  { table, ifNotExists, location }: RegisterTable,
  context: Context,
): Promise<void> {
  if (ifNotExists && (await findTable(context, table))) return
  await registerAt(context, await newName(context, table), location)
}

/** `CREATE [OR REPLACE] TABLE` and `REPLACE TABLE` */
export async function createTable(statement: CreateTable, context: Context): Promise<void> {
  const { table: path, mode } = statement
  const existing =
    mode === 'create' ? undefined : await (mode === 'replace' ? requireTable : findTable)(context, path)
  if (existing) return mode === 'create-if-missing' ? undefined : replace(existing, statement, context)
  const name = tablePathOf(path) ?? (await newName(context, path))
  const options = { ...(await tableOptions(statement, context)), ifNotExists: mode === 'create-if-missing' }
  try {
    await (typeof name === 'string'
      ? context.catalog.createTable(name, options)
      : createAtPath(context, name, options))
  } catch (error) {
    // Another process may have created it meanwhile.
    const rival =
      mode === 'create-or-replace' && hasCode(error, 'TABLE_EXISTS') && (await findTable(context, path))
    if (!rival) throw error
    await replace(rival, statement, context)
  }
}

/** The query reads the table inside the transaction that replaces it, so a commit that it missed is a conflict, and it runs again. */
async function replace(table: Table, statement: CreateTable, context: Context): Promise<void> {
  const names = await tablesRead(context, queriesOf(statement))
  const isLiveHandle = (other: Table): boolean =>
    other === table ||
    (adapterOf(other)!.identity() === adapterOf(table)!.identity() && !adapterOf(other)!.operations.pinned)
  const run = async (draft: Table): Promise<void> => {
    const view = (await viewOf(context, names)).set(table.name, draft)
    const tables = Object.fromEntries(
      Object.entries(context.tables).map(([key, each]) => [key, isLiveHandle(each) ? draft : each]),
    )
    await replaceTable(
      adapterOf(draft)!,
      tableRequest(await tableOptions(statement, { ...context, view, tables })),
    )
  }
  await (adapterOf(table)!.operations.transaction
    ? run(table)
    : table.transaction(run, { signal: context.signal, ...context.note }))
}

async function tableOptions(statement: CreateTable, context: Context): Promise<CreateTableOptions> {
  const { columns, format, location, partitionBy, properties = {} } = statement
  const query = statement.query && (await Query.prepare(context, statement.query))
  const fields = withIdsAfter(0, columns.length > 0 ? columns : query!.fields)
  const definition = { format, location, partitionBy, ...fromProperties(fields, propertiesOf(properties)) }
  return { ...definition, ...context.note, data: query && queryRows(context, query, undefined) }
}
