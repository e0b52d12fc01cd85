import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import type { SqlFragment } from '@firnlake/model/expression/sql-template'
import { isPrimitive, type Type, typeName } from '@firnlake/model/schema/types'
import { SqlResult } from '@firnlake/table/scan/sql-result'
import type { Context } from '../execution/context.js'
import { Query } from '../query/query.js'
import { TokenCursor } from '../syntax/token-cursor.js'
import {
  invalidStatement,
  isName,
  quoteName,
  spaced,
  spells,
  type Token,
  toFragment,
  tokensOf,
} from '../syntax/tokens.js'
import { seesSubquery } from './change.js'

/** The types whose JavaScript values need no cast as a parameter. A date or a decimal does, since it comes as text. */
const SELF_EVIDENT = ['boolean', 'int', 'long', 'string', 'binary']
const COLLECTION_STARTS = ['[', '{', 'ARRAY [', 'ARRAY (', 'MAP {', 'MAP (', 'NAMED_STRUCT (']

/** Gives the tokens that a column's dotted name is to become, or `undefined` to leave it as it is. */
export type Renaming = (path: readonly string[], at: Token) => Token[] | undefined

/** A table that a statement changes or reads, and the names that its columns may be qualified by. */
export interface NamedTable {
  readonly path: readonly string[]
  readonly alias: string | undefined
}

/** Reads `[AS] alias`, unless one of the keywords comes first. */
export function readAlias(cursor: TokenCursor, ...keywords: string[]): string | undefined {
  const isBare = isName(cursor.next) && !keywords.some((keyword) => cursor.sees(keyword))
  return cursor.accept('AS') || isBare ? cursor.identifier('an alias') : undefined
}

/** A column's path without the table's alias or name before it, or `undefined` if it does not start with one. */
export function withoutQualifier(
  { path, alias }: NamedTable,
  column: readonly string[],
): string[] | undefined {
  const qualifiers = alias === undefined ? path.map((_, start) => path.slice(start)) : [[alias]]
  const found = qualifiers.find(
    (parts) =>
      parts.length < column.length &&
      parts.every((part, at) => part.toLowerCase() === column[at]!.toLowerCase()),
  )
  return found && column.slice(found.length)
}

/** The tokens of a dotted name. */
export function pathTokens(path: readonly string[]): Token[] {
  return tokensOf(path.map(quoteName).join('.'))
}

/** An expression as the table API takes it. Each subquery is run first, and stands in it as a value. */
export async function toExpression(
  context: Context,
  tokens: readonly Token[],
  rename: Renaming,
): Promise<SqlFragment> {
  const result: Token[] = []
  for (const cursor = new TokenCursor(tokens); cursor.next; ) {
    const [at, start] = [cursor.next, cursor.index]
    if (seesSubquery(cursor)) {
      const use = (['IN', 'EXISTS'] as const).find((word) => spells(result.at(-1), word))
      if (use === 'EXISTS') result.pop()
      const { value, type } = await subqueryValue(context, cursor.inParentheses('a query'), use)
      const parameter: Token = { ...at, kind: 'parameter', text: '?', isSpaced: true, bound: { value } }
      // A row holds a decimal or a date as text, and as text 10.5 would be less than 9.5.
      const needsCast = !use && isPrimitive(type) && value !== null && !SELF_EVIDENT.includes(type.kind)
      result.push(
        ...(needsCast
          ? [...tokensOf('CAST('), parameter, ...tokensOf(`AS ${typeName(type)})`)]
          : [parameter]),
      )
    } else if (isName(at)) {
      const path = cursor.path()
      const isColumn = !cursor.sees('(') && cursor.next?.kind !== 'string' && !spells(result.at(-1), 'AS')
      result.push(...((isColumn && rename(path, at)) || tokens.slice(start, cursor.index)))
    } else result.push(cursor.take())
  }
  return toFragment(result)
}

async function subqueryValue(
  context: Context,
  tokens: readonly Token[],
  use: 'IN' | 'EXISTS' | undefined,
): Promise<{ value: unknown; type: Type }> {
  const limit = use === 'IN' ? '' : `LIMIT ${use ? 1 : 2}`
  const wrapped = [
    ...tokensOf(`SELECT ${use === 'IN' ? 'DISTINCT' : ''} * FROM (`),
    ...tokens,
    ...tokensOf(`) ${limit}`),
  ]
  const query = await Query.prepare(context, wrapped).catch((error) => {
    if (!hasCode(error, 'UNKNOWN_COLUMN', 'INVALID_SQL') || !/Referenced (table|column)/.test(error.message))
      throw error
    throw new FirnlakeError(
      error.code,
      `${error.message} A subquery, list, map or struct here cannot use the row that is being changed: write IN (SELECT …), or a MERGE.`,
    )
  })
  const values = (await SqlResult.of(await query.run()))
    .toArray({ timestamps: 'string' })
    .map((row) => Object.values(row)[0])
  const { type } = query.fields[0]!
  if (use === 'EXISTS') return { value: values.length > 0, type }
  if (query.fields.length !== 1 || (!use && values.length > 1))
    throw invalidStatement(
      `the subquery must give one column${use ? '' : ', and at most one row'}`,
      tokens[0],
    )
  return { value: use ? values : (values[0] ?? null), type }
}

/** Reads `column = expression, …`, up to one of the keywords. */
export function readAssignments(
  cursor: TokenCursor,
  ...keywords: string[]
): (readonly [string[], Token[]])[] {
  return cursor.list(() => {
    const path = cursor.path("a column's name")
    cursor.expect('=')
    return [path, cursor.until('a value', ',', ...keywords)] as const
  })
}

/** Assignments as the table API takes them. */
export async function toAssignments(
  context: Context,
  target: NamedTable,
  assignments: readonly (readonly [readonly string[], readonly Token[]])[],
  rename: Renaming,
): Promise<Record<string, SqlFragment>> {
  const entries = new Map<string, SqlFragment>()
  for (const [path, tokens] of assignments) {
    const column = (withoutQualifier(target, path) ?? path).join('.')
    if (entries.has(column)) throw invalidStatement(`it gives the column ${column} two values`, tokens[0])
    // The table API cannot spell a list, map or struct, but it takes one as a value.
    const isCollection = COLLECTION_STARTS.some((start) => new TokenCursor(tokens).sees(start))
    const value = isCollection ? [...tokensOf('(SELECT'), ...spaced(tokens), ...tokensOf(')')] : tokens
    entries.set(column, await toExpression(context, value, rename))
  }
  return Object.fromEntries(entries)
}
