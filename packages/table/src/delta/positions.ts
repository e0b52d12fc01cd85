import {
  consumersOf,
  consumerTxns,
  droppedConsumerTxn,
  findConsumer,
  lagOf,
  nextResets,
} from '@firnlake/delta/commit/consumers'
import { isOwnAppId } from '@firnlake/delta/commit/txn-versions'
import { type DeltaState, NO_TXN_VERSION } from '@firnlake/delta/log/state'
import type { Txn } from '@firnlake/delta/protocol/actions'
import { type SnapshotId, toVersion } from '@firnlake/model/arguments/versions'
import { ignoring, invalidArgument, show } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import { type ConsumerStanding, consumerNotFound, type PositionStore } from '../adapter/position-store.js'
import type { AlterResult } from '../adapter/table-adapter.js'
import { COMMITS_PER_PAGE, commitTxns, nextPage, VersionFeed } from './consumer-feed.js'
import type { DeltaAdapter } from './delta-adapter.js'
import { requireNoBranch } from './write-files.js'

/** A Delta Lake table's consumers and applications, all of which are `txn` actions. */
export function deltaPositions(table: DeltaAdapter): PositionStore {
  const { operations } = table
  const alter = async (...commit: Parameters<typeof commitTxns>): Promise<AlterResult> => ({
    committed: (await commitTxns(...commit)).commit !== undefined,
  })
  const requireConsumer = (latest: DeltaState, name: string): void => {
    if (!findConsumer(latest, name)) throw consumerNotFound(table.name, name)
  }
  return {
    follow({ from: start, branch }) {
      let from = start
      return async () => {
        const range = await nextPage(table, { from, branch })
        from = range.commits.at(-1)?.version ?? from
        return range
      }
    },

    async consume(name, { from, branch }) {
      let state = await operations.current()
      if (!findConsumer(state, name)) {
        requireNoBranch(table.name, branch)
        const txnsFor = async (latest: DeltaState): Promise<Txn[]> =>
          findConsumer(latest, name) ? [] : startTxns(table, latest, name, from)
        state = (await commitTxns(table, 'ADD CONSUMER', { consumer: name }, txnsFor)).after
      }
      return new VersionFeed(table, state, findConsumer(state, name)!)
    },

    consumers: () => standings(table),

    resetConsumer: (name, from) =>
      alter(table, 'RESET CONSUMER', { consumer: name }, (latest) => {
        requireConsumer(latest, name)
        return startTxns(table, latest, name, from)
      }),

    dropConsumer: (name) =>
      alter(table, 'DROP CONSUMER', { consumer: name }, (latest) => {
        requireConsumer(latest, name)
        return [droppedConsumerTxn(name)]
      }),

    async txnVersions(branch) {
      requireNoBranch(table.name, branch)
      const txns = [...(await operations.current()).txns.values()]
      const theirs = txns.filter(({ appId, version }) => !isOwnAppId(appId) && version !== NO_TXN_VERSION)
      return new Map(theirs.map(({ appId, version }) => [appId, version]))
    },

    async setTxnVersion(appId, version, branch) {
      requireNoBranch(table.name, branch)
      if (isOwnAppId(appId))
        throw invalidArgument(`The appId ${show(appId)} is firnlake's own, and cannot be reset or dropped.`)
      if (version !== undefined && version >= 2n ** 63n)
        throw invalidArgument("On Delta Lake, an application's version must be below 2^63.")
      const txn = { appId, version: version ?? NO_TXN_VERSION, lastUpdated: operations.runtime.now() }
      return alter(table, 'SET TRANSACTION', { appId }, (latest) =>
        latest.txnVersion(appId) === version ? [] : [txn],
      )
    },
  }
}

/** Puts a consumer at its start. Each attempt checks `from`, since the commit that beat the last may have thinned it. */
async function startTxns(
  table: DeltaAdapter,
  latest: DeltaState,
  name: string,
  from: SnapshotId,
): Promise<Txn[]> {
  const after = from === null ? undefined : toVersion(from)
  if (after !== undefined) await table.commitsSince({ from: after, limit: 1 })
  const resets = nextResets(latest, name)
  // After a reset, even a start without rows tells a sink that its own rows are gone.
  const hasStart = after === undefined && (resets > 0n || latest.files().live.size > 0)
  return consumerTxns({
    name,
    position: after ?? latest.version,
    stage: hasStart ? 'start' : 'placed',
    resets,
  })
}

async function standings(table: DeltaAdapter): Promise<ConsumerStanding[]> {
  const latest = await table.operations.current()
  const all: ConsumerStanding[] = []
  for (const consumer of consumersOf(latest)) {
    const { name, position, stage } = consumer
    const { sinceMs, oldestNeeded, isExpired } = await lagOf(
      table.log,
      latest,
      consumer,
      table.operations.runtime.now(),
    )
    const unread = await countChanges(table, oldestNeeded, latest.version).catch(
      ignoring('SNAPSHOT_EXPIRED', 'LOG_GAP'),
    )
    all.push({
      name,
      snapshotId: null,
      ...(stage !== 'start' && { version: position }),
      unreadCommits: (unread ?? latest.version - position) + Number(stage === 'start'),
      sinceMs,
      maxLagMs: settings.consumerMaxLagMs(latest.metadata.configuration),
      isExpired: isExpired || unread === undefined,
    })
  }
  return all
}

/** How many of the commits after one version, up to another, may change rows. */
async function countChanges(table: DeltaAdapter, after: number, last: number): Promise<number> {
  let count = 0
  for (let from = after; from < last; ) {
    const { commits } = await table.commitsSince({ from, limit: COMMITS_PER_PAGE })
    count += commits.filter(({ keepsRows, version }) => !keepsRows && version! <= last).length
    from = commits.at(-1)?.version ?? last
  }
  return count
}
