import { getOrCreate } from '@firnlake/model/collections'
import { show } from '@firnlake/model/errors'
import { childrenOf, hasZone, isFloating, isTimestamp, type Type } from '@firnlake/model/schema/types'
import { findField, nameKey } from '../shared/columns.js'
import { errorAt, type Note } from '../shared/messages.js'
import type { ImportOptions } from '../shared/options.js'
import { SHORTENED_ID, unitOf } from '../values/numbers.js'
import type { Sighting } from '../values/sightings.js'
import type { Evidence } from './infer.js'

const CURRENCY = new RegExp(
  `\\p{Sc}|^(kr\\.?|Fr\\.|zł|Kč|Ft|lei|${Intl.supportedValuesOf('currency').join('|')})$`,
  'u',
)

/** For each column, the first value of an import that had a unit. */
export type Units = Map<string, Sighting & { readonly file: string }>

/** Notes what is taken for granted in reading a column, and those within it, as a type. */
export function noteAssumptions(
  evidence: Evidence,
  type: Type,
  options: ImportOptions,
  place: { readonly note: Note; readonly units: Units },
): void {
  const { file, survey } = evidence
  if (type.kind === 'string') return
  for (const assumption of assumptions(evidence, type, options, place.units))
    if (assumption) place.note(`${file}, column ${show(survey.path.join('.'))}: ${assumption}.`)
  for (const [name, inner] of survey.members) {
    const field = findField(childrenOf(type), name)
    if (field) noteAssumptions({ ...evidence, survey: inner }, field.type, options, place)
  }
}

function assumptions(
  evidence: Evidence,
  type: Type,
  options: ImportOptions,
  units: Units,
): (string | false | undefined)[] {
  const { survey: column, conventions } = evidence
  const at = ({ text, line }: Sighting): string => `${show(text)}, on line ${line},`
  const nulls = column
    .seen('missing')
    .map(({ text, line }) => text !== '' && `${show(text)}, first on line ${line}, was read as null`)
  const hasFractions = isFloating(type) || type.kind === 'decimal'
  if (hasFractions || type.kind === 'int' || type.kind === 'long') {
    const [padded] = column.seen('padded')
    const shortened =
      hasFractions && column.seen().find(({ text, isString }) => isString && SHORTENED_ID.test(text))
    return [
      ...nulls,
      droppedUnit(evidence, options, units),
      conventions.assumedMark(column),
      padded && `${show(padded.text)} and the like were read as numbers`,
      shortened &&
        `${at(shortened)} may have lost digits in a spreadsheet. If it is an id, save the column as text`,
    ]
  }
  if (type.kind !== 'date' && !isTimestamp(type)) return nulls
  const order = conventions.dateOrder(column)
  const shortYear = column.seen().find((date) => date[order] && !date.text.includes(date[order].slice(0, -6)))
  const keep = ({ text }: Sighting): string =>
    column.type ? '' : `. If ${show(text)} is no date, keep it as text with --types`
  const mayBeRelease =
    !column.type &&
    !options.dateOrder &&
    column.seen().every(({ text }) => /^\d{4}\.\d\d\.\d\d$/.test(text)) &&
    column.seen()[0]
  return [
    ...nulls,
    conventions.assumedOrder(column),
    shortYear && `years of two digits were read as 1969 to 2068${keep(shortYear)}`,
    mayBeRelease && `the numbers with dots were read as dates${keep(mayBeRelease)}`,
    hasZone(type) &&
      column.seen('local').length > 0 &&
      !options.timeZone &&
      'times without a zone were read as UTC (--time-zone)',
    isTimestamp(type) &&
      !hasZone(type) &&
      column.seen('zoned').length > 0 &&
      'times with a zone were moved to UTC',
  ]
}

/** A column of numbers may drop one currency. Any other unit goes only if the user asks, since a table may hold 5% as 0.05. */
function droppedUnit(
  { file, survey }: Evidence,
  { types = {} }: ImportOptions,
  units: Units,
): string | undefined {
  const [first, ...others] = survey.seen('measure')
  if (!first) return undefined
  const [column, unit] = [survey.path.join('.'), unitOf(first.text)!]
  const refuse = ({ text, line }: Sighting, problem: string): never => {
    throw errorAt('INVALID_VALUE', { file, line, column }, `${show(text)} ${problem}`)
  }
  const model = getOrCreate(units, nameKey(column), () => ({ ...first, file }))
  const other = [first, ...others].find((value) => unitOf(value.text) !== unitOf(model.text))
  if (other)
    refuse(
      other,
      `has another unit than ${show(model.text)} on line ${model.line}${model.file === file ? '' : ` of ${model.file}`}. Convert them to one, or keep the column as text`,
    )
  if (!CURRENCY.test(unit) && !Object.keys(types).some((name) => nameKey(name) === nameKey(column)))
    refuse(first, 'has a unit, which the column may not have. Write the number alone')
  return `${show(first.text)} and the like were read without their ${show(unit)}`
}
