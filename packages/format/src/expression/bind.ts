import { FirnlakeError, show } from '../errors.js'
import { requireColumn, requireSupportedTypes } from '../schema/columns.js'
import {
  type Field,
  isFloating,
  isPrimitive,
  type PrimitiveType,
  type Schema,
  typeName,
} from '../schema/types.js'
import { compareDatums, type Datum } from '../values/datum.js'
import { type LikePattern, parseLike, prefixPattern } from './like.js'
import { compareWithLiteral, type Literal, memberOfLiterals } from './literals.js'
import { parseSql } from './parser.js'
import {
  ALWAYS,
  combine,
  comparisonHolds,
  complement,
  NEVER,
  oppositeComparison,
  type Predicate,
} from './predicate.js'
import type { Filter } from './sql-template.js'
import type { Comparison, SqlNode } from './syntax.js'

const MIRRORED = { '=': '=', '!=': '!=', '<': '>', '>': '<', '<=': '>=', '>=': '<=' } as const
const PLAIN_NUMBERS = new Set(['int', 'long', 'float', 'double'])

/** Parses a filter and binds it to a schema. No filter holds for every row. */
export function bindFilter(filter: Filter | undefined, schema: Schema): Predicate {
  return filter === undefined ? ALWAYS : new Binder(schema).bind(parseSql(filter), true)
}

function invalid(problem: string, column?: string): FirnlakeError {
  return new FirnlakeError('INVALID_FILTER', `Cannot use the filter: ${problem}.`, { column })
}

function isLiteral(node: SqlNode): node is Literal {
  return node.kind === 'number' || node.kind === 'value'
}

class Binder {
  readonly #schema: Schema

  constructor(schema: Schema) {
    this.#schema = schema
  }

  /** The predicate for "`node` is true" or "`node` is false". Where SQL says unknown, neither holds. */
  bind(node: SqlNode, truth: boolean): Predicate {
    switch (node.kind) {
      case 'not':
        return this.bind(node.operand, !truth)
      case 'and':
      case 'or': {
        const operands = node.operands.map((operand) => this.bind(operand, truth))
        return combine((node.kind === 'and') === truth ? 'and' : 'or', operands)
      }
      case 'compare':
        return this.#compare(node.left, truth ? node.op : oppositeComparison(node.op), node.right)
      case 'in': {
        const field = this.#leaf(node.operand)
        if (node.items.length === 0) return truth ? NEVER : ALWAYS
        if (!node.items.every(isLiteral)) throw invalid('IN takes a list of values')
        return memberOfLiterals(field, node.items, truth)
      }
      case 'like':
        return this.#like(node.operand, node.pattern, truth, (text) => likePattern(text, node.escape))
      case 'is': {
        const holds = node.what === null ? this.#isNull(node.operand) : this.bind(node.operand, node.what)
        return truth ? holds : complement(holds)
      }
      case 'call':
        return this.#call(node.name, node.args, truth)
      case 'column': {
        const field = this.#leaf(node)
        if (field.type.kind === 'boolean') return { kind: 'compare', field, op: '=', value: truth }
        throw invalid(
          `the column ${show(field.name)} is not a boolean, so compare it with a value`,
          field.name,
        )
      }
      case 'number':
      case 'value':
        if (node.kind === 'value' && (typeof node.value === 'boolean' || node.value === null)) {
          return node.value === truth ? ALWAYS : NEVER
        }
        throw invalid('a value alone is not a condition, so compare a column with it')
    }
  }

  #compare(left: SqlNode, op: Comparison, right: SqlNode): Predicate {
    if (isLiteral(left) && isLiteral(right)) return compareConstants(left, op, right)
    if (isLiteral(right)) return compareWithLiteral(this.#leaf(left), op, right)
    if (isLiteral(left)) return compareWithLiteral(this.#leaf(right), MIRRORED[op], left)
    const [a, b] = [this.#leaf(left), this.#leaf(right)]
    const family = ({ type }: Field): string =>
      PLAIN_NUMBERS.has(type.kind) ? 'number' : type.kind === 'decimal' ? `scale ${type.scale}` : type.kind
    if (family(a) === family(b)) return { kind: 'compareColumns', op, left: a, right: b }
    throw invalid(
      `${show(a.name)} is ${typeName(a.type)} and ${show(b.name)} is ${typeName(b.type)}, so they cannot be compared`,
    )
  }

  #isNull(operand: SqlNode): Predicate {
    if (operand.kind === 'column') return { kind: 'isNull', field: this.#field(operand) }
    if (isLiteral(operand)) return operand.kind === 'value' && operand.value === null ? ALWAYS : NEVER
    return complement(combine('or', [this.bind(operand, true), this.bind(operand, false)]))
  }

  #call(name: string, args: readonly SqlNode[], truth: boolean): Predicate {
    if (name === 'starts_with' && args.length === 2)
      return this.#like(args[0]!, args[1]!, truth, prefixPattern)
    if (name === 'isnan' && args.length === 1) {
      const field = this.#leaf(args[0]!)
      if (isFloating(field.type)) return { kind: 'compare', field, op: truth ? '=' : '!=', value: Number.NaN }
      throw invalid(`only float and double hold NaN, and ${show(field.name)} is neither`, field.name)
    }
    throw invalid(
      `${name}(…) is not one of its functions, which are isnan(column) and starts_with(column, text)`,
    )
  }

  #like(
    operand: SqlNode,
    text: SqlNode,
    truth: boolean,
    toPattern: (text: string) => LikePattern,
  ): Predicate {
    const field = this.#leaf(operand)
    if (field.type.kind !== 'string') throw invalid(`${show(field.name)} is not a string column`, field.name)
    if (text.kind === 'value' && text.value === null) return NEVER
    if (text.kind !== 'value' || typeof text.value !== 'string' || !text.value.isWellFormed()) {
      throw invalid("a pattern or prefix must be text, such as 'abc%'")
    }
    return { kind: truth ? 'like' : 'notLike', field, pattern: toPattern(text.value) }
  }

  #field(node: SqlNode): Field {
    if (node.kind === 'call') throw invalid(`${node.name}(…) cannot be compared; compare the column itself`)
    if (node.kind !== 'column') throw invalid('each comparison needs a column on one side')
    const { field, name, repeated } = requireColumn(this.#schema, node.path)
    if (repeated) throw invalid(`${show(name)} is inside a list or map, which filters cannot reach`, name)
    requireSupportedTypes([field])
    return field
  }

  #leaf(node: SqlNode): Field<PrimitiveType> {
    const field = this.#field(node)
    if (isPrimitive(field.type)) return { ...field, type: field.type }
    throw invalid(`${show(field.name)} is a ${field.type.kind}, which only IS NULL can test`, field.name)
  }
}

function likePattern(text: string, escapeNode: SqlNode | undefined): LikePattern {
  const character = escapeNode?.kind === 'value' ? escapeNode.value : undefined
  if (escapeNode && (typeof character !== 'string' || [...character].length !== 1)) {
    throw invalid('ESCAPE takes one character')
  }
  const pattern = parseLike(text, character as string | undefined)
  if (pattern) return pattern
  throw invalid(`the pattern ${show(text)} ends in its escape character`)
}

/** Programs that assemble filters often start from `1 = 1`. */
function compareConstants(left: Literal, op: Comparison, right: Literal): Predicate {
  const exactly = (text: string): number | bigint => (/^-?\d+$/.test(text) ? BigInt(text) : Number(text))
  const [a, b] = [left, right].map((side) => (side.kind === 'number' ? exactly(side.text) : side.value))
  if (a === null || b === null) return NEVER
  if (
    String(typeof a).replace('bigint', 'number') !== String(typeof b).replace('bigint', 'number') ||
    typeof a === 'object'
  )
    throw invalid('each comparison needs a column on one side')
  return comparisonHolds(op, compareDatums(a as Datum, b as Datum)) ? ALWAYS : NEVER
}
