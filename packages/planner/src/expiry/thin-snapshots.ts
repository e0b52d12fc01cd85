import { type TableState, walkAncestry } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH, type Snapshot } from '@firnlake/format/metadata/snapshot'
import { keptLog, keptSnapshots, WRITER_MEMBER } from '@firnlake/format/metadata/thinned-history'
import { keepsParentsRows } from '@firnlake/format/snapshot/summary'
import { formerHeads } from '@firnlake/format/update/former-ref-heads'
import { NO_CHANGE, type Operation } from '@firnlake/format/update/operation'
import { groupBy } from '@firnlake/model/collections'
import { RECENT_MS, spansKeptMoment } from '@firnlake/model/kept-moments'
import { settings } from '@firnlake/model/properties/table-properties'
import { unreadSnapshots } from '../consumers/unread-snapshots.js'
import { removeSnapshots, unmovedRefs } from './remove-snapshots.js'

/**
 * Every commit writes the whole list of snapshots, so even the last minutes keep at most 500. They keep fewer where
 * summaries are long, as with a `txn` application for each of 100 Kafka partitions.
 */
const RECENT = { least: 20, most: 500, summaryBytes: 384 * 1024 } as const
/** Thinning rewrites and indexes the whole history, so it waits until it can take this many, and this share. */
const WORTHWHILE = { count: 32, share: 0.25 } as const

/** What thinning takes from a table. */
export interface Thinned {
  readonly snapshots: readonly Snapshot[]
  /** The kept snapshots on either side of each stretch. A file lives through consecutive snapshots, so if it is still needed, one of these lists it. */
  readonly neighbours: readonly Snapshot[]
}

/** Removes the snapshots that writers made and no kept moment needs. It deletes no file, and each attempt decides afresh. */
export function thinSnapshots(nowMs: number, onPlanned: (thinned: Thinned) => void): Operation {
  return {
    async plan(table) {
      const byId = await keptSnapshots(table)
      const thinnable = await findThinnable(table, byId, nowMs)
      const isWorthwhile = thinnable.length >= Math.max(WORTHWHILE.count, WORTHWHILE.share * byId.size)
      const snapshots = isWorthwhile ? thinnable : []
      const removed = new Set<bigint | undefined>(snapshots.map(({ snapshotId }) => snapshotId))
      const parents = new Set(snapshots.map(({ parentId }) => parentId))
      const neighbours = [...byId.values()].filter(
        ({ snapshotId, parentId }) =>
          !removed.has(snapshotId) && (removed.has(parentId) || parents.has(snapshotId)),
      )
      onPlanned({ snapshots, neighbours })
      if (!isWorthwhile) return NO_CHANGE
      return {
        updates: await removeSnapshots(table, byId, snapshots, 'thinning'),
        requirements: await unmovedRefs(table),
      }
    },
  }
}

async function findThinnable(
  table: TableState,
  byId: ReadonlyMap<bigint, Snapshot>,
  nowMs: number,
): Promise<Snapshot[]> {
  if (byId.size < WORTHWHILE.count || !settings.gcEnabled(table.metadata.properties)) return []
  const all = [...byId.values()]
  const children = groupBy(all, ({ parentId }) => parentId)
  const undoPoints = [
    ...(await heldByRefs(table, byId)),
    ...beforeOtherCommits(byId),
    ...(await aroundRollbacks(table, byId)),
  ]
  const pinned = new Set([
    ...undoPoints.flatMap((id) => [id, lastWriteUpTo(id, byId)]),
    ...(await heldByConsumers(table, nowMs)),
    ...formerHeads(table).keys(),
  ])
  const fitting = RECENT.summaryBytes / JSON.stringify(all.at(-1)!.summary ?? {}).length
  const firstRecent = all.length - Math.max(RECENT.least, Math.min(fitting, RECENT.most))
  return all.filter((snapshot, index) => {
    const { snapshotId, parentId, timestampMs } = snapshot
    const [child, otherChild] = children.get(snapshotId) ?? []
    // The ends of a line and its forks stay, so that each thinned stretch has one kept snapshot on either side.
    if (!child || otherChild || parentId === undefined || !byId.has(parentId) || pinned.has(snapshotId))
      return false
    if (writersBranch(snapshot) === undefined) return false
    const isRecent = index >= firstRecent && child.timestampMs > nowMs - RECENT_MS
    return !isRecent && !spansKeptMoment(timestampMs, child.timestampMs, nowMs)
  })
}

function writersBranch(snapshot: Snapshot): string | undefined {
  return snapshot.summary?.[WRITER_MEMBER]
}

/** The snapshot just before any commit but a writer's is what undoes that commit. A new schema counts as one. */
function beforeOtherCommits(byId: ReadonlyMap<bigint, Snapshot>): bigint[] {
  return [...byId.values()].flatMap((child) => {
    const parent = child.parentId === undefined ? undefined : byId.get(child.parentId)
    const runsOn =
      !parent || (writersBranch(child) === writersBranch(parent) && child.schemaId === parent.schemaId)
    return runsOn ? [] : parent.snapshotId
  })
}

/** Goes back over a writer's compactions, since it is the id or time of a write that a user knows. */
function lastWriteUpTo(snapshotId: bigint, byId: ReadonlyMap<bigint, Snapshot>): bigint {
  let snapshot = byId.get(snapshotId)
  while (snapshot?.parentId !== undefined && writersBranch(snapshot) && keepsParentsRows(snapshot))
    snapshot = byId.get(snapshot.parentId)
  return snapshot?.snapshotId ?? snapshotId
}

/** Tagged snapshots, and as many of each branch's as it has to keep. */
async function heldByRefs(table: TableState, byId: ReadonlyMap<bigint, Snapshot>): Promise<bigint[]> {
  const fallback = settings.minSnapshotsToKeep(table.metadata.properties)
  return [...(await table.history.refs()).values()].flatMap(
    ({ type, snapshotId, minSnapshotsToKeep = fallback }) =>
      type === 'tag'
        ? snapshotId
        : walkAncestry(snapshotId, byId)
            .slice(0, minSnapshotsToKeep)
            .map((each) => each.snapshotId),
  )
}

/** The snapshots that `main` went from and to by anything but a writer's commit, as by a rollback or a fast-forward. */
async function aroundRollbacks(table: TableState, byId: ReadonlyMap<bigint, Snapshot>): Promise<bigint[]> {
  const log = await keptLog(table)
  const seen = new Set<Snapshot>()
  return log.flatMap(({ snapshotId }, index) => {
    const [snapshot, previous] = [snapshotId === undefined ? undefined : byId.get(snapshotId), log[index - 1]]
    if (!snapshot) return []
    const isNew = !seen.has(snapshot) && snapshot.timestampMs >= (previous?.timestampMs ?? 0)
    seen.add(snapshot)
    if (isNew && writersBranch(snapshot) === MAIN_BRANCH) return []
    return [snapshot.snapshotId, previous?.snapshotId ?? snapshot.snapshotId]
  })
}

/** Each consumer's position, and its next commits. A stalled consumer must not make every commit rewrite a week of snapshots. */
function heldByConsumers(table: TableState, nowMs: number): Promise<bigint[]> {
  return unreadSnapshots(table, nowMs, settings.consumerMaxUnmergedCommits(table.metadata.properties))
}
