import { messageOf, show } from '@firnlake/model/errors'
import {
  type Field,
  hasZone,
  isFloating,
  isPrimitive,
  type PrimitiveType,
  type Type,
  typeName,
} from '@firnlake/model/schema/types'
import { parseExact, rescale } from '@firnlake/model/values/decimal'
import { LosslessNumber } from 'lossless-json'
import { findField, repeatedColumn } from './columns.js'
import type { Conventions } from './conventions.js'
import { readDateTime } from './dates.js'
import { parseCell } from './json-file.js'
import { isDayCount, plainNumber, SMALL_INTEGER, specialNumber } from './numbers.js'
import type { ImportOptions } from './options.js'
import { type Cell, isCells } from './records.js'
import { MISSING, type Survey } from './survey.js'

/** Turns a cell into the value that a row object would have. It throws `BadCell`. */
type Converter = (cell: Cell) => unknown

/** How a file spells its values. */
interface SpellingOptions extends Pick<ImportOptions, 'decimal' | 'dateOrder' | 'timeZone' | 'extraColumns'> {
  readonly conventions: Conventions
  /** Called for a word such as NA that became null inside a map or inside JSON in CSV, where the survey does not look. */
  readonly onMissing: (text: string) => void
}

/** A cell that does not fit its type. Each enclosing struct adds its member's name to `path` as the error passes. */
export class BadCell extends Error {
  readonly path: string[] = []
}

const SAVE_AS_DATE =
  "That may be a spreadsheet's count of days, so format the column as dates and save it again"

const BOOLEANS: ReadonlyMap<string, boolean> = new Map([
  ...['true', 't', 'yes', 'y', '1'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, false] as const),
])

/** A cell as JSON again, each number with the digits that it had. */
function jsonOf(cell: Cell): string {
  if (cell instanceof LosslessNumber) return cell.value
  if (Array.isArray(cell)) return `[${cell.map(jsonOf).join()}]`
  if (!isCells(cell)) return JSON.stringify(cell)
  return `{${Object.entries(cell).map(([name, member]) => `${JSON.stringify(name)}:${jsonOf(member)}`)}}`
}

const textOf = (cell: Cell): string => (typeof cell === 'string' ? cell : jsonOf(cell))

function refuse(cell: Cell, type: Type, remedy = 'Mend it'): never {
  throw new BadCell(`expected ${typeName(type)}, but got ${show(textOf(cell))}. ${remedy}`)
}

/** The converter to a type. There is no survey of what lies inside a map, or inside JSON in a cell of CSV. */
function converterFor(type: Type, survey: Survey | undefined, options: SpellingOptions): Converter {
  if (type.kind === 'string') return (cell) => (cell === null ? null : textOf(cell))
  const convert = isPrimitive(type)
    ? primitiveConverter(type, survey, options)
    : nestedConverter(type, survey, options)
  return (cell) => {
    if (typeof cell !== 'string') return cell === null ? null : convert(cell)
    const text = cell.trim()
    if (!MISSING.test(text) || (text === '' && type.kind === 'binary')) return convert(text)
    if (!survey && text !== '') options.onMissing(text)
    return null
  }
}

function primitiveConverter(
  type: PrimitiveType,
  survey: Survey | undefined,
  options: SpellingOptions,
): Converter {
  switch (type.kind) {
    case 'boolean':
      return (cell) => BOOLEANS.get(textOf(cell).toLowerCase()) ?? refuse(cell, type)
    case 'int':
    case 'long':
    case 'float':
    case 'double':
    case 'decimal':
      return numberConverter(type, survey, options)
    case 'binary':
    case 'fixed':
      return (cell) => {
        const hex = textOf(cell).replace(/^(0x|\\x)/, '')
        const bytes = Buffer.from(hex, 'hex')
        return 2 * bytes.length === hex.length ? bytes : refuse(cell, type, 'Write bytes in hex')
      }
    case 'string':
    case 'uuid':
    case 'unknown':
      return textOf
    default:
      return momentConverter(type, survey, options)
  }
}

function numberConverter(
  type: PrimitiveType,
  survey: Survey | undefined,
  options: SpellingOptions,
): Converter {
  const mark = survey ? options.conventions.decimalMark(survey) : 'point'
  const remedy = `Mend it, or pass --null if it stands for no value. The column has a decimal ${mark} (--decimal)`
  return (cell) => {
    const text = textOf(cell)
    if (SMALL_INTEGER.test(text)) return Number(text)
    const plain = cell instanceof LosslessNumber ? text : plainNumber(text, mark)
    if (plain === undefined)
      return (isFloating(type) ? specialNumber(text) : undefined) ?? refuse(cell, type, remedy)
    if (type.kind === 'decimal') return plain
    if (isFloating(type))
      return Number.isFinite(Number(plain)) ? Number(plain) : refuse(cell, type, 'It is too large')
    const { floor, exact } = rescale(parseExact(plain) ?? refuse(cell, type), 0)
    // A spreadsheet shows a long id as 1.23457E+18, and saves it so.
    if (/\..*e\+?(1[1-9]|[2-9]\d)$/i.test(plain) && plain.search(/e/i) <= String(floor).length)
      refuse(cell, type, 'It has lost digits, so save the column as text')
    return exact ? floor : refuse(cell, type, 'Round it, or use a column with fractions')
  }
}

function momentConverter(
  type: PrimitiveType,
  survey: Survey | undefined,
  options: SpellingOptions,
): Converter {
  const order = survey ? options.conventions.dateOrder(survey) : (options.dateOrder ?? 'ymd')
  const expected = { isOrderSure: options.dateOrder !== undefined, isDate: true }
  const assumedZone = hasZone(type) ? (options.timeZone ?? '') : ''
  const example =
    type.kind === 'time' ? '22:31:08' : type.kind === 'date' ? '2024-03-10' : '2024-03-10 22:31:08'
  const remedy = `Write it like ${example}${survey?.orders.isNarrowed || options.dateOrder ? `; the column's dates are in the order ${order} (--date-order)` : ''}`
  return (cell) => {
    const { date, time, zone } = readDateTime(textOf(cell), order, expected) ?? {}
    if (type.kind === 'time') return (date ? undefined : time) ?? refuse(cell, type, remedy)
    if (!date) return refuse(cell, type, isDayCount(textOf(cell)) ? SAVE_AS_DATE : remedy)
    if (type.kind !== 'date') return `${date}T${time ?? '00:00'}${zone ?? assumedZone}`
    return /[1-9]/.test(time ?? '') ? refuse(cell, type, 'Remove the time of day') : date
  }
}

function nestedConverter(type: Type, survey: Survey | undefined, options: SpellingOptions): Converter {
  let convert: Converter = (cell) => refuse(cell, type, 'Columns of this type cannot be written')
  if (type.kind === 'struct') convert = structConverter(type.fields, survey, options)
  else if (type.kind === 'list') {
    const element = converterFor(type.element.type, survey?.element, options)
    convert = (cell) => (Array.isArray(cell) ? cell.map(element) : refuse(cell, type))
  } else if (type.kind === 'map') {
    const [key, value] = [type.key, type.value].map((part) => converterFor(part.type, undefined, options))
    convert = (cell) => {
      const pairs: Cell = isCells(cell) ? Object.entries(cell) : cell
      if (!Array.isArray(pairs) || !pairs.every((pair) => Array.isArray(pair) && pair.length === 2))
        return refuse(cell, type, 'Write an object, or an array of [key, value] pairs')
      return pairs.map((pair) => [key!(pair[0]), value!(pair[1])])
    }
  }
  const parse = (text: string): Cell => {
    try {
      return parseCell(text)
    } catch (error) {
      return refuse(text, type, `Write it as JSON (${messageOf(error)})`)
    }
  }
  return (cell) => convert(typeof cell === 'string' ? parse(cell) : cell)
}

/** The converter for objects, such as whole rows. A member that an object leaves out stays out. */
export function structConverter(
  fields: readonly Field[],
  survey: Survey | undefined,
  options: SpellingOptions,
): Converter {
  const members = new Map<string, { readonly field: Field; readonly convert: Converter } | undefined>()
  const learn = (name: string): void => {
    const field = findField(fields, name)
    members.set(
      name,
      field && { field, convert: converterFor(field.type, survey?.members.get(name), options) },
    )
  }
  // Anything ambiguous is refused now, before a row is written.
  for (const name of survey?.members.keys() ?? []) learn(name)

  return (cell) => {
    if (!isCells(cell)) return refuse(cell, { kind: 'struct', fields })
    const row: Record<string, unknown> = {}
    for (const name of Object.keys(cell)) {
      try {
        if (!members.has(name)) learn(name)
        const { field, convert } = members.get(name) ?? {}
        if (field && Object.hasOwn(row, field.name)) throw new BadCell(repeatedColumn(field))
        if (field) setMember(row, field.name, convert!(cell[name]!))
        else if (cell[name] !== null && options.extraColumns !== 'ignore')
          throw new BadCell(
            'the table has no such column. Add it to the table, or pass --extra-columns ignore',
          )
      } catch (error) {
        if (error instanceof BadCell) error.path.unshift(name)
        throw error
      }
    }
    return row
  }
}

function setMember(row: Record<string, unknown>, name: string, value: unknown): void {
  if (name === '__proto__') Object.defineProperty(row, name, { value, enumerable: true })
  else row[name] = value
}
