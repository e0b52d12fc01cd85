import { logAfterRemoval, type TableState, walkAncestry } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import {
  type KeptLogEntry,
  keptAncestors,
  keptLog,
  thinnedLog,
  thinnedProperties,
} from '@firnlake/format/metadata/thinned-history'
import { propertyUpdates, type Requirement, type Update } from '@firnlake/format/update/operation'

/** Expiry ends a history sooner. Thinning leaves gaps in it, which firnlake can see across. */
type Removal = 'expiry' | 'thinning'

/**
 * The updates that remove snapshots, and bring the record of thinned history up to date.
 * @param byId The table's `keptSnapshots`.
 */
export async function removeSnapshots(
  table: TableState,
  byId: ReadonlyMap<bigint, Snapshot>,
  snapshots: readonly Snapshot[],
  removal: Removal,
): Promise<Update[]> {
  const removed = new Map(snapshots.map((snapshot) => [snapshot.snapshotId, snapshot]))
  const isGone = (id: bigint | undefined): boolean => id === undefined || removed.has(id) || !byId.has(id)

  const ancestors = keptAncestors(table)
  for (const { snapshotId, parentId } of removal === 'thinning' ? byId.values() : []) {
    const oldest =
      isGone(snapshotId) || parentId === undefined ? undefined : walkAncestry(parentId, removed).at(-1)
    if (oldest?.parentId !== undefined) ancestors.set(snapshotId, oldest.parentId)
  }
  for (const [id, ancestorId] of ancestors) if (isGone(id) || isGone(ancestorId)) ancestors.delete(id)

  const cutOff = await (removal === 'thinning' ? withGaps : afterExpiry)(table, isGone)
  const { properties } = table.metadata
  const changed = Object.entries(thinnedProperties(ancestors, cutOff)).filter(
    ([key, text]) => text !== (properties[key] ?? ''),
  )
  const updates: Update[] = propertyUpdates(
    changed.filter(([, text]) => text !== ''),
    changed.flatMap(([key, text]) => (text === '' ? key : [])),
  )
  if (removed.size > 0) updates.unshift({ action: 'remove-snapshots', snapshotIds: [...removed.keys()] })
  return updates
}

/** What a removal requires: that no ref has moved, perhaps to a snapshot that it takes. */
export async function unmovedRefs({ history }: TableState): Promise<Requirement[]> {
  return Array.from(await history.refs(), ([ref, { snapshotId }]) => ({
    type: 'assert-ref-snapshot-id',
    ref,
    snapshotId,
  }))
}

type IsGone = (id: bigint | undefined) => boolean

/** The log as far as the last snapshot that goes, with one entry for each run of those. */
async function withGaps(table: TableState, isGone: IsGone): Promise<KeptLogEntry[]> {
  const log = await keptLog(table)
  const marked = log
    .slice(0, log.findLastIndex(({ snapshotId }) => isGone(snapshotId)) + 1)
    .map(({ timestampMs, snapshotId }) => ({
      timestampMs,
      snapshotId: isGone(snapshotId) ? undefined : snapshotId,
    }))
  return marked.filter(({ snapshotId }, index) => (snapshotId ?? marked[index - 1]?.snapshotId) !== undefined)
}

/** What is left of the entries that thinning cut off, once the log starts after the last expired snapshot. */
async function afterExpiry(table: TableState, isGone: IsGone): Promise<KeptLogEntry[]> {
  const cutOff = thinnedLog(table)
  if (cutOff.length === 0) return []
  const log = await keptLog(table)
  const left = logAfterRemoval(log, ({ snapshotId }) => snapshotId !== undefined && isGone(snapshotId))
  const rest = cutOff.slice(log.length - left.length)
  return rest[0]?.snapshotId === undefined ? rest.slice(1) : rest
}
