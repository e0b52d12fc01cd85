import type { JsonObject, JsonReader } from '../json.js'
import { columnsById } from '../schema/columns.js'
import { type Field, isPrimitive, type PrimitiveType, type Schema } from '../schema/types.js'
import type { Datum } from '../values/datum.js'
import { parseTransform, resultType, type Transform, transformName } from './transform.js'

/** Partition field ids start here. */
export const FIRST_PARTITION_FIELD_ID = 1000

/** One partition value: a transform of one column. */
export interface PartitionField {
  /** Absent only for a transform of several columns, which is always `unknown` to us. */
  readonly sourceId: number | undefined
  readonly fieldId: number
  readonly name: string
  readonly transform: Transform
  readonly extra?: JsonObject
}

/** One version of how a table is partitioned: https://iceberg.apache.org/spec/#partitioning */
export interface PartitionSpec {
  readonly specId: number
  readonly fields: readonly PartitionField[]
  readonly extra?: JsonObject
}

/** A file's partition values, in the order of its spec's fields. */
export type Partition = readonly (Datum | null)[]

/** A spec together with the type of each of its values. */
export interface Partitioning {
  readonly spec: PartitionSpec
  readonly fields: readonly Field<PrimitiveType>[]
}

/** Finds the type of each partition value. A source column may have been dropped, so the first of `schemas` that has it counts. */
export function bindPartitioning(spec: PartitionSpec, schemas: readonly Schema[]): Partitioning {
  const fields = spec.fields.map(({ sourceId = -1, fieldId, name, transform }): Field<PrimitiveType> => {
    const schema = schemas.find((candidate) => columnsById(candidate).has(sourceId))
    const source = schema && columnsById(schema).get(sourceId)?.field.type
    const type = resultType(transform, source && isPrimitive(source) ? source : { kind: 'unknown' })
    return { id: fieldId, name, required: false, type }
  })
  return { spec, fields }
}

/** Reads a spec from its JSON form: https://iceberg.apache.org/spec/#partition-specs */
export function readPartitionSpec(json: JsonReader): PartitionSpec {
  return { specId: json.integer('spec-id'), fields: readPartitionFields(json, 'fields'), extra: json.rest() }
}

/** Reads a list of partition fields. Version 1 may leave out their ids, which then count up. */
export function readPartitionFields(parent: JsonReader, key: string): PartitionField[] {
  return parent.objects(key).map((json, index) => ({
    sourceId: json.optional('integer', 'source-id'),
    fieldId: json.optional('integer', 'field-id') ?? FIRST_PARTITION_FIELD_ID + index,
    name: json.string('name'),
    transform: parseTransform(json.string('transform')),
    extra: json.rest(),
  }))
}

/** A spec in its JSON form. */
export function partitionSpecToJson(spec: PartitionSpec): JsonObject & { readonly fields: JsonObject[] } {
  const fields = spec.fields.map((field) => ({
    name: field.name,
    transform: transformName(field.transform),
    'source-id': field.sourceId,
    'field-id': field.fieldId,
    ...field.extra,
  }))
  return { 'spec-id': spec.specId, fields, ...spec.extra }
}
