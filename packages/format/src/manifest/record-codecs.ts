import { avroRecord, legalName } from '@firnlake/model/avro/avro-schema'
import { type Slot, slotsOf } from '@firnlake/model/avro/record-index'
import { type DeclaredField, type FieldBinding, recordType } from '@firnlake/model/avro/record-type'
import { getOrCreate } from '@firnlake/model/collections'
import { FirnlakeError, messageOf } from '@firnlake/model/errors'
import { stringifyJson } from '@firnlake/model/json'
import { listColumns } from '@firnlake/model/schema/columns'
import type { Field, PrimitiveType } from '@firnlake/model/schema/types'
import type avro from 'avsc'
import { LRUCache } from 'lru-cache'
import {
  EXACT_FIELDS,
  manifestEntryFields,
  manifestFileFields,
  partitionProperty,
} from './manifest-schemas.js'
import { requireFieldTypes } from './require-field-types.js'

/** The schema that goes in a file's header, and the type that encodes its records. */
interface RecordCodec {
  readonly schema: string
  readonly type: avro.Type
}

const KNOWN_FIELDS = [...manifestEntryFields(3, []), ...manifestEntryFields(1, []), ...manifestFileFields(3)]
const KNOWN_RECORD: Field = {
  id: -1,
  name: 'record',
  required: true,
  type: { kind: 'struct', fields: KNOWN_FIELDS },
}
const NAMES_BY_ID = new Map(listColumns(KNOWN_FIELDS).map(({ field }) => [field.id, field.name]))
const KNOWN_NAMES = new Set(NAMES_BY_ID.values())

// Building a type takes milliseconds, and a table's manifests share a handful of schemas.
const types = new LRUCache<string, avro.Type>({ max: 64 })
const slots = new WeakMap<avro.Type, ReadonlyMap<string, Slot>>()
const codecs = new LRUCache<string, RecordCodec>({ max: 64 })

/** The type that decodes a manifest or manifest list of any version, by the schema in its header. */
export function decoderFor(schema: string, partition: readonly Field[] = [], isPrefixed = false): avro.Type {
  const key = JSON.stringify([isPrefixed, partition.map(({ id, name }) => [id, name])]) + schema
  return getOrCreate(types, key, () => {
    const type = recordType(schema, (field) => bindField(field, partition, isPrefixed))
    requireFieldTypes(type, KNOWN_RECORD)
    return type
  })
}

/** Where the fields of a manifest's entries lie, by the schema in its header. */
export function entrySlots(
  schema: string,
  partition: readonly Field[],
  isPrefixed = false,
): ReadonlyMap<string, Slot> {
  const type = decoderFor(schema, partition, isPrefixed)
  return getOrCreate(slots, type, () => slotsOf(type))
}

/** Matches a field in a file's schema to the spec's by id, or by name if the writer left the ids out. */
function bindField(
  { id, name, parent }: DeclaredField,
  partition: readonly Field[],
  isPrefixed: boolean,
): FieldBinding | undefined {
  if (parent === 'partition') {
    const byId = partition.findIndex((field) => field.id === id)
    const index =
      byId >= 0 ? byId : partition.findIndex((field) => [field.name, legalName(field.name)].includes(name))
    return index < 0 ? undefined : { name: partitionProperty(index), exact: true, isPrefixed }
  }
  const known = id === undefined ? name.replace('_data_files_', '_files_') : NAMES_BY_ID.get(id)
  return known !== undefined && KNOWN_NAMES.has(known)
    ? { name: known, exact: EXACT_FIELDS.has(known) }
    : undefined
}

/** How to write a manifest. A `fixed` partition value goes in as `bytes`: see `fixed-partitions.ts`. */
export function manifestCodec(version: number, partition: readonly Field<PrimitiveType>[]): RecordCodec {
  const key = `manifest ${version} ${JSON.stringify(partition)}`
  return getOrCreate(codecs, key, () => {
    const stored = partition.map(
      (field): Field<PrimitiveType> =>
        field.type.kind === 'fixed' ? { ...field, type: { kind: 'binary' } } : field,
    )
    return newCodec('manifest_entry', manifestEntryFields(version, stored), partition)
  })
}

/** How to write a manifest list. */
export function manifestListCodec(version: number): RecordCodec {
  return getOrCreate(codecs, `list ${version}`, () =>
    newCodec('manifest_file', manifestFileFields(version), []),
  )
}

function newCodec(name: string, fields: readonly Field[], partition: readonly Field[]): RecordCodec {
  const schema = stringifyJson(avroRecord(name, fields))
  return { schema, type: decoderFor(schema, partition) }
}

/** Runs a decoder, and reports whatever goes wrong in it as damage to the file. */
export async function decoding<Result>(file: string, decode: () => Promise<Result>): Promise<Result> {
  try {
    return await decode()
  } catch (cause) {
    if (cause instanceof FirnlakeError) throw cause
    throw new FirnlakeError(
      'CORRUPT_MANIFEST',
      `The manifest file ${file} is damaged: ${messageOf(cause)}. Restore it from a backup, or roll back to a snapshot that does not use it.`,
      { file, cause },
    )
  }
}
