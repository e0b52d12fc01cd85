import { FirnlakeError, show } from '@firnlake/model/errors'
import { exactDate } from '@firnlake/model/exact-date'
import { type Field, isPrimitive, type PrimitiveType, secondDigits } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import { floorDivide } from '@firnlake/model/values/decimal'
import { formatDatum } from '@firnlake/model/values/json-value'
import type * as arrow from 'apache-arrow'
import { type Batch, validityOf } from './column.js'
import { datumReader } from './datum-reader.js'

/** How timestamps appear in row objects: as a `Date` (see `exactDate`), or as ISO 8601 text. */
type TimestampMode = 'date' | 'string'

type Reader = (row: number) => unknown

const MAX_DATE_MS = 8.64e15

/** The batch's rows as plain objects that share no memory with it. */
export function toRowObjects(
  batch: Batch,
  fields: readonly Field[],
  timestamps: TimestampMode,
): Record<string, unknown>[] {
  const read = structReader(batch, fields, timestamps)
  return Array.from({ length: batch.length }, (_, row) => read(row))
}

function structReader(
  struct: arrow.Data,
  fields: readonly Field[],
  timestamps: TimestampMode,
): (row: number) => Record<string, unknown> {
  const names = fields.map((field) => field.name)
  const readers = fields.map((field, index) => nullableReader(field, struct.children[index]!, timestamps))
  // Copying a template gives all rows one shape, and makes even `__proto__` an ordinary property.
  const template = Object.fromEntries(names.map((name): [string, unknown] => [name, null]))
  return (row) => {
    const object = { ...template }
    for (let index = 0; index < names.length; index++) object[names[index]!] = readers[index]!(row)
    return object
  }
}

function nullableReader(field: Field, column: arrow.Data, timestamps: TimestampMode): Reader {
  const isValid = validityOf(column)
  const read = valueReader(field, column, timestamps)
  return isValid ? (row) => (isValid(row) ? read(row) : null) : read
}

function valueReader({ type, name }: Field, column: arrow.Data, timestamps: TimestampMode): Reader {
  if (isPrimitive(type)) return primitiveReader(type, name, column, timestamps)
  if (type.kind === 'opaque') return () => null
  if (type.kind === 'struct') return structReader(column, type.fields, timestamps)

  const offsets: Int32Array = column.valueOffsets
  const child = column.children[0]!
  const items = <Item>(row: number, read: (index: number) => Item): Item[] =>
    Array.from({ length: offsets[row + 1]! - offsets[row]! }, (_, index) => read(offsets[row]! + index))
  if (type.kind === 'list') {
    const element = nullableReader(type.element, child, timestamps)
    return (row) => items(row, element)
  }
  const key = nullableReader(type.key, child.children[0]!, timestamps)
  const value = nullableReader(type.value, child.children[1]!, timestamps)
  return (row) => new Map(items(row, (index) => [key(index), value(index)] as const))
}

function primitiveReader(
  type: PrimitiveType,
  name: string,
  column: arrow.Data,
  timestamps: TimestampMode,
): Reader {
  const read = datumReader(type, column)
  const digits = secondDigits(type)
  if (digits && type.kind !== 'time' && timestamps === 'date') {
    const perMs = 10n ** BigInt(digits - 3)
    const nanosPerUnit = 10 ** (9 - digits)
    return (row) => {
      const units = read(row) as bigint
      const wholeMs = floorDivide(units, perMs)
      const ms = Number(wholeMs)
      if (Math.abs(ms) <= MAX_DATE_MS) return exactDate(ms, Number(units - wholeMs * perMs) * nanosPerUnit)
      throw new FirnlakeError(
        'VALUE_OUT_OF_RANGE',
        `Column ${show(name)} holds ${formatDatum(type, units)}, which no Date can. Scan with { timestamps: 'string' }.`,
        { column: name },
      )
    }
  }
  return (row) => toRowValue(type, read(row))
}

/** A datum as a row holds it, with a timestamp as exact text. */
export function toRowValue(type: PrimitiveType, value: Datum | null): unknown {
  if (value === null) return null
  if (type.kind === 'binary' || type.kind === 'fixed') return new Uint8Array(value as Uint8Array)
  const isText =
    type.kind === 'date' || type.kind === 'uuid' || (typeof value === 'bigint' && type.kind !== 'long')
  return isText ? formatDatum(type, value) : value
}
