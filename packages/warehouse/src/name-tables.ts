import { formatTableName, parseTableName, type TableName } from '@firnlake/catalog/api/names'
import type { NameRecord } from '@firnlake/catalog/folders/name-records'
import { nameOfFolder } from '@firnlake/catalog/folders/table-folders'
import { groupBy } from '@firnlake/model/collections'
import { canonicalLocation, fileNameOf, isWithin } from '@firnlake/model/storage/location'
import { compareDatums } from '@firnlake/model/values/datum'

/** A table of either format that is waiting for a name. */
export interface Unnamed {
  readonly folder: string
  readonly doubts: readonly string[]
  readonly changedMs: number
  /** False if it cannot be registered, so that a doubt about its name would say nothing. */
  readonly isUsable: boolean
  /** Newest first. */
  readonly records: readonly NameRecord[]
}

/** What a table is to be called. */
export interface Naming {
  /** For a dropped table, the name that it was created under. */
  readonly name: TableName
  readonly isDropped: boolean
  /** Whether the table has exactly one name record, and that record agrees. */
  readonly isAsRecorded: boolean
  readonly doubts: readonly string[]
}

/** Names tables by their records, or else their folders. If several claim the same name, the table that changed last gets it. */
export function nameTables<Table extends Unnamed>(
  root: string,
  tables: readonly Table[],
): (Table & Naming)[] {
  const lastChange = ({ changedMs, records }: Unnamed): number =>
    Math.max(changedMs, records[0]?.timestampMs ?? 0)
  const proposed = tables
    .toSorted((a, b) => lastChange(b) - lastChange(a))
    .map((table) => ({ ...table, ...proposeName(root, table) }))
  const claims = groupBy(
    proposed.filter(({ isDropped }) => !isDropped),
    ({ name }) => formatTableName(name),
  )
  const taken = new Set(claims.keys())
  const named = [...claims].flatMap(([claimed, rivals]) =>
    rivals.map((rival, rank) => {
      if (rivals.length === 1) return rival
      let { name } = rival
      for (let count = 2; rank > 0 && taken.has(formatTableName(name)); count++)
        name = { ...name, table: `${rival.name.table}_${count}` }
      taken.add(formatTableName(name))
      const doubt = `Another table was also called ${claimed}, so one of them had been renamed or dropped. Check which is which.`
      return {
        ...rival,
        name,
        isAsRecorded: rival.isAsRecorded && rank === 0,
        doubts: [...rival.doubts, doubt],
      }
    }),
  )
  const byName = (a: Naming, b: Naming): number =>
    compareDatums(formatTableName(a.name), formatTableName(b.name))
  return [...named.sort(byName), ...proposed.filter(({ isDropped }) => isDropped).sort(byName)]
}

/** In doubt a table is registered, since one that is left out looks lost. */
function proposeName(root: string, { folder, records, doubts, isUsable }: Unnamed): Naming {
  const recorded = records.find(({ name }) => name)?.name
  const name = recorded
    ? parseTableName(recorded)
    : nameOfFolder(
        (isWithin(folder, root) && folder.slice(canonicalLocation(root).length)) || fileNameOf(folder),
      )
  if (records.length === 1 && !records[0]!.isPending)
    return { name, isDropped: !recorded, isAsRecorded: true, doubts }
  const claims = new Set(
    records.flatMap((record) => (record.name === undefined ? [] : (record.name ?? 'dropped'))),
  )
  const doubt =
    claims.size === 0
      ? 'Its folder has no record of its name, so it has the name that it was created under. It may have been renamed or dropped since. Check its rows.'
      : `A change of its name was cut short, or it had several. Its records say: ${[...claims].join(', ')}. Check which holds.`
  return { name, isDropped: false, isAsRecorded: false, doubts: isUsable ? [...doubts, doubt] : doubts }
}
