import { isUtf8 } from 'node:buffer'
import * as arrow from 'apache-arrow'
import { ByteCopier } from '../../arrow/byte-copier.js'
import { bitAt, makeBitmap, makeColumn, viewAs } from '../../arrow/column.js'
import { valueWidth } from '../../arrow/kernels.js'
import { cutShort } from './runs.js'

// Parquet's plain encoding, of a column without nulls. It is Arrow's own layout, except that each text
// or binary value comes after its length.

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

/** The first `count` values of a page. */
export function decodePlain(bytes: Uint8Array, type: arrow.DataType, count: number): arrow.Data {
  if (type.typeId === arrow.Type.Utf8 || type.typeId === arrow.Type.Binary)
    return decodeVariable(bytes, type, count)
  const width = arrow.DataType.isFixedSizeBinary(type) ? type.byteWidth : type.ArrayType.BYTES_PER_ELEMENT
  const length = type.typeId === arrow.Type.Bool ? Math.ceil(count / 8) : count * width
  if (length > bytes.length) throw cutShort()
  // A copy is aligned, and does not keep the rest of the file in memory.
  return makeColumn(type, count, { values: new Uint8Array(bytes.subarray(0, length)) })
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
