import { show } from '@firnlake/model/errors'
import { distinctNames } from '@firnlake/table/scan/sql-result'
import { type CsvLayout, findLayout } from './csv-layout.js'
import { type CsvRow, isEmptyRow, quotedCells, readRows } from './csv-rows.js'
import { addsUp, isLabelledTotal } from './csv-totals.js'
import type { ReadText } from './decode.js'
import type { ReadOptions } from './options.js'
import { type Cell, errorAt, type Note, type TextFile, type TextRecord } from './records.js'

const SAMPLE_LENGTH = 2 ** 18
const STRAY_QUOTE = /^"(?!(?:[^"]|"")*"$)/

/** Opens CSV or TSV. `columns` are the names that the table has, if it exists. */
export async function openCsv(
  file: string,
  text: ReadText,
  columns: readonly string[],
  options: ReadOptions,
  note: Note,
): Promise<TextFile> {
  const sample = await sampleOf(text)
  let { quote = 'double' } = options
  let layout = findLayout(file, sample, columns, options)
  if (!options.quote && (await isUnquotedTsv(file, text, layout))) {
    quote = 'none'
    layout = findLayout(file, sample, columns, { ...options, delimiter: layout.delimiter, quote })
    note(`${file}: its quotes do not enclose cells, so they were read as text (--quote).`)
  }
  const { delimiter, header, preamble } = layout
  const dialect = { delimiter, quote }
  if (preamble.length > 0 && options.headerRow === undefined)
    note(
      `${file}: line ${header.line} was taken for the header, and the rest above it skipped (--header-row).`,
    )

  const hasHeader = options.headerRow !== 0
  const given = header.values.map((name, index) => (hasHeader ? name : (columns[index] ?? '')))
  const names = nameColumns(given, columns)
  for (const [index, name] of given.entries())
    if (tidy(name) !== '' && name !== names[index] && tidy(name) !== names[index])
      note(`${file}: a second column named ${show(name)} became ${show(names[index])}.`)

  // If even a plain column name is quoted, the writer quotes every cell. Then "" is a null, and not empty text.
  const quotesAll = quotedCells(header, dialect).every(Boolean) && given.some((name) => /^\w+$/.test(name))
  const nulls = new Set(['', ...(options.nulls ?? [])])
  const width = given.findLastIndex((name) => name !== '') + 1
  const template: Record<string, Cell> = Object.fromEntries(names.map((name) => [name, null]))

  function toRecord(row: CsvRow): TextRecord {
    const { line, values, raw } = row
    if (
      (values.length < width && !isEmptyRow(row)) ||
      values.slice(names.length).some((value) => value !== '')
    ) {
      const problem = `the row has ${values.length} ${values.length === 1 ? 'cell' : 'cells'}, but line ${header.line} has ${names.length}`
      const remedy = `Mend it, quoting any cell that holds ${show(delimiter)}, or pass --delimiter, --quote, --header-row or --skip-footer`
      const column = names[Math.min(values.length, names.length - 1)]
      throw errorAt('INVALID_VALUE', { file, line, column }, `${problem}. ${remedy}`)
    }
    const cells = { ...template }
    let quoted: boolean[] | undefined
    for (const [index, name] of names.entries()) {
      const value = values[index] ?? ''
      if (nulls.has(value)) {
        if (quotesAll || !raw.includes('"')) continue
        quoted ??= quotedCells(row, dialect)
        if (!quoted[index]) continue
      }
      cells[name] = value
    }
    return { line, cells }
  }

  const { emptyRows = names.length === 1 ? 'keep' : 'skip', skipFooter } = options
  const firstLine = header.line + Number(hasHeader)

  async function checkTotal(row: CsvRow): Promise<void> {
    const { line } = row
    if (await addsUp(row, readRows(file, text(), dialect), firstLine)) {
      const remedy = 'Pass --skip-footer 1 to leave it out, or --skip-footer 0 to import it'
      throw errorAt('INVALID_ARGUMENT', { file, line }, `the last row looks like a total. ${remedy}`)
    }
    note(`${file}: line ${line} is not the sum of the rows above, so it was taken for data (--skip-footer).`)
  }

  return {
    delimiter,
    names,
    unnamed: names.filter((_, index) => given[index] === ''),
    async *records(onRead) {
      let [held, skipped]: [CsvRow[], number] = [[], 0]
      let last: CsvRow | undefined
      for await (const chunk of readRows(file, text(onRead), dialect)) {
        for (const row of chunk) {
          if (row.line < firstLine) continue
          const isEmpty = quotesAll ? row.values.every((value) => value === '') : isEmptyRow(row)
          if (!isEmpty) last = row
          if (!isEmpty || emptyRows === 'keep') held.push(row)
          else if (row.values.length > 1) skipped++
        }
        const count = Math.max(0, held.length - (skipFooter ?? 0))
        yield held.slice(0, count).map(toRecord)
        held = held.slice(count)
      }
      if (skipped > 0 && !options.emptyRows)
        note(`${file}: skipped ${skipped} ${skipped === 1 ? 'row' : 'rows'} of empty cells (--empty-rows).`)
      if (last && last.line > firstLine && skipFooter === undefined && isLabelledTotal(last))
        await checkTotal(last)
    },
  }
}

/** Whether each line is a whole row of tabbed cells, and one of them opens a quote that it does not end with. */
async function isUnquotedTsv(
  file: string,
  text: ReadText,
  { delimiter, header }: CsvLayout,
): Promise<boolean> {
  if (delimiter !== '\t' || header.values.length < 2) return false
  if (!(await hasQuotes(text))) return false
  let hasStray = false
  for await (const chunk of readRows(file, text(), { delimiter, quote: 'none' })) {
    for (const row of chunk) {
      if (row.line < header.line || isEmptyRow(row)) continue
      if (row.values.length !== header.values.length) return false
      hasStray ||= row.values.some((value) => STRAY_QUOTE.test(value))
    }
  }
  return hasStray
}

async function hasQuotes(text: ReadText): Promise<boolean> {
  for await (const piece of text()) if (piece.includes('"')) return true
  return false
}

/** The start of the text, up to the end of a line. */
async function sampleOf(text: ReadText): Promise<string> {
  let sample = ''
  for await (const piece of text()) {
    sample += piece
    const end =
      sample.length < SAMPLE_LENGTH ? -1 : Math.max(piece.lastIndexOf('\n'), piece.lastIndexOf('\r'))
    if (end >= 0) return sample.slice(0, sample.length - piece.length + end + 1)
    if (sample.length > 16 * SAMPLE_LENGTH) break
  }
  return sample
}

function tidy(name: string): string {
  return name.replace(/\s+/g, ' ').trim()
}

function nameColumns(given: readonly string[], columns: readonly string[]): readonly string[] {
  if (new Set(given).size === given.length && given.every((name) => columns.includes(name))) return given
  return distinctNames(given.map((name, index) => tidy(name) || `column_${index + 1}`))
}
