import { type Field, hasZone, show } from '@firnlake/format'
import { findField } from './columns.js'
import { Conventions } from './conventions.js'
import { BadCell, structConverter } from './convert.js'
import { openCsv } from './csv-file.js'
import { openText, type ReadText } from './decode.js'
import type { InputFile, OnRead } from './input-file.js'
import { openJson } from './json-file.js'
import type { ImportOptions } from './options.js'
import { errorAt, type Note, type TextRecord } from './records.js'
import type { Source } from './source.js'
import { Survey } from './survey.js'

/** What is known of the table before a file is read. */
export interface Known {
  /** The names of its columns, if it exists. */
  readonly columns: readonly string[]
  /** The columns whose types are settled, by the table or by the user. */
  readonly fields: readonly Field[]
}

/** Reads all of a CSV or JSON file once, so that its last row has as much say as its first. */
export async function openTextSource(
  input: InputFile,
  known: Known,
  options: ImportOptions,
  note: Note,
  onRead: OnRead,
): Promise<Source> {
  const { name: file, format } = input
  const text = await openText(input, options.encoding, note)
  const isJson = format ? format.startsWith('json') : await startsLikeJson(text)
  const delimiter = options.delimiter ?? (options.format === 'tsv' ? '\t' : undefined)
  const reader = isJson
    ? openJson(file, text)
    : await openCsv(file, text, known.columns, { ...options, delimiter }, note)

  const survey = new Survey({ ...options, isJson }, { kind: 'struct', fields: known.fields })
  for (const name of reader.names) survey.member(name)
  for await (const records of reader.records(onRead))
    for (const { cells, line } of records) survey.add(cells, line)
  // A column without a name, as a delimiter at the end of each line makes, counts only if it has values.
  for (const name of reader.unnamed)
    if (survey.member(name).kinds.size === 0 && !survey.member(name).type) survey.members.delete(name)
  const conventions = new Conventions(file, reader.delimiter, survey)

  return {
    name: file,
    size: input.size,
    columns: [...survey.members.keys()],
    shape: { file, conventions, survey },
    rowsFor(fields) {
      const convert = structConverter(fields, survey, { ...options, conventions })
      for (const [name, column] of survey.members) {
        const field = findField(fields, name)
        for (const assumption of field ? assumptions(column, field, options) : [])
          note(`${file}, column ${show(name)}: ${assumption}.`)
      }
      const toRow = ({ cells, line }: TextRecord): object => {
        try {
          return convert(cells) as object
        } catch (error) {
          if (!(error instanceof BadCell)) throw error
          throw errorAt('INVALID_VALUE', { file, line, column: error.path.join('.') }, error.message)
        }
      }
      return async function* (onRead) {
        for await (const records of reader.records(onRead)) yield records.map(toRow)
      }
    },
    async locate(error, row) {
      let rest = row
      for await (const records of reader.records()) {
        const place = { file, line: records[rest]?.line, column: error.details.column }
        if (place.line)
          return errorAt(
            error.code,
            place,
            error.message.replace(/^Cannot write to .*?: row \d+(, column ".*?")?: |\.$/g, ''),
          )
        rest -= records.length
      }
      return error
    },
  }
}

async function startsLikeJson(text: ReadText): Promise<boolean> {
  for await (const piece of text()) if (piece.trim() !== '') return /^\s*(\{\s*["}]|\[\s*[{[\]])/.test(piece)
  return false
}

/** What was taken for granted in reading a column as this field. */
function assumptions(
  { kinds, hasShortYear }: Survey,
  { type }: Field,
  { timeZone }: ImportOptions,
): string[] {
  if (type.kind === 'string') return []
  const missing = kinds.get('missing')
  return [
    missing?.text && `${show(missing.text)}, first on line ${missing.line}, was read as null`,
    kinds.has('padded') && `${show(kinds.get('padded')?.text)} and the like were read as numbers`,
    hasShortYear && 'years of two digits were read as 1969 to 2068',
    hasZone(type) && kinds.has('local') && !timeZone && 'times without a zone were read as UTC (--time-zone)',
    type.kind.startsWith('timestamp') &&
      !hasZone(type) &&
      kinds.has('zoned') &&
      'times with a zone were moved to UTC',
  ].filter((each) => typeof each === 'string' && each !== '') as string[]
}
