import { unlessMissing } from '@firnlake/model/errors'
import { CLOCK_SKEW_MS } from '@firnlake/model/runtime'
import type { Storage } from '@firnlake/model/storage/storage'
import {
  asWritten,
  CORRECTED_PROPERTY,
  correctedEntries,
  correctedText,
  POSITION_PREFIX,
} from '../metadata/corrected-times.js'
import { type TableState, type TimeCorrection, withCorrectTimes } from '../metadata/history.js'
import { parseMetadataFile } from '../metadata/metadata-file.js'
import { formerHeads, formerHeadUpdates } from './former-ref-heads.js'
import { type Change, NO_CHANGE, propertyUpdates, type Update } from './operation.js'

const UNKNOWN_MS = Number.MAX_SAFE_INTEGER

/**
 * The change that takes a table's logs back from the future, if a clock that ran ahead put them there. Logs never
 * run backwards, so every later commit would get a future time too. `asOf` would miss it, and nothing would expire.
 *
 * But our own clock may be the one that is behind, and then the logged times are true and must stay. So they are
 * corrected only if they lie further from now than from each other, and the table has some time in the past.
 * Snapshots keep their own timestamps in any case, and expiry heeds those once they have passed.
 *
 * @param guessMs When the commits with future times are taken to have landed, if the storage cannot say.
 */
export async function correctTimes(
  table: TableState,
  storage: Storage,
  nowMs: number,
  guessMs: number = nowMs,
): Promise<Change> {
  const { metadata, metadataLocation, history } = table
  const log = await history.log()
  const times = [...log.map(({ timestampMs }) => timestampMs), metadata.lastUpdatedMs].sort((a, b) => a - b)
  const firstMs = times.find((ms) => ms > nowMs) ?? nowMs
  if (times.at(-1)! - nowMs <= CLOCK_SKEW_MS) return NO_CHANGE
  const unsure: Change = { updates: await headsLeftAtUnknownTime(table), requirements: [] }
  if (firstMs - nowMs <= Math.max(CLOCK_SKEW_MS, times.at(-1)! - firstMs)) return unsure

  const status = await storage.stat(metadataLocation).catch(unlessMissing)
  // An object store has a clock of its own, and if that is ahead too, then ours is behind.
  if (!status || (storage.objectStore?.(metadataLocation) && status.modifiedMs > nowMs + CLOCK_SKEW_MS))
    return unsure
  const isPast = (ms: number): boolean => ms <= nowMs
  const lastTrueMs = times.findLast(isPast) ?? (await metadataTimes(table, storage)).findLast(isPast)
  if (lastTrueMs === undefined) return unsure
  const isFileTimeTrue = status.modifiedMs >= lastTrueMs && isPast(status.modifiedMs)
  const landedMs = isFileTimeTrue ? status.modifiedMs : Math.max(lastTrueMs, guessMs)

  // Only the log has a rollback's time. In case that time is true after all, keep it with the snapshot that was left.
  const rolledBack: [bigint, number][] = []
  for (const [index, { snapshotId, timestampMs }] of log.entries()) {
    if (index === 0 || isPast(timestampMs)) continue
    if ((await history.snapshot(snapshotId))?.timestampMs !== timestampMs)
      rolledBack.push([log[index - 1]!.snapshotId, timestampMs])
  }
  return {
    updates: [
      { action: 'correct-times', nowMs, landedMs },
      ...formerHeadUpdates(rolledBack),
      ...(await timesForConsumers(table, { nowMs, landedMs })),
      ...(isFileTimeTrue ? [] : unsure.updates),
    ],
    requirements: [],
  }
}

/** Keeps the times that a correction replaces, if the table has a consumer. */
async function timesForConsumers(table: TableState, correction: TimeCorrection): Promise<Update[]> {
  if (!Object.keys(table.metadata.properties).some((key) => key.startsWith(POSITION_PREFIX))) return []
  const earlier = correctedEntries(table)
  const log = asWritten(await table.history.log(), earlier)
  const wrong = ({ timestampMs }: { timestampMs: number }): boolean => timestampMs > correction.nowMs
  const added = withCorrectTimes(log, correction).filter((_, at) => wrong(log[at]!))
  if (added.length === 0) return []
  const all = [...earlier.filter((each) => !wrong(each)), ...added]
  return propertyUpdates([[CORRECTED_PROPERTY, correctedText(all)]], [])
}

/**
 * Marks every head as left at an unknown time. If our clock is behind, a head that this commit replaces would seem
 * to have been left long ago, and expire early. The next expiry puts its own time in place of the mark.
 */
async function headsLeftAtUnknownTime(table: TableState): Promise<Update[]> {
  if ([...formerHeads(table).values()].includes(UNKNOWN_MS)) return []
  const refs = await table.history.refs()
  return formerHeadUpdates(Array.from(refs.values(), ({ snapshotId }) => [snapshotId, UNKNOWN_MS]))
}

async function metadataTimes({ metadataLocation }: TableState, storage: Storage): Promise<number[]> {
  const file = parseMetadataFile(await storage.read(metadataLocation), metadataLocation).toFile()
  return file.metadataLog.entries().map(({ timestampMs }) => timestampMs)
}
