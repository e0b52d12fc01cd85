import { getOrCreate } from '../collections.js'

// Java's old date classes count days by the Julian calendar before 15 October 1582, and know no time zone's history
// before 1900. These functions give the date or time that reads the same in the proleptic Gregorian calendar.

/** 1582-10-15, in days since the epoch. From then on, dates are the same in both calendars. */
export const FIRST_GREGORIAN_DAY = -141_427
/** 1900-01-01T00:00:00Z, in seconds since the epoch. From then on, times are the same in both calendars. */
export const FIRST_COMMON_SECOND = -2_208_988_800

const DAY_SECONDS = 86_400
/** 1 March of the year 0 in the Julian calendar. Years that start in March have their leap day last. */
const JULIAN_MARCH_0 = -719_470
/** Every zone kept its local mean time until after 1800. */
const YEAR_1800_SECOND = -5_364_662_400
/** A winter and a summer day, of which one shows the standard offset that Spark's tables have for a zone. */
const RECENT_SECONDS = [Date.UTC(2021, 0, 15) / 1000, Date.UTC(2021, 6, 15) / 1000]
/** The zones whose early history has been revised since Spark's tables were made, so that Node.js knows another. */
const REVISED_ZONES =
  /^([CEMW]ET|[CEMP]ST\d[CEMP]DT)$|\/(Blantyre|Bujumbura|Gaborone|Harare|Kigali|Lubumbashi|Lusaka|Maputo|Casablanca|El_Aaiun|Matamoros|Nipigon|Rainy_River|Thunder_Bay|Yellowknife|Casey|Vostok|Choibalsan|Manila|Uzhgorod|Zaporozhye)$/

/** The day that has the same year, month and day. A 29 February that only the Julian calendar has becomes 1 March. */
export function rebaseDays(days: number): number {
  if (days >= FIRST_GREGORIAN_DAY) return days
  const year = Math.floor((4 * (days - JULIAN_MARCH_0) + 3) / 1461)
  return days + 2 - Math.floor(year / 100) + Math.floor(year / 400)
}

/**
 * Returns the function that gives, for a second before 1900, the one at which a zone's clocks read the same.
 * `undefined` if the zone's history is not known for certain.
 */
export function secondsRebaser(zone: string): ((seconds: number) => number) | undefined {
  const offsetAt = zoneOffsets(zone)
  if (!offsetAt) return undefined
  const standardOffset = Math.min(...RECENT_SECONDS.map(offsetAt))
  const offsetsByDay = new Map<number, number>()
  const offsetOn = (day: number): number => {
    const seconds = Math.max(day * DAY_SECONDS, YEAR_1800_SECOND)
    return getOrCreate(offsetsByDay, seconds, () => offsetAt(seconds))
  }
  return (seconds) => {
    const hybridDay = Math.floor((seconds + standardOffset) / DAY_SECONDS)
    const day = rebaseDays(hybridDay)
    const clock = seconds + standardOffset + (day - hybridDay) * DAY_SECONDS
    const [before, after] = [offsetOn(day - 1), offsetOn(day + 2)]
    // Where clocks were set back and showed a time twice, the later one is meant.
    return clock - (before === after || offsetAt(clock - after) === after ? after : before)
  }
}

/** A zone's offset from UTC at each moment, both in seconds. */
function zoneOffsets(zone: string): ((seconds: number) => number) | undefined {
  // `java.util.TimeZone` understands an offset only after `GMT`, and takes `+08:00` or `UTC+8` for UTC.
  if (/^(Z$|UTC?$|(UTC?|GMT)?[+-])/.test(zone)) return () => offsetIn(zone)
  if (REVISED_ZONES.test(zone)) return undefined
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' })
    return (seconds) => offsetIn(format.format(seconds * 1000))
  } catch {
    return undefined
  }
}

function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d\d?):?(\d\d)?(?::(\d\d))?$/.exec(text) ?? []
  return (sign === '-' ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))
}
