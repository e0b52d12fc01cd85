import { FirnlakeError } from '@firnlake/model/errors'
import type { AnyRow } from '@firnlake/table/arguments/row-types'
import { toJsonText, toJsonValue } from '@firnlake/table/scan/json-values'
import { stringify as toCsv } from 'csv-stringify/sync'

/** Turns rows into text, a chunk at a time. The first chunk, even an empty one, carries the header. */
export type Renderer = (rows: readonly AnyRow[]) => string

/** How to write CSV. */
interface CsvStyle {
  /** In a file of one column, quotes a cell that holds `;`, `|` or a tab, which a reader could take for the delimiter. */
  readonly quoteDelimiters?: boolean
  readonly escapeFormulas?: boolean
}

/** What a spreadsheet would run. A negative number is harmless, and must stay a number. */
const FORMULA = /^(?!-\d+(\.\d+)?(e[+-]\d+)?$)([\t\r]|\s*[=+\-@＝＋－＠])/

/** Rows are rendered about this many bytes at a time, since a string holds at most 512 MiB. */
export const CHUNK_BYTES = 8 * 1024 * 1024

/** Renders a chunk, refusing one whose text no string can hold. With chunks of `CHUNK_BYTES`, only a huge row can cause that. */
export function renderChunk(render: Renderer, rows: readonly AnyRow[]): string {
  try {
    return render(rows)
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException
    if (code !== 'ERR_STRING_TOO_LONG' && message !== 'Invalid string length') throw cause
    throw new FirnlakeError(
      'VALUE_OUT_OF_RANGE',
      "A row's text is past the limit of 512 MiB. Leave its largest column out, or export to Parquet.",
      { cause },
    )
  }
}

/** Renders JSON Lines. */
export function jsonRenderer(): Renderer {
  return (rows) => rows.map((row) => `${toJsonText(row)}\n`).join('')
}

/** Renders CSV. */
export function csvRenderer(
  columns: readonly string[],
  { escapeFormulas, quoteDelimiters }: CsvStyle = {},
): Renderer {
  let header: (readonly string[])[] = [columns]
  // Quotes tell an empty string from a null, and a value's own spaces from padding.
  const needsQuotes = /^$|^\s|\s$|\r/
  const string = (text: string): string | { value: string; quoted: boolean; quoted_empty: boolean } => {
    // Where the semicolon is the delimiter, a spreadsheet would find a new cell after one that has no quotes.
    const isRisky =
      (escapeFormulas && /[;\t]/.test(text)) ||
      (quoteDelimiters && columns.length === 1 && /[;\t|]/.test(text))
    const value = escapeFormulas && FORMULA.test(text) ? `'${text}` : text
    return isRisky || needsQuotes.test(value) ? { value, quoted: true, quoted_empty: true } : value
  }
  return (rows) => {
    const records = [...header, ...rows.map((row) => columns.map((name) => toText(row[name])))]
    header = []
    return toCsv(records, { cast: { string } })
  }
}

/** A value as the text of one cell. Nested values become JSON. */
export function toText(value: unknown): string | null {
  const json = toJsonValue(value)
  return json === null || typeof json === 'string' ? json : toJsonText(json)
}
