import { inMebibytes, LIMITS } from '@firnlake/model/limits'
import { PastLimit, requireModestExpansion } from './expansion-limit.js'
import type { Chunk } from './metadata/footer.js'
import { decompressorFor } from './pages/compression.js'
import { canOpen, dataHeader, type PageLayout, splitDictionary } from './pages/open-page.js'
import { Encoding, type Page, PageType } from './pages/page-headers.js'
import {
  dictionaryLengths,
  type LeafPages,
  mostBytes,
  type PageStart,
  weighRows,
} from './pages/weigh-rows.js'
import type { SchemaLeaf } from './parquet-schema.js'

// The library decodes all that it is given at once, in at most 4 GiB that it never gives back. So a large row
// group is cut into windows of rows, and the library gets only the pages of one window at a time.

/** The library needs about four times this. */
const WINDOW_BYTES = 128 * 2 ** 20
/** In a row group with more rows than this, neighbouring rows are sized together. */
const MAX_WEIGHTS = 2 ** 21

/** A leaf column of a row group. */
export interface StoredLeaf extends SchemaLeaf, LeafPages {
  readonly chunk: Chunk
  readonly bytes: Uint8Array
}

/** Consecutive rows of a row group. */
export interface RowWindow {
  /** The pages of each leaf, which all start at one row. */
  readonly pages: readonly (readonly Page[])[]
  /** How many rows of those pages come before the window. */
  readonly offset: number
  readonly length: number
  readonly decodedBytes: number
}

/** The windows that make up a row group. Most row groups are one window. */
export async function rowWindows(leaves: readonly StoredLeaf[], rowCount: number): Promise<RowWindow[]> {
  const total = (of: (leaf: StoredLeaf, index: number) => number): number =>
    leaves.reduce((sum, leaf, index) => sum + of(leaf, index), 0)
  // A few bytes of dictionary indices can stand for much work, so each value counts too.
  const decodedBytes = total(({ chunk }) => chunk.uncompressedSize + chunk.valueCount)
  const whole = [{ pages: leaves.map(({ pages }) => pages), offset: 0, length: rowCount, decodedBytes }]
  const dictionaryBytes = ({ pages }: StoredLeaf): number => splitDictionary(pages)[0]?.header.size ?? 0
  if (total((leaf) => mostBytes(leaf, dictionaryBytes(leaf))) <= WINDOW_BYTES) return whole

  const storedBytes = total(({ bytes }) => bytes.length)
  const valueCount = total(({ pages }) =>
    pages.reduce((sum, page) => sum + (dataHeader(page)?.count ?? 0), 0),
  )
  if (valueCount > Math.max(LIMITS.nestedValues, LIMITS.expansionRatio * storedBytes)) {
    throw new PastLimit(
      `has ${valueCount} values in ${storedBytes} bytes of one row group, past the limit of ${LIMITS.nestedValues}. Rewrite it with smaller row groups`,
    )
  }
  const layouts = leaves.flatMap((leaf) => layoutOf(leaf) ?? [])
  if (layouts.length < leaves.length) {
    requireModestExpansion(
      'a row group',
      storedBytes,
      total((leaf) => mostBytes(leaf, 0)),
    )
    return whole
  }
  const longestEntries: number[] = []
  for (const [index, leaf] of leaves.entries())
    longestEntries.push((await dictionaryLengths(leaf, layouts[index]!)).reduce((a, b) => Math.max(a, b), 0))
  if (total((leaf, index) => mostBytes(leaf, longestEntries[index]!)) <= WINDOW_BYTES) return whole
  return weighedWindows(leaves, layouts, rowCount)
}

/** How a leaf's pages are stored, or `undefined` if only the library can open them. */
export function layoutOf({ chunk, pages, maxRepetition, maxDefinition }: StoredLeaf): PageLayout | undefined {
  const decompress = decompressorFor(chunk.codec)
  const layout = decompress && { maxRepetition, maxDefinition, decompress }
  return layout && canOpen(pages, layout) ? layout : undefined
}

async function weighedWindows(
  leaves: readonly StoredLeaf[],
  layouts: readonly PageLayout[],
  rowCount: number,
): Promise<RowWindow[]> {
  const stride = Math.ceil(rowCount / MAX_WEIGHTS)
  const weights = new Float64Array(Math.ceil(rowCount / stride))
  const addBytes = (row: number, bytes: number): void => {
    const index = Math.floor(row / stride)
    weights[index]! += bytes
    if (weights[index]! <= LIMITS.expandedBytes) return
    throw new PastLimit(
      `has ${stride > 1 ? `${stride} adjacent rows` : 'a row'} larger, decoded, than the limit of ${inMebibytes(LIMITS.expandedBytes)}. Rewrite it with smaller rows and row groups`,
    )
  }
  const starts: PageStart[][] = []
  for (const [index, leaf] of leaves.entries())
    starts.push(await weighRows(leaf, layouts[index]!, rowCount, addBytes))

  const windows: RowWindow[] = []
  for (let first = 0, end = 0; first < weights.length; first = end) {
    let decodedBytes = weights[end++]!
    while (end < weights.length && decodedBytes + weights[end]! <= WINDOW_BYTES)
      decodedBytes += weights[end++]!
    windows.push({
      ...windowOver(leaves, starts, first * stride, Math.min(end * stride, rowCount)),
      decodedBytes,
    })
  }
  return windows
}

function windowOver(
  leaves: readonly StoredLeaf[],
  starts: readonly (readonly PageStart[])[],
  firstRow: number,
  endRow: number,
): Omit<RowWindow, 'decodedBytes'> {
  const spans = starts.map((each) => {
    const first = each.findLastIndex(({ row, startsRow }) => startsRow && row <= firstRow)
    return { first, end: each.findLastIndex(({ row }) => row < endRow) + 1, row: each[first]!.row }
  })
  const baseRow = spans.reduce((least, { row }) => Math.min(least, row), firstRow)
  const pages = spans.map(({ first, end, row }, index) => {
    const [dictionary, dataPages] = splitDictionary(leaves[index]!.pages)
    return [
      dictionary ?? [],
      row > baseRow ? fillerPage(row - baseRow) : [],
      dataPages.slice(first, end),
    ].flat()
  })
  return { pages, offset: firstRow - baseRow, length: endRow - firstRow }
}

/** Stands for rows before a window, so that all leaves start together. The library skips it by its header alone. */
function fillerPage(rowCount: number): Page {
  const counts = { count: rowCount, nullCount: rowCount, rowCount }
  const dataV2 = {
    ...counts,
    encoding: Encoding.plain,
    definitionBytes: 0,
    repetitionBytes: 0,
    isCompressed: false,
  }
  return { header: { type: PageType.dataV2, size: 0, compressedSize: 0, dataV2 }, body: new Uint8Array(0) }
}
