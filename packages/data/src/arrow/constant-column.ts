import type { Json } from '@firnlake/model/json'
import type { Field, PrimitiveType } from '@firnlake/model/schema/types'
import type { Datum } from '@firnlake/model/values/datum'
import type * as arrow from 'apache-arrow'
import { type Batch, makeBatch } from './column.js'
import { DatumBuilder } from './datum-builder.js'
import { type DefaultUse, defaultValue } from './default-value.js'
import { take } from './kernels.js'
import { valueBuilder } from './value-builder.js'

/** A column that repeats a default value, given in the spec's JSON form, or null if there is none. */
export function constantColumn(
  field: Field,
  json: Json | undefined,
  length: number,
  use: DefaultUse = 'writeDefault',
): arrow.Data {
  const builder = valueBuilder({ ...field, required: false })
  builder.add(defaultValue(field.type, json, use))
  return take(builder.finish(), new Int32Array(length))
}

/** A column that repeats a primitive value. */
export function repeatDatum(type: PrimitiveType, value: Datum | null, length: number): arrow.Data {
  const builder = new DatumBuilder(type)
  builder.add(value)
  return take(builder.finish(), new Int32Array(length))
}

/** Rows that hold nothing but nulls. */
export function nullRows(fields: readonly Field[], length: number): Batch {
  return makeBatch(
    fields,
    length,
    fields.map((field) => constantColumn(field, undefined, length)),
  )
}
