import type { Catalog, CommitResult, PropertyChanges } from '@firnlake/catalog/api/catalog'
import { sparingAddedFiles } from '@firnlake/catalog/folders/added-files'
import { editColumn } from '@firnlake/format/evolution/evolve-schema'
import { updateProperties } from '@firnlake/format/evolution/evolve-settings'
import { finishReplacement, startReplacement } from '@firnlake/format/evolution/replace-table'
import type { TableState } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { erasedMs } from '@firnlake/format/metadata/table-metadata'
import { syncTxnProperties } from '@firnlake/format/snapshot/txn-versions'
import type { Operation } from '@firnlake/format/update/operation'
import { inSequence, requireSameTable } from '@firnlake/format/update/table-draft'
import type { MaintenanceOptions } from '@firnlake/model/arguments/progress'
import { toSnapshotId } from '@firnlake/model/arguments/versions'
import { aboutTable, FirnlakeError, hasCode } from '@firnlake/model/errors'
import type { ColumnEdit } from '@firnlake/model/evolution/column-edits'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { settings } from '@firnlake/model/properties/table-properties'
import type { TableDefinition } from '@firnlake/model/schema/table-definition'
import { setCurrentSnapshot } from '@firnlake/planner/branching/rollback'
import { mightHoldMatch, requireUndisturbed } from '@firnlake/planner/conflicts/detect-conflicts'
import type { Capabilities } from '../adapter/capabilities.js'
import type { HistoryEntry, TableDescription } from '../adapter/description.js'
import type { EraseOptions, Eraser } from '../adapter/eraser.js'
import type { Footprint } from '../adapter/footprint.js'
import type { HistoryUpkeep } from '../adapter/history-upkeep.js'
import type { PositionStore } from '../adapter/position-store.js'
import type {
  AlterResult,
  CommitOptions,
  CommitRange,
  FileListing,
  FileWork,
  RangeSelector,
  RollbackResult,
  TableAdapter,
  TableVersion,
  VersionSelector,
  WriteResult,
} from '../adapter/table-adapter.js'
import type { WriterMode } from '../adapter/table-operations.js'
import { requireNoTransaction, type TransactionOptions } from '../adapter/table-operations.js'
import type { VerifyOptions, VerifyResult } from '../adapter/verification.js'
import { type CleanUpResult, type ExpireOptions, safeCutoff } from '../clean-up/delete-unneeded-files.js'
import { runWrite } from '../transaction/in-flight.js'
import { requireOutsideRerun } from '../transaction/reruns.js'
import { icebergCapabilities } from './capabilities.js'
import { snapshotRange } from './commit-range.js'
import { describeTable } from './describe.js'
import { eraseFromHistory } from './erase.js'
import { icebergFootprint } from './footprint.js'
import { listHistory } from './history.js'
import { catalogOperations, type IcebergOperations } from './iceberg-operations.js'
import { icebergTransaction } from './iceberg-transaction.js'
import { listFiles } from './inspect.js'
import { icebergPositions } from './positions.js'
import { committedTxnVersion } from './txn-versions.js'
import { icebergUpkeep } from './upkeep.js'
import { cleanUp, lineageOf } from './vacuum.js'
import { verifyTable } from './verify.js'
import { findSnapshot, snapshotSelector, versionOf } from './versions.js'
import { writeFiles } from './write-files.js'

/** An Iceberg table by name. It holds no version: every call starts from the latest. */
export class IcebergAdapter implements TableAdapter {
  readonly format = 'iceberg'
  readonly name: string
  readonly operations: IcebergOperations
  readonly capabilities: Capabilities
  /** Tells this table from a later one of the same name. Format version 1 may lack it. */
  readonly #uuid: string | undefined

  /** The table that a catalog has just given. */
  static in(catalog: Catalog, { name, metadata }: TableState): IcebergAdapter {
    return new IcebergAdapter(catalogOperations(catalog, name), metadata.tableUuid)
  }

  constructor(operations: IcebergOperations, uuid: string | undefined) {
    this.name = operations.name
    this.operations = operations
    this.#uuid = uuid
    this.capabilities = icebergCapabilities(this)
  }

  get upkeep(): HistoryUpkeep {
    return icebergUpkeep(this)
  }

  get positions(): PositionStore {
    return icebergPositions(this)
  }

  forWriter(writer: WriterMode): IcebergAdapter {
    return this.through({ ...this.operations, writer })
  }

  footprint(options: MaintenanceOptions): Promise<Footprint> {
    return icebergFootprint(this, options)
  }

  identity(): string {
    return this.#uuid ?? this.name
  }

  /** The same table, reached through other operations. */
  through(operations: IcebergOperations): IcebergAdapter {
    return new IcebergAdapter(operations, this.#uuid)
  }

  async load(): Promise<TableState> {
    return this.requireSame(await this.operations.current())
  }

  /** Uses the latest version, and loads again if a clean-up deletes its files meanwhile. A version that fails twice is damaged. */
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

  /** The operation, made to fail with `TABLE_REPLACED` if another table has taken the name by the time it is planned. */
  guard(operation: Operation): Operation {
    return { ...operation, plan: async (table, attempt) => operation.plan(this.requireSame(table), attempt) }
  }

  async commit(operation: Operation, signal?: AbortSignal): Promise<CommitResult> {
    requireOutsideRerun(this.operations)
    return this.operations.commit({ operation: this.guard(operation), signal })
  }

  /** The catalog, for a call that can be made neither in a transaction nor on a handle that only reads. */
  catalog(call: string): Catalog {
    this.operations.requireWritable()
    requireNoTransaction(this.operations, call)
    return this.operations.catalog!
  }

  async resolve(wanted: VersionSelector): Promise<TableVersion> {
    const selector = snapshotSelector(wanted)
    const table = await this.load()
    const { storage, transaction } = this.operations
    const found = versionOf(storage, table, await findSnapshot(this.operations, table, selector))
    const version = this.operations.pinned ? blamingAge(found, this.name) : found
    const { snapshotId, asOfMs, ref: branch = MAIN_BRANCH } = selector
    // A serializable transaction depends on what it reads of a branch. The past and tags are taken as fixed.
    if (!transaction?.checksReads || snapshotId !== undefined || asOfMs !== undefined) return version
    if ((await table.history.ref(branch))?.type === 'tag') return version
    return {
      ...version,
      async plan(predicate, signal) {
        const plan = await version.plan(predicate, signal)
        transaction.draft.dependOn(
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

  write(work: FileWork, options: CommitOptions): Promise<WriteResult> {
    return runWrite(this, work, options, (own) => this.#writeBesideErasure(work, own))
  }

  /** An erasure deletes files at once, so a write that was reading them starts again. */
  async #writeBesideErasure(work: FileWork, options: CommitOptions): Promise<WriteResult> {
    let read: number | undefined
    const run: FileWork['run'] = (version) => {
      read = erasedMs(version.target)
      return work.run(version)
    }
    try {
      return await writeFiles(this, { ...work, run }, options)
    } catch (error) {
      const mayRunAgain = hasCode(error, 'FILE_NOT_FOUND') && work.canRunAgain && !work.usesStream
      if (!mayRunAgain || read === undefined || read === erasedMs((await this.load()).metadata)) throw error
      return this.#writeBesideErasure(work, options)
    }
  }

  /** Commits a change to the table's definition or refs. */
  async alter(operation: Operation): Promise<AlterResult> {
    const { committed } = await this.commit(operation).catch((error) =>
      Promise.reject(aboutTable(this.name, error)),
    )
    return { committed }
  }

  /** Commits an operation that may move a branch. */
  async moveBranch(operation: Operation, branch: string = MAIN_BRANCH): Promise<RollbackResult> {
    const { committed, before, after } = await this.commit(
      inSequence([operation, syncTxnProperties], this.operations.storage),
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

  async commitsSince(range: RangeSelector): Promise<CommitRange> {
    return snapshotRange(this.operations.storage, await this.load(), range)
  }

  async txnVersion(appId: string, branch: string = MAIN_BRANCH): Promise<bigint | undefined> {
    return committedTxnVersion(this.operations, await this.load(), branch, appId)
  }

  async restore(selector: VersionSelector): Promise<RollbackResult> {
    const { snapshot } = await findSnapshot(this.operations, await this.load(), snapshotSelector(selector))
    return this.moveBranch(setCurrentSnapshot(toSnapshotId(snapshot?.snapshotId ?? null)))
  }

  async replace(definition: TableDefinition, fill: () => Promise<void>): Promise<void> {
    const { storage, runtime } = this.operations
    const { metadata } = await this.load()
    await this.alter(sparingAddedFiles(storage, startReplacement(metadata, definition, runtime)))
    await fill()
    await this.commit(finishReplacement(runtime))
  }

  editColumn(edit: ColumnEdit): Promise<AlterResult> {
    return this.alter(editColumn(edit))
  }

  async updateProperties({ set, remove }: Required<PropertyChanges>): Promise<AlterResult> {
    return this.alter(sparingAddedFiles(this.operations.storage, updateProperties(set, remove)))
  }

  async transaction<Result>(
    body: (draft: TableAdapter) => Result | Promise<Result>,
    options: TransactionOptions,
  ): Promise<Result> {
    return icebergTransaction([this], [await this.load()], ([draft]) => body(draft!), options)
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

  erase(where: Filter, options: EraseOptions): ReturnType<Eraser> {
    return eraseFromHistory(this, where, options)
  }

  verify(options: VerifyOptions): Promise<VerifyResult> {
    return verifyTable(this, options)
  }
}

/** A read view or a transaction can be held for longer than its snapshot's files are kept, and then no file needs restoring. */
function blamingAge(version: TableVersion, table: string): TableVersion {
  const explain = (cause: unknown): never => {
    if (!hasCode(cause, 'FILE_NOT_FOUND')) throw cause
    throw new FirnlakeError(
      'FILE_NOT_FOUND',
      `Snapshot ${version.snapshotId} of ${table} needs ${cause.details.file}, which is gone. If the table has moved on and cleaned that snapshot up, start the read view or transaction again.`,
      { ...cause.details, table, cause },
    )
  }
  return { ...version, plan: (...request) => version.plan(...request).catch(explain) }
}
