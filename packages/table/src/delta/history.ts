import { operationOf, userInfoOf } from '@firnlake/delta/commit/operation'
import { recordCountOf } from '@firnlake/delta/files/read-stats'
import { commitTimes } from '@firnlake/delta/log/commit-times'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import type { Actions } from '@firnlake/delta/protocol/actions'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { textMembers } from '@firnlake/model/json'
import type { HistoryEntry } from '../adapter/description.js'
import { type RowChanges, rowChanges, storedCount, sumOfChanges } from '../adapter/row-changes.js'
import { changesOf, rowsIn } from './row-changes.js'

const COMMITS_HELD = 64

/** Every commit that is left in the log or that thinning has kept, oldest first, up to a version if one is given. */
export async function listHistory(log: DeltaLog, last = Infinity): Promise<HistoryEntry[]> {
  await log.refreshListing()
  const times = await commitTimes(log)
  // A pass of thinning that was cut off leaves commits in the log that no longer count.
  const history = await log.kept.history()
  const keptTimes = new Map(history?.versions.map(({ version, fromMs }) => [version, fromMs]))
  const inLog = times.versions.filter((version) => version >= (history?.horizon ?? 0))
  const versions = [...keptTimes.keys(), ...inLog].filter((version) => version <= last)
  const entries: HistoryEntry[] = []
  /** The record counts of the live files that these commits added, by path. */
  const recordCounts = new Map<string, number | undefined>()
  for (let start = 0; start < versions.length; start += COMMITS_HELD) {
    const batch = versions.slice(start, start + COMMITS_HELD)
    const commits = await mapConcurrently(batch, 8, (version) => log.commit(version))
    for (const [index, version] of batch.entries()) {
      const commit = commits[index]
      if (!commit) continue
      const [operation, parameters] = [operationOf(commit), textMembers(commit.info?.operationParameters)]
      const changes = changesOf(commit, recordCounts)
      const isVague = operation === 'RESTORE' && changes.updatedRows === null
      entries.push({
        snapshotId: null,
        version,
        parentId: null,
        sequenceNumber: version,
        timestamp: new Date(keptTimes.get(version) ?? (await times.timeOf(version))),
        operation,
        parameters,
        ...((isVague && undoing(entries, storedCount(parameters.version), version)) || changes),
        ...noteIn(commit),
        summary: summaryOf(commit),
        isCurrent: version === versions.at(-1) && version >= (history?.horizon ?? 0),
        isCurrentAncestor: true,
      })
      for (const { path } of commit.removes) recordCounts.delete(path)
      for (const add of commit.adds) recordCounts.set(add.path, recordCountOf(add))
    }
  }
  return entries
}

/**
 * The changes of a restore, which reads no rows, from those of the commits that it undoes. They follow only if those
 * commits cannot have changed the same row twice: there is one, or all only insert, or all only delete.
 */
function undoing(earlier: readonly HistoryEntry[], target: number, version: number): RowChanges | undefined {
  const since = earlier.slice(target + 1 - version)
  if (since[0]?.version !== target + 1) return undefined
  const undone = since.filter(
    (each) => each.insertedRows !== 0 || each.updatedRows !== 0 || each.deletedRows !== 0,
  )
  const { insertedRows, updatedRows, deletedRows } = sumOfChanges(undone)
  const isOneWay = updatedRows === 0 && insertedRows * deletedRows === 0
  if (Number.isNaN(insertedRows + deletedRows) || !(undone.length === 1 || isOneWay)) return undefined
  return rowChanges({ insertedRows: deletedRows, updatedRows, deletedRows: insertedRows })
}

/** Another engine's `userMetadata` is its message even if it is JSON. */
function noteIn(commit: Actions): Pick<HistoryEntry, 'message' | 'author'> {
  const { message, author } = userInfoOf(commit)
  const { engineInfo, userMetadata } = commit.info ?? {}
  const isForeignText = engineInfo !== 'firnlake' && typeof userMetadata === 'string'
  return { message: (isForeignText ? userMetadata : message) || null, author: author || null }
}

/** The writer's own metrics, then the counts under the names that Iceberg tables have, then the caller's members. */
export function summaryOf(commit: Actions): Record<string, string> {
  const { adds, removes, info } = commit
  // A count that any file leaves unknown is left out.
  const bytes = (files: readonly { readonly size?: number }[]): number =>
    files.reduce((sum, { size = Number.NaN }) => sum + size, 0)
  const counts = Object.entries({
    'added-data-files': adds.length,
    'added-records': rowsIn(adds),
    'added-files-size': bytes(adds),
    'deleted-data-files': removes.length,
    'deleted-records': rowsIn(removes),
    'removed-files-size': bytes(removes),
  }).flatMap(([key, count]) => (count > 0 ? [[key, String(count)]] : []))
  const { summary, message } = userInfoOf(commit)
  const own = summary ?? (message === undefined ? {} : { userMetadata: message })
  return { ...textMembers(info?.operationMetrics), ...Object.fromEntries(counts), ...own }
}
