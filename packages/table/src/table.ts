import type { PropertyChanges } from '@firnlake/catalog/api/catalog'
import { detachInput } from '@firnlake/data/write/detach-input'
import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import {
  checkFunction,
  checkNoMore,
  checkOptions,
  checkText,
  checkTextList,
  detachOptions,
} from '@firnlake/model/arguments/checks'
import { MAINTENANCE_OPTIONS, type MaintenanceOptions } from '@firnlake/model/arguments/progress'
import { type Moment, type SnapshotId, toSnapshotId, toTimestampMs } from '@firnlake/model/arguments/versions'
import { invalidArgument, show } from '@firnlake/model/errors'
import type { ColumnEdit, ColumnPosition } from '@firnlake/model/evolution/column-edits'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { requireNoForeignProperties } from '@firnlake/model/properties/foreign-properties'
import type { ColumnPath } from '@firnlake/model/schema/columns'
import { copyValue } from '@firnlake/model/values/copy-value'
import { type Capabilities, capability } from './adapter/capabilities.js'
import { type CommitNote, checkNote, NOTE_OPTIONS, noteOf } from './adapter/commit-note.js'
import type { HistoryEntry, TableDescription } from './adapter/description.js'
import type {
  AlterResult,
  CommitOptions,
  Format,
  RollbackResult,
  TableAdapter,
  WriteResult,
} from './adapter/table-adapter.js'
import { requireNoTransaction, type TransactionOptions, withReserve } from './adapter/table-operations.js'
import type { VerifyOptions, VerifyResult } from './adapter/verification.js'
import { type AddColumnOptions, additionOf, checkedEdit } from './arguments/column-edits.js'
import { checkPropertyChanges } from './arguments/property-changes.js'
import type {
  AnyRow,
  ColumnName,
  PartialRow,
  ScannedRow,
  SelectName,
  WriteData,
} from './arguments/row-types.js'
import { type ColumnType, type IcebergSchema, toField } from './arguments/schema-input.js'
import { type ApplyOptions, applyChanges } from './changes/apply-changes.js'
import {
  type BoundRange,
  CHANGE_OPTIONS,
  Changes,
  type ChangesOptions,
  findRange,
} from './changes/changes.js'
import { type ConsumedCommit, consumeCommits } from './changes/consume.js'
import {
  type ConsumerInfo,
  dropConsumer,
  listConsumers,
  type ResetConsumerOptions,
  resetConsumer,
} from './changes/consumers.js'
import { type FollowedCommit, type FollowOptions, followCommits } from './changes/follow.js'
import {
  dropTxnApplication,
  listTxnApplications,
  resetTxnApplication,
  type TxnApplication,
} from './changes/txn-applications.js'
import type { CleanUpOptions, CleanUpResult, ExpireOptions } from './clean-up/delete-unneeded-files.js'
import { Diff, type DiffOptions } from './diff/diff.js'
import type { CommitName } from './diff/version-names.js'
import { type EraseOptions, type EraseReport, eraseRows } from './erase/erase.js'
import { type TableHealth, tableHealth } from './health/health.js'
import { Inspector } from './inspector.js'
import {
  type MaintainOptions,
  type MaintainResult,
  maintainTable,
  optimizeTable,
} from './maintenance/maintain.js'
import type { OptimizeOptions, OptimizeResult } from './maintenance/optimize.js'
import {
  type RewriteDeletesOptions,
  type RewriteDeletesResult,
  rewritePositionDeletes,
} from './maintenance/rewrite-position-deletes.js'
import { type BranchOptions, newRef, partitionEdit, type TagOptions } from './ref-options.js'
import { type RevertOptions, type RevertResult, revertCommit } from './revert/revert.js'
import { Scan } from './scan/scan.js'
import { type ScanOptions, toSelector, VERSION_OPTIONS, type VersionOptions } from './scan/scan-options.js'
import { givenLocation, withGivenLocations } from './storage/file-urls.js'
import { dependOnRows } from './transaction/depend-on-rows.js'
import { inTxnOrderEvenIfRefused } from './transaction/txn-order.js'
import { type AddFilesOptions, addFilesWork } from './write/add-files.js'
import { appendWork } from './write/append.js'
import {
  type ChangeOptions,
  type ChangeResult,
  checkWriteOptions,
  type ReplaceOptions,
  type WriteOptions,
} from './write/options.js'
import {
  deleteRows,
  type MergeOptions,
  mergeRows,
  type OverwriteOptions,
  overwriteRows,
  replacePartitions,
  type UpdateOptions,
  type UpsertOptions,
  updateRows,
  upsertRows,
} from './write/row-operations.js'
import { Writer, type WriterOptions } from './writer/writer.js'

const USE_RESTORE = 'Use restore({ version }) or restore({ asOf }), or in SQL RESTORE'
const USE_VACUUM = 'Use vacuum(), or in SQL VACUUM'

const adapters = new WeakMap<object, TableAdapter>()

/** The adapter behind a user's `Table`, or `undefined` for any other object. */
export function adapterOf(table: object): TableAdapter | undefined {
  return adapters.get(table)
}

/**
 * A table. It holds no state, so it never needs refreshing, and many tasks may use it at once.
 * @ts-expect-error Covariant by declaration, as arrays are, so that any table can be passed as a plain `Table`. */
export class Table<out Row extends object = AnyRow> {
  /** Snapshots, refs, manifests, files and partitions, as data. */
  readonly inspect: Inspector
  readonly #table: TableAdapter

  /** Use a catalog's `createTable` or `loadTable`. */
  constructor(table: TableAdapter) {
    this.#table = table
    this.inspect = new Inspector(table)
    adapters.set(this, table)
  }

  /** The full name, such as `db.events`. */
  get name(): string {
    return this.#table.name
  }

  get format(): Format {
    return this.#table.format
  }

  /** The current columns, in Iceberg's schema JSON. */
  async schema(...extra: []): Promise<IcebergSchema> {
    checkNoMore('schema', extra)
    return (await this.describe()).schema
  }

  /** The table's definition and location. */
  async describe(...extra: []): Promise<TableDescription> {
    checkNoMore('describe', extra)
    return this.#table.describe()
  }

  /** Describes a read. Call a method of the result, or iterate over it, to run it. */
  scan<Name extends SelectName<Row> = keyof Row & string, Timestamps extends 'date' | 'string' = 'date'>(
    options: ScanOptions<Name, Timestamps> = {},
  ): Scan<ScannedRow<Row, Name, Timestamps>> {
    return new Scan(this.#table, options)
  }

  /** The rows inserted and deleted between two snapshots. Compactions change none. */
  changes<Name extends ColumnName<Row> = keyof Row & string, Timestamps extends 'date' | 'string' = 'date'>(
    options: ChangesOptions<Name, Timestamps> = {},
  ): Changes<ScannedRow<Row, Name, Timestamps>> {
    const range = async (): Promise<BoundRange> => {
      checkOptions('changes', options, [...CHANGE_OPTIONS, 'to'])
      return findRange(this.#table, options)
    }
    return new Changes(range, options)
  }

  /** The net inserts, deletes and, given a key, updates between any two versions. It reads only files that differ. */
  diff<Name extends ColumnName<Row> = keyof Row & string, Timestamps extends 'date' | 'string' = 'date'>(
    options: DiffOptions<Name, Timestamps> = {},
  ): Diff<ScannedRow<Row, Name, Timestamps>> {
    return new Diff(this.#table, detachOptions(options))
  }

  /** Each commit of any process as it lands. A rollback past the position, or its expiry, is an error. */
  follow<Name extends ColumnName<Row> = keyof Row & string, Timestamps extends 'date' | 'string' = 'date'>(
    options: FollowOptions<Name, Timestamps> = {},
  ): AsyncGenerator<FollowedCommit<ScannedRow<Row, Name, Timestamps>>, void, undefined> {
    return followCommits(this.#table, options)
  }

  /** `follow` with a durable position, which `ack` moves. A new consumer starts with the table's present rows, as inserts. */
  consume<Name extends ColumnName<Row> = keyof Row & string, Timestamps extends 'date' | 'string' = 'date'>(
    name: string,
    options: FollowOptions<Name, Timestamps> = {},
  ): AsyncGenerator<ConsumedCommit<ScannedRow<Row, Name, Timestamps>>, void, undefined> {
    return consumeCommits(this.#table, name, options)
  }

  /** Where each consumer stands, in the order of their names. */
  async consumers(...extra: []): Promise<ConsumerInfo[]> {
    checkNoMore('consumers', extra)
    return listConsumers(this.#table)
  }

  /** Makes a consumer start again, with the table's present rows or else after `from`. */
  resetConsumer(name: string, options: ResetConsumerOptions = {}): Promise<AlterResult> {
    return resetConsumer(this.#table, name, options)
  }

  /** Forgets a consumer, so that upkeep keeps nothing for it. */
  async dropConsumer(name: string, ...extra: []): Promise<AlterResult> {
    checkNoMore('dropConsumer', extra)
    return dropConsumer(this.#table, name)
  }

  /** Applies a commit from another table's `consume` in one commit, and only once however often it is given. */
  applyChanges(commit: ConsumedCommit<object>, options: ApplyOptions<Row> = {}): Promise<ChangeResult> {
    return applyChanges(this.#table, commit, detachOptions(options))
  }

  /** Adds rows in one commit: all of them, or none. Other writers can delay it, but never fail it. */
  append(data: WriteData<Row>, options?: WriteOptions): Promise<WriteResult>
  append(
    data: WriteData<AnyRow>,
    options: WriteOptions & { readonly mergeSchema: true },
  ): Promise<WriteResult>
  async append(data: unknown, options: WriteOptions = {}): Promise<WriteResult> {
    return this.#write(options, (options) => {
      checkWriteOptions('append', options, ['mergeSchema'])
      return this.#table.write(appendWork(detachInput(data), options), options)
    })
  }

  /** Opens a writer, which gathers writes into commits and keeps the table small and fast until it is closed. */
  writer(options?: WriterOptions<Row> & { readonly mergeSchema?: false }): Writer<Row>
  writer(options: WriterOptions<Row>): Writer<AnyRow>
  writer(options: WriterOptions<Row> = {}): Writer<Row> | Writer<AnyRow> {
    return new Writer(this.#table, detachOptions(options))
  }

  /** Takes existing Parquet files in, where they are. The table then owns them, and they must never change. */
  async addFiles(paths: readonly string[], options: AddFilesOptions = {}): Promise<WriteResult> {
    return this.#write(options, (options) => {
      checkTextList('addFiles', paths ?? null, "['data/part-0.parquet']")
      checkWriteOptions('addFiles', options, ['allowDuplicates', 'ignoreFolders'])
      checkTextList('ignoreFolders', options.ignoreFolders, "['run']")
      this.#can('nameMapping', 'addFiles', 'Copy the rows in with importFiles')
      return this.#table.write(addFilesWork(paths.map(givenLocation), options), options)
    })
  }

  /** Deletes the rows for which a condition is true. */
  async delete(where: Filter, options: ChangeOptions = {}): Promise<ChangeResult> {
    return this.#write(options, (options) => deleteRows(this.#table, where, options))
  }

  /** Sets columns of the rows for which a condition is true. Expressions see each row as it was. */
  async update(options: UpdateOptions<Row>, ...extra: []): Promise<ChangeResult> {
    checkNoMore('update', extra)
    return this.#write(options, (options) => updateRows(this.#table, options as UpdateOptions))
  }

  /** Updates the rows that have these keys, and inserts the rest. A column that a row leaves out keeps its value. */
  upsert(data: WriteData<PartialRow<Row>>, options?: UpsertOptions<Row>): Promise<ChangeResult>
  upsert(
    data: WriteData<AnyRow>,
    options: UpsertOptions<Row> & { readonly mergeSchema: true },
  ): Promise<ChangeResult>
  async upsert(data: unknown, options: UpsertOptions<Row> = {}): Promise<ChangeResult> {
    return this.#write(options, (options) => upsertRows(this.#table, detachInput(data), options))
  }

  /** SQL's MERGE. The source may have columns of its own, for the clauses to use. */
  async merge(data: WriteData<AnyRow>, options: MergeOptions<Row>): Promise<ChangeResult> {
    return this.#write(options, (options) =>
      mergeRows(this.#table, detachInput(data), options as MergeOptions),
    )
  }

  /** Deletes the rows for which a condition is true, or all rows, and adds these in the same commit. */
  async overwrite(data: WriteData<Row>, options: OverwriteOptions = {}): Promise<ChangeResult> {
    return this.#write(options, (options) => overwriteRows(this.#table, detachInput(data), options))
  }

  /** Replaces every partition that these rows fall in. An unpartitioned table is one partition. */
  async replacePartitions(data: WriteData<Row>, options: ReplaceOptions = {}): Promise<ChangeResult> {
    return this.#write(options, (options) => replacePartitions(this.#table, detachInput(data), options))
  }

  /** Commits all that `body` does to its table, or nothing. After a conflict `body` is called again. */
  async transaction<Result>(
    body: (table: Table<Row>) => Result | Promise<Result>,
    options: TransactionOptions = {},
  ): Promise<Result> {
    checkFunction('transaction', body)
    return this.#table.transaction((draft) => body(new Table(draft)), detachOptions(options))
  }

  /** The last version that an application committed with the `txn` option, or `null`. */
  async txnVersion(appId: string, options: { readonly branch?: string } = {}): Promise<bigint | null> {
    checkText('txnVersion', appId)
    checkOptions('txnVersion', options, ['branch'])
    return (await this.#table.txnVersion(appId, options.branch)) ?? null
  }

  /** Every application that has committed with the `txn` option, and its last version. */
  txnApplications(options: { readonly branch?: string } = {}): Promise<TxnApplication[]> {
    return listTxnApplications(this.#table, options)
  }

  /** Sets an application's last version, even to a lower one. Its writes up to that version are skipped, and later ones land. */
  resetTxnApplication(
    appId: string,
    version: number | bigint,
    options: { readonly branch?: string } = {},
  ): Promise<AlterResult> {
    return resetTxnApplication(this.#table, appId, version, options)
  }

  /** Forgets an application, so that its next write lands whatever its version. */
  dropTxnApplication(appId: string, options: { readonly branch?: string } = {}): Promise<AlterResult> {
    return dropTxnApplication(this.#table, appId, options)
  }

  /** Every retained snapshot or version, oldest first, including those that were rolled back. */
  async history(...extra: []): Promise<HistoryEntry[]> {
    checkNoMore('history', extra)
    await dependOnRows(this.#table)
    return this.#table.history()
  }

  /** Makes an ancestor of the current snapshot current again. No file is rewritten or deleted. */
  async rollbackToSnapshot(id: SnapshotId, ...extra: []): Promise<RollbackResult> {
    checkNoMore('rollbackToSnapshot', extra)
    return this.#can('snapshots', 'rollbackToSnapshot', USE_RESTORE).rollBackTo(toSnapshotId(id))
  }

  /** Rolls back to the newest ancestor of the current snapshot that was committed before a moment. */
  async rollbackToTimestamp(moment: Moment, ...extra: []): Promise<RollbackResult> {
    checkNoMore('rollbackToTimestamp', extra)
    return this.#can('snapshots', 'rollbackToTimestamp', USE_RESTORE).rollBackToTime(toTimestampMs(moment))
  }

  /** Makes any retained snapshot current, which is how a rollback is undone. */
  async setCurrentSnapshot(id: SnapshotId, ...extra: []): Promise<RollbackResult> {
    checkNoMore('setCurrentSnapshot', extra)
    return this.#can('snapshots', 'setCurrentSnapshot', USE_RESTORE).setCurrent(toSnapshotId(id))
  }

  /** Brings back what a scan with the same option would read. On Delta Lake, or across a replacement, the schema comes back too. */
  async restore(to: VersionOptions & CommitNote, ...extra: []): Promise<RollbackResult> {
    checkNoMore('restore', extra)
    checkOptions('restore', to, [...VERSION_OPTIONS, 'nearest', ...NOTE_OPTIONS])
    checkNote(to)
    if (VERSION_OPTIONS.every((name) => to[name] === undefined))
      throw invalidArgument('restore needs version, snapshotId, ref or asOf.')
    if (this.format === 'iceberg' && (to.message || to.author))
      throw invalidArgument(
        'An Iceberg table is restored without a new commit, so nothing can hold a message or an author. Leave them out.',
      )
    return this.#table.restore(toSelector(to), noteOf(to))
  }

  /** Undoes one commit's rows in a new commit, and keeps the later ones. If those changed the same rows, it changes nothing. */
  revert(commit: CommitName, options: RevertOptions = {}): Promise<RevertResult> {
    return revertCommit(this.#table, commit, detachOptions(options))
  }

  /** Removes the matching rows from every file of the table, history included. It cannot be undone. */
  erase(where: Filter, options: EraseOptions = {}): Promise<EraseReport> {
    return eraseRows(this.#table, where, detachOptions(options))
  }

  /** Merges small files, folds deletes in, and sorts if asked. No row changes, and other writers can go on. */
  optimize(options: OptimizeOptions = {}): Promise<OptimizeResult> {
    return optimizeTable(this.#table, detachOptions(options))
  }

  /** Merges each data file's position deletes, and drops those whose data file is gone. No data file is rewritten. */
  rewritePositionDeletes(options: RewriteDeletesOptions = {}): Promise<RewriteDeletesResult> {
    return rewritePositionDeletes(this.#table, detachOptions(options))
  }

  /** Regroups the manifests into as few as will do, by partition. `optimize` does this when there are many. */
  async rewriteManifests(
    options: { readonly branch?: string; readonly specId?: number; readonly signal?: AbortSignal } = {},
  ): Promise<WriteResult> {
    checkOptions('rewriteManifests', options, ['branch', 'specId', 'signal'])
    return this.#can('manifests', 'rewriteManifests', 'Its log has checkpoints instead').rewrite({
      ...options,
      onlyIfNeeded: false,
    })
  }

  /** Forgets snapshots that retention no longer covers, and deletes the files that only they needed. */
  async expireSnapshots(options: ExpireOptions = {}): Promise<CleanUpResult> {
    return this.#can('snapshots', 'expireSnapshots', USE_VACUUM).expire(detachOptions(options))
  }

  /** Deletes old files in the table's folder that no snapshot needs, such as those of a crashed write. */
  async removeOrphanFiles(options: CleanUpOptions = {}): Promise<CleanUpResult> {
    return this.#can('snapshots', 'removeOrphanFiles', USE_VACUUM).removeOrphanFiles(detachOptions(options))
  }

  /** Deletes the files that no version within retention needs. On Iceberg, `expireSnapshots` and `removeOrphanFiles` in one. */
  async vacuum(options: ExpireOptions = {}): Promise<CleanUpResult> {
    checkOptions('vacuum', options, ['olderThan', 'retainLast', 'dryRun', 'force', ...MAINTENANCE_OPTIONS])
    return withReserve(
      this.#table.operations,
      await this.#table.prepareVacuum('vacuum', detachOptions(options)),
    )
  }

  /** Optimizes what needs it, and then vacuums. Call it now and then from any one process. */
  maintain(options: MaintainOptions = {}): Promise<MaintainResult> {
    return maintainTable(this.#table, detachOptions(options))
  }

  /** Where the table's bytes are, what slows it, how far back it can be restored, and what to run. It changes nothing. */
  health(options: MaintenanceOptions = {}): Promise<TableHealth> {
    return tableHealth(this.#table, options)
  }

  /** Checks that every retained snapshot's files are there, and agree with the metadata. It changes nothing. */
  async verify(options: VerifyOptions = {}): Promise<VerifyResult> {
    checkOptions('verify', options, ['deep', ...MAINTENANCE_OPTIONS])
    requireNoTransaction(this.#table.operations, 'verify')
    return this.#table.verify(options)
  }

  /** Adds a column. `geo.alt` adds a field to a struct, or to the structs of a list or map. */
  async addColumn(name: ColumnPath, type: ColumnType, options: AddColumnOptions = {}): Promise<AlterResult> {
    return this.#edit(additionOf(name, type, options))
  }

  /** Drops a column. Earlier snapshots keep it, and a new column of that name starts out null. */
  async dropColumn(name: ColumnPath, ...extra: []): Promise<AlterResult> {
    checkNoMore('dropColumn', extra)
    return this.#edit({ kind: 'drop', column: name })
  }

  /** Renames a column. For a nested one, `to` is only its last part. */
  async renameColumn(name: ColumnPath, to: string, ...extra: []): Promise<AlterResult> {
    checkNoMore('renameColumn', extra)
    return this.#edit({ kind: 'rename', column: name, to })
  }

  /** Moves a column among its siblings. */
  async moveColumn(name: ColumnPath, position: ColumnPosition): Promise<AlterResult> {
    return this.#edit({ kind: 'move', column: name, position })
  }

  /** Widens a type: int to long, float to double, or a decimal to more digits. */
  async widenColumn(name: ColumnPath, type: string, ...extra: []): Promise<AlterResult> {
    checkNoMore('widenColumn', extra)
    const widened = toField([name].flat(), type)
    if (widened.required) throw invalidArgument('widenColumn changes only the type. Leave out "not null".')
    return this.#edit({ kind: 'widen', column: name, type: widened.type })
  }

  /** Lets a required column hold nulls. */
  async makeColumnOptional(name: ColumnPath, ...extra: []): Promise<AlterResult> {
    checkNoMore('makeColumnOptional', extra)
    return this.#edit({ kind: 'make-optional', column: name })
  }

  /** Sets a column's description, or with `null` removes it. */
  async setColumnDoc(name: ColumnPath, doc: string | null): Promise<AlterResult> {
    return this.#edit({ kind: 'document', column: name, doc: doc === '' ? undefined : (doc ?? undefined) })
  }

  /** Names the required columns that identify a row, which `upsert` then goes by. An empty list means none. */
  async setIdentifierFields(columns: readonly string[], ...extra: []): Promise<AlterResult> {
    checkNoMore('setIdentifierFields', extra)
    checkTextList('setIdentifierFields', columns ?? null, "['id']")
    const fields = this.#can('identifierFields', 'setIdentifierFields', 'Name the keys in each upsert')
    return fields.edit({ kind: 'set', columns: [...columns] })
  }

  /** Partitions new files by one more term, such as `day(ts)`. Existing files stay as they are. */
  async addPartitionField(term: string, options: { readonly name?: string } = {}): Promise<AlterResult> {
    return this.#can('layout', 'addPartitionField').editPartitioning(
      partitionEdit('addPartitionField', { add: term }, options),
    )
  }

  /** Stops partitioning new files by a field, given by its term or its name. */
  async dropPartitionField(field: string, ...extra: []): Promise<AlterResult> {
    checkNoMore('dropPartitionField', extra)
    return this.#can('layout', 'dropPartitionField').editPartitioning(
      partitionEdit('dropPartitionField', { drop: field }),
    )
  }

  /** Puts another term in the place of a partition field. */
  async replacePartitionField(
    field: string,
    term: string,
    options: { readonly name?: string } = {},
  ): Promise<AlterResult> {
    return this.#can('layout', 'replacePartitionField').editPartitioning(
      partitionEdit('replacePartitionField', { drop: field, add: term }, options),
    )
  }

  /** Sets the order of the rows in each new file, as in `['country', 'ts desc']`. An empty list means unsorted. */
  async setSortOrder(keys: readonly string[], ...extra: []): Promise<AlterResult> {
    checkNoMore('setSortOrder', extra)
    checkTextList('setSortOrder', keys ?? null, "['ts desc']")
    return this.#can(
      'layout',
      'setSortOrder',
      'Use optimize({ sortBy }), or in SQL rewrite_data_files with a sort_order',
    ).setSortOrder([...keys])
  }

  /** Sets and removes table properties, all at once. */
  async updateProperties(changes: PropertyChanges, ...extra: []): Promise<AlterResult> {
    checkNoMore('updateProperties', extra)
    checkPropertyChanges('updateProperties', changes)
    requireNoForeignProperties(this.name, this.format, changes.set)
    return this.#table.updateProperties({
      set: withGivenLocations({ ...changes.set }),
      remove: copyValue(changes.remove ?? []),
    })
  }

  /** Raises the format version. No file is rewritten, and it cannot be undone. */
  async upgradeFormatVersion(version: number): Promise<AlterResult> {
    if (!Number.isInteger(version))
      throw invalidArgument(`upgradeFormatVersion takes 2 or 3, but got ${show(version)}.`)
    const layout = this.#can(
      'layout',
      'upgradeFormatVersion',
      'Its protocol rises as its properties and types need',
    )
    return layout.upgradeFormatVersion(version)
  }

  /** Names a snapshot for good. Expiry keeps it. */
  async createTag(name: string, options: TagOptions = {}): Promise<AlterResult> {
    return this.#can('refs', 'createTag').create(newRef('tag', name, options))
  }

  /** Starts a line of commits that `main` does not see. Write to it with the `branch` option. */
  async createBranch(name: string, options: BranchOptions = {}): Promise<AlterResult> {
    return this.#can('refs', 'createBranch').create(newRef('branch', name, options))
  }

  /** Removes a tag. Its snapshot stays until it expires. */
  async dropTag(name: string, ...extra: []): Promise<AlterResult> {
    checkNoMore('dropTag', extra)
    checkText('dropTag', name)
    return this.#can('refs', 'dropTag').drop(name, 'tag')
  }

  /** Removes a branch. Its snapshots stay until they expire. */
  async dropBranch(name: string, ...extra: []): Promise<AlterResult> {
    checkNoMore('dropBranch', extra)
    checkText('dropBranch', name)
    return this.#can('refs', 'dropBranch').drop(name, 'branch')
  }

  /** Moves `branch` to another ref that descends from it, as in `fastForward('main', 'audit')`. */
  async fastForward(branch: string, to: string, ...extra: []): Promise<RollbackResult> {
    checkNoMore('fastForward', extra)
    for (const name of [branch, to]) checkText('fastForward', name)
    return this.#can('refs', 'fastForward').fastForward(branch, to)
  }

  /** Applies one snapshot to a branch. Unless it follows that branch's head, it must be an append. */
  async cherryPick(id: SnapshotId, options: { readonly branch?: string } = {}): Promise<RollbackResult> {
    checkOptions('cherryPick', options, ['branch'])
    const { branch = MAIN_BRANCH } = options
    return this.#can('snapshots', 'cherryPick').cherryPick(toSnapshotId(id), branch)
  }

  #write<Options extends CommitOptions, Result>(
    options: Options,
    call: (options: Options) => Promise<Result>,
  ): Promise<Result> {
    return inTxnOrderEvenIfRefused(this.#table, options, () => call(detachOptions(options)))
  }

  #edit(edit: ColumnEdit): Promise<AlterResult> {
    return this.#table.editColumn(checkedEdit(edit))
  }

  #can<Name extends keyof Capabilities>(
    name: Name,
    call: string,
    remedy?: string,
  ): NonNullable<Capabilities[Name]> {
    return capability(this.#table, name, call, remedy)
  }
}
