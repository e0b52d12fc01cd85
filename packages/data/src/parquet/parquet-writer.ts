import {
  type Column,
  type ContentFile,
  childrenOf,
  columnsById,
  type Datum,
  datumFromBytes,
  datumToBytes,
  type Field,
  type FileWriter,
  FirnlakeError,
  isFloating,
  isPrimitive,
  metricsMode,
  type PrimitiveType,
  requireSchemaDepth,
  settings,
  show,
  totalLength,
} from '@firnlake/format'
import { type Batch, type ColumnView, findColumn } from '../arrow/column.js'
import { datumReader } from '../arrow/datum-reader.js'
import { project } from '../arrow/kernels.js'
import { type Bounds, fileMetrics, widenBounds } from './file-metrics.js'
import {
  type Chunk,
  chunkRange,
  decodeFooter,
  encodeFooter,
  MAGIC,
  placeRowGroup,
  type RowGroup,
  type SchemaElement,
} from './footer.js'
import { encodePages } from './page-codec.js'
import { type ColumnNaming, leafPaths, parquetSchema, schemaTree } from './parquet-schema.js'

// Pages are kept back until there are this many bytes, so that a small file is written with one call.
const WRITE_FROM_BYTES = 16 * 1024
// The library cuts its bounds at this length.
const STATISTICS_BYTES = 64

/** What the writer knows of a file. The caller knows its partition and purpose. */
export type WrittenFile = Omit<ContentFile, 'content' | 'specId' | 'partition'>

/** A leaf column, and what has been written of it. */
interface Leaf {
  readonly column: Column
  readonly element: SchemaElement
  readonly path: readonly string[]
  readonly chunks: Chunk[]
  nanCount?: number
  bounds?: Bounds
}

/** Streams a Parquet file: each row group's pages come from the library, and the footer from us. */
export class ParquetWriter {
  readonly #path: string
  readonly #out: FileWriter
  readonly #fields: readonly Field[]
  /** Columns of type `unknown` are never stored. */
  readonly #stored: readonly Field[]
  readonly #properties: Readonly<Record<string, string>>
  readonly #schema: readonly SchemaElement[]
  readonly #leaves: readonly Leaf[]
  readonly #rowGroups: RowGroup[] = []
  #unwritten: Uint8Array[] = [MAGIC]
  #createdBy: string | undefined
  size: number = MAGIC.length

  constructor(
    path: string,
    out: FileWriter,
    fields: readonly Field[],
    properties: Readonly<Record<string, string>>,
    naming?: ColumnNaming,
  ) {
    // Columns that a write adds are not validated until it commits.
    for (const column of columnsById({ fields }).values())
      requireSchemaDepth(column.path.map(({ name }) => name))
    this.#path = path
    this.#out = out
    this.#fields = fields
    this.#stored = fields.some(isUnknown) ? fields.filter((field) => !isUnknown(field)) : fields
    this.#properties = properties
    this.#schema = parquetSchema(this.#stored, naming)
    const paths = leafPaths(schemaTree(this.#schema))
    const elements = this.#schema.filter((element) => element.type !== undefined)
    this.#leaves = [...columnsById({ fields: this.#stored }).values()]
      .filter(({ field }) => childrenOf(field.type).length === 0)
      .map((column, index) => ({ column, element: elements[index]!, path: paths[index]!, chunks: [] }))
  }

  async addRowGroup(rows: Batch): Promise<void> {
    const batch = this.#stored === this.#fields ? rows : project(rows, this.#fields, this.#stored)
    const piece = await encodePages(batch, settings.parquetCodec(this.#properties))
    const { rowGroups, createdBy } = decodeFooter(piece)
    const chunks = rowGroups[0]!.columns.map(({ chunk }, index) =>
      this.#adopt(this.#leaves[index]!, chunk, batch),
    )
    const group = placeRowGroup(chunks, batch.length, this.size)
    this.#rowGroups.push(group)
    this.#createdBy = createdBy
    this.size += group.compressedSize!

    const start = chunkRange(chunks[0]!).offset
    this.#unwritten.push(piece.subarray(start, start + group.compressedSize!))
    if (totalLength(this.#unwritten) >= WRITE_FROM_BYTES) await this.#write()
  }

  async finish(): Promise<WrittenFile> {
    const rowGroups = this.#rowGroups
    const recordCount = rowGroups.reduce((sum, group) => sum + group.rowCount, 0)
    const footer = encodeFooter({
      version: 1,
      schema: this.#schema,
      rowCount: recordCount,
      rowGroups,
      createdBy: this.#createdBy,
      columnOrders: this.#leaves.map(() => ({ byType: {} })),
    })
    this.size += totalLength(footer)
    this.#unwritten = [Buffer.concat([...this.#unwritten, ...footer])]
    await this.#write()
    await this.#out.close()
    return {
      path: this.#path,
      format: 'parquet',
      recordCount,
      sizeInBytes: this.size,
      metrics: fileMetrics(this.#leaves, this.#properties),
      splitOffsets: rowGroups.map((group) => group.fileOffset!),
    }
  }

  #write(): Promise<void> {
    return this.#out.append(this.#unwritten.splice(0))
  }

  /** Records a chunk for the metrics, and returns it as the footer is to have it. */
  #adopt(leaf: Leaf, encoded: Chunk, batch: Batch): Chunk {
    const chunk = { ...encoded, path: leaf.path }
    const { id, type } = leaf.column.field
    requireFittingIntegers(leaf, chunk)
    leaf.chunks.push(chunk)
    const view = isPrimitive(type) && findColumn(batch, this.#stored, id)
    if (view && this.#outgrowsStatistics(type, leaf.column.name)) {
      leaf.bounds = widenBounds(leaf.bounds ?? {}, exactBounds(type, view))
    }
    if (!isFloating(type)) return chunk

    const { nullCount } = chunk.statistics ?? {}
    const withoutBounds = { ...chunk, statistics: { nullCount } }
    if (!view) return withoutBounds
    const { min, max, nanCount } = summarizeFloats(view)
    leaf.nanCount = (leaf.nanCount ?? 0) + nanCount
    leaf.bounds = widenBounds(leaf.bounds ?? {}, min <= max ? { lower: min, upper: max } : {})
    // A reader that trusted bounds beside a NaN would skip it. Parquet also wants zeros widened.
    if (nanCount > 0 || min > max) return withoutBounds
    const [low, high] = [min === 0 ? -0 : min, max === 0 ? 0 : max].map((bound) => datumToBytes(type, bound))
    return { ...chunk, statistics: { nullCount, min: low, max: high } }
  }

  #outgrowsStatistics(type: PrimitiveType, column: string): boolean {
    if (type.kind === 'fixed') return type.length > STATISTICS_BYTES
    if (type.kind !== 'string' && type.kind !== 'binary') return false
    const { boundLength = 0 } = metricsMode(this.#properties, column)
    return boundLength * (type.kind === 'string' ? 4 : 1) > STATISTICS_BYTES
  }
}

/** Rows hold every `int` in 32 bits, so a narrower column's values are first checked here. */
function requireFittingIntegers({ column, element }: Leaf, { statistics }: Chunk): void {
  const bitWidth = element.logicalType?.integer?.bitWidth
  if (!bitWidth) return
  const limit = 2 ** (bitWidth - 1)
  for (const bytes of [statistics?.min, statistics?.max]) {
    const value = bytes && (datumFromBytes({ kind: 'int' }, bytes) as number)
    if (value === undefined || (value >= -limit && value < limit)) continue
    throw new FirnlakeError(
      'VALUE_OUT_OF_RANGE',
      `Column ${show(column.name)} holds whole numbers from ${-limit} to ${limit - 1}, but got ${value}. Correct the value, or widen the column.`,
      { column: column.name },
    )
  }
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

function isUnknown(field: Field): boolean {
  return field.type.kind === 'unknown'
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
    else {
      min = Math.min(min, value)
      max = Math.max(max, value)
    }
  }
  return { min, max, nanCount }
}
