import { isJsonObject, type JsonObject } from '@firnlake/model/json'
import type { MetadataFile } from './metadata-file.js'

/** The members of a metadata file that list other engines' statistics files, each for one snapshot. */
export const STATISTICS_LISTS = ['statistics', 'partition-statistics'] as const
const PATH = 'statistics-path'

/** The paths of a table's statistics files. */
export function statisticsFiles({ extra }: Pick<MetadataFile, 'extra'>): string[] {
  const items = STATISTICS_LISTS.flatMap((key) => extra?.[key] ?? [])
  return items.flatMap((item) => (isJsonObject(item) && typeof item[PATH] === 'string' ? item[PATH] : []))
}

/** The members that we do not interpret, with those paths changed. */
export function withMovedStatistics(
  extra: JsonObject | undefined,
  move: (path: string) => string,
): JsonObject | undefined {
  const moved = STATISTICS_LISTS.flatMap((key) => {
    const list = extra?.[key]
    return Array.isArray(list)
      ? [[key, list.map((item) => ({ ...item, [PATH]: move(String(item[PATH])) }))]]
      : []
  })
  return extra && { ...extra, ...Object.fromEntries(moved) }
}
