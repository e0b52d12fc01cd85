import { crc32Of, totalLength } from '@firnlake/model/bytes'
import { FirnlakeError, messageOf } from '@firnlake/model/errors'
import type { ContentFile } from '@firnlake/model/files/content-file'
import { requireSchemaDepth } from '@firnlake/model/limits'
import { settings } from '@firnlake/model/properties/table-properties'
import { columnsById, leafColumns } from '@firnlake/model/schema/columns'
import { childrenOf, type Field } from '@firnlake/model/schema/types'
import type { FileWriter } from '@firnlake/model/storage/storage'
import type { Batch } from '../arrow/column.js'
import { project } from '../arrow/kernels.js'
import { concatInSteps, stepOf } from '../arrow/steps.js'
import { encodeSeal } from './checksums.js'
import { encodeWithLibrary } from './encode-with-library.js'
import { fileMetrics } from './file-metrics.js'
import { LeafRecorder } from './leaf-recorder.js'
import { calendarEntries } from './legacy-calendar.js'
import { encodeFooter, MAGIC, placeRowGroup, type RowGroup, type SchemaElement } from './metadata/footer.js'
import { compressionFor } from './pages/compression.js'
import { encodeColumn } from './pages/encode-column.js'
import type { EncodedChunk } from './pages/store-pages.js'
import { type ColumnNaming, leavesOf, parquetSchema, type SchemaNode, schemaTree } from './parquet-schema.js'

// Pages are kept back until there are this many bytes, so that a small file is written with one call.
const WRITE_FROM_BYTES = 16 * 1024
/** Readers work around a writer's faults by its version, so a fix to what is written has to raise this. */
const CREATED_BY = 'firnlake version 1.0.0'

/** What the writer knows of a file. The caller knows its partition and purpose. */
export type WrittenFile = Omit<ContentFile, 'content' | 'specId' | 'partition'>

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
  readonly #leaves: readonly LeafRecorder[]
  readonly #rowGroups: RowGroup[] = []
  readonly #chunkChecksums: number[] = []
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
    const places = this.#columns.flatMap((node, position) =>
      leavesOf(node).map((leaf) => ({ ...leaf, position })),
    )
    this.#leaves = leafColumns(this.#stored).map(
      (column, index) => new LeafRecorder({ ...places[index]!, column }, properties),
    )
  }

  async addRowGroup(given: Batch): Promise<void> {
    // A slice is copied, so that its bitmaps start at its first row.
    const rows = given.offset ? await concatInSteps([given]) : given
    const batch = this.#stored === this.#fields ? rows : project(rows, this.#fields, this.#stored)
    const encoded = await this.#encode(batch).catch((cause) => {
      if (cause instanceof FirnlakeError) throw cause
      throw new FirnlakeError(
        'INVALID_VALUE',
        `The rows cannot be encoded as Parquet: ${messageOf(cause)}. If their values are very large, write fewer at a time.`,
        { cause },
      )
    })
    const chunks = encoded.map(({ chunk }, index) => this.#leaves[index]!.record(chunk, batch))
    const group = placeRowGroup(chunks, batch.length, this.size)
    this.#rowGroups.push(group)
    this.size += group.compressedSize!
    for (const { pages } of encoded) this.#chunkChecksums.push(crc32Of(pages))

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
      keyValues: calendarEntries({ schema: this.#schema, rowGroups }),
      createdBy: CREATED_BY,
      columnOrders: this.#leaves.map(() => ({ byType: {} })),
    })
    const ending = [encodeSeal(this.#chunkChecksums, footer), ...footer]
    this.size += totalLength(ending)
    this.#unwritten.push(...ending)
    await this.#write()
    await this.#out.close()
    const leaves = this.#leaves.map((leaf) => leaf.summary())
    return {
      path: this.#path,
      format: 'parquet',
      recordCount,
      sizeInBytes: this.size,
      metrics: fileMetrics(leaves, this.#properties),
      splitOffsets: rowGroups.map((group) => group.fileOffset!),
    }
  }

  /** The chunk of each leaf. parquet-wasm encodes the nested columns, and all of them in a codec that only it writes. */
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
    const [fromLibrary, ...own] = await Promise.all([nested, ...flat])
    return this.#columns.flatMap(({ leafCount }, index) => own[index] ?? fromLibrary.splice(0, leafCount))
  }

  #write(): Promise<void> {
    // One system call takes only so many pieces, and most of these are a few bytes.
    return this.#out.append([Buffer.concat(this.#unwritten.splice(0))])
  }
}

function isUnknown(field: Field): boolean {
  return field.type.kind === 'unknown'
}
