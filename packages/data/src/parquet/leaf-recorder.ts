import { FirnlakeError, show } from '@firnlake/model/errors'
import { metricsMode } from '@firnlake/model/properties/table-properties'
import type { Column } from '@firnlake/model/schema/columns'
import { isFloating, isPrimitive, type PrimitiveType } from '@firnlake/model/schema/types'
import { datumFromBytes, datumToBytes } from '@firnlake/model/values/binary-value'
import type { Datum } from '@firnlake/model/values/datum'
import { boundsHoldInJava } from '@firnlake/model/values/uuid-order'
import { type Batch, type ColumnView, findColumnView } from '../arrow/column.js'
import { datumReader } from '../arrow/datum-reader.js'
import { type Bounds, type LeafSummary, widenBounds } from './file-metrics.js'
import type { Chunk } from './metadata/footer.js'
import { BOUND_LENGTH } from './pages/bounds.js'
import type { EncodedChunk } from './pages/store-pages.js'
import type { SchemaLeaf } from './parquet-schema.js'

/** Where a leaf column is, in the table's schema and in the file's. */
interface LeafPlace extends SchemaLeaf {
  readonly column: Column
  /** The position of the top-level column that it is, or is in. */
  readonly position: number
}

/** Follows a leaf column through a file's row groups, and takes the statistics that its encoder cannot. */
export class LeafRecorder {
  readonly #leaf: LeafPlace
  readonly #properties: Readonly<Record<string, string>>
  readonly #chunks: Chunk[] = []
  #nanCount: number | undefined
  #bounds: Bounds | undefined

  constructor(leaf: LeafPlace, properties: Readonly<Record<string, string>>) {
    this.#leaf = leaf
    this.#properties = properties
  }

  /** Takes note of the leaf's chunk of a batch, and returns it as the footer is to have it. */
  record(encoded: EncodedChunk['chunk'], batch: Batch): Chunk {
    const { type } = this.#leaf.column.field
    const statistics =
      type.kind === 'uuid' ? this.#uuidStatistics(type, encoded.statistics, batch) : encoded.statistics
    const chunk = { ...encoded, statistics, path: this.#leaf.path }
    requireFittingIntegers(this.#leaf, chunk)
    this.#chunks.push(chunk)
    if (!isPrimitive(type)) return chunk
    if (isFloating(type)) return { ...chunk, statistics: this.#recordFloats(type, chunk, batch) }

    const view = this.#needsLongerBounds(type) && this.#viewIn(batch)
    if (view) this.#bounds = widenBounds(this.#bounds ?? {}, exactBounds(type, view))
    return chunk
  }

  summary(): LeafSummary {
    const { column, element } = this.#leaf
    return { column, element, chunks: this.#chunks, nanCount: this.#nanCount, bounds: this.#bounds }
  }

  #recordFloats(type: PrimitiveType, { statistics }: Chunk, batch: Batch): Chunk['statistics'] {
    const nullCount = statistics?.nullCount
    const view = this.#viewIn(batch)
    if (!view) return { nullCount }
    const { min, max, nanCount } = summarizeFloats(view)
    this.#nanCount = (this.#nanCount ?? 0) + nanCount
    this.#bounds = widenBounds(this.#bounds ?? {}, min <= max ? { lower: min, upper: max } : {})
    // A reader that trusted the bounds would skip a NaN. Parquet also wants a zero bound to be -0 below and +0 above.
    if (nanCount > 0 || min > max) return { nullCount }
    const [low, high] = [min === 0 ? -0 : min, max === 0 ? 0 : max].map((bound) => datumToBytes(type, bound))
    return { nullCount, min: low, max: high }
  }

  /** Leaves out bounds by which Iceberg Java would skip the row group for a value that it holds. */
  #uuidStatistics(type: PrimitiveType, statistics: Chunk['statistics'], batch: Batch): Chunk['statistics'] {
    const view = this.#viewIn(batch)
    if (!view || !statistics?.min || !statistics.max) return statistics
    const isSafe = boundsHoldInJava(statistics.min, statistics.max, uuidsIn(type, view))
    return isSafe ? statistics : { nullCount: statistics.nullCount }
  }

  /** Whether the manifest wants more of a value than the footer's bounds keep. A character takes up to 4 bytes. */
  #needsLongerBounds(type: PrimitiveType): boolean {
    if (type.kind === 'fixed') return type.length > BOUND_LENGTH
    if (type.kind !== 'string' && type.kind !== 'binary') return false
    const { boundLength = 0 } = metricsMode(this.#properties, this.#leaf.column.name)
    return boundLength * (type.kind === 'string' ? 4 : 1) > BOUND_LENGTH
  }

  /** `undefined` for a leaf in a list or map, which can have many values in a row. */
  #viewIn({ children }: Batch): ColumnView | undefined {
    const { column, position } = this.#leaf
    return findColumnView({ children: [children[position]!] }, column.path.slice(0, 1), column.field.id)
  }
}

/** Rows hold every `int` in 32 bits, so a narrower column's values are first checked here. */
function requireFittingIntegers({ column, element }: LeafPlace, { statistics }: Chunk): void {
  const bitWidth = element.logicalType?.integer?.bitWidth
  if (!bitWidth) return
  for (const bytes of [statistics?.min, statistics?.max]) {
    const value = bytes && (datumFromBytes({ kind: 'int' }, bytes) as number)
    if (value !== undefined) requireFittingInteger(column.name, bitWidth, value)
  }
}

/** Raises `VALUE_OUT_OF_RANGE` for a value that does not fit in a column's bits. */
export function requireFittingInteger(column: string, bitWidth: number, value: number): void {
  const limit = 2 ** (bitWidth - 1)
  if (value >= -limit && value < limit) return
  throw new FirnlakeError(
    'VALUE_OUT_OF_RANGE',
    `Column ${show(column)} holds whole numbers from ${-limit} to ${limit - 1}, but got ${value}. Correct the value, or widen the column.`,
    { column },
  )
}

function exactBounds(type: PrimitiveType, { column, isValid }: ColumnView): Bounds {
  // Text sorts as its bytes do, so only the two winners need decoding.
  const read = datumReader(type.kind === 'string' ? { kind: 'binary' } : type, column)
  let [lower, upper]: (Uint8Array | undefined)[] = []
  for (let row = 0; row < column.length; row++) {
    if (isValid?.(row) === false) continue
    const value = read(row) as Uint8Array
    if (!lower || Buffer.compare(value, lower) < 0) lower = value
    if (!upper || Buffer.compare(value, upper) > 0) upper = value
  }
  const own = (bytes?: Uint8Array): Datum | undefined => bytes && datumFromBytes(type, Buffer.from(bytes))
  return { lower: own(lower), upper: own(upper) }
}

function* uuidsIn(type: PrimitiveType, { column, isValid }: ColumnView): Generator<Uint8Array> {
  const read = datumReader(type, column)
  for (let row = 0; row < column.length; row++) if (isValid?.(row) !== false) yield read(row) as Uint8Array
}

function summarizeFloats({ column, isValid }: ColumnView): { min: number; max: number; nanCount: number } {
  const values: Float32Array | Float64Array = column.values
  let min = Infinity
  let max = -Infinity
  let nanCount = 0
  for (let row = 0; row < column.length; row++) {
    if (isValid?.(row) === false) continue
    const value = values[row]!
    if (Number.isNaN(value)) nanCount++
    // `Math.min` is slow, but unlike `<` it puts -0 before 0.
    if (value <= min) min = Math.min(min, value)
    if (value >= max) max = Math.max(max, value)
  }
  return { min, max, nanCount }
}
