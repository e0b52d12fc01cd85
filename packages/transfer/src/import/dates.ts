import type { Choice } from './choices.js'

/** A date, a time of day, or both, in the parts of ISO 8601. */
export interface DateTimeParts {
  readonly date?: string
  readonly time?: string
  readonly zone?: string
  /** Whether the century was assumed. */
  readonly hasShortYear?: boolean
}

/** What is known of a text beforehand. */
interface Expectation {
  /** The user gave the order, which overrules the custom that 3.4.2024 has the day first. */
  readonly isOrderSure?: boolean
  /** The column holds dates, so 20240314 is no number and 1.3.24 is no version. */
  readonly isDate?: boolean
}

const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
)
const MONTH_DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
const CLOCK = String.raw`(\d{1,2}):(\d{2})(?::(\d{2})(?:[.,](\d{1,9}))?)?(?:\s?([ap])\.?m\.?)?`
const ZONE = String.raw`(?: ?(Z|UTC|GMT)|(?: ?(?:UTC|GMT))? ?([+-]\d{2})(?::?(\d{2}))?)?`
const TIME_AT_END = new RegExp(String.raw`(?:^|(?<=\d)T|(?<=[a-z]/?\d{4}):|,? +)${CLOCK}${ZONE}$`, 'i')
const YEAR_FIRST = /^(\d{4}|[+-]\d{6})([-/.])(\d{1,2})\2(\d{1,2})$/
const NUMERIC = /^(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})$/
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i
const NAMED = [
  /^(?<day>\d{1,2})(?:st|nd|rd|th|\.)?[ ./-](?<name>[a-z]{3,9})\.?,?[ ./-](?<year>\d{4}|\d{2})$/i,
  /^(?<name>[a-z]{3,9})\.?[ /-](?<day>\d{1,2})(?:st|nd|rd|th)?,?[ /-](?<year>\d{4})$/i,
  /^(?<year>\d{4})[ ./-]?(?<name>[a-z]{3,9})[ ./-]?(?<day>\d{1,2})$/i,
  /^(?<day>\d{1,2})(?<name>[a-z]{3})(?<year>\d{4})$/i,
]
const NAMED_CODE = /^(?<day>\d{1,2})(?<name>[a-z]{3})(?<year>\d{2})$/i
const MAX_LENGTH = 64
/** Years of two digits stand for 1969 to 2068, as in POSIX. */
const FIRST_SHORT_YEAR = 69

const pad = (digits: string | number): string => String(digits).padStart(2, '0')

/** Whether text starts with a year of four digits, and so reads the same in any order. */
export function startsWithYear(text: string): boolean {
  return /^\d{4}[-/]\d/.test(text)
}

/** Reads a date or time in any usual spelling. */
export function readDateTime(
  text: string,
  order: Choice<'dateOrder'>,
  expected: Expectation = {},
): DateTimeParts | undefined {
  if (text.length > MAX_LENGTH) return undefined
  const clock = text.includes(':') ? TIME_AT_END.exec(text) : null
  if (!clock) return readDate(text, order, expected)

  const [, hours, minutes = '', seconds = '00', fraction, half, utc, zoneHours, zoneMinutes = '00'] = clock
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours)
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return undefined
  const time = `${pad(hour)}:${minutes}:${seconds}${fraction ? `.${fraction}` : ''}`
  const zone = utc ? 'Z' : zoneHours && `${zoneHours}:${zoneMinutes}`
  if (clock.index === 0) return zone ? undefined : { time }
  const day = readDate(text.slice(0, clock.index), order, expected)
  return day && { date: day.date, hasShortYear: day.hasShortYear, time, zone }
}

function readDate(
  text: string,
  order: Choice<'dateOrder'>,
  { isOrderSure, isDate }: Expectation,
): DateTimeParts | undefined {
  const iso = YEAR_FIRST.exec(text)
  if (iso) return toDate(iso[1]!, Number(iso[3]), iso[4]!)
  if (isDate && /^\d{8}$/.test(text)) return toDate(text.slice(0, 4), Number(text.slice(4, 6)), text.slice(6))

  const [, first, separator, second = '', third = ''] = NUMERIC.exec(text) ?? []
  if (first !== undefined) {
    const isVersion = !isDate && third.length === 2 && text.length < 8
    if (!isOrderSure && separator === '.' && (order !== 'dmy' || isVersion)) return undefined
    if (order === 'dmy') return toDate(third, Number(second), first)
    if (order === 'mdy') return toDate(third, Number(first), second)
    return first.length === 2 && third.length === 2 ? toDate(first, Number(second), third) : undefined
  }

  const bare = text.replace(WEEKDAY, '')
  const spelling = NAMED.find((each) => each.test(bare)) ?? (isDate ? NAMED_CODE : undefined)
  const { day, name, year } = spelling?.exec(bare)?.groups ?? {}
  if (!name) return undefined
  return toDate(year!, 1 + MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())), day!)
}

function toDate(given: string, month: number, day: string): DateTimeParts | undefined {
  const hasShortYear = given.length === 2
  const year = hasShortYear ? `${Number(given) < FIRST_SHORT_YEAR ? 20 : 19}${given}` : given
  const isLeap = Number(year) % (year.endsWith('00') ? 400 : 4) === 0
  const lastDay = month === 2 && isLeap ? 29 : (MONTH_DAYS[month - 1] ?? 0)
  if (Number(day) < 1 || Number(day) > lastDay) return undefined
  return { date: `${year}-${pad(month)}-${pad(day)}`, hasShortYear }
}
