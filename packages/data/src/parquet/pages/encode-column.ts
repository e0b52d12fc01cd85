import * as arrow from 'apache-arrow'
import { BATCH_ROWS, byteSize, type RowTest, validityOf } from '../../arrow/column.js'
import { rowsWhere, take } from '../../arrow/kernels.js'
import { storedRows } from '../../arrow/stored-rows.js'
import { Repetition, type SchemaElement } from '../metadata/footer.js'
import { chunkBounds } from './bounds.js'
import type { Compression } from './compression.js'
import { type Dictionary, findDictionary } from './dictionary.js'
import { Encoding, type Page, PageType } from './page-headers.js'
import { encodePlain } from './plain.js'
import { encodeRepeats, encodeRuns } from './runs.js'
import { compressPage, type EncodedChunk, storePages } from './store-pages.js'
import { narrowDecimals } from './stored-types.js'

const MAX_PAGE_BYTES = 2 * 2 ** 20
const NO_BYTES = new Uint8Array(0)

/** Encodes a column that is not nested. */
export async function encodeColumn(
  column: arrow.Data,
  element: SchemaElement,
  compression: Compression,
): Promise<EncodedChunk> {
  // A caller's Arrow data is held without a copy, and may have been detached since it was checked.
  if (storedRows(column) < column.length)
    throw new Error(`the buffers of ${element.name} no longer hold its rows`)
  const isValid = validityOf(column)
  const isOptional = element.repetition === Repetition.optional
  if (isValid && !isOptional) throw new Error(`the required column ${element.name} holds a null`)
  const present = isValid ? take(column, rowsWhere(column.length, isValid)) : column
  const values = column.typeId === arrow.Type.Decimal ? narrowDecimals(present, element) : present
  const dictionary = findDictionary(values)
  const encoding = dictionary ? Encoding.dictionary : Encoding.plain

  const compressing: Promise<Page>[] = []
  if (dictionary) {
    const { entries } = dictionary
    const kind = {
      type: PageType.dictionary,
      dictionary: { count: entries.length, encoding: Encoding.plain },
    }
    compressing.push(compressPage(kind, encodePlain(entries, 0, entries.length, NO_BYTES), compression))
  }
  const pageRows = dictionary ? BATCH_ROWS : rowsPerPage(byteSize(values) / column.length)
  for (let row = 0, start = 0; row < column.length; row += pageRows) {
    const count = Math.min(pageRows, column.length - row)
    const { levels, valueCount } = isOptional
      ? definitionLevels(isValid, row, count)
      : { levels: NO_BYTES, valueCount: count }
    const end = start + valueCount
    const body = dictionary
      ? encodeIndices(dictionary, start, end, levels)
      : encodePlain(values, start, end, levels)
    const data = { count, encoding, definitionEncoding: Encoding.runs, repetitionEncoding: Encoding.runs }
    compressing.push(compressPage({ type: PageType.data, data }, body, compression))
    start = end
  }
  // This runs while the thread pool compresses.
  const statistics = {
    nullCount: column.length - values.length,
    ...chunkBounds(dictionary?.entries ?? values, element),
  }

  const pages = await Promise.all(compressing)
  const dictionaryPages = dictionary
    ? [{ pageType: PageType.dictionary, encoding: Encoding.plain, count: 1 }]
    : []
  return storePages(pages, {
    type: element.type!,
    encodings: [Encoding.plain, Encoding.runs, ...(dictionary ? [Encoding.dictionary] : [])],
    codec: compression.codec,
    valueCount: column.length,
    statistics,
    encodingStats: [
      ...dictionaryPages,
      { pageType: PageType.data, encoding, count: pages.length - dictionaryPages.length },
    ],
  })
}

/** A power of two, so that whole pages make up a reader's batch. */
function rowsPerPage(rowBytes: number): number {
  let rows = BATCH_ROWS
  while (rows > 1 && rows * rowBytes > MAX_PAGE_BYTES) rows /= 2
  return rows
}

/** A bit for each row, set if it has a value, after the length of their encoding. */
function definitionLevels(
  isValid: RowTest | undefined,
  start: number,
  count: number,
): { levels: Uint8Array; valueCount: number } {
  let valueCount = count
  let runs = encodeRepeats(1, count, 1)
  if (isValid) {
    const bits = new Int32Array(count)
    for (let row = 0; row < count; row++) {
      if (isValid(start + row)) bits[row] = 1
      else valueCount--
    }
    runs = encodeRuns(bits, 1)
  }
  const levels = Buffer.allocUnsafe(4 + runs.length)
  levels.set(runs, levels.writeUInt32LE(runs.length))
  return { levels, valueCount }
}

function encodeIndices(
  { entries, indices }: Dictionary,
  start: number,
  end: number,
  levels: Uint8Array,
): Buffer {
  const bitWidth = Math.max(1, 32 - Math.clz32(entries.length - 1))
  return Buffer.concat([levels, Uint8Array.of(bitWidth), encodeRuns(indices.subarray(start, end), bitWidth)])
}
