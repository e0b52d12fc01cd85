import { type Ancestor, type TableState, walkAncestry } from './history.js'
import type { Snapshot } from './snapshot.js'

// Thinning removes snapshots from the middle of a history, and the specification then loses two things. A snapshot
// names a parent that is gone, and the snapshot log drops all that comes before a removed entry. Other engines get
// just that, and reach a kept snapshot by its id. Two table properties hold what firnlake needs to do better.

/** Pairs `<snapshot>:<ancestor>`, for each snapshot whose parent was thinned: its nearest ancestor that was kept. */
export const ANCESTORS_PROPERTY = 'firnlake.thinned.ancestors'
/** The entries that the snapshot log lost, as `<time>:<snapshot>`. A time alone begins a stretch that was thinned. */
export const LOG_PROPERTY = 'firnlake.thinned.log'
/** In a snapshot's summary, the branch that a writer committed it to. No other snapshot is ever thinned. */
export const WRITER_MEMBER = 'firnlake.writer'

/** The moment at which a snapshot became current. Without a snapshot, the start of a stretch that was thinned. */
export interface KeptLogEntry {
  readonly timestampMs: number
  readonly snapshotId: bigint | undefined
}

type HasMetadata = Pick<TableState, 'metadata'>

/** For each snapshot whose parent was thinned, its nearest ancestor that was kept. */
export function keptAncestors({ metadata }: HasMetadata): Map<bigint, bigint> {
  const pairs = (metadata.properties[ANCESTORS_PROPERTY] ?? '').matchAll(/(-?\d+):(-?\d+)/g)
  return new Map(Array.from(pairs, ([, id, ancestorId]) => [BigInt(id!), BigInt(ancestorId!)]))
}

/** The entries that thinning cut off the snapshot log, oldest first. */
export function thinnedLog({ metadata }: HasMetadata): KeptLogEntry[] {
  const entries = (metadata.properties[LOG_PROPERTY] ?? '').matchAll(/(\d+)(?::(-?\d+))?/g)
  return Array.from(entries, ([, time, id]) => ({
    timestampMs: Number(time),
    snapshotId: id === undefined ? undefined : BigInt(id),
  }))
}

/** The inverse of `keptAncestors` and `thinnedLog`. A property with nothing to hold is empty. */
export function thinnedProperties(
  ancestors: ReadonlyMap<bigint, bigint>,
  log: readonly KeptLogEntry[],
): Record<string, string> {
  return {
    [ANCESTORS_PROPERTY]: Array.from(ancestors, (pair) => pair.join(':')).join(','),
    [LOG_PROPERTY]: log
      .map(({ timestampMs, snapshotId }) =>
        snapshotId === undefined ? timestampMs : `${timestampMs}:${snapshotId}`,
      )
      .join(','),
  }
}

/** The snapshot log, after what thinning cut off it. Another engine may have expired a snapshot of that first part. */
export async function keptLog(table: TableState): Promise<readonly KeptLogEntry[]> {
  const [cutOff, log] = [thinnedLog(table), await table.history.log()]
  const last = cutOff.at(-1)
  // A REST server may take only the removed entries out of the log, as PyIceberg does.
  return last ? [...cutOff, ...log.filter(({ timestampMs }) => timestampMs >= last.timestampMs)] : log
}

/** A table's snapshots by id, each with its nearest kept ancestor as its parent. */
export async function keptSnapshots(table: TableState): Promise<Map<bigint, Snapshot>> {
  const ancestors = keptAncestors(table)
  return new Map(
    (await table.history.snapshots()).map((snapshot) => {
      const parentId = ancestors.get(snapshot.snapshotId)
      return [snapshot.snapshotId, parentId === undefined ? snapshot : { ...snapshot, parentId }]
    }),
  )
}

/** As `history.ancestry`, but it goes on across thinned stretches. */
export async function keptAncestry(table: TableState, id: bigint): Promise<Ancestor[]> {
  return isThinned(table) ? walkAncestry(id, await keptSnapshots(table)) : table.history.ancestry(id)
}

/** As `history.descendsFrom`, but it goes on across thinned stretches. */
export async function descendsFrom(table: TableState, id: bigint, ancestorId: bigint): Promise<boolean> {
  if (await table.history.descendsFrom(id, ancestorId)) return true
  return (
    isThinned(table) && (await keptAncestry(table, id)).some(({ snapshotId }) => snapshotId === ancestorId)
  )
}

/** Whether any stretch of a table's retained history has been thinned. */
export function isThinned({ metadata }: HasMetadata): boolean {
  return metadata.properties[ANCESTORS_PROPERTY] !== undefined
}
