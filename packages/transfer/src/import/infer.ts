import { groupBy } from '@firnlake/model/collections'
import { show } from '@firnlake/model/errors'
import type { ColumnType } from '@firnlake/table/arguments/schema-input'
import { nameKey } from './columns.js'
import type { Conventions } from './conventions.js'
import { isDayCount, NumberRange } from './numbers.js'
import type { ImportOptions } from './options.js'
import { errorAt, type Note } from './records.js'
import type { Kind, Survey } from './survey.js'

/** What one file shows of a column. */
export interface Evidence {
  readonly file: string
  readonly conventions: Conventions
  readonly survey: Survey
}

/** What the table can hold, and who hears of a column that could not have a better type than text. */
export interface InferOptions extends Pick<ImportOptions, 'tableFormat' | 'properties' | 'timeZone'> {
  readonly note: Note
}

const FAMILIES = {
  boolean: 'boolean',
  number: 'number',
  code: 'number',
  padded: 'number',
  measure: 'number',
  special: 'number',
  date: 'moment',
  local: 'moment',
  zoned: 'moment',
  time: 'time',
  text: 'text',
  list: 'list',
  struct: 'struct',
} as const satisfies Record<Exclude<Kind, 'missing'>, string>

/** The members of some objects, each with the evidence of every file that has it. Files may spell a name differently. */
export function membersOf(objects: readonly Evidence[]): [name: string, evidence: Evidence[]][] {
  const members = objects.flatMap((object) => {
    const keys = [...object.survey.members.keys()].map(nameKey)
    return [...object.survey.members].map(([name, survey], index) => {
      // "a b" and "a_b" in one file are two columns.
      const isShared = keys.indexOf(keys[index]!) !== index
      return { name, key: isShared ? `=${name}` : keys[index]!, evidence: { ...object, survey } }
    })
  })
  return [...groupBy(members, ({ key }) => key).values()].map((group) => [
    group[0]!.name,
    group.map(({ evidence }) => evidence),
  ])
}

/** The narrowest type that holds every value of a column without changing it. */
export function inferType(evidence: readonly Evidence[], options: InferOptions): ColumnType {
  const column = evidence[0]?.survey.path.join('.')
  const seen = evidence.flatMap(({ file, survey }) =>
    [...survey.kinds].flatMap(([kind, first]) => (kind === 'missing' ? [] : [{ file, kind, ...first }])),
  )
  const has = (kind: Kind): boolean => seen.some((each) => each.kind === kind)
  const asText = (reason: string): ColumnType => {
    options.note(`Column ${show(column)} is text, because ${reason} (--types).`)
    return 'string'
  }
  const [first] = seen
  if (!first) return 'string'
  const odd = seen.find(({ kind }) => FAMILIES[kind] !== FAMILIES[first.kind])
  if (odd) {
    const [a, b] = [first, odd].map(({ file, line, text }) => `${show(text)} on line ${line} of ${file}`)
    return asText(`it has both ${a} and ${b}`)
  }

  const hasNanoseconds = evidence.some(({ survey }) => survey.hasNanoseconds)
  switch (FAMILIES[first.kind]) {
    case 'text':
      return 'string'
    case 'boolean':
      return 'boolean'
    case 'number': {
      const kept = seen.find(({ kind }) => kind === 'padded' || kind === 'measure')
      if (kept)
        return asText(`a number would lose part of ${show(kept.text)}, on line ${kept.line} of ${kept.file}`)
      if (/date|day|datum/i.test(column!) && isDayCount(first.text))
        options.note(
          `Column ${show(column)} stays a number. If ${first.text} is a spreadsheet's date, save it as one.`,
        )
      if (!has('number')) return has('code') ? asText(`${show(first.text)} may be a code`) : 'string'
      if (evidence.some(({ conventions, survey }) => conventions.isOddOneOut(survey)))
        return asText('it has commas where other columns have decimal points')
      const range = new NumberRange()
      for (const { conventions, survey } of evidence)
        range.merge(survey.ranges[conventions.decimalMark(survey)])
      return range.type ?? asText('no type of number holds all its digits')
    }
    case 'time':
      return options.tableFormat === 'delta' || hasNanoseconds
        ? asText('the table has no type for its times')
        : 'time'
    case 'moment': {
      if (!has('local') && !has('zoned')) return 'date'
      const local = seen.find(({ kind }) => kind !== 'zoned')
      if (local && has('zoned') && !options.timeZone) {
        const problem = `${show(local.text)} has no time zone, but other times in the column have one`
        const place = { file: local.file, line: local.line, column }
        throw errorAt('INVALID_ARGUMENT', place, `${problem}. Give its zone, as in --time-zone UTC`)
      }
      const type = has('zoned') || options.timeZone ? 'timestamptz' : 'timestamp'
      if (!hasNanoseconds) return type
      return options.properties?.['format-version'] === '3'
        ? `${type}_ns`
        : asText('nanoseconds need an Iceberg table with --property format-version=3')
    }
    case 'list': {
      const elements = evidence.flatMap((each) =>
        each.survey.element ? [{ ...each, survey: each.survey.element }] : [],
      )
      return { list: inferType(elements, options) }
    }
    case 'struct': {
      const members = membersOf(evidence).map(([name, inner]) => [name, inferType(inner, options)] as const)
      return members.length > 0 ? { struct: Object.fromEntries(members) } : 'string'
    }
  }
}
