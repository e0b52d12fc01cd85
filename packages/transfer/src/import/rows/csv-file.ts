import { show } from '@firnlake/model/errors'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import { textConstant } from '@firnlake/sql/query/duck-types'
import { unescapeFormula } from '../../formulas.js'
import type { ReadText } from '../files/decode.js'
import { errorAt, type Note } from '../shared/messages.js'
import type { ReadOptions } from '../shared/options.js'
import { wordsOverData } from './csv-header.js'
import { type Cells, type CsvRow, isEmptyRow, RowFinder } from './csv-rows.js'
import { readLayout } from './csv-start.js'
import { checkTotal } from './csv-totals.js'
import type { Rows } from './numbered-rows.js'
import type { TextFile } from './text-file.js'

/** How programs keep a spreadsheet from dropping the zeros of 00123. */
const TEXT_FORMULA = /^="((?:[^"]|"")*)"$/

/** Opens CSV or TSV. `columns` are the names that the table has, if it exists. */
export async function openCsv(
  file: string,
  text: ReadText,
  columns: readonly string[],
  options: ReadOptions,
  note: Note,
): Promise<TextFile> {
  const layout = await readLayout(file, text, columns, options, note)
  const { delimiter, quote, header, hasRowNames } = layout
  const spelledAsText = new Set<number>()
  let hasApostrophes = false
  function withoutFormula(value: string, column = -1): string {
    if (options.escapeFormulas === false || (value[0] !== '=' && value[0] !== "'")) return value
    const within = TEXT_FORMULA.exec(value)?.[1]?.replaceAll('""', '"')
    if (within !== undefined) spelledAsText.add(column)
    const bare = within ?? unescapeFormula(value)
    if (within === undefined && bare !== value && !hasApostrophes) {
      hasApostrophes = true
      note(
        `${file}: ${show(value)} and the like lost the apostrophe that an export adds (--no-escape-formulas).`,
      )
    }
    return bare
  }

  const hasHeader = options.headerRow !== 0
  const given = header.values.map((name, index) =>
    hasHeader ? withoutFormula(name) : (columns[index] ?? ''),
  )
  if (hasRowNames) given.unshift('')
  const names = nameColumns(given, columns)
  for (const [index, name] of given.entries())
    if (tidy(name) !== '' && name !== names[index] && tidy(name) !== names[index])
      note(`${file}: a second column named ${show(name)} became ${show(names[index])}.`)

  // If even a plain column name is quoted, the writer quotes every cell. Then "" is a null, and not empty text.
  const quotesAll = header.quoted.every(Boolean) && given.some((name) => /^\w+$/.test(name))
  const nulls = [
    '',
    ...(options.nulls ?? []).filter((word) => !word.includes(delimiter) && !word.includes('"')),
  ]
  const width = given.findLastIndex((name) => name !== '') + 1
  const { emptyRows = names.length === 1 ? 'keep' : 'skip', shortRows, skipFooter } = options
  const firstLine = header.line + Number(hasHeader)
  const finder = new RowFinder(
    { delimiter, quote, isSheet: options.format === 'xlsx' },
    names.length,
    skipFooter ? 1 : undefined,
  )
  const isEmpty = ({ cells }: CsvRow): boolean =>
    cells !== undefined && (quotesAll ? cells.values.every((value) => value === '') : isEmptyRow(cells))
  const short: { first?: CsvRow; count: number; areLast: boolean } = { count: 0, areLast: true }
  const isRemark = wordsOverData(layout.body.filter(({ values }) => values.length >= width))
  let last: CsvRow | undefined

  function ragged({ line, cells }: CsvRow): Error {
    const { length } = cells!.values
    const problem = `the row has ${length} ${length === 1 ? 'cell' : 'cells'}, but line ${header.line} has ${names.length}`
    const remedy =
      length < names.length
        ? 'If the file is whole, pass --short-rows pad for nulls, or --skip-footer for lines that are no data'
        : `Mend it, quoting any cell that holds ${show(delimiter)}, or pass --delimiter, --quote or --header-row${line === layout.body[0]?.line && length === names.length + 1 ? ', or --row-names if the first column has no name' : ''}`
    const column = names[Math.min(length, names.length - 1)]
    return errorAt('INVALID_VALUE', { file, line, column }, `${problem}. ${remedy}`)
  }

  function add(rows: Rows, row: CsvRow): void {
    const { line, lastLine, raw, cells } = row
    for (let each = line; each <= lastLine; each++) rows.lines.push(each)
    if (!isEmpty(row)) {
      last = row
      if (cells && cells.values.length < width) {
        if (shortRows ? shortRows === 'refuse' : isRemark(cells.values)) throw ragged(row)
        short.first ??= row
        short.count++
      } else if (short.first) short.areLast = false
    }
    rows.text += `${cells ? rewritten(row, cells, rows) : raw}\n`
  }

  function rewritten(row: CsvRow, cells: Cells, { lines }: Rows): string {
    if (cells.values.slice(names.length).some((value) => value !== '')) throw ragged(row)
    const written = names.map((_, index) => {
      const value = withoutFormula(cells.values[index] ?? '', index)
      const isQuoted = cells.quoted[index] || value.includes('"') || value !== value.trim()
      return isQuoted ? `"${value.replaceAll('"', '""')}"` : value
    })
    const text = written.join(delimiter)
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines.push(0)
    return text
  }

  return {
    gap: delimiter,
    nulls: quotesAll ? [...nulls, '""'] : nulls,
    width: names.length,
    lineCount: () => finder.line,
    options: `quote = '"', escape = '"', nullstr = [${nulls.map(textConstant)}], allow_quoted_nulls = ${quotesAll}`,
    columns: names.map((name, index) => ({
      name,
      isUnnamed: given[index] === '',
      isText: () => spelledAsText.has(index),
    })),
    async *rows(onRead) {
      let [held, skipped]: [CsvRow[], number] = [[], 0]
      for await (const chunk of finder.read(file, text(onRead), firstLine)) {
        for (const row of chunk) {
          if (emptyRows === 'keep' || !isEmpty(row)) held.push(row)
          else if (row.cells!.values.length > 1) skipped++
        }
        const rows: Rows = { text: '', lines: [] }
        // Blank lines after a footer are no part of its count, even where they would be rows.
        const end = skipFooter ? held.findLastIndex((row) => !isEmpty(row)) + 1 - skipFooter : held.length
        for (const row of held.splice(0, end)) add(rows, row)
        yield rows
      }
      if (skipped > 0 && !options.emptyRows)
        note(`${file}: skipped ${skipped} ${skipped === 1 ? 'row' : 'rows'} of empty cells (--empty-rows).`)
      const { first, count, areLast } = short
      if (!first || shortRows) return
      // Such an end is more likely a remark below the table, or a download that broke off.
      if (areLast && (first.cells!.values.length === 1 || first.isOpenEnded)) throw ragged(first)
      if (last?.cells?.values.length === 1 && width > 2) throw ragged(last)
      note(
        `${file}: ${count === 1 ? 'the row' : `${count} rows, the first`} on line ${first.line} had too few cells, so the last columns are null there (--short-rows).`,
      )
    },
    async check(connection, rows) {
      if (!last || skipFooter !== undefined) return
      const cells = finder.lastCells(last).values.slice(0, names.length)
      const samples = layout.body.filter(({ line }) => line < last!.lastLine).map(({ values }) => values)
      await checkTotal(connection, rows, { file, line: last.lastLine }, cells, samples, note)
    },
  }
}

function tidy(name: string): string {
  return name.replace(/\s+/g, ' ').trim()
}

function nameColumns(given: readonly string[], columns: readonly string[]): readonly string[] {
  if (new Set(given).size === given.length && given.every((name) => columns.includes(name))) return given
  return distinctNames(given.map((name, index) => tidy(name) || `column_${index + 1}`))
}
