import {
  asBuffer,
  type ByteRange,
  encrypted,
  FirnlakeError,
  LIMITS,
  messageOf,
  type Storage,
  show,
} from '@firnlake/format'
import type * as arrow from 'apache-arrow'
import {
  type Chunk,
  chunkRange,
  decodeFooter,
  encodeFooter,
  type Footer,
  footerLength,
  MAGIC,
  Physical,
  placeRowGroup,
  type RowGroup,
  type SchemaElement,
  TRAILER_BYTES,
} from './footer.js'
import { restoreLeafTypes, standIn } from './leaf-types.js'
import { decodePages } from './page-codec.js'
import { requirePlausiblePages } from './page-headers.js'
import { flatten, type SchemaNode, schemaTree } from './parquet-schema.js'

/** One read of this much gets nearly any footer, and all of a small file. */
const TAIL_BYTES = 64 * 1024
const LZO = 3

/** The error for a data or delete file that cannot be read. */
export function damagedFile(file: string, cause: unknown): FirnlakeError {
  if (cause instanceof FirnlakeError) return cause
  return new FirnlakeError(
    'CORRUPT_DATA_FILE',
    `The file ${file} is damaged: ${messageOf(cause)}. Restore it from a backup or its source.`,
    { file, cause },
  )
}

/** What to decode of a row group. */
export interface RowGroupRequest {
  readonly columns: readonly SchemaNode[]
  readonly limit?: number
  /** The leaves whose INT96 timestamps are wanted in nanoseconds, and not cut to microseconds. */
  readonly inNanoseconds?: ReadonlySet<SchemaElement>
}

/** A Parquet file, read by ranges: its footer, and then only the chunks that are asked for. */
export class ParquetFile {
  readonly path: string
  readonly size: number
  readonly footer: Footer
  /** The top-level columns. */
  readonly columns: readonly SchemaNode[]
  readonly #storage: Storage
  readonly #tail: Uint8Array

  /** The size comes from storage, since manifests have been known to record a wrong one. */
  static async open(storage: Storage, path: string): Promise<ParquetFile> {
    const found = await storage.objectStore?.(path)?.readTail(path, TAIL_BYTES)
    const { size } = found ?? (await storage.stat(path))
    const readTail = (length: number): Promise<Uint8Array> =>
      storage.read(path, { offset: size - length, length })
    try {
      let tail = found?.bytes ?? (await readTail(Math.min(size, TAIL_BYTES)))
      const magic = asBuffer(tail.subarray(-MAGIC.length))
      if (magic.toString() === 'PARE') throw encrypted(path)
      if (size < MAGIC.length + TRAILER_BYTES || !magic.equals(MAGIC))
        throw new Error('it is cut short, or not Parquet')
      const needed = footerLength(tail) + TRAILER_BYTES
      if (needed > size) throw new Error('its footer is longer than the file')
      if (needed > tail.length) tail = await readTail(needed)
      return new ParquetFile(storage, path, size, tail)
    } catch (error) {
      throw damagedFile(path, error)
    }
  }

  private constructor(storage: Storage, path: string, size: number, tail: Uint8Array) {
    this.#storage = storage
    this.#tail = tail
    this.path = path
    this.size = size
    this.footer = decodeFooter(tail)
    if (this.footer.encryption) throw encrypted(path)
    this.columns = schemaTree(this.footer.schema)
    const leafCount = this.columns.reduce((sum, column) => sum + column.leafCount, 0)
    const isWhole = ({ columns, rowCount }: RowGroup): boolean =>
      rowCount >= 0 && columns.length === leafCount && columns.every(({ chunk }) => chunk)
    if (!this.footer.rowGroups.every(isWhole)) throw new Error('a row group does not match its schema')
  }

  get rowCount(): number {
    return this.footer.rowGroups.reduce((sum, group) => sum + group.rowCount, 0)
  }

  /** The Arrow fields that `readRowGroup` gives for all the columns. */
  async arrowFields(): Promise<arrow.Field[]> {
    const [empty] = await this.#decode([], [], { columns: this.columns })
    return empty!.type.children
  }

  /** The chosen columns of a row group, as structs of up to 65,536 rows. */
  async readRowGroup(group: RowGroup, request: RowGroupRequest): Promise<arrow.Data<arrow.Struct>[]> {
    if (group.rowCount === 0) return []
    const chunks = request.columns.flatMap(({ firstLeaf, leafCount }) =>
      group.columns.slice(firstLeaf, firstLeaf + leafCount).map(({ chunk }) => chunk),
    )
    if (chunks.some(({ codec }) => codec === LZO)) {
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `${this.path} is compressed with LZO. Rewrite it with another codec.`,
        {
          file: this.path,
        },
      )
    }
    if (chunks.reduce((sum, { compressedSize }) => sum + compressedSize, 0) > this.size)
      throw damagedFile(this.path, 'its columns are longer than the file')
    const pages = await Promise.all(joinAdjacent(chunks.map(chunkRange)).map((range) => this.#read(range)))
    const placed = placeRowGroup(chunks.map(withoutStatistics), group.rowCount, MAGIC.length)
    const batches = await this.#decode(pages, [placed], request)
    const rowCount = batches.reduce((sum, batch) => sum + batch.length, 0)
    if (rowCount === Math.min(group.rowCount, request.limit ?? Infinity)) return batches
    throw damagedFile(this.path, `a row group has ${rowCount} of its ${group.rowCount} rows`)
  }

  /** Hands the library a small file of just these pages, under a footer that describes just them. */
  async #decode(
    pages: readonly Uint8Array[],
    rowGroups: readonly RowGroup[],
    { columns, limit, inNanoseconds }: RowGroupRequest,
  ): Promise<arrow.Data<arrow.Struct>[]> {
    try {
      const elements = columns.flatMap(flatten)
      for (const element of elements) requireFixedLength(this.path, element)
      const schema: SchemaElement[] = [
        { name: 'table', childCount: columns.length },
        ...elements.map(standIn),
      ]
      const footer = encodeFooter({ version: 1, schema, rowCount: rowGroups[0]?.rowCount ?? 0, rowGroups })
      const file = Buffer.concat([MAGIC, ...pages, ...footer])
      for (const { chunk } of rowGroups.flatMap((group) => group.columns)) requirePlausiblePages(file, chunk)
      const table = await decodePages(file, limit)
      const leaves = elements.filter((element) => element.type !== undefined && !element.childCount)
      return table.batches.map(({ data }) => restoreLeafTypes(data, leaves, inNanoseconds))
    } catch (error) {
      throw damagedFile(this.path, error)
    }
  }

  async #read({ offset, length }: ByteRange): Promise<Uint8Array> {
    if (!(offset >= MAGIC.length && length >= 0 && offset + length <= this.size)) {
      throw damagedFile(this.path, 'a column lies outside the file')
    }
    const inTail = offset - (this.size - this.#tail.length)
    return inTail >= 0
      ? this.#tail.subarray(inTail, inTail + length)
      : this.#storage.read(this.path, { offset, length })
  }
}

function requireFixedLength(file: string, { name, type, typeLength = 0 }: SchemaElement): void {
  if (type !== Physical.fixed || typeLength <= LIMITS.fixedBytes) return
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `Column ${show(name)} of ${file} has a fixed length past the limit of ${LIMITS.fixedBytes} bytes. Rewrite it as binary.`,
    { file, column: name },
  )
}

function withoutStatistics(chunk: Chunk): Chunk {
  return {
    ...chunk,
    type: chunk.type === Physical.int96 ? Physical.fixed : chunk.type,
    statistics: undefined,
  }
}

function joinAdjacent(ranges: readonly ByteRange[]): ByteRange[] {
  const joined: ByteRange[] = []
  for (const range of ranges) {
    const last = joined.at(-1)
    if (last && last.offset + last.length === range.offset) {
      joined[joined.length - 1] = { offset: last.offset, length: last.length + range.length }
    } else joined.push(range)
  }
  return joined
}
