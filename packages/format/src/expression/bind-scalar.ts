import { show } from '../errors.js'
import { parsePrimitiveType } from '../schema/types.js'
import { datumCoercer, exactInstant } from '../values/coerce.js'
import { compareDatums, type Datum } from '../values/datum.js'
import { parseExact } from '../values/decimal.js'
import { addInterval, arithmetic, type Operator } from './arithmetic.js'
import { convert, storedAs, unify } from './conversions.js'
import { argument, FUNCTIONS } from './functions.js'
import { type LikePattern, matchesLike, parseLike } from './like.js'
import { comparisonHolds } from './predicate.js'
import {
  BOOLEAN,
  columnScalar,
  constant,
  DOUBLE,
  exactType,
  lazy,
  type Scalar,
  STRING,
  strict,
} from './scalar.js'
import { fieldIn, invalidSql, leafIn, type Scope } from './scope.js'
import type { Comparison, SqlNode } from './syntax.js'

const FUNCTION_ALIASES: ReadonlyMap<string, string> = new Map([
  ['||', 'concat'],
  ['substr', 'substring'],
  ['ifnull', 'coalesce'],
  ['ceiling', 'ceil'],
])
const TYPE_ALIASES: ReadonlyMap<string, string> = new Map([
  ['bigint', 'long'],
  ['integer', 'int'],
  ['real', 'float'],
  ['varchar', 'string'],
  ['text', 'string'],
])

/** Gives an expression its type, and checks it against the columns. Nulls follow SQL's rules. */
export function bindScalar(node: SqlNode, scope: Scope): Scalar {
  const bind = (inner: SqlNode): Scalar => bindScalar(inner, scope)
  const condition = (inner: SqlNode): Scalar => argument(bind(inner), BOOLEAN)
  switch (node.kind) {
    case 'number':
      return numberScalar(node.text)
    case 'value': {
      const type = node.type && parsePrimitiveType(node.type)
      return type ? convert(valueScalar(node.value), type) : valueScalar(node.value)
    }
    case 'column':
      return columnScalar(leafIn(scope, node.path))
    case 'call':
      return bindCall(node.name, node.args, scope)
    case 'not':
      return strict(BOOLEAN, [condition(node.operand)], (holds: boolean) => !holds)
    case 'and':
    case 'or':
      return logical(node.kind === 'or', node.operands.map(condition))
    case 'compare':
      return compare(node.op, bind(node.left), bind(node.right))
    case 'in': {
      const operand = bind(node.operand)
      return logical(
        true,
        node.items.map((item) => compare('=', operand, bind(item))),
      )
    }
    case 'like': {
      const texts = [node.operand, node.pattern].map((side) => argument(bind(side), STRING))
      return strict(BOOLEAN, texts, (text: string, pattern: string) =>
        matchesLike(likePattern(pattern, node.escape), text),
      )
    }
    case 'is': {
      const { operand, what } = node
      const mayBeNested = what === null && operand.kind === 'column'
      const tested = mayBeNested
        ? columnScalar(fieldIn(scope, operand.path))
        : what === null
          ? bind(operand)
          : condition(operand)
      return lazy(BOOLEAN, [tested], (read) => (row) => read(row) === what)
    }
  }
}

function bindCall(name: string, nodes: readonly SqlNode[], scope: Scope): Scalar {
  const [first, second] = nodes
  const textOf = (node: SqlNode | undefined): string => (node?.kind === 'value' ? String(node.value) : '')
  if ((name === '+' || name === '-') && second?.kind === 'call' && second.name === 'interval') {
    return addInterval(
      bindScalar(first!, scope),
      name === '+' ? 1 : -1,
      textOf(second.args[0]),
      textOf(second.args[1]),
    )
  }
  if (name === 'interval') throw invalidSql('an interval can only be added to a time, or taken from one')

  const args = nodes.map((node) => bindScalar(node, scope))
  if ('+-*/%'.includes(name)) return arithmetic(name as Operator, args[0]!, args[1]!)
  if (name === 'case') return bindCase(args)
  if (name === 'cast') {
    const type = parsePrimitiveType(TYPE_ALIASES.get(textOf(second).toLowerCase()) ?? textOf(second))
    if (!type)
      throw invalidSql(
        `${show(textOf(second))} is not a type that CAST knows. Use a column type such as long or decimal(9,2)`,
      )
    return storedAs(args[0]!, type, true)
  }
  if (name === 'is distinct from') {
    return lazy(BOOLEAN, unify(args, 'compared'), (left, right) => (row) => {
      const [a, b] = [left(row), right(row)]
      return a === null || b === null ? a !== b : compareDatums(a, b) !== 0
    })
  }

  const known = FUNCTIONS.get(FUNCTION_ALIASES.get(name) ?? name)
  if (!known)
    throw invalidSql(
      `${name}(…) is not one of the functions, which are ${[...FUNCTIONS.keys()].sort().join(', ')}`,
    )
  if (args.length >= known.least && args.length <= known.most) return known.bind(args, scope)
  throw invalidSql(`${name}(…) has too ${args.length < known.least ? 'few' : 'many'} arguments`)
}

function bindCase(args: readonly Scalar[]): Scalar {
  const isTest = (index: number): boolean => index % 2 === 0 && index < args.length - 1
  const tests = args.filter((_, index) => isTest(index)).map((test) => argument(test, BOOLEAN))
  const results = unify(
    args.filter((_, index) => !isTest(index)),
    'results of one CASE',
  )
  return lazy(results[0]!.type, [...tests, ...results], (...readers) => (row) => {
    let chosen = 0
    while (chosen < tests.length && readers[chosen]!(row) !== true) chosen++
    return readers[tests.length + chosen]!(row)
  })
}

function compare(op: Comparison, left: Scalar, right: Scalar): Scalar {
  return strict(BOOLEAN, unify([left, right], 'compared'), (a: Datum, b: Datum) =>
    comparisonHolds(op, compareDatums(a, b)),
  )
}

/** OR if `decisive` is true, and AND if it is false. */
function logical(decisive: boolean, operands: readonly Scalar[]): Scalar {
  return lazy(BOOLEAN, operands, (...readers) => (row) => {
    let result: boolean | null = !decisive
    for (const read of readers) {
      const value = read(row)
      if (value === decisive) return decisive
      if (value === null) result = null
    }
    return result
  })
}

/** `0.1` is exactly a tenth, so that sums of money stay exact. */
function numberScalar(text: string): Scalar {
  const exact = /e/i.test(text) ? undefined : parseExact(text)
  return exact ? constant(exactType(exact.scale), exact.units) : constant(DOUBLE, Number(text))
}

function valueScalar(value: unknown): Scalar {
  if (value === null) return constant({ kind: 'unknown' }, null)
  if (typeof value === 'boolean') return constant(BOOLEAN, value)
  if (typeof value === 'string') return { ...constant(STRING, datumCoercer(STRING)(value)), text: value }
  if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER))
    return constant(DOUBLE, value)
  if (typeof value === 'number' || typeof value === 'bigint') return numberScalar(String(value))
  if (value instanceof Uint8Array) return constant({ kind: 'binary' }, value)
  const instant = exactInstant(value)
  if (instant) return constant({ kind: 'timestamptz' }, instant.units)
  throw invalidSql(`${show(value)} is not a value that SQL can compute with`)
}

/** Reads the pattern of a LIKE. */
export function likePattern(text: string, escapeNode: SqlNode | undefined): LikePattern {
  const character = escapeNode?.kind === 'value' ? escapeNode.value : undefined
  if (escapeNode && (typeof character !== 'string' || [...character].length !== 1)) {
    throw invalidSql('ESCAPE takes one character')
  }
  const pattern = parseLike(text, character as string | undefined)
  if (pattern) return pattern
  throw invalidSql(`the pattern ${show(text)} ends in its escape character`)
}
