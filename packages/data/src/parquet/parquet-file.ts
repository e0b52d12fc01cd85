import { asBuffer } from '@firnlake/model/bytes'
import { encrypted, FirnlakeError, messageOf, show, throwIfAborted } from '@firnlake/model/errors'
import { inMebibytes, LIMITS } from '@firnlake/model/limits'
import type { ByteRange, FileTail, Storage } from '@firnlake/model/storage/storage'
import type * as arrow from 'apache-arrow'
import { stepOf } from '../arrow/steps.js'
import {
  type ChunkChecksums,
  checksumsByChunk,
  maxSealBytes,
  readSeal,
  requireSoundChunk,
} from './checksums.js'
import { decodedFields, decodeRowGroup, type StoredChunks } from './decode-row-group.js'
import type { DecodeOptions } from './decode-with-library.js'
import { PastLimit } from './expansion-limit.js'
import {
  type Chunk,
  Codec,
  chunkRange,
  decodeFooter,
  type Footer,
  footerLength,
  MAGIC,
  Physical,
  type RowGroup,
  TRAILER_BYTES,
} from './metadata/footer.js'
import { decodePageHeader } from './pages/page-headers.js'
import { flatten, type SchemaNode, schemaTree } from './parquet-schema.js'

/** One read of this much gets nearly any footer, and all of a small file. */
const TAIL_BYTES = 64 * 1024
/** Enough for a page's header, with the bounds that writers put there. */
const PAGE_HEADER_BYTES = 16 * 1024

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
interface RowGroupRequest extends DecodeOptions {
  readonly columns: readonly SchemaNode[]
}

/** A Parquet file, read by ranges: its footer, and then only the chunks that are asked for. Both are checked as they are read. */
export class ParquetFile {
  readonly path: string
  readonly size: number
  readonly footer: Footer
  /** The top-level columns. */
  readonly columns: readonly SchemaNode[]
  readonly #storage: Storage
  readonly #tail: Uint8Array
  readonly #checksums: ChunkChecksums | undefined

  /** The size comes from storage, since manifests have been known to record a wrong one. */
  static async open(storage: Storage, path: string): Promise<ParquetFile> {
    return ParquetFile.#from(storage, path, await storage.objectStore?.(path)?.readTail(path, TAIL_BYTES))
  }

  /** Takes a file in one read. If it can be replaced, two reads could get parts of two files. */
  static async openWhole(storage: Storage, path: string): Promise<ParquetFile> {
    const bytes = await storage.read(path)
    return ParquetFile.#from(storage, path, { size: bytes.length, bytes })
  }

  static async #from(
    storage: Storage,
    path: string,
    found: Pick<FileTail, 'size' | 'bytes'> | undefined,
  ): Promise<ParquetFile> {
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
      const withSeal = Math.min(size, needed + maxSealBytes(needed))
      if (withSeal > tail.length) tail = await readTail(withSeal)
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
    const seal = readSeal(tail)
    this.footer = decodeFooter(tail)
    if (this.footer.encryption) throw encrypted(path)
    this.columns = schemaTree(this.footer.schema)
    const leafCount = this.columns.reduce((sum, column) => sum + column.leafCount, 0)
    const isWhole = ({ columns, rowCount }: RowGroup): boolean =>
      rowCount >= 0 && columns.length === leafCount && columns.every(({ chunk }) => chunk)
    if (!this.footer.rowGroups.every(isWhole)) throw new Error('a row group does not match its schema')
    this.#checksums = seal && checksumsByChunk(seal, this.footer)
  }

  get rowCount(): number {
    return this.footer.rowGroups.reduce((sum, group) => sum + group.rowCount, 0)
  }

  /** The Arrow fields that `readRowGroup` gives for all the columns. */
  async arrowFields(): Promise<arrow.Field[]> {
    try {
      requireFixedLengths(this.path, this.columns)
      return await decodedFields(this.columns)
    } catch (error) {
      throw damagedFile(this.path, error)
    }
  }

  /** Streams one or more columns of a row group, as structs of up to 65,536 rows. */
  async *readRowGroup(group: RowGroup, request: RowGroupRequest): AsyncGenerator<arrow.Data<arrow.Struct>> {
    if (group.rowCount === 0) return
    const columns = await this.readChunks(group, request.columns)
    try {
      requireFixedLengths(this.path, request.columns)
      yield* decodeRowGroup(columns, group.rowCount, request)
    } catch (error) {
      throw error instanceof PastLimit ? unsupported(this.path, error.message) : damagedFile(this.path, error)
    }
  }

  /** Raises an error if any of these columns fails a checksum, without decoding them. */
  async checkColumns(columns: readonly SchemaNode[], signal?: AbortSignal): Promise<void> {
    const groups = this.footer.rowGroups.filter(({ rowCount }) => rowCount > 0)
    const first = columns[0] && groups[0]?.columns[columns[0].firstLeaf]?.chunk
    if (!first || !(this.#checksums || (await this.#mayHavePageChecksums(first)))) return
    for (const group of groups) {
      throwIfAborted(signal)
      await this.readChunks(group, columns)
    }
  }

  /** A writer gives checksums to all of a file's pages or to none, so the first page speaks for the rest. */
  async #mayHavePageChecksums(chunk: Chunk): Promise<boolean> {
    const { offset, length } = chunkRange(chunk)
    const start = await this.#read({ offset, length: Math.min(length, PAGE_HEADER_BYTES) })
    try {
      return decodePageHeader(start, 0).header.crc !== undefined
    } catch {
      // The header is longer, or damaged. Reading the whole chunk tells which.
      return true
    }
  }

  /** The bytes of some columns in a row group, once they have passed their checksums. */
  async readChunks(group: RowGroup, nodes: readonly SchemaNode[]): Promise<StoredChunks[]> {
    const chunksOf = ({ firstLeaf, leafCount }: SchemaNode): Chunk[] =>
      group.columns.slice(firstLeaf, firstLeaf + leafCount).map(({ chunk }) => chunk)
    const chunks = nodes.flatMap(chunksOf)
    if (chunks.some(({ codec }) => codec === Codec.lzo))
      throw unsupported(this.path, 'is compressed with LZO. Rewrite it with another codec')
    if (chunks.reduce((sum, { compressedSize }) => sum + compressedSize, 0) > this.size)
      throw damagedFile(this.path, 'its columns are longer than the file')
    if (chunks.some(({ compressedSize }) => compressedSize > LIMITS.columnChunkBytes)) {
      throw unsupported(
        this.path,
        `stores a column of one row group in more than the limit of ${inMebibytes(LIMITS.columnChunkBytes)}. Rewrite it with smaller row groups`,
      )
    }
    const bytes = await this.#readAll(chunks.map(chunkRange))
    try {
      for (const [index, chunk] of chunks.entries())
        await stepOf(chunk.valueCount, () =>
          requireSoundChunk(bytes[index]!, chunk, this.#checksums?.get(chunk)),
        )
    } catch (error) {
      throw damagedFile(this.path, error)
    }
    let next = 0
    return nodes.map((node) => ({
      node,
      leaves: chunksOf(node).map((chunk) => ({ chunk, bytes: bytes[next++]! })),
    }))
  }

  /** The bytes of each range. Those that adjoin are read together. */
  async #readAll(ranges: readonly ByteRange[]): Promise<Uint8Array[]> {
    const runs: ByteRange[][] = []
    for (const range of ranges) {
      const run = runs.at(-1)
      const last = run?.at(-1)
      const adjoins = run && last && last.offset + last.length === range.offset
      if (adjoins && range.offset + range.length - run[0]!.offset <= LIMITS.columnChunkBytes) run.push(range)
      else runs.push([range])
    }
    const read = async (run: readonly ByteRange[]): Promise<Uint8Array[]> => {
      const start = run[0]!.offset
      const bytes = await this.#read({
        offset: start,
        length: run.reduce((sum, { length }) => sum + length, 0),
      })
      return run.map(({ offset, length }) => bytes.subarray(offset - start, offset - start + length))
    }
    return (await Promise.all(runs.map(read))).flat()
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

function unsupported(file: string, problem: string): FirnlakeError {
  return new FirnlakeError('UNSUPPORTED_FEATURE', `${file} ${problem}.`, { file })
}

function requireFixedLengths(file: string, columns: readonly SchemaNode[]): void {
  for (const { name, type, typeLength = 0 } of columns.flatMap(flatten)) {
    if (type !== Physical.fixed || typeLength <= LIMITS.fixedBytes) continue
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Column ${show(name)} of ${file} has a fixed length past the limit of ${LIMITS.fixedBytes} bytes. Rewrite it as binary.`,
      { file, column: name },
    )
  }
}
