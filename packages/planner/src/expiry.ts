import {
  FirnlakeError,
  MAIN_BRANCH,
  type Operation,
  type Snapshot,
  type TableState,
  type Update,
} from '@firnlake/format'
import { settings, walkAncestry } from '@firnlake/format/internal'

/** What a call to expire says. The table's properties fill in the rest, and a branch's own settings override both. */
export interface Retention {
  readonly olderThanMs?: number
  readonly retainLast?: number
  /** Also keeps what has been a branch's head since this time, or since the cutoff if that is later. */
  readonly headSinceMs?: number
}

/** What expiry would take from a table. */
export interface Expired {
  readonly snapshots: readonly Snapshot[]
  readonly refs: readonly string[]
}

/** Raises `GC_DISABLED` for a table whose files something else may be using. */
export function requireGcEnabled({
  name,
  metadata,
}: {
  readonly name: string
  readonly metadata: Pick<TableState['metadata'], 'properties'>
}): void {
  if (settings.gcEnabled(metadata.properties)) return
  throw new FirnlakeError(
    'GC_DISABLED',
    `Table ${name} has gc.enabled=false, which says that its files may be shared, so none can be deleted. Remove the property if that is no longer so.`,
    { table: name },
  )
}

/** The snapshots and refs that retention no longer covers. */
async function findExpired(table: TableState, retention: Retention, nowMs: number): Promise<Expired> {
  requireGcEnabled(table)
  const { properties } = table.metadata
  const cutoffMs = retention.olderThanMs ?? nowMs - settings.maxSnapshotAgeMs(properties)
  const all = await table.history.snapshots()
  const byId = new Map(all.map((snapshot) => [snapshot.snapshotId, snapshot]))

  const refs: string[] = []
  const kept = new Set<Snapshot>()
  const onBranches = new Set<Snapshot>()
  for (const [name, ref] of await table.history.refs()) {
    const head = byId.get(ref.snapshotId)
    const maxAgeMs = Number(ref.maxRefAgeMs ?? settings.maxRefAgeMs(properties))
    if (name !== MAIN_BRANCH && (!head || nowMs - head.timestampMs > maxAgeMs)) refs.push(name)
    else if (head) {
      kept.add(head)
      if (ref.type === 'tag') continue
      const line = walkAncestry(head.snapshotId, byId)
      const least = ref.minSnapshotsToKeep ?? retention.retainLast ?? settings.minSnapshotsToKeep(properties)
      const ownCutoffMs = ref.maxSnapshotAgeMs === undefined ? cutoffMs : nowMs - Number(ref.maxSnapshotAgeMs)
      const headSinceMs = Math.max(ownCutoffMs, retention.headSinceMs ?? Infinity)
      const firstMiss = line.findIndex(
        ({ timestampMs }, depth) =>
          depth >= least && timestampMs < ownCutoffMs && (line[depth - 1]?.timestampMs ?? 0) < headSinceMs,
      )
      for (const snapshot of line) onBranches.add(snapshot)
      for (const snapshot of firstMiss < 0 ? line : line.slice(0, firstMiss)) kept.add(snapshot)
    }
  }
  const isExpired = (snapshot: Snapshot): boolean =>
    !kept.has(snapshot) && (onBranches.has(snapshot) || snapshot.timestampMs < cutoffMs)
  return { snapshots: all.filter(isExpired), refs }
}

/** Removes what has expired from the metadata. Each attempt decides afresh, so a tag that lands first keeps its snapshot. */
export function expireSnapshots(
  retention: Retention,
  nowMs: number,
  onPlanned: (expired: Expired) => void,
): Operation {
  return {
    async plan(table) {
      const expired = await findExpired(table, retention, nowMs)
      onPlanned(expired)
      const updates = expired.refs.map((name): Update => ({ action: 'remove-snapshot-ref', name }))
      const snapshotIds = expired.snapshots.map(({ snapshotId }) => snapshotId)
      if (snapshotIds.length > 0) updates.push({ action: 'remove-snapshots', snapshotIds })
      const refs = [...(await table.history.refs())]
      return {
        updates,
        requirements: refs.map(([ref, { snapshotId }]) => ({
          type: 'assert-ref-snapshot-id',
          ref,
          snapshotId,
        })),
      }
    },
  }
}
