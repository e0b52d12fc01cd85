import type { FileInfo, Table } from '@firnlake/firnlake'
import { toText } from '../engine/internals.js'

/** Iceberg stores a year, month or hour as a count from 1970, in which January 2001 is 372. */
const PERIODS: Readonly<Record<string, (count: number) => string>> = {
  year: (count) => String(1970 + count),
  month: (count) => new Date(Date.UTC(1970, count)).toISOString().replace(/-\d\dT.*/, ''),
  hour: (count) => new Date(count * 3_600_000).toISOString().replace(/T(\d\d).*/, '-$1'),
}

/** Spells a table's partitions as other engines name their folders, such as `date_month=2001-01`. */
export async function partitionSpeller(table: Table): Promise<(partition: FileInfo['partition']) => string> {
  const spellings = new Map<string, (count: number) => string>()
  for (const term of (await table.describe()).partitionBy) {
    const [, period, column] = /^(year|month|hour)\("?(.+?)"?\)$/.exec(term) ?? []
    if (period) spellings.set(`${column}_${period}`, PERIODS[period]!)
  }
  const spell = (name: string, value: unknown): string | null =>
    (typeof value === 'number' && spellings.get(name)?.(value)) || toText(value)
  return (partition) =>
    Object.entries(partition)
      .map(([name, value]) => `${name}=${spell(name, value)}`)
      .join(', ')
}
