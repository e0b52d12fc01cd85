import { checkOptions, checkTextList, checkTextMap } from '@firnlake/model/arguments/checks'
import { FirnlakeError, show } from '@firnlake/model/errors'
import { type CommitNote, checkNote, NOTE_OPTIONS } from '@firnlake/table/adapter/commit-note'
import type { Format } from '@firnlake/table/adapter/table-adapter'
import iconv from 'iconv-lite'
import { CHOICES, type Choice } from './choices.js'

/** How to read files. Each option settles something that is otherwise worked out from the file. */
export interface ReadOptions {
  readonly format?: Choice<'format'>
  /** Such as `windows-1250` or `shift_jis`. */
  readonly encoding?: string
  /** The name of a workbook's sheet. Default: the only one that has cells. */
  readonly sheet?: string
  readonly delimiter?: string
  /** How a quote is written within quotes: `""` or `\"`. With `none`, quotes are text like any other. */
  readonly quote?: Choice<'quote'>
  /** The line of the column names, counted from 1. 0 means that there is none. */
  readonly headerRow?: number
  /** How many rows at the end are not data, such as totals. */
  readonly skipFooter?: number
  /** Whether an empty row of CSV is a row of nulls. Default: only in a file of one column. */
  readonly emptyRows?: Choice<'emptyRows'>
  /** Whether a row of CSV may leave out its last cells. Default: yes, unless only the last rows do, as in a file that is cut short. */
  readonly shortRows?: Choice<'shortRows'>
  /** Whether each row of CSV starts with its own name, for which the header has no cell, as R writes. */
  readonly rowNames?: boolean
  /** With `false`, the apostrophe that an export puts before a formula stays in the text. */
  readonly escapeFormulas?: boolean
  /** Unquoted cells of CSV that stand for null, even in a text column. */
  readonly nulls?: readonly string[]
  readonly decimal?: Choice<'decimal'>
  readonly dateOrder?: Choice<'dateOrder'>
  /** The zone of times that have none: `UTC`, or an offset such as `+01:00`. */
  readonly timeZone?: string
  readonly signal?: AbortSignal
}

/** How far an import has come. Text is read twice: to check it, and to import it. Both count bytes. */
export interface ImportProgress {
  readonly step: 'checking' | 'importing'
  readonly done: number
  readonly total: number
}

/** How to import. */
export interface ImportOptions extends ReadOptions, CommitNote {
  /** Default `append`. */
  readonly mode?: Choice<'mode'>
  /** The columns that an upsert matches rows by. Default: the schema's identifier fields. */
  readonly key?: readonly string[]
  /** What to do with columns that an existing table lacks. Default `refuse`. */
  readonly extraColumns?: Choice<'extraColumns'>
  /** With `false`, folders such as `year=2024` give no columns. */
  readonly folderColumns?: boolean
  /** Types for new columns, such as `{ price: 'decimal(9,2)' }`. */
  readonly types?: Readonly<Record<string, string>>
  /** For a new table, as are `partitionBy` and `properties`. */
  readonly tableFormat?: Format
  readonly partitionBy?: readonly string[]
  readonly properties?: Readonly<Record<string, string>>
  readonly onProgress?: (progress: ImportProgress) => void
}

/** How to import, or with `dryRun` only to check everything and show what would result. */
export interface DryRunOptions extends ImportOptions {
  readonly dryRun?: boolean
}

/** The error for options that are wrong whatever the rows hold. The CLI reports it as wrong usage. */
export class WrongUsage extends FirnlakeError {
  constructor(message: string) {
    super('INVALID_ARGUMENT', message)
  }
}

/** The groups of formats to which the same options apply. `typed` is Parquet and Arrow. */
export type FileKind = 'csv' | 'json' | 'sheet' | 'typed'

/** The options that only some kinds of file heed. */
const SCOPES: readonly (readonly [formats: string, readonly FileKind[], readonly (keyof ReadOptions)[]])[] = [
  ['CSV or TSV', ['csv'], ['delimiter', 'quote', 'shortRows', 'rowNames']],
  ['CSV, TSV or a workbook', ['csv', 'sheet'], ['headerRow', 'skipFooter', 'emptyRows', 'nulls']],
  ['CSV, TSV or JSON', ['csv', 'json'], ['encoding']],
  ['CSV, TSV, JSON or a workbook', ['csv', 'json', 'sheet'], ['decimal', 'dateOrder', 'timeZone']],
  ['a workbook', ['sheet'], ['sheet']],
]

function flagOf(option: keyof DryRunOptions): string {
  return option === 'nulls' ? '--null' : `--${option.replace(/[A-Z]/g, '-$&').toLowerCase()}`
}

/** Refuses an option that none of the files would heed. */
export function requireOptionsApply(options: ReadOptions, kinds: readonly FileKind[]): void {
  for (const [formats, heeding, names] of SCOPES) {
    const flags = names.filter((name) => options[name] !== undefined).map(flagOf)
    if (flags.length > 0 && !heeding.some((kind) => kinds.includes(kind)))
      throw new WrongUsage(
        `None of the files is ${formats}, so ${flags.join(' and ')} would have no effect. Leave that out.`,
      )
  }
}

/** Raises `INVALID_ARGUMENT` for options that no file could satisfy. */
export function checkImportOptions(options: DryRunOptions): void {
  const withChoices = Object.keys(CHOICES) as (keyof typeof CHOICES)[]
  checkOptions('importFiles', options, [
    ...withChoices,
    ...SCOPES.flatMap(([, , names]) => names.filter((name) => !(name in CHOICES))),
    ...(['key', 'types', 'escapeFormulas', 'folderColumns', 'partitionBy', 'properties'] as const),
    ...(['dryRun', 'signal', 'onProgress'] as const),
    ...NOTE_OPTIONS,
  ])
  checkNote(options)
  const expect = (name: keyof DryRunOptions, wanted: string, holds: (text: string) => boolean): void => {
    if (options[name] !== undefined && !holds(String(options[name])))
      throw new WrongUsage(`${flagOf(name)} takes ${wanted}, but got ${show(options[name])}.`)
  }
  for (const name of withChoices)
    expect(name, CHOICES[name].join(' or '), (text) => CHOICES[name].some((choice) => choice === text))
  for (const name of ['headerRow', 'skipFooter'] as const)
    expect(name, 'a whole number', (text) => Number.isSafeInteger(options[name]) && Number(text) >= 0)
  for (const name of ['dryRun', 'folderColumns', 'rowNames', 'escapeFormulas'] as const)
    expect(name, 'true or false', () => typeof options[name] === 'boolean')
  expect('sheet', "a sheet's name", () => typeof options.sheet === 'string')
  expect('encoding', 'a name such as utf-8, windows-1250 or shift_jis', iconv.encodingExists)
  expect('delimiter', 'one ASCII character other than a quote', (text) => /^[^"\r\n\P{ASCII}]$/u.test(text))
  expect('timeZone', 'UTC or an offset such as +01:00', (text) =>
    /^(UTC|[+-](0\d|1[0-4]):[0-5]\d)$/i.test(text),
  )
  checkTextList('nulls', options.nulls, "['NA']")
  checkTextList('key', options.key, "['id']")
  checkTextList('partitionBy', options.partitionBy, "['day(ts)']")
  checkTextMap('types', options.types)
  if (options.key && options.mode !== 'upsert')
    throw new WrongUsage('Only an upsert has a key. Add --mode upsert, or leave out --key.')
}
