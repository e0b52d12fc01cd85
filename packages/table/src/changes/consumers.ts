import { checkOptions, checkText } from '@firnlake/model/arguments/checks'
import type { SnapshotId } from '@firnlake/model/arguments/versions'
import { invalidArgument, show } from '@firnlake/model/errors'
import { compareDatums } from '@firnlake/model/values/datum'
import type { AlterResult, TableAdapter } from '../adapter/table-adapter.js'
import { requireNoTransaction } from '../adapter/table-operations.js'

const MAX_NAME_LENGTH = 200

/** Where a consumer stands. */
export interface ConsumerInfo {
  readonly name: string
  /** The snapshot that it has read up to. `null` before its first, and on Delta Lake. */
  readonly snapshotId: bigint | null
  /** On Delta Lake, the version that it has read up to, if any. */
  readonly version?: number
  readonly unreadCommits: number
  /** The age of the oldest commit that it has yet to read, or 0. */
  readonly lagMs: number
  /** The lag up to which upkeep keeps what it has yet to read. */
  readonly maxLagMs: number
  /** Whether it has passed that limit, or its position is gone. */
  readonly isExpired: boolean
}

/** Where a consumer starts again. */
export interface ResetConsumerOptions {
  /** After this snapshot, or Delta Lake version. Default: with the table's present rows, as inserts. */
  readonly from?: SnapshotId
}

/** `table.consumers` */
export async function listConsumers(table: TableAdapter): Promise<ConsumerInfo[]> {
  const standings = await table.positions.consumers()
  const nowMs = table.operations.runtime.now()
  return standings
    .map(({ sinceMs = nowMs, maxLagMs, isExpired, ...position }) => ({
      ...position,
      lagMs: Math.max(Math.round(nowMs - sinceMs), 0),
      maxLagMs,
      isExpired,
    }))
    .sort((a, b) => compareDatums(a.name, b.name))
}

/** `table.resetConsumer` */
export async function resetConsumer(
  table: TableAdapter,
  name: string,
  options: ResetConsumerOptions,
): Promise<AlterResult> {
  checkConsumerCall(table, 'resetConsumer', name)
  checkOptions('resetConsumer', options, ['from'])
  return table.positions.resetConsumer(name, options.from ?? null)
}

/** `table.dropConsumer` */
export async function dropConsumer(table: TableAdapter, name: string): Promise<AlterResult> {
  checkConsumerCall(table, 'dropConsumer', name)
  return table.positions.dropConsumer(name)
}

/** Checks a consumer's name, and that the handle can commit its position. */
export function checkConsumerCall({ operations }: TableAdapter, call: string, name: string): void {
  checkText(`The consumer's name in ${call}`, name)
  if (name.length > MAX_NAME_LENGTH || /\p{Cc}/u.test(name))
    throw invalidArgument(
      `A consumer's name has at most ${MAX_NAME_LENGTH} characters and no control character, but got ${show(name)}.`,
    )
  operations.requireWritable()
  requireNoTransaction(operations, call)
}
