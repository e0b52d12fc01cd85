/** The milliseconds in each unit of time that has a fixed length. */
export const MS_IN = {
  nanosecond: 1e-6,
  microsecond: 1e-3,
  millisecond: 1,
  second: 1000,
  minute: 60_000,
  hour: 3_600_000,
  day: 86_400_000,
  week: 604_800_000,
} as const

/** The bytes that `k`, `m` or `g` stands for, in either letter case. No prefix stands for one byte. */
export function bytesIn(prefix: string): number {
  return 1024 ** ['', 'k', 'm', 'g'].indexOf(prefix.toLowerCase())
}
