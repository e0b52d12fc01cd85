import avro from 'avsc'
import { show } from '../errors.js'
import { isJsonObject, type Json, type JsonObject, parseJson } from '../json.js'
import { boundedType } from './bounded-types.js'

/** How to present one field of an Avro record. */
export interface FieldBinding {
  /** The property that holds it. Must be a plain identifier. */
  readonly name: string
  /** Whether longs directly in it are `bigint`. Counts and sizes are much quicker as `number`. */
  readonly exact: boolean
  /** Whether a plain `fixed` in it was written as `bytes`, with its length before it. */
  readonly isPrefixed?: boolean
}

/** A field as the file declares it, and the bound name of the field around it. */
export interface DeclaredField {
  readonly id: number | undefined
  readonly name: string
  readonly parent: string | undefined
}

const PRIMITIVES: ReadonlySet<unknown> = new Set([
  'null',
  'boolean',
  'int',
  'float',
  'double',
  'bytes',
  'string',
])
const MAX_DEPTH = 200
/** Each use of a named type is written out, so types that use each other could double at every level. */
const SPARE_NODES = 5000

const BIGINT_LONG = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => {
    const bytes = Buffer.allocUnsafe(8)
    bytes.writeBigInt64LE(value)
    return bytes
  },
  fromJSON: BigInt,
  toJSON: String,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: (a: bigint, b: bigint) => Number(a > b) - Number(a < b),
})

/**
 * An avsc type with the binary layout of a file's schema, but with names of our choosing. That matches
 * fields by id, and keeps every name in the file out of the code that avsc generates.
 */
export function recordType(
  schema: string,
  bind: (field: DeclaredField) => FieldBinding | undefined,
): avro.Type {
  const definitions = new Map<string, JsonObject>()
  let nameCount = 0
  let nodesLeft = SPARE_NODES + schema.length / 4

  const rewrite = (node: Json | undefined, owner: FieldBinding | undefined, depth: number): unknown => {
    if (depth > MAX_DEPTH) throw new Error('its schema nests too deeply')
    if (--nodesLeft < 0) throw new Error('its schema repeats its named types too often')
    const inner = (child: Json | undefined, binding = owner): unknown => rewrite(child, binding, depth + 1)
    if (Array.isArray(node)) return node.map((branch) => inner(branch))
    if (node === 'long') return owner?.exact === false ? 'long' : BIGINT_LONG
    if (!isJsonObject(node)) {
      if (PRIMITIVES.has(node)) return node
      const definition = definitions.get(shortName(node))
      if (definition) return inner(definition)
      throw new Error(`its schema has the unknown type ${show(node)}`)
    }
    if (node.name !== undefined) definitions.set(shortName(node.name), node)
    const name = `t${nameCount++}`
    if (node.type === 'array') return { type: 'array', items: inner(node.items) }
    if (node.type === 'map') return { type: 'map', values: inner(node.values) }
    if (node.type === 'fixed' && owner?.isPrefixed && node.logicalType === undefined) return 'bytes'
    if (node.type === 'fixed') return { type: 'fixed', name, size: node.size }
    if (node.type === 'enum') {
      nodesLeft -= (node.symbols as Json[]).length
      return { type: 'enum', name, symbols: node.symbols }
    }
    if (node.type !== 'record') return inner(node.type)
    const fields = (node.fields as JsonObject[]).map((field, index) => {
      const id = typeof field['field-id'] === 'number' ? field['field-id'] : undefined
      const binding = bind({ id, name: String(field.name), parent: owner?.name }) ?? {
        name: `_${index}`,
        exact: true,
      }
      return { name: binding.name, type: inner(field.type, binding) }
    })
    return { type: 'record', name, fields }
  }
  return boundedType(rewrite(parseJson(schema), undefined, 0))
}

/** A named type without its namespace, by which a later use of it is found. */
export function shortName(name: Json | undefined): string {
  return String(name).replace(/^.*\./, '')
}
