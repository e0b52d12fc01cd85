import { hasCode, show } from '../errors.js'
import { type Field, isFloating, type PrimitiveType, type Schema } from '../schema/types.js'
import { formatDatum } from '../values/json-value.js'
import { bindScalar, likePattern } from './bind-scalar.js'
import { familyOf } from './conversions.js'
import { type LikePattern, MAX_PATTERN_LENGTH, prefixPattern } from './like.js'
import { compareWithLiteral, type Literal, memberOfLiterals } from './literals.js'
import { parseSql } from './parser.js'
import { ALWAYS, combine, complement, computed, NEVER, OPPOSITE, type Predicate } from './predicate.js'
import { BOOLEAN, constantValue, lazy } from './scalar.js'
import { fieldIn, inCondition, invalidSql, leafIn, type Scope, scopeOf } from './scope.js'
import type { Filter } from './sql-template.js'
import type { Comparison, SqlNode } from './syntax.js'

const MIRRORED = { '=': '=', '!=': '!=', '<': '>', '>': '<', '<=': '>=', '>=': '<=' } as const

/** Parses a filter and binds it to a schema, or to another scope. No filter holds for every row. */
export function bindFilter(filter: Filter | undefined, columns: Schema | Scope): Predicate {
  if (filter === undefined) return ALWAYS
  try {
    return new Binder('fields' in columns ? scopeOf(columns) : columns).bind(parseSql(filter), true)
  } catch (error) {
    throw hasCode(error, 'INVALID_VALUE', 'VALUE_OUT_OF_RANGE') ? inCondition(error) : error
  }
}

/** Finds the tests of one column against values, which metadata can answer. The rest is computed for each row. */
class Binder {
  readonly #scope: Scope

  constructor(scope: Scope) {
    this.#scope = scope
  }

  /** The predicate for "`node` is true" or "`node` is false". Where SQL says unknown, neither holds. */
  bind(node: SqlNode, truth: boolean): Predicate {
    return this.#prunable(node, truth) ?? this.#computed(node, truth)
  }

  #prunable(node: SqlNode, truth: boolean): Predicate | undefined {
    switch (node.kind) {
      case 'not':
        return this.bind(node.operand, !truth)
      case 'and':
      case 'or': {
        const operands = node.operands.map((operand) => this.bind(operand, truth))
        return combine((node.kind === 'and') === truth ? 'and' : 'or', operands)
      }
      case 'compare': {
        const op = truth ? node.op : OPPOSITE[node.op]
        return this.#compare(node.left, op, node.right) ?? this.#compare(node.right, MIRRORED[op], node.left)
      }
      case 'in': {
        const field = this.#leaf(node.operand)
        const items = field ? node.items.flatMap((item) => this.#literal(item, field) ?? []) : []
        if (!field || items.length < node.items.length) return undefined
        return items.length > 0 ? memberOfLiterals(field, items, truth) : truth ? NEVER : ALWAYS
      }
      case 'like':
        return this.#like(node.operand, node.pattern, truth, (text) => likePattern(text, node.escape))
      case 'is': {
        const { operand, what } = node
        const field = operand.kind === 'column' && fieldIn(this.#scope, operand.path)
        const holds = what !== null ? this.bind(operand, what) : field && ({ kind: 'isNull', field } as const)
        return holds ? (truth ? holds : complement(holds)) : undefined
      }
      case 'call':
        return this.#call(node.name, node.args, truth)
      case 'column': {
        const field = leafIn(this.#scope, node.path)
        if (field.type.kind === 'unknown') return NEVER
        if (field.type.kind === 'boolean') return { kind: 'compare', field, op: '=', value: truth }
        throw invalidSql(
          `the column ${show(field.name)} is not a boolean, so compare it with a value`,
          field.name,
        )
      }
      default:
        return undefined
    }
  }

  #computed(node: SqlNode, truth: boolean): Predicate {
    const scalar = bindScalar(node, this.#scope)
    if (scalar.type.kind !== 'boolean' && scalar.type.kind !== 'unknown') {
      throw invalidSql('a value alone is not a condition, so compare a column with it')
    }
    return computed(lazy(BOOLEAN, [scalar], (read) => (row) => read(row) === truth))
  }

  #compare(column: SqlNode, op: Comparison, value: SqlNode): Predicate | undefined {
    const field = this.#leaf(column)
    const literal = field && this.#literal(value, field)
    return literal && compareWithLiteral(field, op, literal)
  }

  #call(name: string, args: readonly SqlNode[], truth: boolean): Predicate | undefined {
    if (name === 'starts_with' && args.length === 2)
      return this.#like(args[0]!, args[1]!, truth, (prefix) =>
        prefix.length > MAX_PATTERN_LENGTH ? undefined : prefixPattern(prefix),
      )
    const field = name === 'isnan' && args.length === 1 ? this.#leaf(args[0]!) : undefined
    if (!field) return undefined
    if (isFloating(field.type)) return { kind: 'compare', field, op: truth ? '=' : '!=', value: Number.NaN }
    throw invalidSql(`only float and double hold NaN, and ${show(field.name)} is neither`, field.name)
  }

  #like(
    operand: SqlNode,
    pattern: SqlNode,
    truth: boolean,
    toPattern: (text: string) => LikePattern | undefined,
  ): Predicate | undefined {
    const field = this.#leaf(operand)
    const text = field && this.#literal(pattern, field)
    if (!field || !text) return undefined
    if (field.type.kind !== 'string')
      throw invalidSql(`${show(field.name)} is not a string column`, field.name)
    if (text.kind === 'value' && text.value === null) return NEVER
    if (text.kind !== 'value' || typeof text.value !== 'string' || !text.value.isWellFormed()) {
      throw invalidSql("a pattern or prefix must be text, such as 'abc%'")
    }
    const parsed = toPattern(text.value)
    return parsed && { kind: truth ? 'like' : 'notLike', field, pattern: parsed }
  }

  #leaf(node: SqlNode): Field<PrimitiveType> | undefined {
    const field = node.kind === 'column' ? leafIn(this.#scope, node.path) : undefined
    // A column of unknown type is null in every row, and like NULL it can be compared with anything.
    return field?.type.kind === 'unknown' ? undefined : field
  }

  /** A constant is worked out here, so that `ts > now() - INTERVAL 1 DAY` prunes as a literal would. */
  #literal(node: SqlNode, { type: columnType }: Field<PrimitiveType>): Literal | undefined {
    if (node.kind === 'number' || node.kind === 'value') return node
    const scalar = bindScalar(node, this.#scope)
    if (scalar.fields.length > 0) return undefined
    const [{ type }, value] = [scalar, constantValue(scalar)]
    // A literal would take the column's type. A computed constant keeps its own, so the two must be comparable.
    if (type.kind !== 'unknown' && familyOf(type) !== familyOf(columnType)) return undefined
    if (isFloating(type) && value !== null && !survivesAs(columnType, value as number)) return undefined
    if (typeof value === 'object' || typeof value === 'boolean' || isFloating(type))
      return { kind: 'value', value }
    const text = formatDatum(type, value)
    return familyOf(type) === 'number' ? { kind: 'number', text } : { kind: 'value', value: text }
  }
}

/** Whether a floating value means the same when it is read as a literal beside a column of the type. */
function survivesAs({ kind }: PrimitiveType, value: number): boolean {
  if (kind === 'float') return Object.is(Math.fround(value), value)
  return kind === 'double' || Math.abs(value) <= Number.MAX_SAFE_INTEGER
}
