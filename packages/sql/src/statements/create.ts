import { withIdsAfter } from '@firnlake/model/schema/columns'
import type { Field } from '@firnlake/model/schema/types'
import { describeSchema } from '@firnlake/table/adapter/description'
import type { Format } from '@firnlake/table/adapter/table-adapter'
import { toField } from '@firnlake/table/arguments/schema-input'
import { NO_ROWS, recordBatches } from '@firnlake/table/scan/sql-result'
import { findTable, namespaceName, type Statement, storedLevels, tableName } from '../execution/context.js'
import { Query } from '../query/query.js'
import { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, isName, type Token, toFragment } from '../syntax/tokens.js'
import { readColumnType } from '../syntax/types.js'
import { readProperties } from '../syntax/values.js'
import { outputsFor, readQuery } from './insert.js'

/** The words for a namespace. */
export const NAMESPACE_WORDS = ['NAMESPACE', 'SCHEMA', 'DATABASE'] as const

/** `CREATE` */
export const create: Statement = (cursor, context) => {
  if (cursor.sees('OR REPLACE'))
    throw invalidStatement(
      'CREATE OR REPLACE is not supported. Use INSERT OVERWRITE to keep the history, or DROP TABLE first',
      cursor.next,
    )
  return (cursor.expect('TABLE', ...NAMESPACE_WORDS) === 'TABLE' ? createTable : createNamespace)(
    cursor,
    context,
  )
}

const createNamespace: Statement = async (cursor, context) => {
  const ifNotExists = cursor.accept('IF NOT EXISTS') !== undefined
  const path = cursor.path("a namespace's name")
  const location = cursor.accept('LOCATION') && { location: cursor.text('a folder') }
  const properties = cursor.accept('WITH PROPERTIES', 'WITH DBPROPERTIES') && readProperties(cursor)
  cursor.expectEnd()
  await context.catalog.createNamespace(namespaceName(await storedLevels(context, path)), {
    ifNotExists,
    properties: { ...properties, ...location },
  })
  return NO_ROWS
}

const createTable: Statement = async (cursor, context) => {
  const ifNotExists = cursor.accept('IF NOT EXISTS') !== undefined
  const path = cursor.path("a table's name")
  const declared = cursor.sees('(') ? cursor.listInParentheses(() => readColumn(cursor)) : []
  const options: {
    format?: Format
    location?: string
    partitionBy?: string[]
    properties?: Record<string, string>
  } = {}
  let queryTokens: Token[] | undefined
  while (cursor.next) {
    const clause = cursor.expect('USING', 'PARTITIONED BY', 'LOCATION', 'COMMENT', 'TBLPROPERTIES', 'AS')
    if (clause === 'USING') options.format = cursor.expect('ICEBERG', 'DELTA').toLowerCase() as Format
    else if (clause === 'PARTITIONED BY')
      options.partitionBy = cursor.listInParentheses(() => readPartitionTerm(cursor, declared))
    else if (clause === 'LOCATION') options.location = cursor.text('a folder')
    else if (clause === 'AS') queryTokens = readQuery(cursor)
    else
      options.properties = {
        ...options.properties,
        ...(clause === 'COMMENT' ? { comment: cursor.text('a comment') } : readProperties(cursor)),
      }
  }

  const { catalog } = context
  const name = tableName(context, [...(await storedLevels(context, path.slice(0, -1))), path.at(-1)!])
  if (ifNotExists && (await findTable(context, path))) return NO_ROWS
  if (declared.length === 0 && !queryTokens) {
    if (!options.location || options.partitionBy || options.properties)
      throw invalidStatement(
        'a new table needs its columns in parentheses, or AS and a query. For one that exists, give only its LOCATION',
      )
    await catalog.registerTable(name, options.location)
    return NO_ROWS
  }
  const query = queryTokens && (await Query.prepare(context, queryTokens))
  const fields = withIdsAfter(0, declared.length > 0 ? declared : query!.fields)
  const data = query && recordBatches(await query.run(outputsFor({ fields }, query, undefined)))
  await catalog.createTable(name, {
    ...options,
    schema: describeSchema({ schemaId: 0, fields }),
    ifNotExists,
    data,
  })
  return NO_ROWS
}

function readColumn(cursor: TokenCursor): Field {
  const name = cursor.identifier("a column's name")
  const field = toField([name], readColumnType(cursor))
  if (cursor.sees('DEFAULT'))
    throw invalidStatement(
      'a column gets a default by ALTER TABLE … ADD COLUMN … DEFAULT, on Iceberg format version 3',
      cursor.next,
    )
  if (['PRIMARY KEY', 'UNIQUE', 'REFERENCES', 'CHECK'].some((words) => cursor.sees(words)))
    throw invalidStatement(
      'a table has no constraint but NOT NULL. To keep keys unique, write with MERGE INTO',
      cursor.next,
    )
  return { ...field, doc: cursor.accept('COMMENT') && cursor.text('a comment') }
}

/** As in Hive, a partition column may be declared here, with its type. */
function readPartitionTerm(cursor: TokenCursor, declared: Field[]): string {
  const tokens = cursor.until('a column or a transform', ',')
  if (!isName(tokens[1])) return String(toFragment(tokens))
  const inner = new TokenCursor(tokens)
  const field = readColumn(inner)
  inner.expectEnd()
  if (!declared.some(({ name }) => name === field.name)) declared.push(field)
  return String(toFragment(tokens.slice(0, 1)))
}
