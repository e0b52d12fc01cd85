import { show } from '../errors.js'
import { isTimestamp, type PrimitiveType, parsePrimitiveType } from '../schema/types.js'
import { countCodePoints } from '../values/code-points.js'
import { datumCoercer, exactInstant, exactNumber } from '../values/coerce.js'
import { compareDatums, type Datum, datumKey } from '../values/datum.js'
import { parseExact } from '../values/decimal.js'
import { addInterval, arithmetic, type Operator } from './arithmetic.js'
import { convert, storedAs, unify, withAllDigits } from './conversions.js'
import { argument, FUNCTIONS } from './functions.js'
import { type LikePattern, MAX_PATTERN_LENGTH, matchesLike, parseLike } from './like.js'
import { comparisonHolds } from './predicate.js'
import {
  BOOLEAN,
  columnScalar,
  constant,
  constantValue,
  DOUBLE,
  exactConstant,
  lazy,
  type Scalar,
  STRING,
  strict,
  variadic,
} from './scalar.js'
import { fieldIn, invalidSql, leafIn, type Scope } from './scope.js'
import { type Comparison, type SqlNode, textOf } from './syntax.js'

const FUNCTION_ALIASES: ReadonlyMap<string, string> = new Map([
  ['||', 'concat'],
  ['substr', 'substring'],
  ['ifnull', 'coalesce'],
  ['ceiling', 'ceil'],
])
const TYPE_ALIASES: ReadonlyMap<string, string> = new Map([
  ['bigint', 'long'],
  ['integer', 'int'],
  ['numeric', 'decimal'],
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
    case 'value':
      return valueScalar(node.value)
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
    case 'in':
      return bindIn(bind(node.operand), node.items.map(bind))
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
  if (name === '+' || name === '-') {
    const isInterval = (node: SqlNode | undefined): boolean =>
      node?.kind === 'call' && node.name === 'interval'
    const [time, step] = name === '+' && isInterval(first) ? [second, first] : [first, second]
    if (step?.kind === 'call' && isInterval(step))
      return addInterval(
        bindScalar(time!, scope),
        name === '+' ? 1 : -1,
        textOf(step.args[0]),
        textOf(step.args[1]),
      )
  }
  if (name === 'interval') throw invalidSql('an interval can only be added to a time, or taken from one')

  const args = nodes.map((node) => bindScalar(node, scope))
  if ('+-*/%'.includes(name)) return arithmetic(name as Operator, args[0]!, args[1]!)
  if (name === 'case') return bindCase(args)
  if (name === 'cast') return storedAs(args[0]!, castType(textOf(second)), true)
  if (name === 'typed literal') return typedLiteral(args[0]!, castType(textOf(second)))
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

function castType(text: string): PrimitiveType {
  const type = parsePrimitiveType(
    text.toLowerCase().replace(/^\w+/, (word) => TYPE_ALIASES.get(word) ?? word),
  )
  const isOdd =
    type?.kind === 'decimal' && (type.precision < 1 || type.precision > 38 || type.scale > type.precision)
  if (type && !isOdd) return type
  throw invalidSql(
    `${show(text)} is not a type that CAST knows. Use a column type such as long or decimal(9,2)`,
  )
}

/** `DATE '…'` and the like. A timestamp may have nanoseconds. */
function typedLiteral(value: Scalar, type: PrimitiveType): Scalar {
  if (value.text === undefined) return storedAs(value, type)
  const literal = isTimestamp(type) ? withAllDigits(value, type) : value
  return literal.text === undefined ? literal : convert(literal, type)
}

/** Constants go into a set, since a bound list may hold many thousands. */
function bindIn(operand: Scalar, items: readonly Scalar[]): Scalar {
  const constants = items.filter(({ fields }) => fields.length === 0)
  const tests = items.filter(({ fields }) => fields.length > 0).map((item) => compare('=', operand, item))
  if (constants.length === 0) return logical(true, tests)
  const [sought, ...listed] = unify([operand, ...constants], 'compared')
  let keys: Set<unknown> | undefined
  const isListed = strict(BOOLEAN, [sought!], (value: Datum) => {
    keys ??= new Set(listed.map(constantValue).map((each) => (each === null ? null : datumKey(each))))
    return keys.has(datumKey(value)) || (keys.has(null) ? null : false)
  })
  return logical(true, [isListed, ...tests])
}

function bindCase(args: readonly Scalar[]): Scalar {
  const isTest = (index: number): boolean => index % 2 === 0 && index < args.length - 1
  const tests = args.filter((_, index) => isTest(index)).map((test) => argument(test, BOOLEAN))
  const results = unify(
    args.filter((_, index) => !isTest(index)),
    'results of one CASE',
  )
  return variadic(results[0]!.type, [...tests, ...results], (readers) => (row) => {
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
  return variadic(BOOLEAN, operands, (readers) => (row) => {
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
  return exact ? exactConstant(exact) : doubleLiteral(Number(text))
}

function doubleLiteral(value: number): Scalar {
  return { ...constant(DOUBLE, value), isLiteral: true }
}

function valueScalar(value: unknown): Scalar {
  if (value === null) return constant({ kind: 'unknown' }, null)
  if (typeof value === 'boolean') return constant(BOOLEAN, value)
  if (typeof value === 'string') return { ...constant(STRING, datumCoercer(STRING)(value)), text: value }
  if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return doubleLiteral(value)
  if (typeof value === 'number' || typeof value === 'bigint') return exactConstant(exactNumber(value)!)
  if (value instanceof Uint8Array) return constant({ kind: 'binary' }, value)
  const instant = exactInstant(value)
  if (instant)
    return constant({ kind: instant.scale === 9 ? 'timestamptz_ns' : 'timestamptz' }, instant.units)
  throw invalidSql(`${show(value)} is not a value that SQL can compute with`)
}

/** Reads the pattern of a LIKE. */
export function likePattern(text: string, escapeNode: SqlNode | undefined): LikePattern {
  const character = escapeNode?.kind === 'value' ? escapeNode.value : undefined
  if (escapeNode && (typeof character !== 'string' || countCodePoints(character) !== 1)) {
    throw invalidSql('ESCAPE takes one character')
  }
  if (text.length > MAX_PATTERN_LENGTH) {
    throw invalidSql(
      `the pattern is past the limit of ${MAX_PATTERN_LENGTH} characters. Use =, starts_with, ends_with or contains`,
    )
  }
  const pattern = parseLike(text, character as string | undefined)
  if (pattern) return pattern
  throw invalidSql(`the pattern ${show(text)} ends in its escape character`)
}
