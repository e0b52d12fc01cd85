import { show } from '@firnlake/format'
import { nameKey } from './columns.js'
import { type CsvRow, isEmptyRow, sampleRows } from './csv-rows.js'
import { readMoment } from './dates.js'
import { plainNumber } from './numbers.js'
import type { ReadOptions } from './options.js'
import { errorAt } from './records.js'

/** How a file of CSV is laid out, as its first rows show. */
export interface CsvLayout {
  readonly delimiter: string
  /** In a file without a header, its first row. */
  readonly header: CsvRow
  /** The rows above the header. */
  readonly preamble: readonly CsvRow[]
  readonly body: readonly CsvRow[]
}

/** Rarest in ordinary text first, which settles a tie such as `name;price, net` over `tea;1,5`. */
const DELIMITERS = ['\t', ';', '|', ',']
const MAX_PREAMBLE_ROWS = 30
const EXCEL_HINT = /^"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])/i

const filled = ({ values }: CsvRow): string[] => values.filter((value) => value !== '')
const isDatum = (text: string): boolean =>
  (plainNumber(text, 'point') ??
    plainNumber(text, 'comma') ??
    readMoment(text, 'dmy') ??
    readMoment(text, 'mdy')) !== undefined

/** Finds the delimiter and the header. The names of the table's `columns` are the best evidence, if there is a table. */
export function findLayout(
  file: string,
  sample: string,
  columns: readonly string[],
  options: Pick<ReadOptions, 'delimiter' | 'headerRow'>,
): CsvLayout {
  const { headerRow } = options
  const hint = EXCEL_HINT.exec(sample)
  const text = sample.slice(hint?.[0].length)
  const given = options.delimiter ?? hint?.[1]
  const known = new Set(columns.map(nameKey))
  const matches = (row: CsvRow): number => filled(row).filter((name) => known.has(nameKey(name))).length

  const layouts = (given ? [given] : DELIMITERS).flatMap((delimiter): CsvLayout[] => {
    const rows = sampleRows(text, delimiter).filter((row) => !isEmptyRow(row))
    const at =
      headerRow === undefined ? findHeader(rows, matches) : rows.findIndex(({ line }) => line >= headerRow)
    const header = rows[at]
    return header ? [{ delimiter, header, preamble: rows.slice(0, at), body: rows.slice(at + 1) }] : []
  })
  const split = layouts.filter(({ header }) => header.values.length > 1)
  const [best = layouts.at(-1)] = split.sort(
    (a, b) => matches(b.header) - matches(a.header) || evenness(b) - evenness(a),
  )
  if (!best) {
    const problem = text.trim() === '' ? 'the file is empty' : 'no header can be read in the first rows'
    throw errorAt('CORRUPT_DATA_FILE', { file }, `${problem}. Check how it was written, and any --header-row`)
  }

  const place = { file, line: best.header.line }
  if (headerRow !== undefined || matches(best.header) > 0) return best
  if (/[^\P{Cc}\t\r\n]/u.test(best.header.raw))
    throw errorAt(
      'CORRUPT_DATA_FILE',
      place,
      'this is not text. Check the file, or pass --format or --encoding',
    )
  if (split.length === 0 && !given && layouts.some(isTableUnderTitle)) {
    const remedy = 'Give the line of the column names with --header-row, or the --delimiter'
    throw errorAt('INVALID_ARGUMENT', place, `this may be a title, or the name of the only column. ${remedy}`)
  }
  if (looksLikeData(best)) {
    const problem = `${show(best.header.raw.trim())} looks like data, not like column names`
    const remedy = `Pass --header-row 0 if the file has no header, or --header-row ${place.line} if this is it`
    throw errorAt('INVALID_ARGUMENT', place, `${problem}. ${remedy}`)
  }
  return best
}

function evenness({ header, body }: CsvLayout): number {
  return body.filter(({ values }) => values.length === header.values.length).length / (body.length || 1)
}

function isTableUnderTitle({ body }: CsvLayout): boolean {
  return (
    body.length > 1 &&
    body.every(({ values }) => values.length > 1 && values.length === body[0]!.values.length)
  )
}

/** The columns that hold only numbers or dates in these rows. */
function dataColumns(rows: readonly CsvRow[]): number[] {
  return [...(rows[0]?.values.keys() ?? [])].filter((column) => {
    const values = rows.map((row) => row.values[column] ?? '').filter((value) => value !== '')
    return values.length > 0 && values.every(isDatum)
  })
}

/** Years and the 0, 1, 2 of a data frame are the numbers that ordinary headers have. */
function looksLikeData({ header, body }: CsvLayout): boolean {
  const names = dataColumns(body).map((column) => header.values[column] ?? '')
  const isOrdinary =
    names.length > 1 && names.every((name, index) => /^(19|20)\d\d$/.test(name) || name === `${index}`)
  return names.length > 0 && names.every(isDatum) && !isOrdinary
}

/** The first row, unless a later one has the marks of a header and those above it have the marks of a title. */
function findHeader(rows: readonly CsvRow[], matches: (row: CsvRow) => number): number {
  const top = rows.slice(0, MAX_PREAMBLE_ROWS)
  const mostMatches = Math.max(...top.map(matches))
  const named = top.findIndex((row) => matches(row) === mostMatches && 2 * mostMatches > filled(row).length)
  if (named >= 0) return named

  const widths = rows.map((row) => filled(row).length).sort((a, b) => a - b)
  // Nearly the widest, so that one ragged row does not count.
  const width = widths[Math.floor(0.9 * widths.length)] ?? 0
  const at = top.findIndex((row) => filled(row).length >= width && !filled(row).some(isDatum))
  if (at <= 0 || width < 2) return 0

  const [above, header] = [rows.slice(0, at), rows[at]!]
  const isSetOff = header.line > above.at(-1)!.line + 1 && !above.at(-1)!.values.join().includes('\n')
  const isSparse = above.every((row) => 2 * filled(row).length <= width + 1 && filled(row).length < width)
  const isPadded = above.every(
    (row) => row.values.length >= width && filled(row).length === 1 && row.values[0],
  )
  const standsOverData = dataColumns(rows.slice(at + 1)).length > 0
  const isHeaderItself = filled(above[0]!).length >= width
  return (isSetOff && !isHeaderItself) || (isSparse && standsOverData) || (isPadded && width > 2) ? at : 0
}
