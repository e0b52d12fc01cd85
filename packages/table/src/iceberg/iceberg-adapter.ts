import type { Catalog, CommitResult, PropertyChanges } from '@firnlake/catalog'
import {
  type ColumnEdit,
  editColumn,
  MAIN_BRANCH,
  type Operation,
  rewriteManifests,
  type TableState,
  updateProperties,
} from '@firnlake/format'
import {
  aboutTable,
  inSequence,
  requireSameTable,
  settings,
  syncTxnProperties,
} from '@firnlake/format/internal'
import { requireUndisturbed, setCurrentSnapshot } from '@firnlake/planner'
import { mightHoldMatch } from '@firnlake/planner/internal'
import { invalidArgument, onlyForIceberg, toSnapshotId } from '../arguments.js'
import type { HistoryEntry, TableDescription } from '../description.js'
import { type CleanUpResult, type ExpireOptions, safeCutoff } from '../maintenance/clean-up.js'
import type { VerifyOptions, VerifyResult } from '../maintenance/verify.js'
import type {
  AlterResult,
  CommitOptions,
  CommitRange,
  FileListing,
  FileWork,
  RollbackResult,
  TableFormat,
  TableVersion,
  VersionSelector,
  WriteResult,
} from '../table-format.js'
import { trackWrite } from '../write/in-flight.js'
import { requireOutsideRerun, type TransactionOptions } from '../write/transactions.js'
import { inTxnOrder } from '../write/txn-order.js'
import { sparingAddedFiles } from './added-files.js'
import { cleanUp, lineageOf } from './clean-up.js'
import { snapshotRange } from './commit-range.js'
import { describeTable } from './describe.js'
import { listHistory } from './history.js'
import { listFiles } from './inspect.js'
import type { TableHome } from './table-home.js'
import { runTransaction } from './transaction.js'
import { committedTxnVersion } from './txn-versions.js'
import { verifyTable } from './verify.js'
import { findSnapshot, snapshotSelector, versionOf } from './versions.js'
import { writeFiles, writeResult } from './write-files.js'

/** The table, for a call that only Iceberg has. */
export function asIceberg(table: TableFormat, call: string, remedy?: string): IcebergTable {
  if (table instanceof IcebergTable) return table
  throw onlyForIceberg(call, table.name, remedy)
}

/** An Iceberg table by name. It holds no version: every call starts from the latest. */
export class IcebergTable implements TableFormat {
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
  within(home: TableHome): IcebergTable {
    return new IcebergTable(home, { name: this.name, metadata: { tableUuid: this.#uuid } })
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

  async commitsSince(range: Parameters<TableFormat['commitsSince']>[0]): Promise<CommitRange> {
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
    body: (draft: TableFormat) => Result | Promise<Result>,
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
    options: Parameters<Required<TableFormat>['rewriteManifests']>[0],
  ): Promise<WriteResult> {
    const { branch = MAIN_BRANCH, signal, onlyIfNeeded } = options
    const { storage, runtime } = this.home
    return writeResult(
      await this.commit(rewriteManifests({ storage, runtime, branch, onlyIfNeeded }), signal),
      branch,
    )
  }
}
