import type { Field, PrimitiveType, Type } from '@firnlake/model/schema/types'

// The spec's manifest and manifest-list schemas, and the records that avsc makes of them.

const INT: Type = { kind: 'int' }
const LONG: Type = { kind: 'long' }
const STRING: Type = { kind: 'string' }
const BINARY: Type = { kind: 'binary' }
const BOOLEAN: Type = { kind: 'boolean' }

const required = (id: number, name: string, type: Type): Field => ({ id, name, required: true, type })
const optional = (id: number, name: string, type: Type): Field => ({ id, name, required: false, type })
const struct = (fields: readonly Field[]): Type => ({ kind: 'struct', fields })
const list = (id: number, type: Type): Type => ({ kind: 'list', element: required(id, 'element', type) })
const byFieldId = (keyId: number, type: Type): Type => ({
  kind: 'map',
  key: required(keyId, 'key', INT),
  value: required(keyId + 1, 'value', type),
})
const when = (condition: boolean, ...fields: Field[]): Field[] => (condition ? fields : [])

/** The fields whose longs are ids, and so need all 64 bits. */
export const EXACT_FIELDS: ReadonlySet<string> = new Set(['snapshot_id', 'added_snapshot_id', 'first_row_id'])

/** The fields that hold a file's metrics, in the order of `FileMetrics`. */
export const METRIC_FIELDS = [
  'column_sizes',
  'value_counts',
  'null_value_counts',
  'nan_value_counts',
  'lower_bounds',
  'upper_bounds',
] as const

/** The fields of a manifest entry in a format version. https://iceberg.apache.org/spec/#manifest-entry-fields */
export function manifestEntryFields(version: number, partition: readonly Field<PrimitiveType>[]): Field[] {
  const dataFile = [
    ...when(version >= 2, required(134, 'content', INT)),
    required(100, 'file_path', STRING),
    required(101, 'file_format', STRING),
    required(102, 'partition', struct(partition)),
    required(103, 'record_count', LONG),
    required(104, 'file_size_in_bytes', LONG),
    ...when(version === 1, required(105, 'block_size_in_bytes', LONG)),
    optional(108, 'column_sizes', byFieldId(117, LONG)),
    optional(109, 'value_counts', byFieldId(119, LONG)),
    optional(110, 'null_value_counts', byFieldId(121, LONG)),
    optional(137, 'nan_value_counts', byFieldId(138, LONG)),
    optional(125, 'lower_bounds', byFieldId(126, BINARY)),
    optional(128, 'upper_bounds', byFieldId(129, BINARY)),
    optional(131, 'key_metadata', BINARY),
    optional(132, 'split_offsets', list(133, LONG)),
    ...when(version >= 2, optional(135, 'equality_ids', list(136, INT))),
    optional(140, 'sort_order_id', INT),
    ...when(version >= 3, optional(142, 'first_row_id', LONG)),
    ...when(version >= 2, optional(143, 'referenced_data_file', STRING)),
    ...when(
      version >= 3,
      optional(144, 'content_offset', LONG),
      optional(145, 'content_size_in_bytes', LONG),
    ),
  ]
  return [
    required(0, 'status', INT),
    (version === 1 ? required : optional)(1, 'snapshot_id', LONG),
    ...when(version >= 2, optional(3, 'sequence_number', LONG), optional(4, 'file_sequence_number', LONG)),
    required(2, 'data_file', struct(dataFile)),
  ]
}

/** The fields of a manifest list's record in a format version. https://iceberg.apache.org/spec/#manifest-lists */
export function manifestFileFields(version: number): Field[] {
  const count = version === 1 ? optional : required
  const summary = struct([
    required(509, 'contains_null', BOOLEAN),
    optional(518, 'contains_nan', BOOLEAN),
    optional(510, 'lower_bound', BINARY),
    optional(511, 'upper_bound', BINARY),
  ])
  return [
    required(500, 'manifest_path', STRING),
    required(501, 'manifest_length', LONG),
    required(502, 'partition_spec_id', INT),
    ...when(
      version >= 2,
      required(517, 'content', INT),
      required(515, 'sequence_number', LONG),
      required(516, 'min_sequence_number', LONG),
    ),
    required(503, 'added_snapshot_id', LONG),
    count(504, 'added_files_count', INT),
    count(505, 'existing_files_count', INT),
    count(506, 'deleted_files_count', INT),
    count(512, 'added_rows_count', LONG),
    count(513, 'existing_rows_count', LONG),
    count(514, 'deleted_rows_count', LONG),
    optional(507, 'partitions', list(508, summary)),
    optional(519, 'key_metadata', BINARY),
    ...when(version >= 3, optional(520, 'first_row_id', LONG)),
  ]
}

/** A field that is absent from the writer's version, or null. */
type Maybe<Value> = Value | null | undefined

/** A map whose keys are not strings, which Avro stores as a list of pairs. https://iceberg.apache.org/spec/#avro */
export type Pairs<Value> = readonly { readonly key: number; readonly value: Value }[]

/** One record of a manifest list. */
export interface ManifestFileRecord {
  readonly manifest_path: string
  readonly manifest_length: number
  readonly partition_spec_id: number
  readonly content: Maybe<number>
  readonly sequence_number: Maybe<number>
  readonly min_sequence_number: Maybe<number>
  readonly added_snapshot_id: Maybe<bigint>
  readonly added_files_count: Maybe<number>
  readonly existing_files_count: Maybe<number>
  readonly deleted_files_count: Maybe<number>
  readonly added_rows_count: Maybe<number>
  readonly existing_rows_count: Maybe<number>
  readonly deleted_rows_count: Maybe<number>
  readonly partitions: Maybe<
    readonly {
      readonly contains_null: boolean
      readonly contains_nan: Maybe<boolean>
      readonly lower_bound: Maybe<Uint8Array>
      readonly upper_bound: Maybe<Uint8Array>
    }[]
  >
  readonly key_metadata: Maybe<Uint8Array>
  readonly first_row_id: Maybe<bigint>
}

/** The property of a partition record that holds the spec's field at that position. */
export function partitionProperty(index: number): string {
  return `p${index}`
}
