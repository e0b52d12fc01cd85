import { toRowValue } from '@firnlake/data/arrow/row-reader'
import { hasCode } from '@firnlake/model/errors'
import { bindScalar } from '@firnlake/model/expression/bind-scalar'
import { parseSql } from '@firnlake/model/expression/parser'
import { constantValue } from '@firnlake/model/expression/scalar'
import { scopeOf } from '@firnlake/model/expression/scope'
import type { TokenCursor } from './token-cursor.js'
import { invalidStatement, isName, type Token, toFragment } from './tokens.js'

/** The value of an expression without columns. Whole numbers are `bigint`, and times exact text. */
export function constantOf(tokens: readonly Token[]): unknown {
  const [first] = tokens
  if (tokens.length === 1 && first!.bound) return first!.bound.value
  try {
    const node = parseSql(toFragment(tokens))
    if (node.kind === 'number') return /^-?\d+$/.test(node.text) ? BigInt(node.text) : Number(node.text)
    if (node.kind === 'value') return node.value
    const scalar = bindScalar(node, scopeOf({ fields: [] }))
    return toRowValue(scalar.type, constantValue(scalar))
  } catch (error) {
    if (!hasCode(error, 'INVALID_FILTER', 'UNKNOWN_COLUMN', 'INVALID_VALUE')) throw error
    const problem =
      error.code === 'UNKNOWN_COLUMN'
        ? 'a value is needed here. Put text in single quotes'
        : error.message.replace(/\.$/, '')
    throw invalidStatement(problem, first)
  }
}

/** Reads a value that no keyword ends, as after `AS OF`: one term, and any intervals, such as `now() - INTERVAL 1 DAY`. */
export function readValue(cursor: TokenCursor): unknown {
  const start = cursor.index
  cursor.accept('-')
  if (cursor.sees('(')) cursor.inParentheses('a value')
  else if (!cursor.next || cursor.next.kind === 'symbol') cursor.fail('a value')
  else if (isName(cursor.take())) {
    if (cursor.accept('( )') === undefined && cursor.sees('(')) cursor.inParentheses('arguments')
    else if (cursor.next?.kind === 'string' || cursor.next?.bound) cursor.take()
  }
  while (cursor.accept('+ INTERVAL', '- INTERVAL')) {
    if (!/[a-z]/i.test(cursor.take().text)) cursor.identifier('a unit such as DAY')
  }
  return constantOf(cursor.tokens.slice(start, cursor.index))
}

/** A whole number of SQL, which is a `bigint`, as a `number`. Any other value is passed on, for the API to refuse. */
export function toCount(value: unknown): number {
  return (typeof value === 'bigint' ? Number(value) : value) as number
}

/** Reads `('key' = 'value', …)`. A key may be a dotted name, and a value a number or a word. */
export function readProperties(cursor: TokenCursor): Record<string, string> {
  return Object.fromEntries(
    cursor.listInParentheses(() => {
      const key = readPropertyKey(cursor)
      cursor.accept('=')
      const value = cursor.until('a value', ',')
      return [key, isName(value[0]) && value.length === 1 ? value[0].text : String(constantOf(value))]
    }),
  )
}

/** Reads a property's name. */
export function readPropertyKey(cursor: TokenCursor): string {
  return isName(cursor.next) ? cursor.path().join('.') : cursor.text("a property's name")
}
