import * as arrow from 'apache-arrow'
import { FIELD_ID_KEY, UUID_EXTENSION } from '../arrow/arrow-types.js'
import { BATCH_ROWS, byteSize, makeColumn } from '../arrow/column.js'
import { concat } from '../arrow/kernels.js'
import { STEP_BYTES } from '../arrow/sizes.js'
import { stepOf } from '../arrow/steps.js'
import { type DecodeOptions, decodeLibraryColumns, type PagedColumn } from './decode-with-library.js'
import { requireModestExpansion } from './expansion-limit.js'
import { type Chunk, Repetition, type SchemaElement } from './metadata/footer.js'
import { decompressorFor } from './pages/compression.js'
import { canDecode, decodeColumn, type Portions } from './pages/decode-column.js'
import { splitDictionary } from './pages/open-page.js'
import { splitPages } from './pages/page-headers.js'
import { flatType } from './pages/stored-types.js'
import { leavesOf, type SchemaNode } from './parquet-schema.js'

/** About the most that the columns of a batch take together. Each has an equal share, of `STEP_BYTES` at most. */
const BATCH_BYTES = 256 * 2 ** 20

/** A top-level column of a row group, with the bytes of each of its leaves. */
export interface StoredChunks {
  readonly node: SchemaNode
  readonly leaves: readonly { readonly chunk: Chunk; readonly bytes: Uint8Array }[]
}

/**
 * Columns as structs of up to 65,536 rows, or of fewer if those are large. Each is decoded when it is asked
 * for, so memory does not follow the size of the row group. We decode the plain columns, and the library the rest.
 */
export async function* decodeRowGroup(
  stored: readonly StoredChunks[],
  rowCount: number,
  options: DecodeOptions,
): AsyncGenerator<arrow.Data<arrow.Struct>> {
  const columns = stored.map(withPages)
  requireModestPages(columns)
  const wanted = Math.min(rowCount, options.limit ?? Infinity)
  const columnBytes = Math.min(STEP_BYTES, BATCH_BYTES / columns.length)
  const own = columns.map((column) => decodeFlat(column, { rowCount, wanted, columnBytes }))
  const rest = columns.filter((_, index) => !own[index])
  const queues = own.flatMap((pieces) => (pieces ? new PieceQueue(pieces, columnBytes) : []))
  const restBytes = Math.min(STEP_BYTES, columnBytes * rest.length)
  if (rest.length > 0) queues.push(new PieceQueue(decodeLibraryColumns(rest, rowCount, options), restBytes))

  let type: arrow.Struct | undefined
  for (let done = 0; done < wanted; ) {
    const most = Math.min(BATCH_ROWS, wanted - done)
    const ready = await Promise.all(queues.map((queue) => queue.fill(most)))
    const length = ready.reduce((least, rows) => Math.min(least, rows), most)
    if (length === 0) throw new Error(`a row group has ${done} of its ${rowCount} rows`)
    const taken: arrow.Data[] = []
    for (const queue of queues) taken.push(await stepOf(length, () => queue.take(length)))

    const others = rest.length > 0 ? taken.pop() : undefined
    const inOrder = <Item>(ours: Item[], theirs: readonly Item[] = []): Item[] => {
      let [next, nextOther] = [0, 0]
      return own.map((pieces) => (pieces ? ours[next++]! : theirs[nextOther++]!))
    }
    type ??= new arrow.Struct(
      inOrder(
        columns.flatMap(({ node }, index) => (own[index] ? flatField(node.element)! : [])),
        others?.type.children,
      ),
    )
    yield makeColumn(type, length, { children: inOrder(taken, others?.children) }) as arrow.Data<arrow.Struct>
    done += length
  }
}

/** The Arrow fields that `decodeRowGroup` gives for these columns. */
export async function decodedFields(nodes: readonly SchemaNode[]): Promise<arrow.Field[]> {
  const rest = nodes.filter(({ element }) => !flatType(element)).map((node) => ({ node, leaves: [] }))
  const others: arrow.Field[] =
    rest.length > 0 ? [...(await decodeLibraryColumns(rest, 0, {}).next()).value.type.children] : []
  return nodes.map(({ element }) => flatField(element) ?? others.shift()!)
}

function flatField(element: SchemaElement): arrow.Field | undefined {
  const { name, repetition, fieldId, logicalType } = element
  const type = flatType(element)
  const metadata = new Map<string, string>(fieldId === undefined ? [] : [[FIELD_ID_KEY, String(fieldId)]])
  if (logicalType?.uuid) metadata.set(...UUID_EXTENSION)
  return type && new arrow.Field(name, type, repetition === Repetition.optional, metadata)
}

/** Splitting also checks the pages' headers, which the library would take on trust. */
function withPages({ node, leaves }: StoredChunks): PagedColumn {
  const schemaLeaves = leavesOf(node)
  return {
    node,
    leaves: leaves.map(({ chunk, bytes }, index) => ({
      ...schemaLeaves[index]!,
      chunk,
      bytes,
      pages: splitPages(bytes, chunk),
    })),
  }
}

/** However few rows are decoded at a time, each leaf has its dictionary and one whole page open. */
function requireModestPages(columns: readonly PagedColumn[]): void {
  let [storedBytes, openBytes] = [0, 0]
  for (const { bytes, pages } of columns.flatMap(({ leaves }) => leaves)) {
    const [dictionary, rest] = splitDictionary(pages)
    storedBytes += bytes.length
    openBytes +=
      (dictionary?.header.size ?? 0) + rest.reduce((most, { header }) => Math.max(most, header.size), 0)
  }
  requireModestExpansion('pages', storedBytes, openBytes)
}

/** `undefined` for a column that only the library can decode. */
function decodeFlat(
  { node: { element }, leaves: [leaf] }: PagedColumn,
  portions: Portions,
): AsyncGenerator<arrow.Data> | undefined {
  const type = flatType(element)
  const decompress = type && leaf && decompressorFor(leaf.chunk.codec)
  if (!decompress) return undefined
  const column = { element, type, decompress, maxRepetition: 0, maxDefinition: leaf.maxDefinition }
  return canDecode(leaf.pages, column) ? decodeColumn(leaf.pages, column, portions) : undefined
}

/** Each column's pieces end at rows of their own, while a batch needs them all to end together. */
class PieceQueue {
  readonly #source: AsyncIterator<arrow.Data>
  readonly #maxBytes: number
  readonly #pieces: arrow.Data[] = []

  constructor(source: AsyncIterator<arrow.Data>, maxBytes: number) {
    this.#source = source
    this.#maxBytes = maxBytes
  }

  /** Decodes until it holds `most` rows or its share of bytes, and says how many rows it holds. */
  async fill(most: number): Promise<number> {
    let [rows, bytes] = [0, 0]
    for (let index = 0; rows < most && bytes < this.#maxBytes; index++) {
      if (index === this.#pieces.length) {
        const { done, value } = await this.#source.next()
        if (done) break
        this.#pieces.push(value)
      }
      rows += this.#pieces[index]!.length
      if (rows < most) bytes += byteSize(this.#pieces[index]!)
    }
    return rows
  }

  /** Gives up the first rows that it holds, as one column whose bitmaps start at its first row. */
  take(count: number): arrow.Data {
    const parts: arrow.Data[] = []
    let whole = 0
    for (let missing = count; missing > 0; missing -= parts.at(-1)!.length) {
      const piece = this.#pieces[whole]!
      parts.push(piece.length > missing ? piece.slice(0, missing) : piece)
      if (piece.length > missing) this.#pieces[whole] = piece.slice(missing, piece.length - missing)
      else whole++
    }
    this.#pieces.splice(0, whole)
    return parts.length === 1 && parts[0]!.offset === 0 ? parts[0]! : concat(parts)
  }
}
