import type { SnapshotId } from '@firnlake/model/arguments/versions'
import { FirnlakeError, show } from '@firnlake/model/errors'
import type { AlterResult, CommitRange, RangeCommit, RangeSelector } from './table-adapter.js'

/** Where a format keeps its consumers and `txn` applications, and how it moves a reader on through its commits. */
export interface PositionStore {
  /** A function that gives the next commits each time that it is called, or none if there are none yet. */
  follow(start: Pick<RangeSelector, 'from' | 'branch'>): () => Promise<CommitRange>
  /** Makes the consumer if it is new, and reads on from its position. */
  consume(name: string, start: ConsumerStart): Promise<ConsumerFeed>
  consumers(): Promise<ConsumerStanding[]>
  resetConsumer(name: string, from: SnapshotId): Promise<AlterResult>
  dropConsumer(name: string): Promise<AlterResult>
  txnVersions(branch: string | undefined): Promise<Map<string, bigint>>
  /** Sets an application's version, or with `undefined` forgets the application. */
  setTxnVersion(appId: string, version: bigint | undefined, branch: string | undefined): Promise<AlterResult>
}

/** Where a new consumer starts: after a commit, or with `null` at the present rows. */
export type ConsumerStart = Pick<RangeSelector, 'from' | 'branch'>

/** The commits of one running consumer. */
export interface ConsumerFeed {
  /** Tells the table from all others, whatever their names. */
  readonly tableId: string
  /** The next commit that may change rows, if there is one yet. */
  next(): Promise<Delivery | undefined>
}

/** A commit as a consumer gets it. */
export interface Delivery {
  readonly commit: RangeCommit
  /** The version in whose schema its rows are read. */
  readonly end: CommitRange['end']
  /** Rises with each commit and each reset. No two states of the table share one. */
  readonly version: bigint
  /** The version of the commit that came before. `undefined` for the first since the consumer was made or reset. */
  readonly previous: bigint | undefined
  /** Whether it holds all the table's rows, as inserts. */
  readonly isStart: boolean
  ack(): Promise<void>
}

/** Where a consumer stands. */
export interface ConsumerStanding {
  readonly name: string
  readonly snapshotId: bigint | null
  readonly version?: number
  readonly unreadCommits: number
  /** When the oldest commit that it has yet to read landed. */
  readonly sinceMs: number | undefined
  readonly maxLagMs: number
  readonly isExpired: boolean
}

/** The error for a name that no consumer of the table has. */
export function consumerNotFound(table: string, name: string): FirnlakeError {
  return new FirnlakeError(
    'CONSUMER_NOT_FOUND',
    `Table ${table} has no consumer ${show(name)}. Its consumers() lists those that it has.`,
    { table },
  )
}

/** The error for a running consumer, or one of its commits, after the consumer was reset or dropped. */
export function consumerGone(table: string, name: string, fate: 'reset' | 'dropped'): FirnlakeError {
  return new FirnlakeError(
    'CONSUMER_NOT_FOUND',
    `The consumer ${show(name)} of ${table} was ${fate} while it ran, so its earlier commits cannot be acknowledged or followed by others. Call consume again to start from ${fate === 'reset' ? 'its new position' : 'scratch'}.`,
    { table },
  )
}
