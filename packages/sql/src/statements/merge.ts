import type { SqlFragment } from '@firnlake/model/expression/sql-template'
import type { Schema } from '@firnlake/model/schema/types'
import { recordBatches } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import type { ChangeResult } from '@firnlake/table/write/options'
import type { MergeOptions } from '@firnlake/table/write/row-operations'
import type { Context, Statement } from '../execution/context.js'
import { Query } from '../query/query.js'
import { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, spaced, type Token, tokensOf } from '../syntax/tokens.js'
import { readVersionClause } from '../syntax/versions.js'
import { changeTable, subqueriesIn } from './change.js'
import { type NamedTable, readAlias, readAssignments, toAssignments, toExpression } from './expressions.js'
import { schemaOf } from './insert.js'
import { type Kind, MergeColumns } from './merge-columns.js'

/** One WHEN clause, as it was typed. A clause without `values` is a DELETE. */
interface When {
  readonly kind: Kind
  readonly condition: Token[] | undefined
  readonly values?: '*' | (readonly [string[] | undefined, Token[]])[]
}

/** The statement, as it was typed. */
interface Merge {
  readonly target: NamedTable
  readonly source: NamedTable
  readonly sourceTokens: readonly Token[]
  /** The conditions that AND joins in the ON clause. */
  readonly conjuncts: readonly Token[][]
  readonly whens: readonly When[]
}

/** `MERGE INTO` */
export const merge: Statement = async (cursor, context) => {
  const target = { path: cursor.path("a table's name"), alias: readAlias(cursor, 'USING') }
  cursor.expect('USING')
  const { source, query: sourceTokens } = readSource(cursor)
  cursor.expect('ON')
  const afterSource = cursor.index
  const conjuncts = conjunctsOf(cursor.until('a condition', 'WHEN'))
  const whens: When[] = []
  do whens.push(readWhen(cursor))
  while (cursor.next)

  const queries = [sourceTokens, ...subqueriesIn(cursor.tokens.slice(afterSource))]
  return changeTable(context, target.path, queries, (table, within) =>
    mergeInto(table, within, { target, source, sourceTokens, conjuncts, whens }),
  )
}

async function mergeInto(
  table: Table,
  context: Context,
  { target, source, sourceTokens, conjuncts, whens }: Merge,
): Promise<ChangeResult> {
  const [schema, query] = [await schemaOf(table), await Query.prepare(context, sourceTokens)]
  const columns = new MergeColumns(target, schema, source, query.fields)
  const others = conjuncts.filter((tokens) => !columns.takeKey(tokens))
  if (columns.keys.length === 0)
    throw invalidStatement(
      'ON needs a column of the target to equal one of the source, as in t.id = s.id',
      conjuncts[0]![0],
    )
  const joined = others.flatMap((tokens, index) => [
    ...tokensOf(index > 0 ? 'AND (' : '('),
    ...tokens,
    ...tokensOf(')'),
  ])
  const targetWhere = others.length > 0 ? await toExpression(context, joined, columns.targetOnly) : undefined

  const clauses: Record<Kind, object[]> = { whenMatched: [], whenNotMatched: [], whenNotMatchedBySource: [] }
  for (const when of whens) clauses[when.kind].push(await toClause(context, when, columns, target, schema))
  const rows = await query.run(columns.outputs())
  // The source is collected, so that the merge can read it again after a conflict. A merge holds it in memory anyway.
  const batches = []
  for await (const batch of recordBatches(rows)) batches.push(batch)
  const options = {
    ...clauses,
    on: columns.keys,
    targetWhere,
    allowNullKeys: true,
    signal: context.signal,
  } as MergeOptions
  return table.merge(batches, options)
}

function readSource(cursor: TokenCursor): { source: NamedTable; query: Token[] } {
  const start = cursor.index
  const path = cursor.sees('(') ? [] : cursor.path('a table, or a query in parentheses')
  if (path.length === 0) cursor.inParentheses('a query')
  else readVersionClause(cursor)
  const alias = readAlias(cursor, 'ON')
  if (cursor.sees('(')) cursor.inParentheses("the columns' names")
  return {
    source: { path, alias },
    query: [...tokensOf('SELECT * FROM'), ...spaced(cursor.tokens.slice(start, cursor.index))],
  }
}

/** The parts of a condition that AND joins, without parentheses around them. */
function conjunctsOf(tokens: readonly Token[]): Token[][] {
  const cursor = new TokenCursor(tokens)
  if (cursor.sees('(') && cursor.inParentheses('a condition').length === tokens.length - 2)
    return conjunctsOf(tokens.slice(1, -1))
  cursor.index = 0
  if (cursor.until('a condition', 'OR').length < tokens.length) return [[...tokens]]
  const parts: Token[][] = []
  for (cursor.index = 0; cursor.next; cursor.accept('AND')) {
    const start = cursor.index
    cursor.until('a condition', 'AND', 'BETWEEN')
    if (cursor.accept('BETWEEN')) {
      cursor.until('a value', 'AND')
      cursor.expect('AND')
      cursor.until('a value', 'AND')
    }
    parts.push(tokens.slice(start, cursor.index))
  }
  return parts.length > 1 ? parts.flatMap(conjunctsOf) : parts
}

function readWhen(cursor: TokenCursor): When {
  const phrase = cursor.expect(
    'WHEN MATCHED',
    'WHEN NOT MATCHED BY SOURCE',
    'WHEN NOT MATCHED BY TARGET',
    'WHEN NOT MATCHED',
  )
  const kind =
    phrase === 'WHEN MATCHED'
      ? 'whenMatched'
      : phrase.endsWith('SOURCE')
        ? 'whenNotMatchedBySource'
        : 'whenNotMatched'
  const condition = cursor.accept('AND') && cursor.until('a condition', 'THEN')
  cursor.expect('THEN')
  const action = kind === 'whenNotMatched' ? cursor.expect('INSERT') : cursor.expect('UPDATE SET', 'DELETE')
  if (action === 'DELETE') return { kind, condition }
  if (cursor.accept('*')) return { kind, condition, values: '*' }
  if (action === 'UPDATE SET') return { kind, condition, values: readAssignments(cursor, 'WHEN') }

  const names = cursor.sees('(') ? cursor.listInParentheses(() => cursor.path("a column's name")) : undefined
  cursor.expect('VALUES')
  const values = cursor.listInParentheses(() => cursor.until('a value', ','))
  if (names && names.length !== values.length)
    throw invalidStatement(`INSERT has ${values.length} values for ${names.length} columns`, values[0]![0])
  return { kind, condition, values: values.map((tokens, index) => [names?.[index], tokens]) }
}

async function toClause(
  context: Context,
  { kind, condition, values: typed }: When,
  columns: MergeColumns,
  target: NamedTable,
  { fields }: Schema,
): Promise<object> {
  const values = typed === '*' ? (columns.spelledOut() ?? typed) : typed
  const rename = columns.renaming(kind)
  const where = condition && (await toExpression(context, condition, rename))
  if (!values) return { where, delete: true }
  let assigned: '*' | Record<string, SqlFragment> = '*'
  if (values === '*') columns.takeAll()
  else {
    if (!values[0]![0] && values.length !== fields.length)
      throw invalidStatement(
        `INSERT has ${values.length} values for the table's ${fields.length} columns. Name the columns`,
        values[0]![1][0],
      )
    assigned = await toAssignments(
      context,
      target,
      values.map(([path, tokens], index) => {
        const column = path ?? [fields[index]!.name]
        return [column, columns.converted(kind, column, tokens) ?? tokens]
      }),
      rename,
    )
  }
  return { where, [kind === 'whenNotMatched' ? 'insert' : 'update']: assigned }
}
