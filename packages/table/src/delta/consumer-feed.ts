import type { DeltaResult } from '@firnlake/delta/commit/commit'
import { type Consumer, consumerTxns, findConsumer } from '@firnlake/delta/commit/consumers'
import { commitInfo, type DeltaOperation } from '@firnlake/delta/commit/operation'
import { commitTime } from '@firnlake/delta/log/commit-times'
import type { DeltaState } from '@firnlake/delta/log/state'
import { actionsOf, type Txn } from '@firnlake/delta/protocol/actions'
import { FirnlakeError, ignoring, show } from '@firnlake/model/errors'
import {
  type ConsumerFeed,
  type ConsumerStart,
  consumerGone,
  type Delivery,
} from '../adapter/position-store.js'
import type { CommitRange, RangeCommit } from '../adapter/table-adapter.js'
import { requireOutsideRerun } from '../transaction/reruns.js'
import type { DeltaAdapter } from './delta-adapter.js'

/** A reader holds this many commits at a time. */
export const COMMITS_PER_PAGE = 256
/** A commit's `txn` version is the table's version, with the consumer's count of resets above these bits. */
const VERSION_BITS = 40n

/** The commits of a running consumer of a Delta Lake table. */
export class VersionFeed implements ConsumerFeed {
  readonly tableId: string
  readonly #table: DeltaAdapter
  /** The consumer as it was when it started. */
  readonly #consumer: Consumer
  /** The last version that was handed out or passed over. `undefined` until the start has been. */
  #reached: number | undefined
  #delivered: bigint | undefined
  /** The commits that follow, last first. */
  #ahead: RangeCommit[] = []
  #end: CommitRange['end'] | undefined

  constructor(table: DeltaAdapter, state: DeltaState, consumer: Consumer) {
    const { position, stage } = consumer
    this.tableId = state.metadata.id
    this.#table = table
    this.#consumer = consumer
    this.#reached = stage === 'start' ? undefined : position
    this.#delivered = stage === 'acknowledged' ? this.#txnVersion(position) : undefined
  }

  async next(): Promise<Delivery | undefined> {
    if (this.#reached === undefined) return this.#start()
    const latest = await this.#table.operations.current()
    this.#stored(latest)
    for (;;) {
      // Thinning may have merged the rest of the page since it was read.
      const next = this.#ahead.at(-1)
      if (!next || !(await this.#table.log.commit(next.version!))) {
        if (this.#reached >= latest.version) return undefined
        const range = await nextPage(this.#table, { from: this.#reached })
        // A power cut would give the number of an unflushed commit to another, which the sink would then skip.
        await this.#table.log.flushSeen()
        this.#ahead = range.commits.toReversed()
        this.#end = range.end
      }
      const commit = this.#ahead.pop()!
      this.#reached = commit.version!
      if (commit.keepsRows) continue
      // A consumer that began at an empty table gets all of its rows with the first commit.
      const start =
        this.#delivered === undefined
          ? await this.#table.log.at(this.#consumer.position).catch(ignoring('SNAPSHOT_EXPIRED'))
          : undefined
      return this.#deliver(commit, this.#end!, start?.files().live.size === 0)
    }
  }

  /** All rows of the version that the consumer was made at. The commit after that one made it, and so dates it. */
  async #start(): Promise<Delivery> {
    const { position: version } = this.#consumer
    const end = await this.#table.resolve({ version })
    await this.#table.log.flushSeen()
    const commit: RangeCommit = {
      snapshotId: null,
      version,
      timestampMs: (await commitTime(this.#table.log, version + 1)) ?? 0,
      operation: null,
      keepsRows: false,
      diff: async (predicate, signal) => ({
        removed: [],
        added: (await end.plan(predicate, signal)).tasks,
        altered: [],
      }),
    }
    this.#reached = version
    return this.#deliver(commit, end, true)
  }

  #deliver(commit: RangeCommit, end: CommitRange['end'], isStart: boolean): Delivery {
    const [position, previous] = [commit.version!, this.#delivered]
    this.#delivered = this.#txnVersion(position)
    return {
      commit,
      end,
      version: this.#delivered,
      previous,
      isStart,
      ack: () => this.#acknowledge(position),
    }
  }

  async #acknowledge(position: number): Promise<void> {
    const [{ log }, { name }] = [this.#table, this.#consumer]
    await commitTxns(this.#table, 'ACKNOWLEDGE', { consumer: name }, async (latest) => {
      const stored = this.#stored(latest)
      if (position <= stored.position && stored.stage !== 'start') return []
      // Nothing could be read from a position that is gone, while the old one is still kept.
      if (position > stored.position && !(await log.commit(position)))
        throw new FirnlakeError(
          'SNAPSHOT_EXPIRED',
          `The consumer ${show(name)} of ${log.name} cannot acknowledge version ${position}, which is no longer kept. Call consume again to go on from its last acknowledgement, and acknowledge more often.`,
          { table: log.name, version: position },
        )
      return consumerTxns({ ...stored, position, stage: 'acknowledged' })
    })
  }

  #txnVersion(version: number): bigint {
    return (this.#consumer.resets << VERSION_BITS) | BigInt(version)
  }

  #stored(latest: DeltaState): Consumer {
    const { name, resets } = this.#consumer
    const stored = latest.metadata.id === this.tableId ? findConsumer(latest, name) : undefined
    if (stored?.resets === resets) return stored
    throw consumerGone(this.#table.name, name, stored ? 'reset' : 'dropped')
  }
}

/** The next commits. A page is read in the schema of its last version, so it runs on to the latest if that has another. */
export async function nextPage(table: DeltaAdapter, start: ConsumerStart): Promise<CommitRange> {
  const page = await table.commitsSince({ ...start, limit: COMMITS_PER_PAGE })
  if (page.commits.length < COMMITS_PER_PAGE) return page
  const [last, latest] = [await table.log.at(page.end.version!), await table.operations.current()]
  return last.metadata.schemaString === latest.metadata.schemaString ? page : table.commitsSince(start)
}

/** Commits `txn` actions alone, if there are any. Each attempt works them out from the latest version. */
export function commitTxns(
  { operations }: DeltaAdapter,
  operation: string,
  parameters: Readonly<Record<string, string>>,
  txnsFor: (latest: DeltaState) => Txn[] | Promise<Txn[]>,
): Promise<DeltaResult> {
  requireOutsideRerun(operations)
  const plan: DeltaOperation['plan'] = async (latest) => {
    const txns = await txnsFor(latest)
    const info = commitInfo(latest.version, { operation, parameters })
    return txns.length > 0 ? actionsOf({ txns, info }) : undefined
  }
  return operations.commit({ canRunAgain: () => false, prepare: async () => ({ plan }) })
}
