import { getOrCreate } from '@firnlake/model/collections'
import type { TableState } from './history.js'
import type { KeptLogEntry } from './thinned-history.js'

// A consumer's place in the snapshot log, and the versions that its sink has recorded, come of the log's times. So when
// those are corrected, a table with consumers keeps what they were.

/** The start of the property that holds a consumer's position. */
export const POSITION_PREFIX = 'firnlake.position.'
/** The entries of the snapshot log whose times were corrected, as `<time>:<snapshot>:<time as first written>`. */
export const CORRECTED_PROPERTY = 'firnlake.corrected-times'

/** An entry of the snapshot log, with the time that it had before any correction. */
export interface WrittenEntry extends KeptLogEntry {
  readonly writtenMs: number
}

/** The entries whose times were corrected, oldest first. The log may have lost some since. */
export function correctedEntries({ metadata }: Pick<TableState, 'metadata'>): WrittenEntry[] {
  const entries = (metadata.properties[CORRECTED_PROPERTY] ?? '').matchAll(/(\d+):(-?\d+):(\d+)/g)
  return Array.from(entries, ([, time, id, written]) => ({
    timestampMs: Number(time),
    snapshotId: BigInt(id!),
    writtenMs: Number(written),
  }))
}

/** The inverse of `correctedEntries`. */
export function correctedText(entries: readonly WrittenEntry[]): string {
  return entries.map((each) => `${keyOf(each)}:${each.writtenMs}`).join(',')
}

/** A log with the times that it was written with. Equal entries are paired from the end, since a log loses its start. */
export function asWritten(log: readonly KeptLogEntry[], corrected: readonly WrittenEntry[]): WrittenEntry[] {
  const times = new Map<string, number[]>()
  for (const each of corrected) getOrCreate(times, keyOf(each), () => []).push(each.writtenMs)
  return log
    .toReversed()
    .map((each) => ({
      timestampMs: each.timestampMs,
      snapshotId: each.snapshotId,
      writtenMs: (times.size > 0 ? times.get(keyOf(each))?.pop() : undefined) ?? each.timestampMs,
    }))
    .reverse()
}

function keyOf({ timestampMs, snapshotId }: KeptLogEntry): string {
  return `${timestampMs}:${snapshotId}`
}
