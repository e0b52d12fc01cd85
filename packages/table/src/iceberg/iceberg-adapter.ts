import type { Catalog, CommitResult, PropertyChanges } from '@firnlake/catalog/api/catalog'
import { editColumn } from '@firnlake/format/evolution/evolve-schema'
import { updateProperties } from '@firnlake/format/evolution/evolve-settings'
import type { TableState } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { rewriteManifests } from '@firnlake/format/snapshot/rewrite-manifests'
import { syncTxnProperties } from '@firnlake/format/snapshot/txn-versions'
import type { Operation } from '@firnlake/format/update/operation'
import { inSequence, requireSameTable } from '@firnlake/format/update/table-draft'
import { aboutTable, invalidArgument } from '@firnlake/model/errors'
import type { ColumnEdit } from '@firnlake/model/evolution/column-edits'
import { settings } from '@firnlake/model/properties/table-properties'
import { setCurrentSnapshot } from '@firnlake/planner/branching/rollback'
import { mightHoldMatch, requireUndisturbed } from '@firnlake/planner/conflicts/detect-conflicts'
import { onlyForIceberg } from '../adapter/capabilities.js'
import type { HistoryEntry, TableDescription } from '../adapter/description.js'
import type {
  AlterResult,
  CommitOptions,
  CommitRange,
  FileListing,
  FileWork,
  RollbackResult,
  TableAdapter,
  TableVersion,
  VersionSelector,
  WriteResult,
} from '../adapter/table-adapter.js'
import type { TableHome, TransactionOptions } from '../adapter/table-operations.js'
import type { VerifyOptions, VerifyResult } from '../adapter/verification.js'
import { toSnapshotId } from '../arguments/versions.js'
import { type CleanUpResult, type ExpireOptions, safeCutoff } from '../clean-up/delete-files.js'
import { trackWrite } from '../transaction/in-flight.js'
import { requireOutsideRerun } from '../transaction/reruns.js'
import { runTransaction } from '../transaction/transaction.js'
import { inTxnOrder } from '../transaction/txn-order.js'
import { sparingAddedFiles } from './added-files.js'
import { snapshotRange } from './commit-range.js'
import { describeTable } from './describe.js'
import { listHistory } from './history.js'
import { listFiles } from './inspect.js'
import { committedTxnVersion } from './txn-versions.js'
import { cleanUp, lineageOf } from './vacuum.js'
import { verifyTable } from './verify.js'
import { findSnapshot, snapshotSelector, versionOf } from './versions.js'
import { writeFiles, writeResult } from './write-files.js'

/** The table, for a call that only Iceberg has. */
export function asIceberg(table: TableAdapter, call: string, remedy?: string): IcebergAdapter {
  if (table instanceof IcebergAdapter) return table
  throw onlyForIceberg(call, table.name, remedy)
}

/** An Iceberg table by name. It holds no version: every call starts from the latest. */
export class IcebergAdapter implements TableAdapter {
  readonly format = 'iceberg'
  readonly name: string
  readonly home: TableHome
  readonly #uuid: string | undefined

  constructor(
    home: TableHome,
    loaded: { readonly name: string; readonly metadata: { readonly tableUuid?: string } },
  ) {
    this.name = loaded.name
    this.home = home
    this.#uuid = loaded.metadata.tableUuid
  }

  get inTransaction(): boolean {
    return this.home.journal !== undefined
  }

  /** The same table, reached another way. */
  within(home: TableHome): IcebergAdapter {
    return new IcebergAdapter(home, { name: this.name, metadata: { tableUuid: this.#uuid } })
  }

  async load(): Promise<TableState> {
    return this.requireSame(await this.home.loadTable(this.name))
  }

  /** Works on the latest version, and on the next if clean-up deletes that one meanwhile. A version that fails twice is damaged. */
  async withLatest<Result>(
    use: (latest: TableState) => Promise<Result>,
    mayHaveVanished: (error: unknown, latest: TableState) => boolean,
  ): Promise<Result> {
    for (let vanished: string | undefined; ; ) {
      const latest = await this.load()
      try {
        return await use(latest)
      } catch (error) {
        if (!mayHaveVanished(error, latest) || vanished === latest.metadataLocation) throw error
        vanished = latest.metadataLocation
      }
    }
  }

  /** Raises `TABLE_REPLACED` for another table that has since taken the name. */
  requireSame(table: TableState): TableState {
    requireSameTable(table, this.#uuid)
    return table
  }

  /** The operation, for this table and no other. */
  guard(operation: Operation): Operation {
    return { ...operation, plan: async (table, attempt) => operation.plan(this.requireSame(table), attempt) }
  }

  async commit(operation: Operation, signal?: AbortSignal): Promise<CommitResult> {
    requireOutsideRerun(this.home, this.name)
    return this.home.commit(this.name, this.guard(operation), { signal })
  }

  /** The catalog, for a call that deletes files and so can be neither undone nor repeated. */
  catalog(call: string): Catalog {
    this.home.requireWritable()
    // Only a real catalog has this member.
    if (this.home.claimsOfOthers) return this.home as Catalog
    throw invalidArgument(`${call} cannot be part of a transaction. Call it on the table itself.`)
  }

  async resolve(wanted: VersionSelector): Promise<TableVersion> {
    const selector = snapshotSelector(wanted)
    const table = await this.load()
    const { storage, journal } = this.home
    const version = versionOf(storage, table, await findSnapshot(this.home, table, selector))
    const { snapshotId, asOfMs, ref: branch = MAIN_BRANCH } = selector
    // A serializable transaction depends on what it reads of a branch. The past and tags are taken as fixed.
    if (!journal || journal.isolation === 'snapshot' || snapshotId !== undefined || asOfMs !== undefined)
      return version
    if ((await table.history.ref(branch))?.type === 'tag') return version
    return {
      ...version,
      async plan(predicate, signal) {
        const plan = await version.plan(predicate, signal)
        journal.dependOn(
          table,
          requireUndisturbed(storage, table, branch, {
            files: plan.tasks,
            isRelevant: mightHoldMatch(predicate),
          }),
        )
        return plan
      },
    }
  }

  async write(work: FileWork, options: CommitOptions): Promise<WriteResult> {
    requireOutsideRerun(this.home, this.name)
    const { runtime, journal } = this.home
    const scope = { runtime, journal, tableId: () => this.#uuid ?? this.name }
    const written = inTxnOrder(this, scope, options, (own) => writeFiles(this, work, own))
    return trackWrite(this.home, this.name, work, written)
  }

  /** Commits a change to the table's definition or refs. */
  async alter(operation: Operation): Promise<AlterResult> {
    const { committed } = await this.commit(operation).catch((error) =>
      Promise.reject(aboutTable(this.name, error)),
    )
    return { committed }
  }

  /** Commits an operation that may move a branch. */
  async move(operation: Operation, branch: string = MAIN_BRANCH): Promise<RollbackResult> {
    const { committed, before, after } = await this.commit(
      inSequence([operation, syncTxnProperties], this.home.storage),
    )
    const [previous, head] = [await before.history.ref(branch), await after.history.ref(branch)]
    return {
      committed,
      snapshotId: head?.snapshotId ?? null,
      previousSnapshotId: previous?.snapshotId ?? null,
      summary: {},
    }
  }

  async describe(): Promise<TableDescription> {
    return describeTable(await this.load())
  }

  async history(): Promise<HistoryEntry[]> {
    return listHistory(await this.load())
  }

  listFiles(selector: VersionSelector, signal: AbortSignal | undefined): Promise<FileListing> {
    return listFiles(this, selector, signal)
  }

  async commitsSince(range: Parameters<TableAdapter['commitsSince']>[0]): Promise<CommitRange> {
    return snapshotRange(this.home.storage, await this.load(), range)
  }

  async txnVersion(appId: string, branch: string = MAIN_BRANCH): Promise<bigint | undefined> {
    return committedTxnVersion(this.home, await this.load(), branch, appId)
  }

  async restore(selector: VersionSelector): Promise<RollbackResult> {
    const { snapshot } = await findSnapshot(this.home, await this.load(), snapshotSelector(selector))
    return this.move(setCurrentSnapshot(toSnapshotId(snapshot?.snapshotId ?? null)))
  }

  editColumn(edit: ColumnEdit): Promise<AlterResult> {
    return this.alter(editColumn(edit))
  }

  async updateProperties({ set, remove }: Required<PropertyChanges>): Promise<AlterResult> {
    return this.alter(sparingAddedFiles(this.home.storage, updateProperties(set, remove)))
  }

  async transaction<Result>(
    body: (draft: TableAdapter) => Result | Promise<Result>,
    options: TransactionOptions,
  ): Promise<Result> {
    return runTransaction([this], [await this.load()], ([draft]) => body(draft!), options)
  }

  async prepareVacuum(
    call: 'vacuum' | 'maintain',
    options: ExpireOptions,
  ): Promise<() => Promise<CleanUpResult>> {
    const kinds = ['snapshots', 'orphans'] as const
    safeCutoff(options, kinds, this.catalog(call).runtime.now())
    // Optimizing a table that has moved on elsewhere would fork it.
    if (call === 'maintain' && settings.gcEnabled((await this.load()).metadata.properties))
      await lineageOf(call, this)
    return () => cleanUp(call, this, kinds, options)
  }

  verify(options: VerifyOptions): Promise<VerifyResult> {
    return verifyTable(this, options)
  }

  async rewriteManifests(
    options: Parameters<Required<TableAdapter>['rewriteManifests']>[0],
  ): Promise<WriteResult> {
    const { branch = MAIN_BRANCH, signal, onlyIfNeeded } = options
    const { storage, runtime } = this.home
    return writeResult(
      await this.commit(rewriteManifests({ storage, runtime, branch, onlyIfNeeded }), signal),
      branch,
    )
  }
}
