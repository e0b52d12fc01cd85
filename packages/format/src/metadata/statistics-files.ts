import { isJsonObject, type JsonObject } from '@firnlake/model/json'
import type { MetadataFile } from './metadata-file.js'

/** The members that list other engines' statistics files. https://iceberg.apache.org/spec/#table-statistics */
const STATISTICS_LISTS = ['statistics', 'partition-statistics'] as const
/** The member of a statistics file that holds its location. */
export const STATISTICS_PATH = 'statistics-path'

/** The paths of a table's statistics files. */
export function statisticsFiles({ extra }: Pick<MetadataFile, 'extra'>): string[] {
  const items = STATISTICS_LISTS.flatMap((key) => extra?.[key] ?? [])
  return items.flatMap((item) =>
    isJsonObject(item) && typeof item[STATISTICS_PATH] === 'string' ? item[STATISTICS_PATH] : [],
  )
}

/** A metadata file's `extra` members, with each list of statistics files passed through `edit`. */
export function editStatistics(
  extra: JsonObject | undefined,
  edit: (files: readonly JsonObject[]) => JsonObject[],
): JsonObject | undefined {
  const lists = STATISTICS_LISTS.flatMap((key) =>
    Array.isArray(extra?.[key]) ? [[key, edit(extra[key])]] : [],
  )
  return extra && { ...extra, ...Object.fromEntries(lists) }
}
