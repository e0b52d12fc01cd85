import { FirnlakeError } from '@firnlake/model/errors'
import type { Snapshot, SnapshotLogEntry, SnapshotRef } from './snapshot.js'
import type { TableMetadata } from './table-metadata.js'

/** One version of a table: what a scan reads, and what a commit builds on. */
export interface TableState {
  /** What messages call the table. */
  readonly name: string
  readonly metadataLocation: string
  readonly metadata: TableMetadata
  readonly history: TableHistory
}

/** A snapshot in a chain of parents. */
export type Ancestor = Pick<Snapshot, 'snapshotId' | 'timestampMs'>

/** A snapshot-log entry and the one after it. */
export interface LogInterval {
  readonly entry: SnapshotLogEntry
  readonly next: SnapshotLogEntry | undefined
}

/** A table's snapshots, log and refs. An indexed catalog answers `snapshot`, `ref` and `logEntryAt` by key. */
export interface TableHistory {
  snapshot(id: bigint): Promise<Snapshot | undefined>
  ref(name: string): Promise<SnapshotRef | undefined>
  /** The entry with the greatest time at or before `timestampMs`; of several, the last. */
  logEntryAt(timestampMs: number): Promise<LogInterval | undefined>
  /** The snapshot and its retained ancestors, nearest first. */
  ancestry(id: bigint): Promise<Ancestor[]>
  /** Whether `ancestorId` is in the `ancestry` of `id`. */
  descendsFrom(id: bigint, ancestorId: bigint): Promise<boolean>
  /** In the order in which they were added. */
  snapshots(): Promise<readonly Snapshot[]>
  log(): Promise<readonly SnapshotLogEntry[]>
  refs(): Promise<ReadonlyMap<string, SnapshotRef>>
}

/** A whole history, as a metadata file lists it. */
export interface HistoryContent {
  readonly snapshots: readonly Snapshot[]
  readonly log: readonly SnapshotLogEntry[]
  readonly refs: ReadonlyMap<string, SnapshotRef>
}

/** The history for content that is already in memory. */
export function memoryHistory({ snapshots, log, refs }: HistoryContent): TableHistory {
  const byId = new Map(snapshots.map((snapshot) => [snapshot.snapshotId, snapshot]))
  return {
    snapshot: async (id) => byId.get(id),
    ref: async (name) => refs.get(name),
    async logEntryAt(timestampMs) {
      // Clocks skew, so the log need not be in order of time.
      let best = -1
      for (const [index, entry] of log.entries()) {
        if (entry.timestampMs <= timestampMs && entry.timestampMs >= (log[best]?.timestampMs ?? -Infinity))
          best = index
      }
      return best < 0 ? undefined : { entry: log[best]!, next: log[best + 1] }
    },
    ancestry: async (id) => walkAncestry(id, byId),
    descendsFrom: async (id, ancestorId) =>
      walkAncestry(id, byId).some(({ snapshotId }) => snapshotId === ancestorId),
    snapshots: async () => snapshots,
    log: async () => log,
    refs: async () => refs,
  }
}

/** Follows parents from `id` for as long as they are among `snapshots`. Damaged metadata may hold a cycle. */
export function walkAncestry<Link extends Pick<Snapshot, 'parentId'>>(
  id: bigint,
  snapshots: ReadonlyMap<bigint | undefined, Link>,
): Link[] {
  const line = new Set<Link>()
  for (let link = snapshots.get(id); link && !line.has(link); link = snapshots.get(link.parentId))
    line.add(link)
  return [...line]
}

/** Raises `UNSUPPORTED_FEATURE` for a newer format, which may give its manifests and files a meaning that we do not know. */
export function requireKnownVersion({ name, metadata: { newerFormatVersion } }: TableState): void {
  if (newerFormatVersion === undefined) return
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `Table ${name} has Iceberg format version ${newerFormatVersion}, so firnlake can show only its schema and history. Use it with another engine.`,
    { table: name },
  )
}

/** All of a table's history at once. */
export async function wholeHistory({ history }: TableState): Promise<HistoryContent> {
  return { snapshots: await history.snapshots(), log: await history.log(), refs: await history.refs() }
}

/**
 * The snapshot log without a removed snapshot or anything before it. If the log A, B, C lost only B, travel to
 * B's time would wrongly find A. See `snapshot-log` in https://iceberg.apache.org/spec/#table-metadata-fields
 */
export function logAfterRemoval<Entry>(log: readonly Entry[], isRemoved: (entry: Entry) => boolean): Entry[] {
  return log.slice(log.findLastIndex(isRemoved) + 1)
}

/** How to correct logged times that lie in the future because a writer's clock ran ahead. */
export interface TimeCorrection {
  /** Any time after this is wrong. */
  readonly nowMs: number
  /** The time to use for the log's last entries, which no true time follows. */
  readonly landedMs: number
}

/** A log in which each wrong time is replaced by the next right one, since its commit cannot have been later. */
export function withCorrectTimes<Entry extends { readonly timestampMs: number }>(
  log: readonly Entry[],
  { nowMs, landedMs }: TimeCorrection,
): Entry[] {
  let nextMs = landedMs
  return log
    .toReversed()
    .map((entry) => {
      if (entry.timestampMs <= nowMs) nextMs = entry.timestampMs
      return { ...entry, timestampMs: nextMs }
    })
    .reverse()
}
