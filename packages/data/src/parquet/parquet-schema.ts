import { type Field, hasZone, secondDigits, type Type } from '@firnlake/model/schema/types'
import { decimalWidth } from '@firnlake/model/values/decimal'
import { Converted, Physical, Repetition, type SchemaElement } from './metadata/footer.js'

/** A Parquet schema as a tree. */
export interface SchemaNode {
  readonly element: SchemaElement
  readonly children: readonly SchemaNode[]
  /** The position of its first leaf among a row group's columns. */
  readonly firstLeaf: number
  readonly leafCount: number
}

const MAX_DEPTH = 300

/** The top-level columns of a footer's schema. */
export function schemaTree(elements: readonly SchemaElement[]): readonly SchemaNode[] {
  let next = 0
  let leaves = 0
  const read = (depth: number): SchemaNode => {
    const element = elements[next++]
    if (!element || depth > MAX_DEPTH) throw new Error('its schema is cut short, or nests too deeply')
    const firstLeaf = leaves
    const children: SchemaNode[] = []
    while (children.length < (element.childCount ?? 0)) children.push(read(depth + 1))
    if (depth > 0 && children.length === 0 && element.type !== undefined) leaves++
    return { element, children, firstLeaf, leafCount: leaves - firstLeaf }
  }
  return read(0).children
}

/** A node and everything inside it, in the order of a footer. */
export function flatten(node: SchemaNode): SchemaElement[] {
  return [node.element, ...node.children.flatMap(flatten)]
}

/** A leaf of a schema. Its levels are explained in https://github.com/apache/parquet-format#nested-encoding */
export interface SchemaLeaf {
  readonly element: SchemaElement
  /** The names from its top-level column down to the leaf. */
  readonly path: readonly string[]
  /** How many of the fields on that path are repeated. */
  readonly maxRepetition: number
  /** How many of them are optional or repeated. */
  readonly maxDefinition: number
}

/** The leaves of a top-level column. */
export function leavesOf({ element, children }: SchemaNode): SchemaLeaf[] {
  const own = element.type === undefined ? [] : [{ element, path: [], maxRepetition: 0, maxDefinition: 0 }]
  return (children.length > 0 ? children.flatMap(leavesOf) : own).map((leaf) => ({
    element: leaf.element,
    path: [element.name, ...leaf.path],
    maxRepetition: leaf.maxRepetition + Number(element.repetition === Repetition.repeated),
    maxDefinition: leaf.maxDefinition + Number(element.repetition !== Repetition.required),
  }))
}

/** What a file calls a field. */
interface StoredColumn {
  readonly name: string
  readonly fieldId?: number
  /** For an `int` that has to fit in fewer bits. */
  readonly bitWidth?: 8 | 16
}

/** Says how each field is stored. A part is the element of a list, or the key or value of a map. */
export type ColumnNaming = (field: Field, isPart: boolean) => StoredColumn

const ownNameAndId: ColumnNaming = ({ id, name }) => ({ name, fieldId: id })

/** The Parquet schema for the fields, which suits Delta Lake too: https://iceberg.apache.org/spec/#parquet */
export function parquetSchema(
  fields: readonly Field[],
  naming: ColumnNaming = ownNameAndId,
): SchemaElement[] {
  return [
    { name: 'table', childCount: fields.length },
    ...fields.flatMap((field) => fieldElements(field, naming, false)),
  ]
}

function fieldElements(field: Field, naming: ColumnNaming, isPart: boolean): SchemaElement[] {
  const { required, type } = field
  const { name, fieldId, bitWidth } = naming(field, isPart)
  const inner = (parts: readonly Field[]): SchemaElement[] =>
    parts.flatMap((part) => fieldElements(part, naming, type.kind !== 'struct'))
  const own = { name, fieldId, repetition: required ? Repetition.required : Repetition.optional }
  const repeated = (groupName: string, parts: readonly Field[]): SchemaElement[] => [
    { name: groupName, repetition: Repetition.repeated, childCount: parts.length },
    ...inner(parts),
  ]
  switch (type.kind) {
    case 'struct':
      return [{ ...own, childCount: type.fields.length }, ...inner(type.fields)]
    case 'list':
      return [
        { ...own, childCount: 1, convertedType: Converted.list, logicalType: { list: {} } },
        ...repeated('list', [type.element]),
      ]
    case 'map':
      return [
        { ...own, childCount: 1, convertedType: Converted.map, logicalType: { map: {} } },
        ...repeated('key_value', [type.key, type.value]),
      ]
    default:
      return [{ ...own, ...(bitWidth ? narrowInteger(bitWidth) : leafType(type)) }]
  }
}

function narrowInteger(bitWidth: 8 | 16): Omit<SchemaElement, 'name'> {
  return {
    type: Physical.int32,
    convertedType: Converted[`int${bitWidth}`],
    logicalType: { integer: { bitWidth, signed: true } },
  }
}

function leafType(type: Type): Omit<SchemaElement, 'name'> {
  switch (type.kind) {
    case 'boolean':
    case 'float':
    case 'double':
      return { type: Physical[type.kind] }
    case 'int':
      return { type: Physical.int32 }
    case 'long':
      return { type: Physical.int64 }
    case 'date':
      return { type: Physical.int32, convertedType: Converted.date, logicalType: { date: {} } }
    case 'time': {
      const logicalType = { time: { adjustedToUtc: false, unit: { micros: {} } } }
      return { type: Physical.int64, convertedType: Converted.timeMicros, logicalType }
    }
    case 'timestamp':
    case 'timestamptz':
    case 'timestamp_ns':
    case 'timestamptz_ns': {
      const isMicros = secondDigits(type) === 6
      return {
        type: Physical.int64,
        convertedType: isMicros ? Converted.timestampMicros : undefined,
        logicalType: {
          timestamp: { adjustedToUtc: hasZone(type), unit: isMicros ? { micros: {} } : { nanos: {} } },
        },
      }
    }
    case 'string':
      return { type: Physical.bytes, convertedType: Converted.utf8, logicalType: { string: {} } }
    case 'binary':
      return { type: Physical.bytes }
    case 'uuid':
      return { type: Physical.fixed, typeLength: 16, logicalType: { uuid: {} } }
    case 'fixed':
      return { type: Physical.fixed, typeLength: type.length }
    case 'decimal': {
      const { precision, scale } = type
      const stored =
        precision > 18
          ? { type: Physical.fixed, typeLength: decimalWidth(precision) }
          : { type: precision > 9 ? Physical.int64 : Physical.int32 }
      return {
        ...stored,
        convertedType: Converted.decimal,
        precision,
        scale,
        logicalType: { decimal: { scale, precision } },
      }
    }
    default:
      return { type: Physical.int32, logicalType: { null: {} } }
  }
}
