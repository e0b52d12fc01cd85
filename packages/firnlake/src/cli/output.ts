import { Option } from 'commander'
import stringWidth from 'string-width'
import { csvRenderer, jsonRenderer, type Renderer, toText } from '../export/render.js'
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
