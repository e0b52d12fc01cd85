import { asBuffer } from '@firnlake/model/bytes'

// Thrift's compact protocol, as far as Parquet footers use it. The Parquet libraries can read a footer,
// but none can write one back with exact statistics and field types, which splicing row groups needs.

/** How a value is laid out. Whole numbers of every width are `number`. */
export type Shape =
  'bool' | 'i8' | 'i32' | 'i64' | 'binary' | 'string' | readonly [element: Shape] | StructShape

/** A struct's members by name, each with its field id. Members that are not listed are skipped. */
export interface StructShape {
  readonly [name: string]: readonly [id: number, shape: Shape]
}

const WIRE = {
  stop: 0,
  true: 1,
  false: 2,
  i8: 3,
  i16: 4,
  i32: 5,
  i64: 6,
  double: 7,
  binary: 8,
  list: 9,
  set: 10,
  map: 11,
  struct: 12,
}
const MAX_DEPTH = 32

function isList(shape: Shape): shape is readonly [Shape] {
  return Array.isArray(shape)
}

function wireType(shape: Shape): number {
  if (typeof shape !== 'string') return isList(shape) ? WIRE.list : WIRE.struct
  return shape === 'string' ? WIRE.binary : shape === 'bool' ? WIRE.true : WIRE[shape]
}

const membersById = new WeakMap<StructShape, ReadonlyMap<number, readonly [string, Shape]>>()

function memberOf(shape: StructShape, id: number): readonly [string, Shape] | undefined {
  let members = membersById.get(shape)
  if (!members) {
    members = new Map(Object.entries(shape).map(([name, [memberId, inner]]) => [memberId, [name, inner]]))
    membersById.set(shape, members)
  }
  return members.get(id)
}

/** An unsigned number stored seven bits to a byte, as Parquet's page encodings store theirs too. */
export function readVarint(nextByte: () => number): number {
  for (let value = 0, scale = 1; scale < 2 ** 70; scale *= 128) {
    const next = nextByte()
    value += (next & 0x7f) * scale
    if (next < 0x80) return value
  }
  throw new Error('it holds an endless number')
}

/** The signed number that an unsigned one stands for: 0, -1, 1, -2 and so on. */
export function unzigzag(value: number): number {
  return value % 2 === 0 ? value / 2 : -(value + 1) / 2
}

/** Reads a struct, and says where it ends. Bytes that are not one throw, and never make it allocate more than they hold. */
export function decodeThriftAt(
  source: Uint8Array,
  start: number,
  root: StructShape,
): { value: unknown; end: number } {
  const bytes = asBuffer(source)
  let position = start

  const advance = (count: number): number => {
    if (count > bytes.length - position) throw new Error('its metadata ends too soon')
    position += count
    return position - count
  }
  const byte = (): number => bytes[advance(1)]!
  const varint = (): number => readVarint(byte)
  const zigzag = (): number => unzigzag(varint())

  function read(wire: number, shape: Shape | undefined, depth: number): unknown {
    if (depth > MAX_DEPTH) throw new Error('its metadata nests too deeply')
    switch (wire) {
      case WIRE.true:
      case WIRE.false:
        return byte() === WIRE.true
      case WIRE.i8:
        return bytes.readInt8(advance(1))
      case WIRE.i16:
      case WIRE.i32:
      case WIRE.i64:
        return zigzag()
      case WIRE.double:
        return bytes.readDoubleLE(advance(8))
      case WIRE.binary: {
        const from = advance(varint())
        return shape === 'string'
          ? bytes.toString('utf8', from, position)
          : Buffer.from(bytes.subarray(from, position))
      }
      case WIRE.list:
      case WIRE.set: {
        const header = byte()
        const items: unknown[] = []
        const element = shape && isList(shape) ? shape[0] : undefined
        for (let left = header >> 4 === 15 ? varint() : header >> 4; left > 0; left--) {
          items.push(read(header & 15, element, depth + 1))
        }
        return items
      }
      case WIRE.struct:
        return readStruct(typeof shape === 'object' && !isList(shape) ? shape : undefined, depth)
      default:
        throw new Error(`its metadata holds the unknown type ${wire}`)
    }
  }

  function readStruct(shape: StructShape | undefined, depth: number): Record<string, unknown> {
    const struct: Record<string, unknown> = {}
    for (let id = 0, header = byte(); header !== WIRE.stop; header = byte()) {
      const wire = header & 15
      id = header >> 4 ? id + (header >> 4) : zigzag()
      const member = shape && memberOf(shape, id)
      // A boolean member has no bytes of its own.
      const value =
        wire === WIRE.true || wire === WIRE.false ? wire === WIRE.true : read(wire, member?.[1], depth + 1)
      if (member && wireType(member[1]) === (wire === WIRE.false ? WIRE.true : wire))
        struct[member[0]] = value
    }
    return struct
  }
  const value = readStruct(root, 0)
  return { value, end: position }
}

/** Writes a struct, whose shape must list its members in the order of their ids. */
export function encodeThrift(value: object, root: StructShape): Uint8Array {
  const out: number[] = []
  const varint = (whole: number): void => {
    let rest = whole
    for (; rest >= 128; rest = Math.floor(rest / 128)) out.push((rest % 128) | 0x80)
    out.push(rest)
  }
  const zigzag = (whole: number): void => varint(whole < 0 ? -2 * whole - 1 : 2 * whole)

  function write(item: unknown, shape: Shape): void {
    if (shape === 'i8') out.push((item as number) & 0xff)
    else if (shape === 'i32' || shape === 'i64') zigzag(item as number)
    else if (shape === 'binary' || shape === 'string') {
      const bytes = typeof item === 'string' ? Buffer.from(item) : (item as Uint8Array)
      varint(bytes.length)
      for (const byte of bytes) out.push(byte)
    } else if (isList(shape)) {
      const items = item as readonly unknown[]
      out.push((Math.min(items.length, 15) << 4) | wireType(shape[0]))
      if (items.length >= 15) varint(items.length)
      for (const element of items) write(element, shape[0])
    } else if (shape !== 'bool') writeStruct(item as Record<string, unknown>, shape)
  }

  function writeStruct(struct: Record<string, unknown>, shape: StructShape): void {
    let lastId = 0
    for (const name in shape) {
      const member = struct[name]
      if (member === undefined) continue
      const [id, inner] = shape[name]!
      const wire = member === false ? WIRE.false : wireType(inner)
      out.push(id - lastId <= 15 ? ((id - lastId) << 4) | wire : wire)
      if (id - lastId > 15) zigzag(id)
      write(member, inner)
      lastId = id
    }
    out.push(WIRE.stop)
  }
  writeStruct(value as Record<string, unknown>, root)
  return Uint8Array.from(out)
}
