import type { Field, PrimitiveType } from '../schema/types.js'
import type { Datum } from '../values/datum.js'
import type { LikePattern } from './like.js'
import { BOOLEAN, constantValue, type Scalar, strict } from './scalar.js'
import type { Comparison } from './syntax.js'

/**
 * A filter bound to field ids. It holds for a row exactly when the SQL is true, so it has two values
 * where SQL has three. There is no NOT, and of the tests on a column only `isNull` holds for a null.
 */
export type Predicate =
  | { readonly kind: 'constant'; readonly holds: boolean }
  | { readonly kind: 'and' | 'or'; readonly operands: readonly Predicate[] }
  /** Anything that metadata cannot answer. `test` is never null. */
  | { readonly kind: 'computed'; readonly test: Scalar }
  | ColumnTest

/** A predicate on one column. */
export type ColumnTest =
  | { readonly kind: 'isNull' | 'notNull'; readonly field: Field }
  | { readonly kind: 'compare'; readonly field: Leaf; readonly op: Comparison; readonly value: Datum }
  /** `values` are distinct and in ascending order. */
  | { readonly kind: 'in' | 'notIn'; readonly field: Leaf; readonly values: readonly Datum[] }
  | { readonly kind: 'like' | 'notLike'; readonly field: Leaf; readonly pattern: LikePattern }

type Leaf = Field<PrimitiveType>

/** Holds for every row. */
export const ALWAYS: Predicate = { kind: 'constant', holds: true }
/** Holds for no row. */
export const NEVER: Predicate = { kind: 'constant', holds: false }

/** For each comparison, the one that is false where it is true. */
export const OPPOSITE = { '=': '!=', '!=': '=', '<': '>=', '>=': '<', '>': '<=', '<=': '>' } as const
const OPPOSITE_KIND = { in: 'notIn', notIn: 'in', like: 'notLike', notLike: 'like' } as const

/** The predicate for a boolean that is never null. */
export function computed(test: Scalar): Predicate {
  if (test.fields.length > 0) return { kind: 'computed', test }
  return constantValue(test) ? ALWAYS : NEVER
}

/** Joins predicates, folding constants away. */
export function combine(kind: 'and' | 'or', predicates: readonly Predicate[]): Predicate {
  const decisive = kind === 'or'
  const operands = predicates.flatMap((each) => (each.kind === kind ? each.operands : [each]))
  if (operands.some((each) => each.kind === 'constant' && each.holds === decisive))
    return decisive ? ALWAYS : NEVER
  const open = operands.filter((each) => each.kind !== 'constant')
  return open.length > 1 ? { kind, operands: open } : (open[0] ?? (decisive ? NEVER : ALWAYS))
}

/** Whether a comparison holds, given the order of its two sides as a negative, zero or positive number. */
export function comparisonHolds(op: Comparison, order: number): boolean {
  if (order === 0) return op === '=' || op === '<=' || op === '>='
  return op === '!=' || (order < 0 ? op === '<' || op === '<=' : op === '>' || op === '>=')
}

/** Holds for exactly the rows that `predicate` leaves out: SQL's `IS NOT TRUE`. */
export function complement(predicate: Predicate): Predicate {
  const orNull = (opposite: Predicate, field: Field): Predicate =>
    combine('or', [opposite, { kind: 'isNull', field }])

  switch (predicate.kind) {
    case 'constant':
      return predicate.holds ? NEVER : ALWAYS
    case 'and':
    case 'or':
      return combine(predicate.kind === 'and' ? 'or' : 'and', predicate.operands.map(complement))
    case 'isNull':
    case 'notNull':
      return { kind: predicate.kind === 'isNull' ? 'notNull' : 'isNull', field: predicate.field }
    case 'computed':
      return computed(strict(BOOLEAN, [predicate.test], (holds: boolean) => !holds))
    case 'compare':
      return orNull({ ...predicate, op: OPPOSITE[predicate.op] }, predicate.field)
    case 'in':
    case 'notIn':
      return orNull({ ...predicate, kind: OPPOSITE_KIND[predicate.kind] }, predicate.field)
    case 'like':
    case 'notLike':
      return orNull({ ...predicate, kind: OPPOSITE_KIND[predicate.kind] }, predicate.field)
  }
}

/** The ids of the fields that a predicate reads. */
export function referencedIds(predicate: Predicate): number[] {
  if (predicate.kind === 'constant') return []
  if (predicate.kind === 'computed') return predicate.test.fields.map(({ id }) => id)
  return 'operands' in predicate ? predicate.operands.flatMap(referencedIds) : [predicate.field.id]
}
