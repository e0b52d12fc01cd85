import { BATCH_ROWS } from '../../arrow/column.js'
import { stepOf } from '../../arrow/steps.js'
import { Converted, Physical, type SchemaElement } from '../metadata/footer.js'
import {
  dataHeader,
  decompressPage,
  type OpenPage,
  openPage,
  type PageLayout,
  splitDictionary,
  usesDictionary,
} from './open-page.js'
import { Encoding, type Page } from './page-headers.js'
import { RunReader } from './runs.js'
import { plainLengths, prefixLengths } from './value-lengths.js'

// How much memory a leaf column's rows take once decoded, found without decoding them.

/** The library holds two levels of 16 bits for each value. */
const LEVEL_BYTES = 4

/** A leaf column's pages in one row group. */
export interface LeafPages {
  readonly element: SchemaElement
  readonly pages: readonly Page[]
}

/** Where a data page starts. */
export interface PageStart {
  /** The row that its first value is in. */
  readonly row: number
  /** False if that row began in an earlier page, as the lists of some writers do. */
  readonly startsRow: boolean
}

/** The most that a leaf can take, by its pages' headers and the length of its dictionary's longest entry. */
export function mostBytes({ element, pages }: LeafPages, longestEntry: number): number {
  let bytes = 0
  for (const page of pages) {
    const { count = 0, encoding = Encoding.plain } = dataHeader(page) ?? {}
    const shared = usesDictionary(encoding)
      ? longestEntry
      : encoding === Encoding.prefixes
        ? page.header.size
        : 0
    bytes += page.header.size + count * (slotBytes(element) + (element.type === Physical.bytes ? shared : 0))
  }
  return bytes
}

/** The lengths of the entries in a leaf's dictionary. None, unless they are text or binary. */
export async function dictionaryLengths(
  { element, pages }: LeafPages,
  layout: PageLayout,
): Promise<Uint32Array> {
  const [page] = splitDictionary(pages)
  return page && element.type === Physical.bytes
    ? plainLengths(await decompressPage(page, layout.decompress), page.header.dictionary!.count)
    : new Uint32Array(0)
}

/** Tells `addBytes` what each of a leaf's rows takes, perhaps in parts, and returns where each data page starts. */
export async function weighRows(
  leaf: LeafPages,
  layout: PageLayout,
  rowCount: number,
  addBytes: (row: number, bytes: number) => void,
): Promise<PageStart[]> {
  const lengths = await dictionaryLengths(leaf, layout)
  const starts: PageStart[] = []
  let row = -1
  for (const stored of splitDictionary(leaf.pages)[1]) {
    const page = await openPage(stored, layout)
    const nextRepetitions = levelReader(page.repetitions, layout.maxRepetition)
    const nextDefinitions = levelReader(page.definitions, layout.maxDefinition)
    const nextShared = leaf.element.type === Physical.bytes ? sharedLengthReader(page, lengths) : undefined
    // Text that is in the page itself is spread evenly over its values, which errs by less than the page.
    const eachBytes = slotBytes(leaf.element) + (nextShared ? stored.header.size / page.count : 0)
    let start = { row: row + 1, startsRow: false }

    const weighNext = (count: number, isFirst: boolean): void => {
      const repetitions = nextRepetitions(count)
      if (isFirst)
        start = repetitions[0] === 0 ? { row: row + 1, startsRow: true } : { row, startsRow: false }
      const shared = nextShared?.(nextDefinitions(count), layout.maxDefinition)
      for (let index = 0; index < count; ) {
        if (repetitions[index] === 0) row++
        if (row < 0 || row >= rowCount) throw new Error(`a column has more than its ${rowCount} rows`)
        let bytes = 0
        do bytes += eachBytes + (shared ? shared[index]! : 0)
        while (++index < count && repetitions[index] !== 0)
        addBytes(row, bytes)
      }
    }
    for (let done = 0; done < page.count; done += BATCH_ROWS)
      await stepOf(BATCH_ROWS, () => weighNext(Math.min(BATCH_ROWS, page.count - done), done === 0))
    starts.push(start)
  }
  if (row + 1 < rowCount) throw new Error(`a column has ${row + 1} of its ${rowCount} rows`)
  return starts
}

/** A leaf's first pages, as far as they are needed to hold `rowCount` whole rows. */
export async function pagesOfFirstRows(
  pages: readonly Page[],
  layout: PageLayout,
  rowCount: number,
): Promise<readonly Page[]> {
  let begunRows = 0
  for (const [index, page] of pages.entries()) {
    const count = dataHeader(page)?.count ?? 0
    // A page without bytes is the filler before a window, and has one value for each row.
    if (count === 0 || layout.maxRepetition === 0 || page.header.size === 0) begunRows += count
    else {
      const nextRepetitions = levelReader((await openPage(page, layout)).repetitions, layout.maxRepetition)
      for (let left = count; left > 0 && begunRows <= rowCount; left -= BATCH_ROWS)
        for (const level of nextRepetitions(Math.min(left, BATCH_ROWS))) if (level === 0) begunRows++
    }
    // A list may go on in the next page, so a row is whole only once the row after it has begun.
    if (begunRows > rowCount) return pages.slice(0, index + 1)
  }
  return pages
}

/** What a value takes even if it is null. */
function slotBytes({ type, typeLength = 0, convertedType, logicalType }: SchemaElement): number {
  if (logicalType?.decimal || convertedType === Converted.decimal)
    return LEVEL_BYTES + Math.max(16, typeLength)
  if (type === Physical.fixed) return LEVEL_BYTES + Math.max(1, typeLength)
  return (
    LEVEL_BYTES + (type === Physical.int96 ? 12 : type === Physical.int64 || type === Physical.double ? 8 : 4)
  )
}

function levelReader(runs: Uint8Array | undefined, max: number): (count: number) => Int32Array {
  const reader = runs && new RunReader(runs, 32 - Math.clz32(max), max + 1)
  return (count) => reader?.read(count) ?? new Int32Array(count)
}

/** Returns the function that gives, for each of a page's next levels, the bytes that its value takes from elsewhere. */
function sharedLengthReader(
  { encoding, values }: OpenPage,
  lengths: Uint32Array,
): (definitions: Int32Array, maxDefinition: number) => Uint32Array {
  const indices = usesDictionary(encoding)
    ? new RunReader(values.subarray(1), values[0] ?? 0, lengths.length)
    : undefined
  const prefixes = encoding === Encoding.prefixes && prefixLengths(values)
  return (definitions, maxDefinition) => {
    const shared = new Uint32Array(definitions.length)
    let valueCount = 0
    for (let index = 0; index < shared.length; index++) if (definitions[index] === maxDefinition) valueCount++
    const entries = indices?.read(valueCount)
    for (let index = 0, next = 0; index < shared.length; index++) {
      if (definitions[index] !== maxDefinition) continue
      if (entries) shared[index] = lengths[entries[next++]!]!
      else if (prefixes) shared[index] = prefixes.next().value
    }
    return shared
  }
}
