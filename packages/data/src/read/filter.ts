import { FirnlakeError } from '@firnlake/model/errors'
import { matchesLike } from '@firnlake/model/expression/like'
import { type ColumnTest, comparisonHolds, type Predicate } from '@firnlake/model/expression/predicate'
import { inCondition } from '@firnlake/model/expression/scope'
import type { Field } from '@firnlake/model/schema/types'
import { compareDatums, type Datum, datumKey } from '@firnlake/model/values/datum'
import type * as arrow from 'apache-arrow'
import { fieldsOf } from '../arrow/arrow-types.js'
import { type Batch, both, findColumnView, type RowTest } from '../arrow/column.js'
import { datumReader, fieldReader } from '../arrow/datum-reader.js'

/** One byte for each row of the batch: 1 where the predicate holds. Only rows set in `among` are looked at. */
export function matchingRows(predicate: Predicate, batch: Batch, among?: Uint8Array): Uint8Array {
  const holds = rowTest(predicate, batch, fieldsOf(batch))
  const mask = new Uint8Array(batch.length)
  for (let row = 0; row < mask.length; row++) if (among?.[row] !== 0 && holds(row)) mask[row] = 1
  return mask
}

function rowTest(predicate: Predicate, batch: Batch, fields: readonly Field[]): RowTest {
  switch (predicate.kind) {
    case 'constant':
      return () => predicate.holds
    case 'and':
    case 'or': {
      const tests = predicate.operands.map((operand) => rowTest(operand, batch, fields))
      const decisive = predicate.kind === 'or'
      return (row) => {
        for (const test of tests) if (test(row) === decisive) return decisive
        return !decisive
      }
    }
    case 'computed': {
      const read = predicate.test.compile((field) => fieldReader(batch, fields, field))
      return (row) => {
        try {
          return read(row) === true
        } catch (error) {
          throw error instanceof FirnlakeError ? inCondition(error) : error
        }
      }
    }
    case 'isNull':
    case 'notNull': {
      const { isValid = () => true } = findColumnView(batch, fields, predicate.field.id)!
      return predicate.kind === 'notNull' ? isValid : (row) => !isValid(row)
    }
    default: {
      const { column, isValid } = findColumnView(batch, fields, predicate.field.id)!
      if (predicate.kind === 'compare' && predicate.field.type.kind === 'string')
        return both(isValid, textComparison(column, predicate))!
      const [read, holds] = [datumReader(predicate.field.type, column), valueTest(predicate)]
      return both(isValid, (row) => holds(read(row)))!
    }
  }
}

type Comparison = Extract<ColumnTest, { kind: 'compare' }>

/** Whether a comparison holds, given the order of its two sides. The operator is looked at once, not for each row. */
function orderTest(op: Comparison['op']): (order: number) => boolean {
  const [below, equal, above] = [-1, 0, 1].map((order) => comparisonHolds(op, order))
  return (order) => (order < 0 ? below : order > 0 ? above : equal)!
}

/** Text sorts as its bytes do, so no row has to be decoded. */
function textComparison(column: arrow.Data, { op, value }: Comparison): RowTest {
  const holds = orderTest(op)
  const [bytes, offsets]: [Uint8Array, Int32Array] = [column.values, column.valueOffsets]
  const wanted = Buffer.from(value as string)
  return (row) => {
    const start = offsets[row]!
    const size = offsets[row + 1]! - start
    const shared = Math.min(size, wanted.length)
    let at = 0
    while (at < shared && bytes[start + at] === wanted[at]) at++
    return holds(at < shared ? bytes[start + at]! - wanted[at]! : size - wanted.length)
  }
}

function valueTest(test: Exclude<ColumnTest, { kind: 'isNull' | 'notNull' }>): (value: Datum) => boolean {
  switch (test.kind) {
    case 'compare': {
      const holds = orderTest(test.op)
      return (value) => holds(compareDatums(value, test.value))
    }
    case 'in':
    case 'notIn': {
      const keys = new Set(test.values.map(datumKey))
      return (value) => keys.has(datumKey(value)) === (test.kind === 'in')
    }
    case 'like':
    case 'notLike':
      return (value) => matchesLike(test.pattern, value as string) === (test.kind === 'like')
  }
}
