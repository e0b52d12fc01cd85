import { MS_IN } from '../units.js'
import { type Exact, floorDivide } from './decimal.js'

/** Seconds in a day; Iceberg has no leap seconds. */
export const SECONDS_PER_DAY = 86_400n

// The Gregorian calendar repeats every 400 years, which lets `Date` serve for years beyond its range.
const DAYS_PER_ERA = 146_097

const CLOCK = String.raw`(\d{2}):(\d{2})(?::(\d{2})(?:\.(\d{1,18}))?)?`
const TIME = new RegExp(`^${CLOCK}$`)
const INSTANT = new RegExp(
  String.raw`^(\d{4}|[+-]\d{4,7})-(\d{2})-(\d{2})(?:[T ]${CLOCK} ?(?:Z|UTC|([+-])(\d{2})(?::?(\d{2}))?)?)?$`,
  'i',
)

/** The calendar date of a count of days since 1970-01-01. `month` runs from 1. */
export function civilDate(days: number): { year: number; month: number; day: number } {
  const eras = Math.floor(days / DAYS_PER_ERA)
  const date = new Date((days - eras * DAYS_PER_ERA) * MS_IN.day)
  return { year: date.getUTCFullYear() + eras * 400, month: date.getUTCMonth() + 1, day: date.getUTCDate() }
}

function daysSinceEpoch(year: number, month: number, day: number): number | undefined {
  const eras = Math.floor((year - 2000) / 400)
  const date = new Date(Date.UTC(year - eras * 400, month - 1, day))
  if (date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day) return undefined
  return date.getTime() / MS_IN.day + eras * DAYS_PER_ERA
}

/** The same day of a later or earlier month, or that month's last day if it is shorter. */
export function addMonths(days: number, months: number): number {
  const { year, month, day } = civilDate(days)
  const total = year * 12 + month - 1 + months
  const newYear = Math.floor(total / 12)
  for (let last = day; ; last--) {
    const moved = daysSinceEpoch(newYear, total - newYear * 12 + 1, last)
    if (moved !== undefined) return moved
  }
}

function clockSeconds(parts: readonly (string | undefined)[], startSeconds: number): Exact | undefined {
  const [hour = 0, minute = 0, second = 0] = parts.slice(0, 3).map((part) => Number(part ?? 0))
  if (hour > 23 || minute > 59 || second > 59) return undefined
  const fraction = parts[3] ?? ''
  const seconds = BigInt(startSeconds + hour * 3600 + minute * 60 + second)
  return { units: seconds * 10n ** BigInt(fraction.length) + BigInt(fraction), scale: fraction.length }
}

/** Seconds since the epoch for an ISO 8601 date or timestamp. One without a zone is in UTC. */
export function parseInstant(text: string): Exact | undefined {
  const match = INSTANT.exec(text)
  if (!match) return undefined
  const days = daysSinceEpoch(Number(match[1]), Number(match[2]), Number(match[3]))
  const [zoneHours, zoneMinutes] = [Number(match[9] ?? 0), Number(match[10] ?? 0)]
  if (days === undefined || zoneHours > 18 || zoneMinutes > 59) return undefined
  const offset = (match[8] === '-' ? -60 : 60) * (zoneHours * 60 + zoneMinutes)
  return clockSeconds(match.slice(4, 8), days * Number(SECONDS_PER_DAY) - offset)
}

/** Seconds since midnight for an ISO 8601 time of day. */
export function parseTimeOfDay(text: string): Exact | undefined {
  const match = TIME.exec(text)
  return match ? clockSeconds(match.slice(1), 0) : undefined
}

const pad = (value: number | bigint, digits: number): string => String(value).padStart(digits, '0')

/** `2017-11-16`. A year outside 0 to 9999 has a sign and six digits, as in `Date`. */
export function formatDate(days: number): string {
  const { year, month, day } = civilDate(days)
  const yearText = year >= 0 && year <= 9999 ? pad(year, 4) : (year < 0 ? '-' : '+') + pad(Math.abs(year), 6)
  return `${yearText}-${pad(month, 2)}-${pad(day, 2)}`
}

/** `22:31:08.123456`, for a count of 10^-`digits` seconds since midnight. */
export function formatTimeOfDay(units: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits)
  const seconds = Number(units / perSecond)
  const clock = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60]
  return `${clock.map((part) => pad(part, 2)).join(':')}.${pad(units % perSecond, digits)}`
}

/** `2017-11-16T22:31:08.123456`, for a count of 10^-`digits` seconds since the epoch. */
export function formatTimestamp(units: bigint, digits: number): string {
  const perDay = SECONDS_PER_DAY * 10n ** BigInt(digits)
  const days = floorDivide(units, perDay)
  return `${formatDate(Number(days))}T${formatTimeOfDay(units - days * perDay, digits)}`
}
