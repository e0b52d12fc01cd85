import { asBuffer } from '@firnlake/model/bytes'
import { type Decompress, wrongPageSize } from './compression.js'
import { Encoding, type Page, PageType } from './page-headers.js'
import { cutShort } from './runs.js'

/** How a leaf column's pages are stored. */
export interface PageLayout {
  /** As in `SchemaLeaf`. */
  readonly maxRepetition: number
  readonly maxDefinition: number
  readonly decompress: Decompress
}

/** A data page, decompressed. Its levels are still run-length encoded, and absent where their maximum is 0. */
export interface OpenPage {
  /** The number of levels, so nulls and empty lists count too. */
  readonly count: number
  readonly encoding: number
  readonly repetitions: Uint8Array | undefined
  readonly definitions: Uint8Array | undefined
  readonly values: Uint8Array
}

/** What a data page of either version says of its values. `undefined` for any other page. */
export function dataHeader({
  header,
}: Page): { readonly count: number; readonly encoding: number } | undefined {
  const found =
    header.type === PageType.data ? header.data : header.type === PageType.dataV2 ? header.dataV2 : undefined
  if (found && !(found.count >= 0)) throw cutShort()
  return found
}

/** A chunk's dictionary, if it has one, and the pages after it. */
export function splitDictionary(
  pages: readonly Page[],
): [dictionary: Page | undefined, rest: readonly Page[]] {
  const [first] = pages
  return first?.header.type === PageType.dictionary && first.header.dictionary
    ? [first, pages.slice(1)]
    : [undefined, pages]
}

/** Whether an encoding is that of positions in the chunk's dictionary. */
export function usesDictionary(encoding: number): boolean {
  return encoding === Encoding.dictionary || encoding === Encoding.plainDictionary
}

/** False for a chunk that may well be sound, but has the deprecated bit-packed levels, which only parquet-wasm reads. */
export function canOpen(pages: readonly Page[], layout: PageLayout): boolean {
  const hasOldLevels = ({ header: { data } }: Page): boolean =>
    data !== undefined &&
    ((layout.maxDefinition > 0 && data.definitionEncoding !== Encoding.runs) ||
      (layout.maxRepetition > 0 && data.repetitionEncoding !== Encoding.runs))
  return splitDictionary(pages)[1].every(dataHeader) && !pages.some(hasOldLevels)
}

/** Decompresses a data page, and finds its parts: https://github.com/apache/parquet-format#data-pages */
export async function openPage(page: Page, layout: PageLayout): Promise<OpenPage> {
  const { count, encoding } = dataHeader(page)!
  const v2 = page.header.type === PageType.dataV2 ? page.header.dataV2 : undefined
  let values = await decompressPage(page, layout.decompress)
  if (v2) {
    const { repetitionBytes, definitionBytes } = v2
    const levels = (max: number, start: number, length: number): Uint8Array | undefined =>
      max > 0 ? page.body.subarray(start, start + length) : undefined
    const repetitions = levels(layout.maxRepetition, 0, repetitionBytes)
    return {
      count,
      encoding,
      repetitions,
      definitions: levels(layout.maxDefinition, repetitionBytes, definitionBytes),
      values,
    }
  }
  const takeLevels = (max: number): Uint8Array | undefined => {
    if (max === 0) return undefined
    const end = values.length < 4 ? Infinity : 4 + asBuffer(values).readUInt32LE()
    if (end > values.length) throw cutShort()
    const levels = values.subarray(4, end)
    values = values.subarray(end)
    return levels
  }
  const repetitions = takeLevels(layout.maxRepetition)
  const definitions = takeLevels(layout.maxDefinition)
  return { count, encoding, repetitions, definitions, values }
}

/** The content of any page. In a data page of version 2 the levels are stored uncompressed, and are left out here. */
export async function decompressPage({ header, body }: Page, decompress: Decompress): Promise<Uint8Array> {
  const v2 = header.type === PageType.dataV2 ? header.dataV2 : undefined
  const start = v2 ? v2.repetitionBytes + v2.definitionBytes : 0
  if (
    v2 &&
    !(v2.repetitionBytes >= 0 && v2.definitionBytes >= 0 && start <= Math.min(body.length, header.size))
  )
    throw cutShort()
  const size = header.size - start
  if (size === 0) return body.subarray(0, 0)
  if (v2?.isCompressed === false) return body.subarray(start)
  const bytes = await decompress(asBuffer(body.subarray(start)), size)
  if (bytes.length !== size) throw wrongPageSize()
  return bytes
}

/** The page as a chunk without compression would store it. */
export async function uncompressedPage(page: Page, decompress: Decompress): Promise<Page> {
  const content = await decompressPage(page, decompress)
  const v2 = page.header.type === PageType.dataV2 ? page.header.dataV2 : undefined
  const body = v2
    ? Buffer.concat([page.body.subarray(0, v2.repetitionBytes + v2.definitionBytes), content])
    : content
  return { header: { ...page.header, size: body.length, compressedSize: body.length, crc: undefined }, body }
}
