import type { AnyRow } from '@firnlake/firnlake'
import stringWidth from 'string-width'
import { type Renderer, toText } from '../engine/internals.js'
import { escapeControls } from './terminal.js'

const GAP = '  '
/** In a pipe a longer cell pushes the rest of its line aside, rather than widening every line. */
const MAX_PADDED_WIDTH = 80
/** Text up to this width is never cut, so a timestamp or a UUID stays whole. */
const MIN_CUT_WIDTH = 36

/** The width and alignment of each column, as decided by the first rows. */
interface Layout {
  readonly widths: readonly number[]
  readonly isNumeric: readonly boolean[]
}

/**
 * Renders an aligned table. If it is wider than the screen its longest text is cut, and if that is not
 * enough, or there is only one row, each row is set out as a record with nothing cut.
 */
export function tableRenderer(columns: readonly string[], screen: number): Renderer {
  let render: Renderer | undefined
  return (rows) => {
    render ??= chooseRenderer(columns, rows, screen)
    return render(rows)
  }
}

/** Lines of cells, aligned and never cut. */
export function alignLines(
  lines: readonly (readonly string[])[],
  isNumeric: readonly boolean[] = [],
): string[] {
  const cells = lines.map((line) => line.map(escapeControls))
  const layout = { widths: naturalWidths(cells), isNumeric }
  return cells.map((line) => joinCells(line, layout))
}

function chooseRenderer(columns: readonly string[], first: readonly AnyRow[], screen: number): Renderer {
  const header = columns.map(escapeControls)
  const cellsOf = (row: AnyRow): string[] => columns.map((name) => escapeControls(cellText(row[name])))
  const isNumeric = columns.map((name) =>
    holdsNumbers(
      first.map((row) => row[name]),
      screen < Infinity,
    ),
  )
  const natural = naturalWidths([header, ...first.map(cellsOf)])
  const widths =
    screen === Infinity
      ? natural.map((width) => Math.min(width, MAX_PADDED_WIDTH))
      : fitWidths(natural, isNumeric, screen, first.length > 1)
  if (!widths && first.length > 0) return recordRenderer(columns)

  const layout = { widths: widths ?? natural, isNumeric }
  const fit = (cells: readonly string[]): string => {
    const whole = joinCells(cells, layout)
    if (screen === Infinity || stringWidth(whole) <= screen) return whole
    const room = (at: number): number =>
      isNumeric[at] ? Infinity : Math.max(layout.widths[at]!, MIN_CUT_WIDTH)
    return joinCells(
      cells.map((cell, at) => cut(cell, room(at))),
      layout,
    )
  }
  const top = [header, layout.widths.map((width) => '-'.repeat(width))]
  return (rows) => [...top.splice(0), ...rows.map(cellsOf)].map((cells) => `${fit(cells)}\n`).join('')
}

function recordRenderer(columns: readonly string[]): Renderer {
  let count = 0
  return (rows) =>
    rows
      .map((row) => {
        const lines = columns.flatMap((name) =>
          cellText(row[name])
            .split('\n')
            .map((line, index) => [index === 0 ? name : '', line]),
        )
        return `-- row ${++count} --\n${alignLines(lines).join('\n')}\n`
      })
      .join('')
}

/** A value as a table shows it. */
export function cellText(value: unknown): string {
  return toText(value) ?? 'NULL'
}

/** Decimals come as text. On a screen their points should still line up. */
function holdsNumbers(values: readonly unknown[], countsDecimals: boolean): boolean {
  const known = values.filter((value) => value != null)
  const isDecimal = (value: unknown): boolean =>
    typeof value === 'string' && /^-?\d{1,38}\.\d{1,38}$/.test(value)
  return (
    known.some((value) => typeof value === 'number' || typeof value === 'bigint') ||
    (countsDecimals && known.length > 0 && known.every(isDecimal))
  )
}

function naturalWidths(lines: readonly (readonly string[])[]): number[] {
  const widths: number[] = []
  for (const line of lines)
    for (const [at, cell] of line.entries()) widths[at] = Math.max(widths[at] ?? 0, stringWidth(cell))
  return widths
}

/** The column widths that fit the screen while cutting text the least, or `undefined` if none fit. */
function fitWidths(
  natural: readonly number[],
  isNumeric: readonly boolean[],
  screen: number,
  mayCut: boolean,
): number[] | undefined {
  for (let limit = screen; limit >= (mayCut ? MIN_CUT_WIDTH : screen); limit--) {
    const widths = natural.map((width, at) => (isNumeric[at] || !mayCut ? width : Math.min(width, limit)))
    if (widths.reduce((sum, width) => sum + GAP.length + width) <= screen) return widths
  }
  return undefined
}

function joinCells(cells: readonly string[], { widths, isNumeric }: Layout): string {
  const padded = cells.map((cell, at) => {
    const padding = ' '.repeat(Math.max(0, widths[at]! - stringWidth(cell)))
    return isNumeric[at] ? padding + cell : cell + padding
  })
  return padded.join(GAP).trimEnd()
}

let segmenter: Intl.Segmenter | undefined

/** Cuts between whole characters. A path keeps its end, which is what tells it from the others. */
export function cut(text: string, width: number): string {
  if (stringWidth(text) <= width) return text
  segmenter ??= new Intl.Segmenter()
  const isPath = /^(file:)?\//.test(text)
  // Segmenting all of a long cell would be slow. Hardly any character takes more than 16 code units.
  const part = isPath ? text.slice(-16 * width) : text.slice(0, 16 * width)
  const characters = Array.from(segmenter.segment(part), ({ segment }) => segment)
  const kept: string[] = []
  let room = width - 1
  for (const character of isPath ? characters.reverse() : characters) {
    room -= stringWidth(character)
    if (room < 0) break
    kept.push(character)
  }
  return isPath ? `…${kept.reverse().join('')}` : `${kept.join('')}…`
}
