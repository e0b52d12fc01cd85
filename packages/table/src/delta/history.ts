import { operationOf } from '@firnlake/delta/commit/operation'
import { recordCountOf } from '@firnlake/delta/files/read-stats'
import { commitTimes } from '@firnlake/delta/log/commit-times'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { Actions, FileAction } from '@firnlake/delta/protocol/actions'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { bestEffort } from '@firnlake/model/errors'
import { isJsonObject, type Json, textMembers } from '@firnlake/model/json'
import type { HistoryEntry } from '../adapter/description.js'

/** Every commit that is left in the log or that thinning has kept, oldest first, up to a version if one is given. */
export async function listHistory(log: DeltaLog, last = Infinity): Promise<HistoryEntry[]> {
  await log.refreshListing()
  const times = await commitTimes(log)
  const history = times.versions[0] === 0 ? undefined : await log.kept.history()
  const keptTimes = new Map(history?.versions.map(({ version, fromMs }) => [version, fromMs]))
  const inLog = times.versions.filter((version) => version >= (history?.horizon ?? 0))
  const versions = [...keptTimes.keys(), ...inLog].filter((version) => version <= last)
  const entries = await mapConcurrently(versions, 8, async (version): Promise<HistoryEntry[]> => {
    const commit = await log.commit(version)
    if (!commit) return []
    const entry = {
      snapshotId: null,
      version,
      parentId: null,
      sequenceNumber: version,
      timestamp: new Date(keptTimes.get(version) ?? (await times.timeOf(version))),
      operation: operationOf(commit),
      parameters: textMembers(commit.info?.operationParameters),
      summary: summaryOf(commit),
      isCurrent: version === versions.at(-1) && version >= (history?.horizon ?? 0),
      isCurrentAncestor: true,
    }
    return [entry]
  })
  return entries.flat()
}

/** The writer's own metrics, then the counts under the names that Iceberg tables have, then the caller's members. */
export function summaryOf(commit: Actions): Record<string, string> {
  const { adds, removes, info } = commit
  // A count that any file leaves unknown is left out.
  const rows = (files: readonly FileAction[]): number =>
    files.reduce(
      (sum, file) => sum + (recordCountOf(file) ?? Number.NaN) - (file.deletionVector?.cardinality ?? 0),
      0,
    )
  const bytes = (files: readonly { readonly size?: number }[]): number =>
    files.reduce((sum, { size = Number.NaN }) => sum + size, 0)
  const counts = Object.entries({
    'added-data-files': adds.length,
    'added-records': rows(adds),
    'added-files-size': bytes(adds),
    'deleted-data-files': removes.length,
    'deleted-records': rows(removes),
    'removed-files-size': bytes(removes),
  }).flatMap(([key, count]) => (count > 0 ? [[key, String(count)]] : []))
  return { ...textMembers(info?.operationMetrics), ...Object.fromEntries(counts), ...userSummary(commit) }
}

/** `userMetadata` is free text. Ours is the `summary` option as JSON. */
export function userSummary({ info }: Actions): Record<string, string> {
  const text = info?.userMetadata
  if (typeof text !== 'string') return {}
  // Other engines write any text here.
  const members = bestEffort((): Json => JSON.parse(text))
  return isJsonObject(members) ? textMembers(members) : { userMetadata: text }
}
