import { stringifyJson } from '@firnlake/format'
import { Option } from 'commander'
import { stringify as toCsv } from 'csv-stringify/sync'
import stringWidth from 'string-width'
import { toJsonValue } from '../json-values.js'
import type { AnyRow } from '../row-types.js'
import { countOf, escapeControls, print } from './terminal.js'

const FORMATS = ['table', 'csv', 'jsonl'] as const
/** Rows are printed this many at a time. A table's first chunk decides its column widths. */
const CHUNK_ROWS = 1000
const MAX_PADDED_WIDTH = 80

/** How rows are printed. */
export type OutputFormat = (typeof FORMATS)[number]

/** The `--format` option. */
export function formatOption(): Option {
  return new Option('--format <format>', 'how to print the rows').choices(FORMATS).default('table')
}

/** Prints rows as they come. */
export async function printRows(
  format: OutputFormat,
  columns: readonly string[],
  rows: Iterable<AnyRow> | AsyncIterable<AnyRow>,
): Promise<void> {
  const render = { table: tableRenderer, csv: csvRenderer, jsonl: jsonRenderer }[format](columns)
  let chunk: AnyRow[] = []
  let count = 0
  for await (const row of rows) {
    count++
    if (chunk.push(row) < CHUNK_ROWS) continue
    await print(render(chunk))
    chunk = []
  }
  await print(render(chunk) + (format === 'table' ? `(${countOf(count, 'row')})\n` : ''))
}

type Renderer = (rows: readonly AnyRow[]) => string

function jsonRenderer(): Renderer {
  return (rows) => rows.map((row) => `${stringifyJson(toJsonValue(row))}\n`).join('')
}

function csvRenderer(columns: readonly string[]): Renderer {
  let header: (readonly string[])[] = [columns]
  // Quotes tell an empty string from a null.
  const cast = { string: (value: string) => ({ value, quoted_empty: value === '', quoted: value === '' }) }
  return (rows) => {
    const records = [...header, ...rows.map((row) => columns.map((name) => toText(row[name])))]
    header = []
    return toCsv(records, { cast })
  }
}

function tableRenderer(columns: readonly string[]): Renderer {
  let widths: number[] | undefined
  return (rows) => {
    const header = columns.map(escapeControls)
    const cells = rows.map((row) => columns.map((name) => escapeControls(toText(row[name]) ?? 'NULL')))
    const isFirst = widths === undefined
    widths ??= header.map((_, column) =>
      Math.min(MAX_PADDED_WIDTH, Math.max(...[header, ...cells].map((line) => stringWidth(line[column]!)))),
    )
    const lines = isFirst ? [header, widths.map((width) => '-'.repeat(width)), ...cells] : cells
    const isNumeric = columns.map((name) =>
      rows.some((row) => typeof row[name] === 'number' || typeof row[name] === 'bigint'),
    )
    const align = (cell: string, column: number): string => {
      const padding = ' '.repeat(Math.max(0, widths![column]! - stringWidth(cell)))
      return isNumeric[column] ? padding + cell : cell + padding
    }
    return lines.map((line) => `${line.map(align).join('  ').trimEnd()}\n`).join('')
  }
}

function toText(value: unknown): string | null {
  const json = toJsonValue(value)
  return json === null || typeof json === 'string' ? json : stringifyJson(json)
}
