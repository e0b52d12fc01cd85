import { FirnlakeError, show } from '@firnlake/model/errors'
import { requireSchemaDepth } from '@firnlake/model/limits'
import type { Field, Type } from '@firnlake/model/schema/types'
import { LosslessNumber } from 'lossless-json'
import { CHOICES, type Choice } from './choices.js'
import { findField } from './columns.js'
import { type DateTimeParts, readDateTime, startsWithYear } from './dates.js'
import { isShortenedId, NumberRange, plainNumber, SMALL_INTEGER, specialNumber } from './numbers.js'
import type { ReadOptions } from './options.js'
import { Readings, type Sighting } from './readings.js'
import { type Cell, isCells } from './records.js'

/** What a value looks like. The patterns below explain the less obvious kinds. */
export type Kind =
  | 'boolean'
  | 'number'
  | 'code'
  | 'padded'
  | 'measure'
  | 'special'
  | 'date'
  | 'local'
  | 'zoned'
  | 'time'
  | 'missing'
  | 'text'
  | 'list'
  | 'struct'

/** What people and programs write for no value. In a column of text these are text: NA is also Namibia. */
export const MISSING = /^(|null|none|n\/?a|#n\/a|\\N|-)$/i

/** Postcodes, and phone numbers. As numbers they would lose their first character. */
const PADDED = /^([+-]?0\d|\+[\d ]{7,}$)/
/** 12E3, 123 456 789, 192.168.100.200, (1) and 1. may be codes. They count as numbers only beside plain numbers. */
const CODE = /^(\d+e\d+|\d+( \d+)+|\d+(\.\d+){2,}|\d+[.,-]|\(\d+\))$/i
/** A number with its unit, which a number alone would lose. */
const MEASURE = /^-?(\p{Sc} ?-?[\d.,]+|[\d.,]+\s?(\p{Sc}|%|\s\p{L}{1,3}))$/u

/** 1.234 and 1,234 are a thousand times more with one decimal mark than with the other. */
const TWO_WAY = /^[-+−(]?[1-9]\d{0,2}[.,]\d{3}[-)]?$/
/** 1.234,5 and 1,234,567 show for sure which mark groups the thousands. */
const GROUPED = /\d[.,]\d{3}[.,]\d/

/** Objects that are keyed by id would otherwise grow a column for every row. */
const MAX_MEMBERS = 20_000

/** What a survey needs to know of its file. */
interface SurveyContext extends Pick<ReadOptions, 'decimal' | 'dateOrder'> {
  /** JSON tells numbers from text, so its text is taken for a number only where the table wants one. */
  readonly isJson: boolean
}

/** The evidence of all the values in one column of a file, or in one part of a nested column. */
export class Survey {
  /** The first value of each kind. */
  readonly kinds = new Map<Kind, Sighting>()
  readonly marks: Readings<Choice<'decimal'>>
  readonly orders: Readings<Choice<'dateOrder'>>
  /** The orders that the dates' numbers allow, ignoring customs such as that 3.4.2024 has the day first. */
  readonly literalOrders: Readings<Choice<'dateOrder'>>
  /** The first number like 1.234 and the first like 1,234, whose values depend on the decimal mark. */
  readonly twoWay: Partial<Record<Choice<'decimal'>, Sighting>> = {}
  /** Where each word for no value, such as NA, was first seen. */
  readonly missing = new Map<string, Sighting>()
  /** The range of the numbers, if read with each decimal mark. */
  readonly ranges = { point: new NumberRange(), comma: new NumberRange() }
  readonly members = new Map<string, Survey>()
  readonly path: readonly string[]
  /** The type that the column must have, if that is known. */
  readonly type: Type | undefined
  element: Survey | undefined
  hasNanoseconds = false
  /** Whether a number surely has its thousands grouped, by the mark that is not the decimal one. */
  hasGroups = false
  shortYear: Sighting | undefined
  shortenedId: Sighting | undefined
  readonly #context: SurveyContext

  constructor(context: SurveyContext, type: Type | undefined, path: readonly string[] = []) {
    requireSchemaDepth(path)
    this.#context = context
    this.type = type
    this.path = path
    this.marks = new Readings(context.decimal ? [context.decimal] : CHOICES.decimal)
    this.orders = new Readings(context.dateOrder ? [context.dateOrder] : CHOICES.dateOrder)
    this.literalOrders = new Readings(this.orders.possible)
  }

  add(cell: Cell, line: number): void {
    if (cell === null || this.type?.kind === 'string' || this.type?.kind === 'map') return
    const kind = this.#take(cell, line)
    if (this.kinds.has(kind)) return
    this.kinds.set(kind, { line, text: kind === 'list' ? '[…]' : kind === 'struct' ? '{…}' : String(cell) })
  }

  /** The survey of a member, which starts when it is first asked for. */
  member(name: string): Survey {
    let member = this.members.get(name)
    if (!member) {
      if (this.members.size === MAX_MEMBERS) {
        const [column] = this.path
        const remedy = column
          ? `Keep it as JSON text with --types ${show(`${column}=string`)}`
          : 'Give each row an object of its own'
        const what = column ? `Column ${show(column)}` : 'The file'
        throw new FirnlakeError(
          'INVALID_SCHEMA',
          `${what} has over ${MAX_MEMBERS} different names. ${remedy}.`,
          { column },
        )
      }
      const fields: readonly Field[] = this.type?.kind === 'struct' ? this.type.fields : []
      member = new Survey(this.#context, findField(fields, name)?.type, [...this.path, name])
      this.members.set(name, member)
    }
    return member
  }

  /** This survey and all those within it. */
  all(): Survey[] {
    return [this, ...[...this.members.values(), this.element].flatMap((inner) => inner?.all() ?? [])]
  }

  #take(cell: NonNullable<Cell>, line: number): Kind {
    if (typeof cell === 'string') return this.#takeText({ line, text: cell.trim() })
    if (typeof cell === 'boolean') return 'boolean'
    if (cell instanceof LosslessNumber) return this.#takeNumber(cell.value)
    if (isCells(cell)) {
      for (const name of Object.keys(cell)) this.member(name).add(cell[name]!, line)
      return 'struct'
    }
    const type = this.type?.kind === 'list' ? this.type.element.type : undefined
    this.element ??= new Survey(this.#context, type, [...this.path, 'element'])
    for (const item of cell) this.element.add(item, line)
    return 'list'
  }

  #takeNumber(plain: string): Kind {
    if (!this.type) for (const mark of this.marks.possible) this.ranges[mark].add(plain)
    return 'number'
  }

  #takeText(sighting: Sighting): Kind {
    const { text } = sighting
    const readsNumbers = this.type !== undefined || !this.#context.isJson
    if (readsNumbers && SMALL_INTEGER.test(text)) return this.#takeNumber(text)
    // Once a column is known to be text, later values cannot change its type, so they need no closer look.
    if (!this.type && this.kinds.has('text') && (this.kinds.size > 1 || /^\p{L}{5}/u.test(text)))
      return 'text'
    if (!/\p{Nd}/u.test(text)) {
      if (MISSING.test(text)) {
        if (text !== '' && !this.missing.has(text)) this.missing.set(text, sighting)
        return 'missing'
      }
      if (readsNumbers && /^(true|false)$/i.test(text)) return 'boolean'
      if (specialNumber(text) === undefined) return 'text'
      for (const range of Object.values(this.ranges)) range.addSpecial()
      return 'special'
    }
    if (readsNumbers && !startsWithYear(text)) {
      const { possible } = this.marks
      const numbers = this.marks.add(sighting, (mark) => plainNumber(text, mark))
      for (const [index, plain] of numbers.entries())
        if (plain && !this.type) this.ranges[possible[index]!].add(plain)
      if (numbers.some((plain) => plain)) {
        if (TWO_WAY.test(text)) this.twoWay[text.includes('.') ? 'point' : 'comma'] ??= sighting
        if (isShortenedId(text)) this.shortenedId ??= sighting
        this.hasGroups ||= GROUPED.test(text)
        return PADDED.test(text) ? 'padded' : CODE.test(text) ? 'code' : 'number'
      }
      if (MEASURE.test(text)) return 'measure'
    }
    return this.#takeMoment(sighting)
  }

  #takeMoment(sighting: Sighting): Kind {
    const { text } = sighting
    let moment = startsWithYear(text) ? readDateTime(text, 'ymd') : undefined
    if (!moment) {
      const expected = { isOrderSure: this.#context.dateOrder !== undefined, isDate: this.type !== undefined }
      this.orders.add(sighting, (order) => {
        const reading = readDateTime(text, order, expected)
        moment ??= reading
        return reading && (reading.date ?? '')
      })
      if (moment && this.literalOrders.possible.length > 1)
        this.literalOrders.add(sighting, (order) => readDateTime(text, order, { isOrderSure: true })?.date)
    }
    if (moment?.hasShortYear) this.shortYear ??= sighting
    // 12:34 may as well be minutes and seconds, or a score.
    return moment && !/^\d+:\d+$/.test(text) ? this.#kindOf(moment) : 'text'
  }

  #kindOf({ date, time, zone }: DateTimeParts): Kind {
    if (!time) return 'date'
    this.hasNanoseconds ||= /\.\d{6}0*[1-9]/.test(time)
    return !date ? 'time' : zone ? 'zoned' : 'local'
  }
}
