import { type TableState, walkAncestry } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH, type Snapshot, type SnapshotRef } from '@firnlake/format/metadata/snapshot'
import { keptSnapshots } from '@firnlake/format/metadata/thinned-history'
import { formerHeads, formerHeadUpdates } from '@firnlake/format/update/former-ref-heads'
import type { Operation, Update } from '@firnlake/format/update/operation'
import { TableDraft } from '@firnlake/format/update/table-draft'
import { FirnlakeError } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import { tidyConsumers, unreadSnapshots } from '../consumers/unread-snapshots.js'
import { headTimes } from './head-times.js'
import { removeSnapshots, unmovedRefs } from './remove-snapshots.js'

/** The caller's retention. The table's properties fill in what it leaves out, and a branch's own settings override both. */
export interface Retention {
  /** A snapshot that has been a head since this time stays. */
  readonly olderThanMs?: number
  readonly retainLast?: number
}

/** What expiry would take from a table. */
export interface Expired {
  readonly snapshots: readonly Snapshot[]
  readonly refs: readonly string[]
}

/** Raises `GC_DISABLED` for a table whose files something else may be using. */
export function requireGcEnabled(name: string, properties: Readonly<Record<string, string>>): void {
  if (settings.gcEnabled(properties)) return
  throw new FirnlakeError(
    'GC_DISABLED',
    `Table ${name} has gc.enabled=false, which says that its files may be shared, so none can be deleted. Remove the property if that is no longer so.`,
    { table: name },
  )
}

/**
 * The snapshots and refs that retention no longer covers. The specification counts a snapshot's age from its
 * commit, so on a quiet table the state before a bad write would go at once. We count from when it stopped being
 * a head, which only ever keeps more. https://iceberg.apache.org/spec/#snapshot-retention-policy
 */
async function findExpired(
  table: TableState,
  byId: ReadonlyMap<bigint, Snapshot>,
  retention: Retention,
  nowMs: number,
): Promise<Expired> {
  const { properties } = table.metadata
  requireGcEnabled(table.name, properties)
  const [all, allRefs] = [[...byId.values()], await table.history.refs()]
  const { leftMs, headUntilMs } = await headTimes(table, all, nowMs)
  const cutoffOf = (branch: SnapshotRef | undefined): number =>
    branch?.maxSnapshotAgeMs === undefined
      ? (retention.olderThanMs ?? nowMs - settings.maxSnapshotAgeMs(properties))
      : nowMs - Number(branch.maxSnapshotAgeMs)

  const noted = formerHeads(table)
  const refs: string[] = []
  const kept = new Set((await unreadSnapshots(table, nowMs)).map((id) => byId.get(id)))
  const onBranches = new Set<Snapshot>()
  for (const [name, ref] of allRefs) {
    const head = byId.get(ref.snapshotId)
    const maxAgeMs = Number(ref.maxRefAgeMs ?? settings.maxRefAgeMs(properties))
    const notedMs = (ref.maxRefAgeMs === undefined && noted.get(ref.snapshotId)) || 0
    if (name !== MAIN_BRANCH && (!head || nowMs - Math.max(head.timestampMs, notedMs) > maxAgeMs))
      refs.push(name)
    else if (head) {
      kept.add(head)
      if (ref.type === 'tag') continue
      const ancestry = walkAncestry(head.snapshotId, byId)
      const least = ref.minSnapshotsToKeep ?? retention.retainLast ?? settings.minSnapshotsToKeep(properties)
      // The snapshots in between stay too, since a rollback needs an unbroken chain of parents.
      const oldestDue = ancestry.findLastIndex((snapshot) => headUntilMs(snapshot) > cutoffOf(ref))
      for (const snapshot of ancestry) onBranches.add(snapshot)
      for (const snapshot of ancestry.slice(0, Math.max(least, oldestDue + 1))) kept.add(snapshot)
    }
  }
  // What a rollback or a dropped ref left behind is kept for as long as main's snapshots are.
  const cutoffMs = cutoffOf(allRefs.get(MAIN_BRANCH))
  const isExpired = (snapshot: Snapshot): boolean =>
    !kept.has(snapshot) && (onBranches.has(snapshot) ? leftMs : headUntilMs)(snapshot) <= cutoffMs
  return { snapshots: all.filter(isExpired), refs }
}

/** Drops the records of former heads that are gone, and sets any recorded time that is unknown or in the future to now. */
async function tidyFormerHeads(
  table: TableState,
  removed: ReadonlySet<bigint>,
  commitMs: number,
): Promise<Update[]> {
  const [future, gone]: [[bigint, number][], bigint[]] = [[], []]
  for (const [id, untilMs] of formerHeads(table)) {
    if (removed.has(id) || !(await table.history.snapshot(id))) gone.push(id)
    else if (untilMs > commitMs) future.push([id, commitMs])
  }
  return formerHeadUpdates(future, gone)
}

/**
 * Removes expired snapshots and refs from the metadata, and deletes no file. Each attempt decides afresh, so a tag
 * that lands first keeps its snapshot.
 */
export function expireSnapshots(
  retention: Retention,
  nowMs: number,
  onPlanned: (expired: Expired) => void,
): Operation {
  return {
    async plan(start, attempt) {
      const table = await TableDraft.of(start, attempt.timestampMs).apply(
        await tidyConsumers(nowMs).plan(start, attempt),
      )
      const byId = await keptSnapshots(table)
      const expired = await findExpired(table, byId, retention, nowMs)
      onPlanned(expired)
      const removed = new Set(expired.snapshots.map(({ snapshotId }) => snapshotId))
      const updates = [
        ...table.updates,
        ...expired.refs.map((name): Update => ({ action: 'remove-snapshot-ref', name })),
        ...(await removeSnapshots(table, byId, expired.snapshots, 'expiry')),
        ...(await tidyFormerHeads(table, removed, attempt.timestampMs)),
      ]
      return { updates, requirements: await unmovedRefs(start) }
    },
  }
}
