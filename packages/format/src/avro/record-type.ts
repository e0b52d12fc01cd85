import avro from 'avsc'
import { isJsonObject, type Json, type JsonObject } from '../json.js'

/** How to present one field of an Avro record. */
export interface FieldBinding {
  /** The property that holds it. Must be a plain identifier. */
  readonly name: string
  /** Whether longs directly in it are `bigint`. Counts and sizes are much quicker as `number`. */
  readonly exact: boolean
}

/** A field as the file declares it, and the bound name of the field around it. */
export interface DeclaredField {
  readonly id: number | undefined
  readonly name: string
  readonly parent: string | undefined
}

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
  schema: Json,
  bind: (field: DeclaredField) => FieldBinding | undefined,
): avro.Type {
  const definitions = new Map<string, JsonObject>()
  let nameCount = 0

  const rewrite = (node: Json | undefined, owner: FieldBinding | undefined, depth: number): unknown => {
    if (depth > 200) throw new Error('its schema nests too deeply')
    const inner = (child: Json | undefined, binding = owner): unknown => rewrite(child, binding, depth + 1)
    if (Array.isArray(node)) return node.map((branch) => inner(branch))
    if (node === 'long') return owner?.exact === false ? 'long' : BIGINT_LONG
    if (!isJsonObject(node)) {
      const definition = definitions.get(shortName(node))
      return definition ? inner(definition) : node
    }
    if (node.name !== undefined) definitions.set(shortName(node.name), node)
    const name = `t${nameCount++}`
    if (node.type === 'array') return { type: 'array', items: inner(node.items) }
    if (node.type === 'map') return { type: 'map', values: inner(node.values) }
    if (node.type === 'fixed') return { type: 'fixed', name, size: node.size }
    if (node.type === 'enum') return { type: 'enum', name, symbols: node.symbols }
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
  return avro.Type.forSchema(rewrite(schema, undefined, 0) as avro.Schema, { wrapUnions: 'never' })
}

/** A named type without its namespace, by which a later use of it is found. */
export function shortName(name: Json | undefined): string {
  return String(name).replace(/^.*\./, '')
}
