import {
  type ContentFile,
  type Datum,
  datumFromBytes,
  datumToBytes,
  type Field,
  type FileWriter,
  FirnlakeError,
  type PrimitiveType,
} from '@firnlake/format'
import {
  type Column,
  childrenOf,
  columnsById,
  isFloating,
  isPrimitive,
  messageOf,
  metricsMode,
  requireSchemaDepth,
  settings,
  show,
  totalLength,
} from '@firnlake/format/internal'
import { type Batch, type ColumnView, findColumnView } from '../arrow/column.js'
import { datumReader } from '../arrow/datum-reader.js'
import { project } from '../arrow/kernels.js'
import { stepOf } from '../steps.js'
import { type Bounds, fileMetrics, widenBounds } from './file-metrics.js'
import {
  type Chunk,
  encodeFooter,
  MAGIC,
  placeRowGroup,
  type RowGroup,
  type SchemaElement,
} from './footer.js'
import { encodeWithLibrary } from './library-codec.js'
import { BOUND_LENGTH } from './pages/bounds.js'
import { compressionFor } from './pages/compression.js'
import { type EncodedChunk, encodeColumn } from './pages/encode-column.js'
import { type ColumnNaming, leafPaths, parquetSchema, type SchemaNode, schemaTree } from './parquet-schema.js'

// Pages are kept back until there are this many bytes, so that a small file is written with one call.
const WRITE_FROM_BYTES = 16 * 1024
/** Readers work around a writer's faults by its version, so a fix to what is written has to raise this. */
const CREATED_BY = 'firnlake version 1.0.0'

/** What the writer knows of a file. The caller knows its partition and purpose. */
export type WrittenFile = Omit<ContentFile, 'content' | 'specId' | 'partition'>

/** A leaf column, and what has been written of it. */
interface Leaf {
  readonly column: Column
  readonly element: SchemaElement
  readonly path: readonly string[]
  /** The position of the top-level column that it is, or is in. */
  readonly position: number
  readonly chunks: Chunk[]
  nanCount?: number
  bounds?: Bounds
}

/** Streams a Parquet file, a row group at a time. */
export class ParquetWriter {
  readonly #path: string
  readonly #out: FileWriter
  readonly #fields: readonly Field[]
  /** Columns of type `unknown` are never stored. */
  readonly #stored: readonly Field[]
  readonly #properties: Readonly<Record<string, string>>
  readonly #schema: readonly SchemaElement[]
  readonly #columns: readonly SchemaNode[]
  readonly #nested: readonly Field[]
  readonly #leaves: readonly Leaf[]
  readonly #rowGroups: RowGroup[] = []
  #unwritten: Uint8Array[] = [MAGIC]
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
    this.#columns = schemaTree(this.#schema)
    this.#nested = this.#stored.filter(({ type }) => childrenOf(type).length > 0)
    const paths = leafPaths(this.#columns)
    const positions = this.#columns.flatMap(({ leafCount }, position) => Array(leafCount).fill(position))
    const elements = this.#schema.filter((element) => element.type !== undefined)
    this.#leaves = [...columnsById({ fields: this.#stored }).values()]
      .filter(({ field }) => childrenOf(field.type).length === 0)
      .map((column, index) => ({
        column,
        element: elements[index]!,
        path: paths[index]!,
        position: positions[index]!,
        chunks: [],
      }))
  }

  async addRowGroup(rows: Batch): Promise<void> {
    const batch = this.#stored === this.#fields ? rows : project(rows, this.#fields, this.#stored)
    const encoded = await this.#encode(batch).catch((cause) => {
      throw new FirnlakeError(
        'INVALID_VALUE',
        `The rows cannot be encoded as Parquet: ${messageOf(cause)}. If their values are very large, write fewer at a time.`,
        { cause },
      )
    })
    const chunks = encoded.map(({ chunk }, index) => this.#adopt(this.#leaves[index]!, chunk, batch))
    const group = placeRowGroup(chunks, batch.length, this.size)
    this.#rowGroups.push(group)
    this.size += group.compressedSize!

    this.#unwritten = this.#unwritten.concat(encoded.flatMap(({ pages }) => pages))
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
      createdBy: CREATED_BY,
      columnOrders: this.#leaves.map(() => ({ byType: {} })),
    })
    this.size += totalLength(footer)
    this.#unwritten.push(...footer)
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

  /** The chunk of each leaf. */
  async #encode(batch: Batch): Promise<EncodedChunk[]> {
    const codec = settings.parquetCodec(this.#properties)
    const compression = compressionFor(codec)
    if (!compression) return encodeWithLibrary(batch, codec)
    const nested =
      this.#nested.length > 0 ? encodeWithLibrary(project(batch, this.#stored, this.#nested), codec) : []
    const valueCount = batch.length * this.#leaves.length
    const flat = this.#columns.map(({ element, children }, index) =>
      children.length === 0
        ? stepOf(valueCount, () => encodeColumn(batch.children[index]!, element, compression))
        : undefined,
    )
    const [inner, ...own] = await Promise.all([nested, ...flat])
    return this.#columns.flatMap(({ leafCount }, index) => own[index] ?? inner.splice(0, leafCount))
  }

  #write(): Promise<void> {
    // One system call takes only so many pieces, and most of these are a few bytes.
    return this.#out.append([Buffer.concat(this.#unwritten.splice(0))])
  }

  /** Records a chunk for the metrics, and returns it as the footer is to have it. */
  #adopt(leaf: Leaf, encoded: EncodedChunk['chunk'], batch: Batch): Chunk {
    const chunk = { ...encoded, path: leaf.path }
    const { type } = leaf.column.field
    requireFittingIntegers(leaf, chunk)
    leaf.chunks.push(chunk)
    if (isPrimitive(type) && this.#outgrowsStatistics(type, leaf.column.name)) {
      const view = viewOf(leaf, batch)
      if (view) leaf.bounds = widenBounds(leaf.bounds ?? {}, exactBounds(type, view))
    }
    if (!isPrimitive(type) || !isFloating(type)) return chunk

    const { nullCount } = chunk.statistics ?? {}
    const withoutBounds = { ...chunk, statistics: { nullCount } }
    const view = viewOf(leaf, batch)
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
    if (type.kind === 'fixed') return type.length > BOUND_LENGTH
    if (type.kind !== 'string' && type.kind !== 'binary') return false
    const { boundLength = 0 } = metricsMode(this.#properties, column)
    return boundLength * (type.kind === 'string' ? 4 : 1) > BOUND_LENGTH
  }
}

function viewOf({ column, position }: Leaf, batch: Batch): ColumnView | undefined {
  return findColumnView({ children: [batch.children[position]!] }, column.path.slice(0, 1), column.field.id)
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
    // `Math.min` is slow, but unlike `<` it puts -0 before 0.
    if (value <= min) min = Math.min(min, value)
    if (value >= max) max = Math.max(max, value)
  }
  return { min, max, nanCount }
}
