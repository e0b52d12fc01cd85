import { FirnlakeError, hasCode, show } from '@firnlake/model/errors'
import type { Delivery } from '../adapter/position-store.js'
import type { TableAdapter } from '../adapter/table-adapter.js'
import type { AnyRow } from '../arguments/row-types.js'
import type { ChangedBatch } from './changes.js'
import { type BoundRange, bindRange, Changes, changedBatches } from './changes.js'
import { checkConsumerCall } from './consumers.js'
import { type FollowedCommit, type FollowOptions, followed, polling } from './follow.js'

/** One commit that a consumer has yet to acknowledge. */
export interface ConsumedCommit<Row = AnyRow> extends FollowedCommit<Row> {
  /** For a sink's `txn` option. The version rises with each commit, and is the same when a commit is delivered again. */
  readonly txn: { readonly appId: string; readonly version: bigint }
  /** The `txn` version of the commit before, or `null` for the first since the consumer was made or reset. */
  readonly previousTxnVersion: bigint | null
  /** Whether its inserts are all of the table's rows, as for a new or reset consumer. They replace whatever a sink holds. */
  readonly isStart: boolean
  /** Durably moves the consumer past this commit and all before it. It never moves it back. */
  ack(): Promise<void>
}

/** A consumed commit as `applyChanges` reads it. */
export interface ConsumedRows extends Pick<Delivery, 'version' | 'previous' | 'isStart'> {
  readonly table: string
  readonly consumer: string
  readonly appId: string
  readonly range: BoundRange
  /** Reads the changes, which come in the same batches every time. */
  batches(): AsyncIterable<ChangedBatch>
}

const rowsByChanges = new WeakMap<object, ConsumedRows>()

/** The rows behind a commit from `consume`, or `undefined` for anything else. */
export function consumedRows(commit: ConsumedCommit<object> | undefined): ConsumedRows | undefined {
  return commit?.changes && rowsByChanges.get(commit.changes)
}

/** The name of the consumer whose commits have an application id, whichever table it reads. */
export function consumerOfApp(appId: string): string | undefined {
  return /^consumer\.[^.]+\.(.+)$/s.exec(appId)?.[1]
}

/** Yields each commit that a consumer has yet to acknowledge, waiting for more until the loop ends or the signal fires. */
export function consumeCommits<Row>(
  table: TableAdapter,
  name: string,
  options: FollowOptions,
): AsyncGenerator<ConsumedCommit<Row>, void, undefined> {
  const explain = (error: unknown): unknown => asLeftBehind(error, table.name, name)
  return polling('consume', table.operations.runtime, options, async function* () {
    checkConsumerCall(table, 'consume', name)
    const { from = null, branch, signal } = options
    // A misspelt column must not leave a new consumer behind, for which upkeep would keep a week of history.
    bindRange({ end: await table.resolve({}), commits: [] }, options)
    const feed = await table.positions.consume(name, { from, branch })
    const appId = `consumer.${feed.tableId}.${name}`
    for (;;) {
      const delivery = await feed.next().catch((error) => Promise.reject(explain(error)))
      if (!delivery) {
        yield undefined
        continue
      }
      const { commit, end, version, previous, isStart, ack } = delivery
      const range = bindRange({ end, commits: [commit] }, options)
      const changes = new Changes<Row>(async () => range, options, explain)
      const batches = (): AsyncIterable<ChangedBatch> => changedBatches(range, commit, signal, explain)
      rowsByChanges.set(changes, { ...delivery, table: table.name, consumer: name, appId, range, batches })
      yield {
        ...followed(commit, changes),
        txn: { appId, version },
        previousTxnVersion: previous ?? null,
        isStart,
        ack,
      }
    }
  })
}

/** An error that says what to do, in the place of one about a missing version or file. */
function asLeftBehind(error: unknown, table: string, name: string): unknown {
  if (!hasCode(error, 'SNAPSHOT_EXPIRED', 'SNAPSHOT_NOT_FOUND', 'VERSION_VACUUMED', 'FILE_NOT_FOUND'))
    return error
  return new FirnlakeError(
    'SNAPSHOT_EXPIRED',
    `The consumer ${show(name)} of ${table} cannot go on, because commits that it has yet to read are no longer kept, or an erasure has just replaced their files. A new loop goes on from its last acknowledgement, if that is kept. Otherwise reset it with resetConsumer, and it starts again from the table's present rows.`,
    { ...error.details, table, cause: error },
  )
}
