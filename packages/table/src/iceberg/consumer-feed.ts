import { schemaFor } from '@firnlake/format/evolution/former-definitions'
import type { TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { erasedMs } from '@firnlake/format/metadata/table-metadata'
import { NO_CHANGE, type Operation } from '@firnlake/format/update/operation'
import { FirnlakeError, show } from '@firnlake/model/errors'
import { misfitColumn } from '@firnlake/model/evolution/matching-ids'
import {
  type Consumer,
  findConsumer,
  type Position,
  saveConsumer,
} from '@firnlake/planner/consumers/consumer-records'
import { type Step, stepsAfter } from '@firnlake/planner/consumers/consumer-steps'
import { snapshotAt } from '@firnlake/planner/consumers/unread-snapshots'
import { requireSnapshot, resolveSnapshot } from '@firnlake/planner/history/time-travel'
import { type ConsumerFeed, consumerGone, type Delivery } from '../adapter/position-store.js'
import { differenceOf, isSuperseded } from './commit-range.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { versionOf } from './versions.js'

/** A consumer that is working through a backlog without acknowledging looks at the table again after this long. */
const RECHECK_MS = 1000

/** The commits of a running consumer of an Iceberg table. */
export class SnapshotFeed implements ConsumerFeed {
  readonly tableId: string
  readonly #table: IcebergAdapter
  /** The consumer as it was when it started. */
  readonly #consumer: Consumer
  /** After the last step that was handed out or passed over. */
  #reached: { readonly position: Position; readonly snapshot: Snapshot | undefined } | undefined
  /** The steps that follow, last first. */
  #ahead: Step[] = []
  /** The version that the steps were last checked against. */
  #seen: TableState | undefined
  #seenMs = -Infinity
  /** The metadata file of the version whose head the steps lead to. */
  #plannedOn: string | undefined

  constructor(table: IcebergAdapter, consumer: Consumer) {
    this.tableId = table.identity()
    this.#table = table
    this.#consumer = consumer
  }

  async next(): Promise<Delivery | undefined> {
    const { runtime } = this.#table.operations
    for (;;) {
      if (this.#ahead.length === 0 || Math.abs(runtime.now() - this.#seenMs) >= RECHECK_MS) {
        await this.#table.withLatest((latest) => this.#look(latest), isSuperseded)
        this.#seenMs = runtime.now()
      }
      const [step, previous] = [this.#ahead.pop(), this.#reached!.position.delivered]
      if (!step) return undefined
      this.#reached = step
      if (!step.keepsRows) return this.#deliver(step, previous)
    }
  }

  /** Checks the next steps against the latest version, and works them out anew if there are none or they have gone. */
  async #look(table: TableState): Promise<void> {
    // A REST server need not name the metadata file.
    if (table.metadataLocation !== '' && table.metadataLocation === this.#plannedOn) return
    const stored = this.#stored(table)
    if (this.#seen && erasedMs(this.#seen.metadata) !== erasedMs(table.metadata)) {
      // The snapshots in hand list files that are gone.
      const { position, snapshot: old } = this.#reached!
      const snapshot = old && (await table.history.snapshot(old.snapshotId))
      this.#reached = snapshot && { position, snapshot }
      this.#ahead = []
    }
    if (stored.version > (this.#reached?.position.version ?? -1n)) {
      // Upkeep moves a position over compactions, and then expires the snapshots behind it.
      const { snapshotId } = stored
      const snapshot =
        snapshotId === undefined
          ? undefined
          : ((await snapshotAt(table, stored)) ?? (await requireSnapshot(table, snapshotId)))
      this.#reached = { position: stored, snapshot }
      this.#ahead = []
    }
    if (!(await this.#isNextKept(table))) {
      const { position, snapshot } = this.#reached!
      await resolveSnapshot(table, { ref: stored.branch })
      this.#ahead = (await stepsAfter(table, stored.branch, position, snapshot)).reverse()
      this.#plannedOn = table.metadataLocation
    }
    this.#seen = table
  }

  /** Whether the table still has every snapshot up to that of the next step that changes rows. */
  async #isNextKept({ history }: TableState): Promise<boolean> {
    for (let at = this.#ahead.length - 1; at >= 0; at--) {
      const { snapshot, keepsRows } = this.#ahead[at]!
      if (!(await history.snapshot(snapshot.snapshotId))) return false
      if (!keepsRows) return true
    }
    return false
  }

  #deliver(step: Step, previous: bigint | undefined): Delivery {
    const [table, { storage }] = [this.#seen!, this.#table.operations]
    const { before, snapshot, timestampMs, kind, position } = step
    const schema = schemaFor(table.metadata, snapshot)
    const former = before && schemaFor(table.metadata, before)
    const misfit = former && former !== schema && misfitColumn(former, schema)
    if (misfit)
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `The changes to ${table.name} cannot be read across snapshot ${snapshot.snapshotId}, which replaced the table: the rows that it deleted do not fit the column ${show(misfit.name)}. Start afresh with resetConsumer.`,
        { table: table.name, snapshotId: snapshot.snapshotId, column: misfit.name },
      )
    const operation = kind === 'child' ? snapshot.summary?.operation : kind === 'rollback' ? kind : null
    return {
      commit: {
        ...differenceOf(storage, table, before, snapshot),
        timestampMs,
        operation: operation ?? null,
        keepsRows: false,
      },
      end: versionOf(storage, table, { snapshot, schema }),
      version: position.version,
      previous,
      isStart: before === undefined,
      ack: async () => {
        await this.#table.commit(this.#acknowledge(step))
        // Thinning spares the commits after the new position only from now on.
        this.#seenMs = -Infinity
      },
    }
  }

  #acknowledge({ position, snapshot }: Step): Operation {
    return {
      sharesSwap: true,
      plan: async (table) => {
        const stored = this.#stored(table)
        if (stored.version >= position.version) return NO_CHANGE
        const thinned = (await table.history.snapshot(snapshot.snapshotId)) ? undefined : snapshot
        return saveConsumer(table, { ...stored, ...position, thinned, unreadSinceMs: undefined })
      },
    }
  }

  #stored(table: TableState): Consumer {
    const { name, resetVersion } = this.#consumer
    const stored = findConsumer(table, name)
    if (stored?.resetVersion === resetVersion) return stored
    throw consumerGone(table.name, name, stored ? 'reset' : 'dropped')
  }
}
