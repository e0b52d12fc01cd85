import type { TableState } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH, type Snapshot } from '@firnlake/format/metadata/snapshot'
import { type Change, joinChanges, type Operation } from '@firnlake/format/update/operation'
import { settings } from '@firnlake/model/properties/table-properties'
import { type Consumer, consumersOf, saveConsumer } from './consumer-records.js'
import { type Step, stepsAfter } from './consumer-steps.js'
import { forgetCorrections } from './log-places.js'

/** What a consumer has yet to read. */
export interface Backlog {
  readonly steps: readonly Step[]
  /** When the oldest commit that it has yet to read landed. */
  readonly sinceMs: number | undefined
  /** Whether it has passed its limit, or its position is gone. */
  readonly isExpired: boolean
}

/** The snapshot at a consumer's position, if it has one and that has not expired. */
export async function snapshotAt(table: TableState, consumer: Consumer): Promise<Snapshot | undefined> {
  const { snapshotId, thinned } = consumer
  return snapshotId === undefined ? undefined : ((await table.history.snapshot(snapshotId)) ?? thinned)
}

/** Works out what a consumer has yet to read. */
export async function backlogOf(table: TableState, consumer: Consumer, nowMs: number): Promise<Backlog> {
  const { branch, snapshotId, unreadSinceMs } = consumer
  const at = await snapshotAt(table, consumer)
  const steps = await stepsAfter(table, branch, consumer, at)
  const firstMs = steps.find(({ keepsRows }) => !keepsRows)?.timestampMs
  // A consumer whose branch was dropped can read nothing, and must not hold its snapshot for ever.
  const isStranded = branch !== MAIN_BRANCH && !(await table.history.ref(branch))
  const sinceMs = isStranded || firstMs !== undefined ? (unreadSinceMs ?? firstMs ?? nowMs) : undefined
  const isLate = nowMs - (sinceMs ?? nowMs) > settings.consumerMaxLagMs(table.metadata.properties)
  return { steps, sinceMs, isExpired: isLate || (snapshotId !== undefined && !at) }
}

/** The highest version that a consumer can have given out. Its sink may have recorded one that it never acknowledged. */
export async function highestVersion(table: TableState, consumer: Consumer): Promise<bigint> {
  const steps = await stepsAfter(table, consumer.branch, consumer, await snapshotAt(table, consumer))
  return (steps.at(-1)?.position ?? consumer).version
}

/**
 * Of each consumer that has not expired, the snapshot at its position and those that it has yet to read. `limit` counts
 * from the first that changes rows, since a consumer passes over compactions without acknowledging them.
 */
export async function unreadSnapshots(table: TableState, nowMs: number, limit = Infinity): Promise<bigint[]> {
  const lists: (bigint | undefined)[][] = []
  for (const consumer of consumersOf(table)) {
    const { steps, isExpired } = await backlogOf(table, consumer, nowMs)
    const unread = steps.slice(0, countIdle(steps) + limit).map(({ snapshot }) => snapshot.snapshotId)
    if (!isExpired) lists.push([consumer.snapshotId], unread)
  }
  return lists.flat().filter((id) => id !== undefined)
}

/** How many steps come before the first that changes rows. */
function countIdle(steps: readonly Step[]): number {
  const first = steps.findIndex(({ keepsRows }) => !keepsRows)
  return first < 0 ? steps.length : first
}

/**
 * Lets go of what no consumer needs. Plan it before an expiry. It moves each position over commits that change no row,
 * or an idle consumer would keep the files that a compaction replaced, and drops the tag of a consumer past its limit.
 */
export function tidyConsumers(nowMs: number): Operation {
  return {
    async plan(table) {
      const consumers = consumersOf(table)
      const places = consumers.map(({ logged }) => logged)
      const changes: Change[] = [await forgetCorrections(table, places)]
      for (const consumer of consumers) {
        const { steps, sinceMs, isExpired } = await backlogOf(table, consumer, nowMs)
        const count = countIdle(steps)
        const [idle, next] = [steps[count - 1], steps[count]]
        // While another engine expires the oldest unread commits, those that are left would never reach the limit.
        const mayForget = isExpired || !next || next.kind === 'gap'
        const moved = idle && { ...idle.position, thinned: undefined }
        const unreadSinceMs = mayForget ? sinceMs : consumer.unreadSinceMs
        changes.push(await saveConsumer(table, { ...consumer, ...moved, unreadSinceMs }, !isExpired))
      }
      return joinChanges(...changes)
    },
  }
}
