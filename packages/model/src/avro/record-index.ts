import type avro from 'avsc'
import { ByteCursor } from './byte-cursor.js'
import { decodeAt } from './container.js'

/** The encodings that are passed over without decoding. The two `… pairs` shapes are maps from field id to a count or a bound. */
export type Shape = 'number' | 'bytes' | 'numbers' | 'number pairs' | 'bytes pairs' | 'record' | 'other'

/** One field of a record, at any depth. */
export interface Slot {
  readonly position: number
  /** The position of the next field that is not inside this one. */
  readonly next: number
  readonly shape: Shape
  /** The type of its non-null values. */
  readonly type: avro.Type
  /** The first byte of an optional field, when it has a value and when it has none. */
  readonly valueTag: number
  readonly nullTag: number
}

const NONE = -1

/**
 * Finds where the fields of one record after another start, so that only the wanted ones are decoded. Most of
 * a manifest is statistics that nobody asks for, and making objects of them took nine tenths of a plan.
 */
export class RecordIndex {
  readonly #slots: readonly Slot[]
  readonly #starts: Int32Array
  #cursor = new ByteCursor(Buffer.alloc(0))

  constructor(slots: ReadonlyMap<string, Slot>) {
    this.#slots = [...slots.values()].sort((a, b) => a.position - b.position)
    this.#starts = new Int32Array(slots.size + 1)
  }

  /** Starts on a block, before its first record. */
  open(block: Buffer): void {
    this.#cursor = new ByteCursor(block)
    this.#starts.fill(0)
  }

  get block(): Buffer {
    return this.#cursor.bytes
  }

  /** Where the current record ends. */
  get end(): number {
    return this.#starts[this.#slots.length]!
  }

  /** Moves to the next record. Any damage to its structure throws. */
  advance(): void {
    const cursor = this.#cursor
    const slots = this.#slots
    const starts = this.#starts
    const start = this.end
    cursor.at = start
    for (let position = 0; position < slots.length; position++) {
      const slot = slots[position]!
      starts[position] = cursor.at
      const tag = slot.valueTag === NONE ? NONE : cursor.bytes[cursor.at++]
      if (tag === slot.valueTag) skip(cursor, slot)
      else if (tag !== slot.nullTag) throw new Error('a field is neither null nor a value')
      else while (position + 1 < slot.next) starts[++position] = NONE
    }
    if (cursor.at > cursor.bytes.length) throw new Error('it ends inside a record')
    // A count in a few bytes could claim billions of empty records.
    if (cursor.at === start) throw new Error('its records take no bytes')
    starts[slots.length] = cursor.at
  }

  /** Where a field's value starts, or -1 if it is null or the file has no such field. */
  valueAt(slot: Slot | undefined): number {
    if (slot === undefined) return NONE
    const start = this.#starts[slot.position]!
    if (slot.valueTag === NONE || start === NONE) return start
    return this.#cursor.bytes[start] === slot.valueTag ? start + 1 : NONE
  }

  /** Where a field that has a value ends. */
  endOf(slot: Slot): number {
    return this.#starts[slot.next]!
  }

  /** Any field, as avsc decodes it. */
  value<Value>(slot: Slot | undefined): Value | undefined {
    const at = this.valueAt(slot)
    return at === NONE
      ? undefined
      : (decodeAt<Value | null>(slot!.type, this.#cursor.bytes, at)[0] ?? undefined)
  }

  number(slot: Slot | undefined): number | undefined {
    if (!this.#seek(slot, 'number')) return this.value(slot)
    const value = this.#cursor.number()
    if (Number.isNaN(value)) throw new Error('it has a count or size that is too large')
    return value
  }

  string(slot: Slot | undefined): string | undefined {
    return this.#seek(slot, 'bytes') ? this.#cursor.string() : this.value(slot)
  }

  /** A reader of a field that tends to repeat from record to record, which decodes it only when its bytes change. */
  repeating<Value>(slot: Slot | undefined, decode: () => Value): () => Value {
    let last:
      | { readonly bytes: Buffer; readonly start: number; readonly length: number; readonly value: Value }
      | undefined
    return () => {
      const { bytes } = this.#cursor
      const start = this.valueAt(slot)
      const length = start === NONE ? NONE : this.endOf(slot!) - start
      if (last?.bytes === bytes && last.length === length && repeatsAt(bytes, last.start, start, length))
        return last.value
      last = { bytes, start, length, value: decode() }
      return last.value
    }
  }

  #seek(slot: Slot | undefined, shape: Shape): boolean {
    this.#cursor.at = this.valueAt(slot)
    return this.#cursor.at !== NONE && slot!.shape === shape
  }
}

function repeatsAt(bytes: Buffer, first: number, second: number, length: number): boolean {
  for (let index = 0; index < length; index++)
    if (bytes[first + index] !== bytes[second + index]) return false
  return true
}

function skip(cursor: ByteCursor, { shape, type }: Slot): void {
  switch (shape) {
    case 'number':
      cursor.skipNumbers(1)
      break
    case 'bytes':
      cursor.skipBytes()
      break
    case 'numbers':
    case 'number pairs':
      for (let run = cursor.runLength(); run > 0; run = cursor.runLength())
        cursor.skipNumbers(shape === 'numbers' ? run : 2 * run)
      break
    case 'bytes pairs':
      for (let left = cursor.runLength(); left > 0; left = left - 1 || cursor.runLength()) {
        cursor.skipNumbers(1)
        cursor.skipBytes()
      }
      break
    case 'other':
      cursor.at = decodeAt(type, cursor.bytes, cursor.at)[1]
      break
    case 'record':
    // Its fields have slots of their own.
  }
}

/** The fields of a record type, by dotted name. */
export function slotsOf(record: avro.Type): Map<string, Slot> {
  if (record.typeName !== 'record') throw new Error('its schema is not a record')
  const slots = new Map<string, Slot>()
  let count = 0
  const addFields = (parent: avro.Type, prefix: string): void => {
    for (const field of (parent as avro.types.RecordType).fields) {
      const position = count++
      const { type, valueTag, nullTag } = optionality(field.type)
      const shape = shapeOf(type)
      if (shape === 'record') addFields(type, `${prefix}${field.name}.`)
      slots.set(prefix + field.name, { position, next: count, shape, type, valueTag, nullTag })
    }
  }
  addFields(record, '')
  return slots
}

function optionality(type: avro.Type): Pick<Slot, 'type' | 'valueTag' | 'nullTag'> {
  const branches = type.typeName.startsWith('union') ? (type as avro.types.UnwrappedUnionType).types : []
  const value = branches.findIndex(({ typeName }) => typeName !== 'null')
  const none = branches.findIndex(({ typeName }) => typeName === 'null')
  return value >= 0 && branches.length === (none < 0 ? 1 : 2)
    ? { type: branches[value]!, valueTag: 2 * value, nullTag: 2 * none }
    : { type, valueTag: NONE, nullTag: NONE }
}

function shapeOf(type: avro.Type): Shape {
  const { typeName } = type
  if (typeName === 'int' || typeName === 'long' || typeName === 'abstract:long') return 'number'
  if (typeName === 'string' || typeName === 'bytes') return 'bytes'
  if (typeName !== 'array') return typeName === 'record' ? 'record' : 'other'
  const { itemsType } = type as avro.types.ArrayType
  const items = shapeOf(itemsType)
  if (items !== 'record') return items === 'number' ? 'numbers' : 'other'
  const pair = (itemsType as avro.types.RecordType).fields.map(
    (field) => `${field.name} ${shapeOf(field.type)}`,
  )
  if (String(pair) === 'key number,value number') return 'number pairs'
  return String(pair) === 'key number,value bytes' ? 'bytes pairs' : 'other'
}
