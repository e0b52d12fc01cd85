import type { TableState } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH, type Snapshot } from '@firnlake/format/metadata/snapshot'
import { prepareSnapshot } from '@firnlake/format/snapshot/prepare-snapshot'
import { txnResetSummary, versionsAt } from '@firnlake/format/snapshot/txn-versions'
import { type Attempt, branchHead, type Change, NO_CHANGE } from '@firnlake/format/update/operation'
import { toSnapshotId } from '@firnlake/model/arguments/versions'
import { ignoring } from '@firnlake/model/errors'
import { settings } from '@firnlake/model/properties/table-properties'
import { CLOCK_SKEW_MS } from '@firnlake/model/runtime'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import {
  consumerNames,
  consumersOf,
  droppedVersion,
  findConsumer,
  removeConsumer,
  saveConsumer,
} from '@firnlake/planner/consumers/consumer-records'
import { resetVersionAt, timeOfVersion } from '@firnlake/planner/consumers/consumer-steps'
import { lastLogged } from '@firnlake/planner/consumers/log-places'
import { backlogOf, highestVersion } from '@firnlake/planner/consumers/unread-snapshots'
import { requireSnapshot, resolveSnapshot } from '@firnlake/planner/history/time-travel'
import {
  type ConsumerStanding,
  type ConsumerStart,
  consumerNotFound,
  type PositionStore,
} from '../adapter/position-store.js'
import { isSuperseded, snapshotRange } from './commit-range.js'
import { SnapshotFeed } from './consumer-feed.js'
import type { IcebergAdapter } from './iceberg-adapter.js'

/** An Iceberg table's consumers, which are in its properties and tags, and its applications, which are in its summaries. */
export function icebergPositions(table: IcebergAdapter): PositionStore {
  const { storage, runtime } = table.operations
  return {
    follow({ from, branch }) {
      let held: Snapshot | undefined
      return () =>
        table.withLatest(async (latest) => {
          const range = await snapshotRange(storage, latest, { from: held?.snapshotId ?? from, branch }, held)
          held = range.last
          return range
        }, isSuperseded)
    },

    async consume(name, start) {
      const plan = async (latest: TableState, attempt: Attempt): Promise<Change> =>
        findConsumer(latest, name) ? NO_CHANGE : startConsumer(latest, attempt, name, start)
      const consumer =
        findConsumer(await table.load(), name) ?? findConsumer((await table.commit({ plan })).after, name)!
      return new SnapshotFeed(table, consumer)
    },

    consumers: () => table.withLatest((latest) => standings(latest, runtime.now()), isSuperseded),

    resetConsumer: (name, from) =>
      table.alter({
        async plan(latest, attempt) {
          const consumer = findConsumer(latest, name)
          if (!consumer) throw consumerNotFound(table.name, name)
          const previous = await highestVersion(latest, consumer)
          return startConsumer(latest, attempt, name, { from, branch: consumer.branch }, previous)
        },
      }),

    dropConsumer: (name) =>
      table.alter({
        async plan(latest, { timestampMs }) {
          if (!consumerNames(latest).includes(name)) throw consumerNotFound(table.name, name)
          const ahead = await versionAhead(latest, name, timestampMs).catch(ignoring('CORRUPT_METADATA'))
          return removeConsumer(latest, name, ahead)
        },
      }),

    txnVersions: (branch = MAIN_BRANCH) =>
      table.withLatest(async (latest) => versionsAt(latest, await branchHead(latest, branch)), isSuperseded),

    async setTxnVersion(appId, version, branch = MAIN_BRANCH) {
      // The versions are in the head's summary, so it takes a snapshot. A `replace` changes no row, and no consumer sees it.
      const summary = { operation: 'replace', ...txnResetSummary(appId, version) }
      const files = new StagedFiles(storage)
      const write = await prepareSnapshot(await table.load(), [], { files, runtime, branch, summary })
      return table.alter({
        files,
        async plan(latest, attempt) {
          const versions = await versionsAt(latest, await branchHead(latest, branch))
          return versions.get(appId) === version ? NO_CHANGE : write.plan(latest, attempt)
        },
      })
    },
  }
}

/** The change that puts a consumer at its start, with a version above any that it has had. */
async function startConsumer(
  table: TableState,
  { timestampMs }: Attempt,
  name: string,
  { from, branch = MAIN_BRANCH }: ConsumerStart,
  previous = droppedVersion(table, name),
): Promise<Change> {
  const { snapshot: head } = await resolveSnapshot(table, { ref: branch })
  const snapshot = from === null ? head : await requireSnapshot(table, toSnapshotId(from))
  const version = resetVersionAt(timestampMs, previous)
  return saveConsumer(table, {
    name,
    branch,
    snapshotId: snapshot?.snapshotId,
    logged: await lastLogged(table, snapshot),
    version,
    resetVersion: version,
    delivered: undefined,
    isStart: from === null && snapshot !== undefined,
  })
}

/** A consumer's highest version, if that comes of a clock that ran ahead. */
async function versionAhead(table: TableState, name: string, nowMs: number): Promise<bigint | undefined> {
  const version = await highestVersion(table, findConsumer(table, name)!)
  return timeOfVersion(version) > nowMs + CLOCK_SKEW_MS ? version : undefined
}

async function standings(table: TableState, nowMs: number): Promise<ConsumerStanding[]> {
  const all: ConsumerStanding[] = []
  for (const consumer of consumersOf(table)) {
    const { steps, sinceMs, isExpired } = await backlogOf(table, consumer, nowMs)
    all.push({
      name: consumer.name,
      snapshotId: consumer.isStart ? null : (consumer.snapshotId ?? null),
      unreadCommits: steps.filter(({ keepsRows }) => !keepsRows).length,
      sinceMs,
      maxLagMs: settings.consumerMaxLagMs(table.metadata.properties),
      isExpired,
    })
  }
  return all
}
