import { isUtf8 } from 'node:buffer'
import * as arrow from 'apache-arrow'
import { fixedWidth } from '../../arrow/arrow-types.js'
import { ByteCopier } from '../../arrow/byte-copier.js'
import { bitAt, makeBitmap, makeColumn, viewAs } from '../../arrow/column.js'
import { valueWidth } from '../../arrow/kernels.js'
import { cutShort } from './runs.js'
import { plainLengths } from './value-lengths.js'

// Parquet's plain encoding, of a column without nulls. It is Arrow's own layout, except that each text
// or binary value comes after its length:
// https://github.com/apache/parquet-format/blob/master/Encodings.md#plain-plain--0

const LENGTH_BYTES = 4

/** The values from `start` up to `end`, after some bytes that go first. */
export function encodePlain(values: arrow.Data, start: number, end: number, prefix: Uint8Array): Buffer {
  if (values.typeId === arrow.Type.Bool) {
    const first = values.offset + start
    return Buffer.concat([prefix, makeBitmap(end - start, (row) => bitAt(values.values, first + row))])
  }
  const source = viewAs(Uint8Array, values.values)
  const offsets: Int32Array | undefined = values.valueOffsets
  if (!offsets)
    return Buffer.concat([prefix, source.subarray(start * valueWidth(values), end * valueWidth(values))])

  return encodeVariable(source, offsets, start, end, prefix)
}

function encodeVariable(
  source: Uint8Array,
  offsets: Int32Array,
  start: number,
  end: number,
  prefix: Uint8Array,
): Buffer {
  const out = Buffer.allocUnsafe(
    prefix.length + LENGTH_BYTES * (end - start) + offsets[end]! - offsets[start]!,
  )
  out.set(prefix)
  const copier = new ByteCopier(source, out)
  for (let row = start, at = prefix.length; row < end; row++) {
    const length = offsets[row + 1]! - offsets[row]!
    copier.to.setInt32(at, length, true)
    copier.copy(offsets[row]!, at + LENGTH_BYTES, length)
    at += LENGTH_BYTES + length
  }
  return out
}

/** Returns the function that gives a page's next `count` values. `isLast` says that no more will be asked for. */
export function plainReader(
  bytes: Uint8Array,
  type: arrow.DataType,
): (count: number, isLast: boolean) => arrow.Data {
  let at = 0
  const advance = (length: number, available: number): number => {
    if (at + length > available) throw cutShort()
    at += length
    return at - length
  }
  const nextBytes = (length: number): Uint8Array => bytes.subarray(advance(length, bytes.length), at)

  if (type.typeId === arrow.Type.Utf8 || type.typeId === arrow.Type.Binary) {
    const bytesOf = (count: number): number =>
      plainLengths(bytes.subarray(at), count).reduce((sum, length) => sum + LENGTH_BYTES + length, 0)
    return (count, isLast) =>
      decodeVariable(nextBytes(isLast ? bytes.length - at : bytesOf(count)), type, count)
  }
  if (type.typeId === arrow.Type.Bool) {
    return (count) => {
      const first = advance(count, 8 * bytes.length)
      const values =
        first % 8 === 0
          ? new Uint8Array(bytes.subarray(first / 8, Math.ceil(at / 8)))
          : makeBitmap(count, (row) => bitAt(bytes, first + row))
      return makeColumn(type, count, { values })
    }
  }
  // A copy is aligned, and does not keep the rest of the file in memory.
  return (count) => makeColumn(type, count, { values: new Uint8Array(nextBytes(count * fixedWidth(type))) })
}

function decodeVariable(bytes: Uint8Array, type: arrow.DataType, count: number): arrow.Data {
  if (LENGTH_BYTES * count > bytes.length) throw cutShort()
  const room = new Uint8Array(bytes.length - LENGTH_BYTES * count)
  const offsets = new Int32Array(count + 1)
  const copier = new ByteCopier(bytes, room)
  let total = 0
  for (let row = 0, at = 0; row < count; row++) {
    const length = copier.from.getInt32(at, true)
    if (length < 0 || length > room.length - total) throw cutShort()
    copier.copy(at + LENGTH_BYTES, total, length)
    at += LENGTH_BYTES + length
    total += length
    offsets[row + 1] = total
  }
  const values = room.subarray(0, total)
  if (type.typeId === arrow.Type.Utf8 && !isUtf8(values)) throw new Error('its text is not UTF-8')
  return makeColumn(type, count, { offsets, values })
}
