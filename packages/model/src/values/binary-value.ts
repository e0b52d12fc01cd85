import { asBuffer } from '../bytes.js'
import type { PrimitiveType } from '../schema/types.js'
import { type Datum, promoteDatum } from './datum.js'
import { fromTwosComplement, MAX_DECIMAL_BYTES, toTwosComplement } from './decimal.js'

/** A value as a bound stores it, always in new bytes: https://iceberg.apache.org/spec/#binary-single-value-serialization */
export function datumToBytes(type: PrimitiveType, value: Datum): Uint8Array {
  if (typeof value === 'boolean') return Uint8Array.of(Number(value))
  if (typeof value === 'string') return Buffer.from(value)
  if (typeof value === 'object') return Buffer.from(value)
  if (type.kind === 'decimal') return toTwosComplement(value as bigint)

  const bytes = Buffer.allocUnsafe(typeof value === 'bigint' || type.kind === 'double' ? 8 : 4)
  if (typeof value === 'bigint') bytes.writeBigInt64LE(value)
  else if (type.kind === 'double') bytes.writeDoubleLE(value)
  else if (type.kind === 'float') bytes.writeFloatLE(value)
  else bytes.writeInt32LE(value)
  return bytes
}

/**
 * Reads a bound, which may date from before its column was widened. Bytes that are no value of the
 * type give `undefined`: an unknown bound only costs pruning.
 */
export function datumFromBytes(
  type: PrimitiveType,
  source: Uint8Array,
  start = 0,
  end: number = source.length,
): Datum | undefined {
  const bytes = asBuffer(source)
  const length = end - start
  const narrow = length === 4
  const wide = length === 8
  switch (type.kind) {
    case 'boolean':
      return length === 1 ? bytes[start] !== 0 : undefined
    case 'int':
    case 'date':
      return narrow ? bytes.readInt32LE(start) : undefined
    case 'float':
    case 'double':
      return narrow ? bytes.readFloatLE(start) : wide ? bytes.readDoubleLE(start) : undefined
    case 'long':
    case 'timestamp':
    case 'timestamp_ns':
      return narrow ? promoteDatum(type, bytes.readInt32LE(start)) : wide ? longAt(bytes, start) : undefined
    case 'time':
    case 'timestamptz':
    case 'timestamptz_ns':
      return wide ? longAt(bytes, start) : undefined
    case 'decimal':
      return length > 0 && length <= MAX_DECIMAL_BYTES
        ? fromTwosComplement(bytes.subarray(start, end))
        : undefined
    case 'string': {
      // A bound cut inside a character would decode to U+FFFD, which sorts somewhere else.
      const text = bytes.toString(undefined, start, end)
      return text.includes('\uFFFD') && !bytes.subarray(start, end).equals(Buffer.from(text))
        ? undefined
        : text
    }
    case 'uuid':
      return length === 16 ? bytes.subarray(start, end) : undefined
    case 'fixed':
    case 'binary':
      return bytes.subarray(start, end)
    case 'unknown':
      return undefined
  }
}

const scratch = new DataView(new ArrayBuffer(8))

/** `readBigInt64LE` makes four bigints on its way to one, and a plan reads two bounds of every file. */
function longAt(bytes: Buffer, start: number): bigint {
  for (let index = 0; index < 8; index++) scratch.setUint8(index, bytes[start + index]!)
  return scratch.getBigInt64(0, true)
}
