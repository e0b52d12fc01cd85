import {
  asWritten,
  CORRECTED_PROPERTY,
  correctedEntries,
  correctedText,
  type WrittenEntry,
} from '@firnlake/format/metadata/corrected-times'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { keptLog } from '@firnlake/format/metadata/thinned-history'
import { type Change, NO_CHANGE, propertyUpdates } from '@firnlake/format/update/operation'

/** Names an entry of the snapshot log, whatever later happens to its time. */
export interface LogPlace {
  readonly writtenMs: number
  readonly snapshotId: bigint | undefined
  /** How many entries before it are the same. While a log's last time is in the future, each commit gets that time. */
  readonly repeats: number
}

/** An entry of the snapshot log, and its name. */
export type PlacedEntry = WrittenEntry & LogPlace

/** Where in the log a consumer stands that starts at a snapshot: at the last time that the snapshot became current. */
export async function lastLogged(table: TableState, snapshot: Snapshot | undefined): Promise<LogPlace> {
  const log = await placedLog(table)
  const entry = snapshot ? log.findLast(({ snapshotId }) => snapshotId === snapshot.snapshotId) : log.at(-1)
  return entry ?? { writtenMs: snapshot ? snapshot.timestampMs - 1 : 0, snapshotId: undefined, repeats: 0 }
}

/** The entries after a place. If expiry or thinning has taken its entry, its time stands in for it. */
export async function entriesAfter(table: TableState, place: LogPlace): Promise<PlacedEntry[]> {
  const log = await placedLog(table)
  const exact = log.findLastIndex((each) => isAt(each, place) && each.repeats <= place.repeats)
  if (exact >= 0) return log.slice(exact + 1)
  const ms = correctedEntries(table).find((each) => isAt(each, place))?.timestampMs ?? place.writtenMs
  const last = log.findLastIndex((each) => (each.timestampMs - ms || each.writtenMs - place.writtenMs) <= 0)
  return log.slice(last + 1)
}

/** The change that forgets the corrected times which are neither in the log nor at one of these places. */
export async function forgetCorrections(table: TableState, places: readonly LogPlace[]): Promise<Change> {
  const all = correctedEntries(table)
  if (all.length === 0) return NO_CHANGE
  const logged = new Set((await keptLog(table)).map(({ snapshotId }) => snapshotId))
  const needed = all.filter((each) => logged.has(each.snapshotId) || places.some((at) => isAt(each, at)))
  if (needed.length === all.length) return NO_CHANGE
  const updates =
    needed.length > 0
      ? propertyUpdates([[CORRECTED_PROPERTY, correctedText(needed)]], [])
      : propertyUpdates([], [CORRECTED_PROPERTY])
  return { updates, requirements: [] }
}

async function placedLog(table: TableState): Promise<PlacedEntry[]> {
  const counts = new Map<bigint | undefined, number>()
  return asWritten(await keptLog(table), correctedEntries(table)).map((entry, at, log) => {
    const { timestampMs, snapshotId, writtenMs } = entry
    if (counts.size > 0 && writtenMs !== log[at - 1]?.writtenMs) counts.clear()
    const repeats = counts.get(snapshotId) ?? 0
    counts.set(snapshotId, repeats + 1)
    return { timestampMs, snapshotId, writtenMs, repeats }
  })
}

function isAt({ snapshotId, writtenMs }: WrittenEntry, place: LogPlace): boolean {
  return snapshotId === place.snapshotId && writtenMs === place.writtenMs
}
