import { CsvError, type Options, parse } from 'csv-parse'
import { parse as parseAll } from 'csv-parse/sync'
import { through } from './input-file.js'
import { countLineEnds, errorAt, MAX_RECORD_LENGTH } from './records.js'

/** A row of CSV, before any header gives its cells names. */
export interface CsvRow {
  readonly line: number
  readonly values: readonly string[]
  /** The row as the file has it. */
  readonly raw: string
}

interface Parsed {
  readonly record: string[]
  readonly raw: string
}

const CHUNK_ROWS = 1000
const CHUNK_LENGTH = 2 ** 20
const SAMPLE_ROWS = 200
const UNCLOSED =
  'a quote opens in this row and is not closed. Close it, and write a quote within quotes as ""'

const dialect = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: ['\r\n', '\n', '\r'],
  trim: true,
  // Lets 5" stand in an unquoted cell.
  relax_quotes: true,
  relax_column_count: true,
  raw: true,
  max_record_size: MAX_RECORD_LENGTH,
})

function lineCounter(): { line: number; number(parsed: Parsed): CsvRow } {
  return {
    line: 1,
    number({ record, raw }) {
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

/** The first rows of some text, as far as they can be read with this delimiter. */
export function sampleRows(text: string, delimiter: string): CsvRow[] {
  const options = { ...dialect(delimiter), to: SAMPLE_ROWS, skip_records_with_error: true }
  const counter = lineCounter()
  return (parseAll(text, options) as unknown as Parsed[]).map((parsed) => counter.number(parsed))
}

/** Streams the rows of CSV, in chunks. */
export async function* readRows(
  file: string,
  text: AsyncIterable<string>,
  delimiter: string,
): AsyncGenerator<CsvRow[]> {
  const counter = lineCounter()
  // Rows are numbered as they are parsed, since an error overtakes those that wait in the stream.
  const number = (parsed: Parsed): CsvRow => {
    const row = counter.number(parsed)
    // A stray quote swallows the rows up to the next one, and lenient parsing would let that pass.
    if (counter.line > row.line + 1 && quoting(row, delimiter).includes('broken'))
      throw errorAt('CORRUPT_DATA_FILE', { file, line: row.line }, UNCLOSED)
    return row
  }
  const parser = parse({ ...dialect(delimiter), on_record: number as unknown as Options['on_record'] })
  let [chunk, length]: [CsvRow[], number] = [[], 0]
  try {
    for await (const row of through(text, parser) as AsyncIterable<CsvRow>) {
      length += row.raw.length
      if (chunk.push(row) < CHUNK_ROWS && length < CHUNK_LENGTH) continue
      yield chunk
      ;[chunk, length] = [[], 0]
    }
  } catch (error) {
    throw error instanceof CsvError
      ? errorAt('CORRUPT_DATA_FILE', { file, line: counter.line }, UNCLOSED)
      : error
  }
  yield chunk
}

/** How each cell of a row is quoted. The parser tells only through a callback that makes it ten times slower. */
export function quoting({ values, raw }: CsvRow, delimiter: string): ('bare' | 'quoted' | 'broken')[] {
  let start = 0
  const endOfCell = (from: number): number => {
    const end = raw.indexOf(delimiter, from)
    return end < 0 ? raw.length : end
  }
  return values.map(() => {
    const cell = raw.slice(start, endOfCell(start))
    if (!cell.trimStart().startsWith('"')) {
      start += cell.length + 1
      return 'bare'
    }
    let close = raw.indexOf('"', start + cell.indexOf('"') + 1)
    while (close >= 0 && raw[close + 1] === '"') close = raw.indexOf('"', close + 2)
    start = endOfCell(close) + 1
    return close >= 0 && raw.slice(close + 1, start - 1).trim() === '' ? 'quoted' : 'broken'
  })
}
