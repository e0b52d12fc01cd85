import { asBuffer } from '@firnlake/format/internal'
import * as arrow from 'apache-arrow'
import { BATCH_ROWS } from '../../arrow/column.js'
import { concat, take } from '../../arrow/kernels.js'
import { stepOf } from '../../steps.js'
import { Repetition, type SchemaElement } from '../footer.js'
import type { Compression } from './compression.js'
import { Declined, Encoding, type Page, PageType } from './page-headers.js'
import { decodePlain } from './plain.js'
import { cutShort, decodeRuns, encodeRepeats } from './runs.js'
import { storedType, widenDecimals } from './stored-types.js'

const KNOWN_ENCODINGS: readonly number[] = [Encoding.plain, Encoding.plainDictionary, Encoding.dictionary]

/** A column that is not nested, and how its pages are stored. */
export interface FlatColumn {
  readonly element: SchemaElement
  /** From `flatType`. */
  readonly type: arrow.DataType
  readonly compression: Compression
}

/** A data page, decompressed. */
interface OpenPage {
  readonly count: number
  readonly encoding: number
  /** Which rows have a value, if the column is optional. */
  readonly levels: Uint8Array | undefined
  readonly bytes: Uint8Array
}

/**
 * The first `wanted` of a chunk's `rowCount` values, in pieces of `BATCH_ROWS`.
 * Throws `Declined` if its pages use an encoding that only the library has.
 */
export async function decodeColumn(
  pages: readonly Page[],
  column: FlatColumn,
  rowCount: number,
  wanted: number,
): Promise<arrow.Data[]> {
  const dictionaryPage = pages[0]?.header.type === PageType.dictionary ? pages[0] : undefined
  const needed: Page[] = []
  let rows = 0
  for (const page of pages.slice(dictionaryPage ? 1 : 0)) {
    if (rows >= wanted) break
    rows += countRows(page, column)
    needed.push(page)
  }
  if (rows < wanted || rows > rowCount) throw new Error(`a column has ${rows} of its ${rowCount} rows`)

  const dictionary = dictionaryPage && (await decodeDictionary(dictionaryPage, column))
  const decode = async (page: Page): Promise<arrow.Data> => {
    const opened = await openPage(page, column)
    return stepOf(rowCount, () => decodeDataPage(opened, column, dictionary))
  }
  const decoded = await Promise.all(needed.map(decode))
  return stepOf(rowCount, () => inBatches(decoded, wanted))
}

function countRows({ header }: Page, { element }: FlatColumn): number {
  const data = header.type === PageType.data ? header.data : undefined
  const page = header.type === PageType.dataV2 ? header.dataV2 : data
  const hasOldLevels =
    data && element.repetition === Repetition.optional && data.definitionEncoding !== Encoding.runs
  if (!page || hasOldLevels || !KNOWN_ENCODINGS.includes(page.encoding)) throw new Declined()
  if (!(page.count >= 0)) throw cutShort()
  return page.count
}

async function decodeDictionary({ header, body }: Page, column: FlatColumn): Promise<arrow.Data> {
  if (!header.dictionary || !KNOWN_ENCODINGS.includes(header.dictionary.encoding)) throw new Declined()
  return decodeValues(await decompress(body, header.size, column), header.dictionary.count, column)
}

function decodeDataPage(
  { count, encoding, levels, bytes }: OpenPage,
  column: FlatColumn,
  dictionary: arrow.Data | undefined,
): arrow.Data {
  const { positions, valueCount } = placeValues(levels, count)
  if (encoding === Encoding.plain) {
    const values = decodeValues(bytes, valueCount, column)
    return positions ? take(values, positions) : values
  }
  if (!dictionary) throw new Error('a page refers to a dictionary that is not there')
  const indices = decodeRuns(bytes.subarray(1), bytes[0] ?? 0, valueCount, dictionary.length)
  if (!positions) return take(dictionary, indices)
  for (let row = 0; row < count; row++) if (positions[row]! >= 0) positions[row] = indices[positions[row]!]!
  return take(dictionary, positions)
}

/** Version 2 compresses only the values. */
async function openPage({ header, body }: Page, column: FlatColumn): Promise<OpenPage> {
  const isOptional = column.element.repetition === Repetition.optional
  if (header.type === PageType.dataV2) {
    const { count, encoding, repetitionBytes, definitionBytes, isCompressed = true } = header.dataV2!
    const end = repetitionBytes + definitionBytes
    if (!(repetitionBytes >= 0 && definitionBytes >= 0 && end <= body.length)) throw cutShort()
    const rest = body.subarray(end)
    const bytes = isCompressed ? await decompress(rest, header.size - end, column) : rest
    return { count, encoding, levels: isOptional ? body.subarray(repetitionBytes, end) : undefined, bytes }
  }
  const { count, encoding } = header.data!
  const whole = asBuffer(await decompress(body, header.size, column))
  const end = isOptional ? 4 + whole.readUInt32LE() : 0
  if (end > whole.length) throw cutShort()
  return {
    count,
    encoding,
    levels: isOptional ? whole.subarray(4, end) : undefined,
    bytes: whole.subarray(end),
  }
}

async function decompress(body: Uint8Array, size: number, { compression }: FlatColumn): Promise<Uint8Array> {
  if (size === 0) return body.subarray(0, 0)
  const bytes = await compression.decompress(asBuffer(body), size)
  if (bytes.length !== size) throw new Error('a page is not of the size that its header claims')
  return bytes
}

/** For each row, the position of its value or -1. No positions if every row has a value. */
function placeValues(
  levels: Uint8Array | undefined,
  count: number,
): { positions?: Int32Array; valueCount: number } {
  if (!levels || asBuffer(levels).equals(encodeRepeats(1, count, 1))) return { valueCount: count }
  const positions = decodeRuns(levels, 1, count, 2)
  let valueCount = 0
  for (let row = 0; row < count; row++) positions[row] = positions[row] ? valueCount++ : -1
  return valueCount === count ? { valueCount } : { positions, valueCount }
}

function decodeValues(bytes: Uint8Array, count: number, { element, type }: FlatColumn): arrow.Data {
  return type.typeId === arrow.Type.Decimal
    ? widenDecimals(decodePlain(bytes, storedType(element)!, count), element, type)
    : decodePlain(bytes, type, count)
}

/** Each column's pages end at rows of their own, while a batch needs them all to end together. */
function inBatches(pages: readonly arrow.Data[], rowCount: number): arrow.Data[] {
  const batches: arrow.Data[] = []
  let [next, used] = [0, 0]
  for (let start = 0; start < rowCount; start += BATCH_ROWS) {
    const parts: arrow.Data[] = []
    for (let missing = Math.min(BATCH_ROWS, rowCount - start); missing > 0; ) {
      const page = pages[next]!
      const count = Math.min(missing, page.length - used)
      parts.push(count === page.length ? page : page.slice(used, count))
      missing -= count
      used += count
      if (used === page.length) [next, used] = [next + 1, 0]
    }
    batches.push(parts.length === 1 && parts[0]!.offset === 0 ? parts[0]! : concat(parts))
  }
  return batches
}
