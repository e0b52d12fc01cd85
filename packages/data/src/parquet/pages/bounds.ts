import { asBuffer } from '@firnlake/model/bytes'
import { truncateUpperBound, truncateValue } from '@firnlake/model/values/truncate'
import type * as arrow from 'apache-arrow'
import { bitAt, makeColumn, viewAs } from '../../arrow/column.js'
import { valueWidth } from '../../arrow/kernels.js'
import { Physical, type SchemaElement, type Statistics } from '../metadata/footer.js'
import { ValueSpans } from './value-spans.js'

/** Longer text and binary bounds are cut, at this many characters or bytes. parquet-wasm counts bytes for both. */
export const BOUND_LENGTH = 64

type ChunkBounds = Omit<Statistics, 'nullCount'>

/** The least and greatest of stored values without nulls. Floats have none here, as NaNs need care of their own. */
export function chunkBounds(values: arrow.Data, element: SchemaElement): ChunkBounds {
  const { length } = values
  const { type, logicalType } = element
  if (length === 0 || type === Physical.float || type === Physical.double) return {}
  if (type === Physical.boolean) return booleanBounds(values)

  if (type === Physical.int32 || type === Physical.int64) {
    const [bytes, width] = [viewAs(Uint8Array, values.values), valueWidth(values)]
    const at = (row: number): Uint8Array => bytes.subarray(row * width, (row + 1) * width)
    const [least, greatest] = extremeIntegers(viewAs(Int32Array, bytes), width / 4, length)
    return exact(at(least), at(greatest))
  }
  const spans = new ValueSpans(values)
  const [least, greatest] = extremeBytes(
    logicalType?.decimal ? new ValueSpans(withSignsFlipped(values)) : spans,
  )
  const [min, max] = [spans.at(least), spans.at(greatest)]
  return type === Physical.bytes ? shortened(min, max, logicalType?.string !== undefined) : exact(min, max)
}

/** Copies, since the footer outlives the rows. */
function exact(min: Uint8Array, max: Uint8Array): ChunkBounds {
  return { min: Buffer.from(min), max: Buffer.from(max), minIsExact: true, maxIsExact: true }
}

function shortened(min: Uint8Array, max: Uint8Array, isText: boolean): ChunkBounds {
  if (min.length <= BOUND_LENGTH && max.length <= BOUND_LENGTH) return exact(min, max)
  const read = (bytes: Uint8Array): string | Uint8Array => (isText ? asBuffer(bytes).toString() : bytes)
  const lower = Buffer.from(truncateValue(read(min), BOUND_LENGTH))
  const upper = Buffer.from(truncateUpperBound(read(max), BOUND_LENGTH) ?? max)
  return { min: lower, max: upper, minIsExact: lower.equals(min), maxIsExact: upper.equals(max) }
}

function booleanBounds({ values, offset, length }: arrow.Data): ChunkBounds {
  let trues = 0
  for (let row = 0; row < length; row++) if (bitAt(values, offset + row)) trues++
  return exact(Uint8Array.of(Number(trues === length)), Uint8Array.of(Number(trues > 0)))
}

/** The rows of the least and greatest integer. Comparing a long by its two words makes no `bigint`. */
function extremeIntegers(words: Int32Array, stride: number, length: number): [number, number] {
  let least = 0
  let greatest = 0
  let leastHigh = words[stride - 1]!
  let greatestHigh = leastHigh
  for (let row = 1; row < length; row++) {
    const high = words[row * stride + stride - 1]!
    if (high > leastHigh && high < greatestHigh) continue
    const low = words[row * stride]! >>> 0
    if (high < leastHigh || (high === leastHigh && low < words[least * stride]! >>> 0)) {
      least = row
      leastHigh = high
    } else if (high > greatestHigh || (high === greatestHigh && low > words[greatest * stride]! >>> 0)) {
      greatest = row
      greatestHigh = high
    }
  }
  return [least, greatest]
}

function extremeBytes(spans: ValueSpans): [number, number] {
  let least = 0
  let greatest = 0
  for (let row = 1; row < spans.length; row++) {
    if (spans.compare(row, greatest) > 0) greatest = row
    else if (spans.compare(row, least) < 0) least = row
  }
  return [least, greatest]
}

/** Big-endian numbers then sort as their bytes do. */
function withSignsFlipped(numbers: arrow.Data): arrow.Data {
  const values = new Uint8Array(numbers.values)
  for (let at = 0; at < values.length; at += numbers.stride) values[at]! ^= 0x80
  return makeColumn(numbers.type, numbers.length, { values })
}
