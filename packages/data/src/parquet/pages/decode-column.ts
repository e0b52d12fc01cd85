import { asBuffer } from '@firnlake/model/bytes'
import * as arrow from 'apache-arrow'
import { fixedWidth } from '../../arrow/arrow-types.js'
import { BATCH_ROWS } from '../../arrow/column.js'
import { take } from '../../arrow/kernels.js'
import { stepOf } from '../../arrow/steps.js'
import type { SchemaElement } from '../metadata/footer.js'
import {
  canOpen,
  dataHeader,
  decompressPage,
  type OpenPage,
  openPage,
  type PageLayout,
  splitDictionary,
  usesDictionary,
} from './open-page.js'
import { Encoding, type Page } from './page-headers.js'
import { plainReader } from './plain.js'
import { encodeRepeats, RunReader } from './runs.js'
import { storedType, widenDecimals } from './stored-types.js'

const PAGES_AHEAD = 16

/** A column that is not nested, and how its pages are stored. */
interface FlatColumn extends PageLayout {
  readonly element: SchemaElement
  /** From `flatType`. */
  readonly type: arrow.DataType
}

/** How much of a chunk to decode, and how much at a time. */
export interface Portions {
  readonly rowCount: number
  /** How many rows from the start will be asked for. */
  readonly wanted: number
  /** About the most that a column decodes at once, and that it decompresses ahead. */
  readonly columnBytes: number
}

/** False if the pages use an encoding that only the library has. */
export function canDecode(pages: readonly Page[], column: FlatColumn): boolean {
  const isKnown = (page: Page): boolean => {
    const { encoding = -1 } = dataHeader(page) ?? page.header.dictionary ?? {}
    return encoding === Encoding.plain || usesDictionary(encoding)
  }
  return pages.every(isKnown) && canOpen(pages, column)
}

/** A chunk's values in pieces of at most `BATCH_ROWS`, each decoded when it is asked for. */
export async function* decodeColumn(
  pages: readonly Page[],
  column: FlatColumn,
  { rowCount, wanted, columnBytes }: Portions,
): AsyncGenerator<arrow.Data> {
  const [dictionaryPage, dataPages] = splitDictionary(pages)
  const needed: Page[] = []
  let rows = 0
  for (const page of dataPages) {
    if (rows >= wanted) break
    rows += dataHeader(page)!.count
    needed.push(page)
  }
  if (rows < wanted || rows > rowCount) throw new Error(`a column has ${rows} of its ${rowCount} rows`)

  const dictionary = dictionaryPage && (await decodeDictionary(dictionaryPage, column))
  for (const opening of openAhead(needed, column, columnBytes)) {
    const pieces = decodeDataPage(await opening, column, dictionary, columnBytes)
    for (;;) {
      const { done, value } = await stepOf(rowCount, () => pieces.next())
      if (done) break
      yield value
    }
  }
}

/** Opens each page in turn. The pages in the next `aheadBytes` start decompressing early, to keep the thread pool busy. */
function* openAhead(
  pages: readonly Page[],
  layout: PageLayout,
  aheadBytes: number,
): Generator<Promise<OpenPage>> {
  const begun = new Map<number, Promise<OpenPage>>()
  let [next, bytes] = [0, 0]
  for (const [index, page] of pages.entries()) {
    while (
      next === index ||
      (next < Math.min(pages.length, index + PAGES_AHEAD) && bytes + pages[next]!.header.size <= aheadBytes)
    ) {
      const opening = openPage(pages[next]!, layout)
      // A failure is raised in its turn, or never if the reader stops before that.
      opening.catch(() => undefined)
      begun.set(next, opening)
      bytes += pages[next++]!.header.size
    }
    yield begun.get(index)!
    begun.delete(index)
    bytes -= page.header.size
  }
}

async function decodeDictionary(page: Page, column: FlatColumn): Promise<arrow.Data> {
  return valueReader(await decompressPage(page, column.decompress), column)(
    page.header.dictionary!.count,
    true,
  )
}

function* decodeDataPage(
  { count, encoding, definitions, values }: OpenPage,
  column: FlatColumn,
  dictionary: arrow.Data | undefined,
  maxBytes: number,
): Generator<arrow.Data> {
  if (encoding !== Encoding.plain && !dictionary)
    throw new Error('a page refers to a dictionary that is not there')
  const mayHaveNulls = definitions && !asBuffer(definitions).equals(encodeRepeats(1, count, 1))
  const levels = mayHaveNulls ? new RunReader(definitions, 1, 2) : undefined
  const nextValues = valueReader(values, column)
  const indices =
    encoding === Encoding.plain
      ? undefined
      : new RunReader(values.subarray(1), values[0] ?? 0, dictionary!.length)
  const rowBytes = Math.max(fixedWidth(column.type), values.length / count)
  const pieceRows = Math.min(BATCH_ROWS, Math.ceil(maxBytes / rowBytes))

  for (let left = count; left > 0; left -= pieceRows) {
    const length = Math.min(left, pieceRows)
    const { positions, valueCount } = placeValues(levels, length)
    if (indices) {
      yield* lookUp(dictionary!, spread(indices.read(valueCount), positions), maxBytes)
    } else {
      const present = nextValues(valueCount, left === length)
      yield positions ? take(present, positions) : present
    }
  }
}

/** For each of the next rows, the position of its value or -1. No positions if every row has a value. */
function placeValues(
  levels: RunReader | undefined,
  count: number,
): { positions?: Int32Array; valueCount: number } {
  if (!levels) return { valueCount: count }
  const positions = levels.read(count)
  let valueCount = 0
  for (let row = 0; row < count; row++) positions[row] = positions[row] ? valueCount++ : -1
  return valueCount === count ? { valueCount } : { positions, valueCount }
}

/** The index of each row, or -1, from those of the rows that have a value. */
function spread(indices: Int32Array, positions: Int32Array | undefined): Int32Array {
  if (!positions) return indices
  for (let row = 0; row < positions.length; row++)
    if (positions[row]! >= 0) positions[row] = indices[positions[row]!]!
  return positions
}

/** The entries at some indices, in pieces: many rows that share one long entry take far more memory than their page. */
function* lookUp(dictionary: arrow.Data, indices: Int32Array, maxBytes: number): Generator<arrow.Data> {
  const offsets: Int32Array | undefined = dictionary.valueOffsets
  const surelyFits = !offsets || indices.length * offsets[dictionary.length]! <= maxBytes
  for (let start = 0; start < indices.length; ) {
    const end = surelyFits ? indices.length : endOfPiece(offsets, indices, start, maxBytes)
    yield take(dictionary, indices.subarray(start, end))
    start = end
  }
}

function endOfPiece(offsets: Int32Array, indices: Int32Array, start: number, maxBytes: number): number {
  let end = start
  for (let bytes = 0; end < indices.length && bytes < maxBytes; end++) {
    const index = indices[end]!
    if (index >= 0) bytes += offsets[index + 1]! - offsets[index]!
  }
  return end
}

function valueReader(bytes: Uint8Array, { element, type }: FlatColumn): ReturnType<typeof plainReader> {
  if (type.typeId !== arrow.Type.Decimal) return plainReader(bytes, type)
  const next = plainReader(bytes, storedType(element)!)
  return (count, isLast) => widenDecimals(next(count, isLast), element, type)
}
