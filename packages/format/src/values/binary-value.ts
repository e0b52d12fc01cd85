import { asBuffer } from '../bytes.js'
import type { PrimitiveType } from '../schema/types.js'
import type { Datum } from './datum.js'
import { fromTwosComplement, MAX_DECIMAL_BYTES, toTwosComplement } from './decimal.js'

/** A value in the spec's binary single-value form, which bounds use. The bytes are always a copy. */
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
export function datumFromBytes(type: PrimitiveType, source: Uint8Array): Datum | undefined {
  const bytes = asBuffer(source)
  const narrow = bytes.length === 4
  const wide = bytes.length === 8
  switch (type.kind) {
    case 'boolean':
      return bytes.length === 1 ? bytes[0] !== 0 : undefined
    case 'int':
    case 'date':
      return narrow ? bytes.readInt32LE() : undefined
    case 'long':
      return narrow ? BigInt(bytes.readInt32LE()) : wide ? bytes.readBigInt64LE() : undefined
    case 'float':
    case 'double':
      return narrow ? bytes.readFloatLE() : wide ? bytes.readDoubleLE() : undefined
    case 'timestamp':
    case 'timestamp_ns': {
      const perDay = type.kind === 'timestamp' ? 86_400_000_000n : 86_400_000_000_000n
      return narrow ? BigInt(bytes.readInt32LE()) * perDay : wide ? bytes.readBigInt64LE() : undefined
    }
    case 'time':
    case 'timestamptz':
    case 'timestamptz_ns':
      return wide ? bytes.readBigInt64LE() : undefined
    case 'decimal':
      return bytes.length > 0 && bytes.length <= MAX_DECIMAL_BYTES ? fromTwosComplement(bytes) : undefined
    case 'string': {
      // A bound cut inside a character would decode to U+FFFD, which sorts somewhere else.
      const text = bytes.toString()
      return text.includes('\uFFFD') && !bytes.equals(Buffer.from(text)) ? undefined : text
    }
    case 'uuid':
      return bytes.length === 16 ? bytes : undefined
    case 'fixed':
    case 'binary':
      return bytes
    case 'unknown':
      return undefined
  }
}
