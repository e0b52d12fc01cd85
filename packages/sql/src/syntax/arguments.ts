import { hasCode } from '@firnlake/model/errors'
import type { TokenCursor } from './token-cursor.js'
import { invalidStatement, isName, spells, type Token, toFragment } from './tokens.js'
import type { CallArgument } from './tree.js'
import { type Constant, evaluate, toConstant } from './values.js'

/**
 * Reads the arguments of a procedure or a table function, each of which is `[name =>] value`. A value may be
 * `map('key', 'value', …)`, or a list. That of `where`, or at the position `whereAt`, may be a bare condition.
 */
export function readArguments(cursor: TokenCursor, whereAt?: number): CallArgument[] {
  let position = 0
  return cursor.listInParentheses(() => {
    const isNamed = isName(cursor.next) && spells(cursor.tokens[cursor.index + 1], '=>')
    const name = isNamed ? cursor.identifier().toLowerCase() : undefined
    if (isNamed) cursor.expect('=>')
    const isWhere = position++ === whereAt && !isNamed
    return { name, value: isWhere || name === 'where' ? readCondition(cursor) : readValue(cursor) }
  })
}

function readValue(cursor: TokenCursor): CallArgument['value'] {
  const [at, item] = [cursor.next, (): Constant => toConstant(cursor.until('a value', ','))]
  const opening = cursor.accept('MAP (', 'ARRAY (', 'ARRAY [', '[')
  if (!opening) return { kind: 'constant', constant: item() }
  const items = cursor.sees(']') ? [] : cursor.list(item)
  cursor.expect(opening.endsWith('(') ? ')' : ']')
  if (opening !== 'MAP (') return { kind: 'list', items }
  if (items.length % 2 !== 0) throw invalidStatement('map takes keys and values in pairs', at)
  const entries = items.flatMap((key, index) => (index % 2 === 0 ? [[key, items[index + 1]!] as const] : []))
  return { kind: 'map', entries }
}

/** Spark takes a condition as text. A bare one can also have parameters, so that no value needs quoting twice. */
function readCondition(cursor: TokenCursor): CallArgument['value'] {
  const tokens: readonly Token[] = cursor.until('a condition', ',')
  try {
    const constant = toConstant(tokens)
    if (typeof evaluate(constant) !== 'boolean') return { kind: 'constant', constant }
  } catch (error) {
    if (!hasCode(error, 'INVALID_SQL')) throw error
  }
  return { kind: 'condition', tokens }
}

/** Some arguments' values by name. They are given by position and then by name, and a `NULL` is left `undefined`. */
export function argumentsByName(
  list: readonly CallArgument[],
  parameters: readonly string[],
  refuse: (problem: string) => never,
): Map<string, unknown> {
  const given = new Map<string, unknown>()
  for (const [position, argument] of list.entries()) {
    if (!argument.name && list[position - 1]?.name) refuse('has an argument by position after one by name')
    const parameter = argument.name ?? parameters[position] ?? refuse('has too many arguments')
    if (!parameters.includes(parameter) || given.has(parameter))
      refuse(given.has(parameter) ? `is given ${parameter} twice` : `has no argument ${parameter}`)
    given.set(parameter, argumentOf(argument) ?? undefined)
  }
  return given
}

/** The argument `on`, which is a list of columns, or text with commas between them. */
export function keyColumnsOf(on: unknown): string[] | undefined {
  if (typeof on === 'string') return on.split(',').map((name) => name.trim())
  if (on === undefined || (Array.isArray(on) && on.every((name) => typeof name === 'string'))) return on
  throw invalidStatement("on takes the key columns, as in 'id' or ['shop', 'id']")
}

function argumentOf({ value }: CallArgument): unknown {
  switch (value.kind) {
    case 'constant':
      return evaluate(value.constant)
    case 'list':
      return value.items.map(evaluate)
    case 'map':
      return new Map(value.entries.map(([key, item]) => [String(evaluate(key)), evaluate(item)]))
    case 'condition':
      return toFragment(value.tokens)
  }
}
