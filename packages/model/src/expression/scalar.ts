import { FirnlakeError } from '../errors.js'
import { LIMITS } from '../limits.js'
import { type Field, isPrimitive, type PrimitiveType } from '../schema/types.js'
import type { Datum } from '../values/datum.js'
import { type Exact, rescale } from '../values/decimal.js'

/** Reads one value for each row. */
export type DatumReader = (row: number) => Datum | null

/** A numerator and a denominator. */
export type Ratio = readonly [bigint, bigint]

/**
 * An expression with a type, and a value for each row. Whole numbers and decimals are exact and unbounded
 * while they are computed, and are checked only when they go into a column.
 */
export interface Scalar {
  readonly type: PrimitiveType
  /** The columns that it reads. With none, it is a constant. */
  readonly fields: readonly Field[]
  /** Set for literal text, which takes its type from its surroundings as `'2024-03-10'` does beside a date. */
  readonly text?: string
  /** Set for a double that was written out, such as `1e-1`, which beside a float means the nearest float. */
  readonly isLiteral?: boolean
  compile(readerOf: (field: Field) => DatumReader): DatumReader
  /** Set for a quotient, whose digits may never end. Further arithmetic uses this, so that `1 / 3 * 3` is 1. */
  compileRatio?(readerOf: (field: Field) => DatumReader): (row: number) => Ratio | null
}

/** The same value in every row. */
export function constant(type: PrimitiveType, value: Datum | null): Scalar {
  return { type, fields: [], compile: () => () => value }
}

/** A column's own values. A struct, list or map reads as `true`, or as null where it is null. */
export function columnScalar(field: Field): Scalar {
  const type = isPrimitive(field.type) ? field.type : BOOLEAN
  return { type, fields: [field], compile: (readerOf) => readerOf(field) }
}

/** A function that decides for itself which arguments to evaluate and what a null means, as `coalesce` does. */
export function lazy(
  type: PrimitiveType,
  args: readonly Scalar[],
  build: (...readers: DatumReader[]) => DatumReader,
): Scalar {
  return variadic(type, args, (readers) => build(...readers))
}

/** Like `lazy`, for more arguments than a JavaScript call can take. */
export function variadic(
  type: PrimitiveType,
  args: readonly Scalar[],
  build: (readers: readonly DatumReader[]) => DatumReader,
): Scalar {
  return {
    type,
    fields: [...new Set(args.flatMap(({ fields }) => fields))],
    compile: (readerOf) => build(args.map((arg) => arg.compile(readerOf))),
  }
}

/** A function of values, which is null where any of them is. */
export function strict(
  type: PrimitiveType,
  args: readonly Scalar[],
  apply: (...values: never[]) => Datum | null,
): Scalar {
  return variadic(type, args, (readers) => (row) => {
    const values = readers.map((read) => read(row))
    return values.includes(null) ? null : apply(...(values as never[]))
  })
}

/** The value of a scalar that reads no column. */
export function constantValue(scalar: Scalar): Datum | null {
  return scalar.compile(() => () => null)(0)
}

/** The types that computations give. */
export const BOOLEAN: PrimitiveType = { kind: 'boolean' }
export const LONG: PrimitiveType = { kind: 'long' }
export const FLOAT: PrimitiveType = { kind: 'float' }
export const DOUBLE: PrimitiveType = { kind: 'double' }
export const STRING: PrimitiveType = { kind: 'string' }

/** The type of exact numbers with that many digits after the point. */
export function exactType(scale: number): PrimitiveType {
  if (scale > LIMITS.computedDigits) throw tooManyDigits()
  return scale === 0 ? LONG : { kind: 'decimal', precision: Math.max(38, scale), scale }
}

/** The error for an exact number that has grown past the limit. Its message is half a sentence. */
export function tooManyDigits(): FirnlakeError {
  return new FirnlakeError(
    'VALUE_OUT_OF_RANGE',
    `an exact number grows past the limit of ${LIMITS.computedDigits} digits; cast a part of it to double`,
  )
}

/** An exact number as a constant with all its digits. */
export function exactConstant(value: Exact): Scalar {
  const scale = Math.max(0, value.scale)
  return constant(exactType(scale), rescale(value, scale).floor)
}

/** The digits after the point. */
export function scaleOf(type: PrimitiveType): number {
  return type.kind === 'decimal' ? type.scale : 0
}
