import { type Options, type Parser, parse } from 'csv-parse'
import { parse as parseAll } from 'csv-parse/sync'
import type { Choice } from './choices.js'
import { through } from './input-file.js'
import { countLineEnds, errorAt, MAX_RECORD_LENGTH } from './records.js'

/** A row of CSV, before any header gives its cells names. */
export interface CsvRow {
  readonly line: number
  readonly values: readonly string[]
  /** The row as the file has it. */
  readonly raw: string
}

/** How cells are set apart and quoted. */
interface Dialect {
  readonly delimiter: string
  readonly quote: Choice<'quote'>
}

interface Parsed {
  readonly record: string[]
  readonly raw: string
}

const UNREADABLE: Parsed = { record: [], raw: '' }
const CHUNK_ROWS = 1000
const CHUNK_LENGTH = 2 ** 20
const SAMPLE_ROWS = 200
const UNCLOSED =
  'a quote in this row is not closed at the end of its cell. Close it there, and write a quote within quotes as "", or pass --quote backslash or --quote none'

const parserOptions = ({ delimiter, quote }: Dialect): Options => ({
  delimiter,
  quote: quote === 'none' ? null : '"',
  escape: quote === 'backslash' ? '\\' : '"',
  record_delimiter: ['\r\n', '\n', '\r'],
  trim: true,
  // Lets 5" stand in an unquoted cell.
  relax_quotes: true,
  relax_column_count: true,
  raw: true,
  skip_records_with_error: true,
  max_record_size: MAX_RECORD_LENGTH,
})

/** Parses a row again with each \" as "". Told of backslash escapes, the parser would also drop the backslash of C:\temp. */
function withDoubledQuotes({ raw }: Parsed, delimiter: string): Parsed {
  const gap = `\\u{${delimiter.charCodeAt(0).toString(16)}}`
  const quoted = new RegExp(String.raw`(?<=^|${gap})\s*"(?:[^"\\]|\\.)*"`, 'gsu')
  const doubled = raw.replace(quoted, (cell) =>
    cell.replace(/\\["\\]/g, (pair) => (pair === '\\"' ? '""' : '\\')),
  )
  const [parsed] = parseAll(doubled, parserOptions({ delimiter, quote: 'double' })) as unknown as Parsed[]
  return parsed ? { record: parsed.record, raw: doubled } : UNREADABLE
}

function lineCounter({ delimiter, quote }: Dialect): { line: number; number(parsed: Parsed): CsvRow } {
  return {
    line: 1,
    number(parsed) {
      const isEscaped = quote === 'backslash' && parsed.raw.includes('\\')
      const { record, raw } = isEscaped ? withDoubledQuotes(parsed, delimiter) : parsed
      const row = { line: this.line, values: record, raw }
      this.line += countLineEnds(raw)
      return row
    },
  }
}

/** Whether a row has nothing but delimiters and spaces. */
export function isEmptyRow({ values, raw }: CsvRow): boolean {
  return values.every((value) => value === '') && !raw.includes('"')
}

/** The first rows of some text, as far as they can be read in this dialect. */
export function sampleRows(text: string, dialect: Dialect): CsvRow[] {
  const options = { ...parserOptions(dialect), to: SAMPLE_ROWS }
  const counter = lineCounter(dialect)
  return (parseAll(text, options) as unknown as Parsed[]).map((parsed) => counter.number(parsed))
}

/** Streams the rows of CSV, in chunks. */
export async function* readRows(
  file: string,
  text: AsyncIterable<string>,
  dialect: Dialect,
): AsyncGenerator<CsvRow[]> {
  const counter = lineCounter(dialect)
  // A bad row is pushed as a marker. A thrown error would overtake the buffered rows, and its line number would be wrong.
  const parser: Parser = parse({ ...parserOptions(dialect), on_skip: () => void parser.push(UNREADABLE) })
  let [chunk, length]: [CsvRow[], number] = [[], 0]
  for await (const parsed of through(text, parser) as AsyncIterable<Parsed>) {
    const row = counter.number(parsed)
    if (row.values === UNREADABLE.record)
      throw errorAt('CORRUPT_DATA_FILE', { file, line: row.line }, UNCLOSED)
    length += row.raw.length
    if (chunk.push(row) < CHUNK_ROWS && length < CHUNK_LENGTH) continue
    yield chunk
    chunk = []
    length = 0
  }
  yield chunk
}

/** Which cells of a row have quotes. The parser tells only through a callback that makes it many times slower. */
export function quotedCells({ values, raw }: CsvRow, { delimiter, quote }: Dialect): boolean[] {
  if (quote === 'none') return values.map(() => false)
  let start = 0
  return values.map((value) => {
    const [open, next] = [raw.indexOf('"', start), raw.indexOf(delimiter, start)]
    const isQuoted = open >= 0 && (next < 0 || open < next) && raw.slice(start, open).trim() === ''
    const end = isQuoted ? raw.indexOf(delimiter, open + value.replaceAll('"', '""').length + 2) : next
    start = end < 0 ? raw.length : end + 1
    return isQuoted
  })
}
