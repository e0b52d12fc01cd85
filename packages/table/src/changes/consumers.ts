import type { TableAdapter } from '../adapter/table-adapter.js'

/** Where a consumer stands. */
export interface ConsumerInfo {
  readonly name: string
  /** The last commit that it acknowledged. */
  readonly snapshotId: bigint | null
  readonly version?: number
  readonly unreadCommits: number
  /** The age of the oldest commit that it has yet to read, or 0. */
  readonly lagMs: number
  /** The lag up to which upkeep keeps what it has yet to read. */
  readonly maxLagMs: number
  /** Whether it has passed that limit. */
  readonly isExpired: boolean
}

export async function listConsumers(_table: TableAdapter): Promise<ConsumerInfo[]> {
  return []
}
