import { childrenOf, type Field } from '@firnlake/model/schema/types'
import type avro from 'avsc'
import { EXACT_FIELDS } from './manifest-schemas.js'

/** Writers differ in the width of their numbers, and some have an Avro map where the spec has pairs. */
const AVRO_TYPES: Readonly<Record<string, readonly string[]>> = {
  boolean: ['boolean'],
  int: ['int', 'long'],
  long: ['int', 'long'],
  string: ['string', 'enum'],
  binary: ['bytes', 'fixed'],
  struct: ['record'],
  list: ['array'],
  map: ['array', 'map'],
}

/** Throws unless each field that we read has the spec's type in the file's schema. No value then needs a check. */
export function requireFieldTypes(type: avro.Type, field: Field): void {
  const { typeName } = type
  if (typeName === 'null') return
  if (typeName.startsWith('union')) {
    for (const branch of (type as avro.types.UnwrappedUnionType).types) requireFieldTypes(branch, field)
    return
  }
  const allowed = EXACT_FIELDS.has(field.name) ? ['abstract:long'] : AVRO_TYPES[field.type.kind]!
  if (!allowed.includes(typeName)) throw new Error(`its field ${field.name} has the type ${typeName}`)

  const children = childrenOf(field.type)
  if (typeName === 'array') {
    const pair: Field = { ...field, type: { kind: 'struct', fields: children } }
    requireFieldTypes(
      (type as avro.types.ArrayType).itemsType,
      field.type.kind === 'map' ? pair : children[0]!,
    )
  }
  if (typeName !== 'record') return
  for (const child of children) {
    const declared: avro.types.Field | undefined = (type as avro.types.RecordType).field(child.name)
    if (declared) requireFieldTypes(declared.type, child)
  }
}
