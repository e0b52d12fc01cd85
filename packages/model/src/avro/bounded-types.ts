import avro from 'avsc'

// avsc believes a collection's count, and reads zeros past the end of its input, so a few damaged bytes
// would have it fill the memory. These types replace its reading of lists and maps, and nothing else.

/** The part of avsc's cursor that is used here. */
interface Tap {
  readonly buf: Buffer
  readonly pos: number
  readLong(): number
  skipLong(): void
  readString(): string
}

interface Readable {
  _read(tap: Tap): unknown
}

/** The number of items in a collection's next run, or 0 at its end. */
function nextCount(tap: Tap): number {
  const signed = tap.readLong()
  if (signed < 0) tap.skipLong()
  const count = Math.abs(signed)
  if (count <= tap.buf.length - tap.pos) return count
  throw new Error('it ends inside a list or map')
}

class BoundedArray extends avro.types.ArrayType implements Readable {
  _read(tap: Tap): unknown[] {
    const type = this.itemsType as unknown as Readable
    const items: unknown[] = []
    for (let left = nextCount(tap); left > 0; left = left - 1 || nextCount(tap)) {
      const start = tap.pos
      items.push(type._read(tap))
      // Otherwise each list could claim as many empty items as there are bytes after it.
      if (tap.pos === start) throw new Error('it has a list whose items take no bytes')
    }
    return items
  }
}

class BoundedMap extends avro.types.MapType implements Readable {
  _read(tap: Tap): Record<string, unknown> {
    const type: Readable = this.valuesType
    const map: Record<string, unknown> = Object.create(null)
    for (let left = nextCount(tap); left > 0; left = left - 1 || nextCount(tap)) {
      const key = tap.readString()
      map[key] = type._read(tap)
    }
    return map
  }
}

/** An avsc type that never reads more items than its input has bytes. */
export function boundedType(schema: unknown): avro.Type {
  return avro.Type.forSchema(schema as avro.Schema, {
    wrapUnions: 'never',
    typeHook(node, options) {
      const { type } = node as { readonly type?: unknown }
      if (type === 'array') return new BoundedArray(node, options)
      return type === 'map' ? new BoundedMap(node, options) : undefined
    },
  })
}
