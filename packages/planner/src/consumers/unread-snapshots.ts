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

/** For each consumer that is within its limit: the snapshot at its position, and then those it has yet to read, in order. */
export async function unreadSnapshots(table: TableState, nowMs: number): Promise<(readonly bigint[])[]> {
  const lists: bigint[][] = []
  for (const consumer of consumersOf(table)) {
    const { steps, isExpired } = await backlogOf(table, consumer, nowMs)
    const ids = [consumer.snapshotId, ...steps.map(({ snapshot }) => snapshot.snapshotId)]
    if (!isExpired) lists.push([...new Set(ids)].filter((id) => id !== undefined))
  }
  return lists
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
        const first = steps.findIndex(({ keepsRows }) => !keepsRows)
        const idle = (first < 0 ? steps : steps.slice(0, first)).at(-1)
        // While another engine expires the oldest unread commits, those that are left would never reach the limit.
        const mayForget = isExpired || first < 0 || steps[first]!.kind === 'gap'
        const moved = idle && { ...idle.position, thinned: undefined }
        const unreadSinceMs = mayForget ? sinceMs : consumer.unreadSinceMs
        changes.push(await saveConsumer(table, { ...consumer, ...moved, unreadSinceMs }, !isExpired))
      }
      return joinChanges(...changes)
    },
  }
}
