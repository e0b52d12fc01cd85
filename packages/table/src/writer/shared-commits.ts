import { isDeepStrictEqual } from 'node:util'
import { wasSuperseded } from '@firnlake/catalog/commit/commit-target'
import type { DeltaOperation } from '@firnlake/delta/commit/operation'
import { isOwnAppId } from '@firnlake/delta/commit/txn-versions'
import { type Actions, actionsOf } from '@firnlake/delta/protocol/actions'
import { definitionOf } from '@firnlake/delta/table/definition'
import { replaceFields as replaceDeltaFields, schemaWriterFor } from '@firnlake/delta/table/evolve-schema'
import { replaceFields } from '@firnlake/format/evolution/evolve-schema'
import type { TableState } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { currentSchema } from '@firnlake/format/metadata/table-metadata'
import { type Txn, txnSummary } from '@firnlake/format/snapshot/txn-versions'
import { NO_CHANGE, type Operation } from '@firnlake/format/update/operation'
import { TableDraft } from '@firnlake/format/update/table-draft'
import { getOrCreate } from '@firnlake/model/collections'
import { invalidArgument, show } from '@firnlake/model/errors'
import type { Field } from '@firnlake/model/schema/types'
import type { CommitOptions, FileWork, TableAdapter, WriteResult } from '../adapter/table-adapter.js'
import { DeltaAdapter } from '../delta/delta-adapter.js'
import { requireNoBranch } from '../delta/write-files.js'
import type { IcebergAdapter } from '../iceberg/iceberg-adapter.js'
import { txnVersionOn } from '../iceberg/txn-versions.js'
import { writeResult } from '../iceberg/write-files.js'
import { highestVersions } from './txn-ledger.js'

/** What a commit of many callers' writes needs from a format, beyond what one caller's does. */
export interface SharedCommits {
  /** Refuses a version that the format cannot record. */
  checkTxn(txn: Txn): void
  /** The applications' versions as of now, with -1 for none, and the result of a write that is skipped for them. */
  committed(appIds: ReadonlySet<string>): Promise<{ versions: Map<string, bigint>; skipped: WriteResult }>
  /** Raises the error, if any, that a commit would for adding columns to the fields `before`. */
  checkNewColumns(before: readonly Field[], after: readonly Field[]): Promise<void>
  /** Commits work along with versions, each application's in rising order. If any is committed already, nothing is. */
  write(work: FileWork, options: CommitOptions, txns: readonly Txn[]): Promise<WriteResult>
}

/** The shared commits to a branch of a table. */
export function sharedCommits(table: TableAdapter, branch: string = MAIN_BRANCH): SharedCommits {
  return table instanceof DeltaAdapter ? onDelta(table, branch) : onIceberg(table as IcebergAdapter, branch)
}

function lowestVersions(txns: readonly Txn[]): Map<string, bigint> {
  return highestVersions(txns.toReversed())
}

function onIceberg(table: IcebergAdapter, branch: string): SharedCommits {
  const { operations } = table
  const versionOn = async (state: TableState, appId: string): Promise<bigint> =>
    (await txnVersionOn(operations, state, branch, appId)) ?? -1n
  return {
    checkTxn: () => undefined,
    committed: (appIds) =>
      table.withLatest(
        async (latest) => {
          const versions = new Map<string, bigint>()
          for (const appId of appIds) versions.set(appId, await versionOn(latest, appId))
          return { versions, skipped: await writeResult({ committed: false, after: latest }, branch) }
        },
        (error, latest) => wasSuperseded(error, [latest]),
      ),
    async checkNewColumns(before, after) {
      const latest = await table.load()
      if (isDeepStrictEqual(currentSchema(latest.metadata).fields, before))
        await TableDraft.of(latest, operations.runtime.now()).apply(replaceFields(latest.metadata, after))
    },
    write(work, options, txns) {
      if (txns.length === 0) return table.write(work, options)
      const lowest = lowestVersions(txns)
      const unlessRepeat = (operation: Operation): Operation => ({
        ...operation,
        async plan(latest, attempt) {
          for (const [appId, version] of lowest)
            if (version <= (await versionOn(latest, appId))) return NO_CHANGE
          return operation.plan(latest, attempt)
        },
      })
      const guarded = table.through({
        ...operations,
        commit: ({ operation, work: again, signal }) =>
          operations.commit({
            operation: unlessRepeat(operation),
            work: again && {
              ...again,
              runAgain: async (latest) => (await again.runAgain(latest)).map(unlessRepeat),
            },
            signal,
          }),
      })
      const summary = { ...options.summary }
      for (const [appId, version] of highestVersions(txns))
        Object.assign(summary, txnSummary({ appId, version }))
      // With a `txn`, even a write without rows is committed.
      return guarded.write(work, { ...options, summary, txn: txns.at(-1) })
    },
  }
}

function onDelta(table: DeltaAdapter, branch: string): SharedCommits {
  const { log, operations } = table
  requireNoBranch(table.name, branch)
  return {
    checkTxn({ appId, version }) {
      if (isOwnAppId(appId) || version >= 2n ** 63n)
        throw invalidArgument(
          `On Delta Lake, txn.version must be below 2^63, and an appId that starts with 'firnlake.' is firnlake's own. Got version ${version} of ${show(appId)}.`,
        )
    },
    async committed(appIds) {
      const latest = await operations.current()
      // A write that is skipped for a commit which a power cut then takes back would be lost.
      await log.flushSeen()
      return {
        versions: new Map(Array.from(appIds, (appId) => [appId, latest.txnVersion(appId) ?? -1n])),
        skipped: { committed: false, snapshotId: null, version: latest.version, summary: {} },
      }
    },
    async checkNewColumns(before, after) {
      const latest = await operations.current()
      if (isDeepStrictEqual(definitionOf(log, latest).schema.fields, before))
        replaceDeltaFields(log, latest, after, schemaWriterFor(log, latest))
    },
    write(work, options, txns) {
      if (txns.length === 0) return table.write(work, options)
      const lowest = [...lowestVersions(txns)]
      const lastUpdated = log.runtime.now()
      const recorded = Array.from(highestVersions(txns), ([appId, version]) => ({
        appId,
        version,
        lastUpdated,
      }))
      // The same actions as last time let a commit reuse its log entry after a lost race.
      const extended = new WeakMap<Actions, Actions>()
      const unlessRepeat = (operation: DeltaOperation): DeltaOperation => ({
        ...operation,
        async plan(latest) {
          if (lowest.some(([appId, version]) => version <= (latest.txnVersion(appId) ?? -1n)))
            return undefined
          const actions = await operation.plan(latest)
          return actions && getOrCreate(extended, actions, () => actionsOf({ ...actions, txns: recorded }))
        },
      })
      const guarded = new DeltaAdapter(log, {
        ...operations,
        commit: (request) =>
          operations.commit({
            ...request,
            prepare: (latest) =>
              request.prepare(latest).then((operation) => operation && unlessRepeat(operation)),
          }),
      })
      return guarded.write(work, { ...options, txn: txns.at(-1) })
    },
  }
}
