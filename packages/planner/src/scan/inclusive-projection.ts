import { likePrefix, prefixPattern } from '@firnlake/model/expression/like'
import { distinctSorted } from '@firnlake/model/expression/literals'
import { ALWAYS, type ColumnTest, combine, type Predicate } from '@firnlake/model/expression/predicate'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { canTransform, type Transform, transformer } from '@firnlake/model/partition/transform'
import type { Field, PrimitiveType } from '@firnlake/model/schema/types'
import { type Datum, rangeOf, wholeDatum } from '@firnlake/model/values/datum'

/**
 * Turns a predicate on rows into one on partition values: if a row matches, so does its partition. For example,
 * `ts > X` becomes `ts_day >= day(X)`. https://iceberg.apache.org/spec/#scan-planning
 */
export function inclusiveProjection(predicate: Predicate, partitioning: Partitioning): Predicate {
  if (predicate.kind === 'constant') return predicate
  if (predicate.kind === 'computed') return ALWAYS
  if ('operands' in predicate) {
    const operands = predicate.operands.map((operand) => inclusiveProjection(operand, partitioning))
    return combine(predicate.kind, operands)
  }
  const projections = partitioning.spec.fields.map(({ sourceId, transform }, index) =>
    sourceId === predicate.field.id ? projectTest(predicate, transform, partitioning.fields[index]!) : ALWAYS,
  )
  return combine('and', projections)
}

function projectTest(test: ColumnTest, transform: Transform, field: Field<PrimitiveType>): Predicate {
  const source = test.field.type
  if (transform.kind === 'void' || !canTransform(transform, source)) return ALWAYS
  // The filter's schema may be from before the column was widened.
  const widen = (value: Datum): Datum => (field.type.kind === 'long' ? BigInt(value as number) : value)
  const sameUnit = field.type.kind === source.kind || source.kind !== 'date'
  if (transform.kind === 'identity') {
    if (!sameUnit) return ALWAYS
    if (test.kind === 'compare') return { ...test, field, value: widen(test.value) }
    return 'values' in test ? { ...test, field, values: test.values.map(widen) } : { ...test, field }
  }

  const transformed = transformer(transform, source)
  const apply = (value: Datum): Datum => widen(transformed(value)!)
  const anyValue: Predicate = { kind: 'notNull', field }
  const oneOf = (values: readonly Datum[]): Predicate => {
    const partitions = values.map(apply).flatMap((value) => [value, highestRecordedAs(transform, value)])
    return { kind: 'in', field, values: distinctSorted(partitions) }
  }

  switch (test.kind) {
    case 'isNull':
    case 'notNull':
      return { kind: test.kind, field }
    case 'notIn':
      return anyValue
    case 'in':
      return oneOf(test.values)
    case 'like':
    case 'notLike': {
      if (transform.kind !== 'truncate') return anyValue
      const prefix = likePrefix(test.pattern)
      if (test.kind === 'like')
        return { kind: 'like', field, pattern: prefixPattern(apply(prefix.text) as string) }
      // The partition "he" holds both "hello" and "help", so it cannot be ruled out for "hello%".
      return prefix.suffices && prefix.length <= transform.width ? { ...test, field } : anyValue
    }
    case 'compare': {
      if (test.op === '=') return oneOf([test.value])
      if (test.op === '!=' || transform.kind === 'bucket') return anyValue
      const step = test.op === '<' ? -1 : test.op === '>' ? 1 : 0
      const bound = apply(neighbour(source, test.value, step))
      const wrapped = wrappedPartition(transform, source)
      // Truncating the lowest integers overflows, so their partition has a value near the type's maximum.
      if (wrapped !== undefined && bound === widen(wrapped)) return anyValue
      if (test.op[0] === '>') return { kind: 'compare', field, op: '>=', value: bound }
      const below: Predicate = {
        kind: 'compare',
        field,
        op: '<=',
        value: highestRecordedAs(transform, bound),
      }
      if (wrapped === undefined) return below
      return combine('or', [below, { kind: 'compare', field, op: '=', value: widen(wrapped) }])
    }
  }
}

/** The next whole value, so that `ts < midnight` leaves out the day that starts then. */
function neighbour(type: PrimitiveType, value: Datum, step: number): Datum {
  if (typeof value !== 'number' && typeof value !== 'bigint') return value
  const [least, greatest] = rangeOf(type)
  const next = BigInt(value) + BigInt(step)
  return next < least || next > greatest ? value : wholeDatum(type, next)
}

/** Iceberg Java before 0.11 rounded times before 1970 toward zero, into the next partition. */
function highestRecordedAs(transform: Transform, value: Datum): Datum {
  return !('width' in transform) && typeof value === 'number' && value < 0 ? value + 1 : value
}

/** The partition that values just above an int's or long's minimum wrap around into, if they do. */
function wrappedPartition(transform: Transform, type: PrimitiveType): Datum | undefined {
  if (transform.kind !== 'truncate' || (type.kind !== 'int' && type.kind !== 'long')) return undefined
  const partition = transformer(transform, type)(wholeDatum(type, rangeOf(type)[0])) as number | bigint
  return partition > 0 ? partition : undefined
}
