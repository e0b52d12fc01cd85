import type { PropertyChanges } from '@firnlake/catalog/api/catalog'
import type { DeltaResult, DeltaWork } from '@firnlake/delta/commit/commit'
import { sameTxnVersion, undisturbed } from '@firnlake/delta/commit/conflicts'
import { commitInfo, type Provenance } from '@firnlake/delta/commit/operation'
import { replaceTable } from '@firnlake/delta/commit/replace'
import { requireKept, restore } from '@firnlake/delta/commit/restore'
import { VACUUM_APP_ID } from '@firnlake/delta/commit/retention'
import { versionAsOf } from '@firnlake/delta/log/commit-times'
import { type DeltaLog, versionNotFound } from '@firnlake/delta/log/delta-log'
import type { DeltaState } from '@firnlake/delta/log/state'
import { type Actions, actionsOf } from '@firnlake/delta/protocol/actions'
import { versionPath } from '@firnlake/delta/protocol/log-files'
import { definitionOf } from '@firnlake/delta/table/definition'
import { updateProperties } from '@firnlake/delta/table/evolve-properties'
import { editColumn } from '@firnlake/delta/table/evolve-schema'
import type { Redefinition } from '@firnlake/delta/table/redefine'
import { featuresOf } from '@firnlake/delta/table/table-features'
import type { MaintenanceOptions } from '@firnlake/model/arguments/progress'
import { toVersion } from '@firnlake/model/arguments/versions'
import { aboutTable, hasCode, onlyForIceberg } from '@firnlake/model/errors'
import type { ColumnEdit } from '@firnlake/model/evolution/column-edits'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { formatTerm } from '@firnlake/model/partition/partition-terms'
import type { TableDefinition } from '@firnlake/model/schema/table-definition'
import { realLocation } from '@firnlake/model/storage/location'
import { mightHoldMatch } from '@firnlake/planner/conflicts/detect-conflicts'
import type { Capabilities } from '../adapter/capabilities.js'
import type { CommitNote } from '../adapter/commit-note.js'
import { describeSchema, type HistoryEntry, type TableDescription } from '../adapter/description.js'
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
import type { TransactionOptions, WriterMode } from '../adapter/table-operations.js'
import type { VerifyOptions, VerifyResult } from '../adapter/verification.js'
import type { CleanUpResult, ExpireOptions } from '../clean-up/delete-unneeded-files.js'
import { runWrite } from '../transaction/in-flight.js'
import { requireOutsideRerun } from '../transaction/reruns.js'
import { runTransaction } from '../transaction/transaction.js'
import { versionRange } from './commit-range.js'
import { DeltaDraft } from './delta-draft.js'
import { type DeltaOperations, requireStillNamed } from './delta-operations.js'
import { DeltaErasure } from './erase.js'
import { deltaFootprint } from './footprint.js'
import { listHistory } from './history.js'
import { deltaPositions } from './positions.js'
import { deltaUpkeep } from './upkeep.js'
import { prepareVacuum } from './vacuum.js'
import { verifyTable } from './verify.js'
import { versionOf } from './versions.js'
import { requireNoBranch, writeFiles, writeResult } from './write-files.js'

/** What other engines call these edits in a table's history. */
const EDIT_OPERATIONS: Partial<Record<ColumnEdit['kind'], string>> = {
  add: 'ADD COLUMNS',
  drop: 'DROP COLUMNS',
  rename: 'RENAME COLUMN',
}

/** A Delta Lake table. Every call starts from the latest version, reading only the commits since the last call. */
export class DeltaAdapter implements TableAdapter {
  readonly format = 'delta'
  readonly name: string
  readonly log: DeltaLog
  readonly operations: DeltaOperations
  readonly capabilities: Capabilities = {}

  constructor(log: DeltaLog, operations: DeltaOperations) {
    this.name = log.name
    this.log = log
    this.operations = operations
  }

  get upkeep(): HistoryUpkeep {
    return deltaUpkeep(this)
  }

  get positions(): PositionStore {
    return deltaPositions(this)
  }

  forWriter(writer: WriterMode): DeltaAdapter {
    const { operations } = this
    const commit: DeltaOperations['commit'] = (work) => operations.commit({ writer, ...work })
    return new DeltaAdapter(this.log, { ...operations, writer, commit })
  }

  footprint(options: MaintenanceOptions): Promise<Footprint> {
    return deltaFootprint(this, options)
  }

  identity(): string {
    return realLocation(this.log.location)
  }

  async resolve(selector: VersionSelector): Promise<TableVersion> {
    const [log, { transaction }] = [this.log, this.operations]
    const past = await this.#pastVersion(selector)
    if (past) return versionOf(log, past, true)
    const state = await this.operations.current()
    const version = versionOf(log, state)
    // A serializable transaction depends on what it reads.
    if (!transaction?.checksReads) return version
    return {
      ...version,
      async plan(predicate, signal) {
        const plan = await version.plan(predicate, signal)
        transaction.draft.dependOn(
          undisturbed(log, state, {
            files: plan.files.map(({ add }) => add),
            isRelevant: mightHoldMatch(predicate),
          }),
        )
        return plan
      },
    }
  }

  write(work: FileWork, options: CommitOptions): Promise<WriteResult> {
    return runWrite(this, work, options, (own) => writeFiles(this, work, own))
  }

  async describe(): Promise<TableDescription> {
    const { log } = this
    const state = await this.operations.current()
    const { version, protocol, metadata } = state
    const { schema, partitioning } = definitionOf(log, state)
    const { minReaderVersion, minWriterVersion } = protocol
    return {
      name: this.name,
      format: 'delta',
      uuid: metadata.id,
      formatVersion: minWriterVersion,
      location: log.location,
      metadataLocation: versionPath(log, version),
      schema: describeSchema(schema),
      partitionBy: partitioning.spec.fields.map((field) => formatTerm(field, schema)),
      sortBy: [],
      properties: { ...metadata.configuration },
      currentSnapshotId: null,
      version,
      protocol: { minReaderVersion, minWriterVersion, features: featuresOf(protocol) },
    }
  }

  async history(): Promise<HistoryEntry[]> {
    await this.#requireValid()
    await this.log.noticeErasures()
    return listHistory(this.log, this.operations.pinned?.version)
  }

  async listFiles(selector: VersionSelector, signal: AbortSignal | undefined): Promise<FileListing> {
    const state = (await this.#pastVersion(selector)) ?? (await this.operations.current())
    const version = versionOf(this.log, state)
    const entries = (await version.plan(ALWAYS, signal)).tasks.flatMap(({ file, deletes, partitioning }) =>
      [file, ...deletes.map((entry) => ({ ...entry.file, format: 'deletion-vector' }))].map((each) => ({
        file: each,
        partitioning,
        snapshotId: null,
        sequenceNumber: 0,
      })),
    )
    return { schema: version.schema, partitionings: [definitionOf(this.log, state).partitioning], entries }
  }

  async commitsSince({ from, to, branch, limit }: RangeSelector): Promise<CommitRange> {
    const past = await this.#pastVersion({ version: to === undefined ? to : toVersion(to), ref: branch })
    return versionRange(
      this.log,
      from === null ? from : toVersion(from),
      past ?? (await this.operations.current()),
      limit,
    )
  }

  async txnVersion(appId: string, branch: string | undefined): Promise<bigint | undefined> {
    const [log, { transaction }] = [this.log, this.operations]
    requireNoBranch(this.name, branch)
    const latest = await this.operations.current()
    if (transaction?.checksReads)
      transaction.draft.dependOn(sameTxnVersion(log, transaction.draft.base, appId))
    return (transaction?.draft.txnBase ?? latest).txnVersion(appId)
  }

  async restore(selector: VersionSelector, note?: CommitNote): Promise<RollbackResult> {
    const [log, { transaction }] = [this.log, this.operations]
    this.operations.requireWritable()
    const seen = await this.operations.current()
    const target = (await this.#pastVersion(selector)) ?? seen
    const { asOfMs } = selector
    const parameters = {
      version: String(target.version),
      ...(asOfMs !== undefined && { timestamp: new Date(asOfMs).toISOString() }),
    }
    transaction?.draft.dependOn(sameTxnVersion(log, transaction.draft.base, VACUUM_APP_ID))
    transaction?.draft.dependOn((latest) => requireKept(log, latest, target.version))
    const result = await this.#commit({
      canRunAgain: () => false,
      prepare: async () => restore(log, { target, seen }, parameters, note),
    })
    return { ...writeResult(result), previousSnapshotId: null, previousVersion: result.before.version }
  }

  async replace(definition: TableDefinition, fill: () => Promise<void>): Promise<void> {
    const { log, operations } = this
    const { draft } = operations.transaction!
    // A file that lands meanwhile is not among those removed, and would outlive the table that it was written for.
    draft.dependOn(undisturbed(log, draft.base, { files: [], isRelevant: () => true }))
    await this.#commit({
      canRunAgain: () => false,
      prepare: async () => replaceTable(log, definition),
    }).catch((error) => Promise.reject(aboutTable(this.name, error)))
    await fill()
  }

  editColumn(edit: ColumnEdit): Promise<AlterResult> {
    const operation = EDIT_OPERATIONS[edit.kind] ?? 'CHANGE COLUMN'
    const parameters = { column: [edit.column].flat().join('.') }
    return this.#redefine({ operation, parameters }, (latest) => editColumn(this.log, latest, edit))
  }

  updateProperties({ set, remove }: Required<PropertyChanges>): Promise<AlterResult> {
    const operation = Object.keys(set).length > 0 ? 'SET TBLPROPERTIES' : 'UNSET TBLPROPERTIES'
    const parameters = {
      properties: JSON.stringify(set),
      ...(remove.length > 0 && { removed: JSON.stringify(remove) }),
    }
    return this.#redefine({ operation, parameters }, (latest) =>
      updateProperties(this.log, latest, set, remove),
    )
  }

  transaction<Result>(
    body: (draft: TableAdapter) => Result | Promise<Result>,
    options: TransactionOptions,
  ): Promise<Result> {
    const { log, operations } = this
    const inside = ([draft]: DeltaOperations[]): Result | Promise<Result> =>
      body(new DeltaAdapter(log, draft!))
    return runTransaction([operations], options, inside, async ({ run, canRunAgain }) => {
      let draft: DeltaDraft | undefined
      const prepare: DeltaWork['prepare'] = async (latest) => {
        draft = new DeltaDraft(log, latest)
        await run([draft])
        return draft.toOperation()
      }
      const { commit } = await operations.commit({ prepare, canRunAgain, signal: options.signal })
      if (commit) await draft!.discardReplaced(commit)
    })
  }

  prepareVacuum(call: string, options: ExpireOptions): Promise<() => Promise<CleanUpResult>> {
    return prepareVacuum(this, call, options)
  }

  erase(where: Filter, options: EraseOptions): ReturnType<Eraser> {
    return new DeltaErasure(this, where, options).run()
  }

  async verify(options: VerifyOptions): Promise<VerifyResult> {
    await this.#requireValid()
    return verifyTable(this.log, this.operations.pinned, options)
  }

  /** For a call that reads the log directly. It fails as `current` would, after a drop or the end of a transaction. */
  async #requireValid(): Promise<void> {
    if (this.operations.transaction) this.operations.requireWritable()
    await requireStillNamed(this.log, this.operations.catalog)
  }

  /** The version that a selector names, or `undefined` if it means the latest. */
  async #pastVersion(selector: VersionSelector, tried?: number): Promise<DeltaState | undefined> {
    const { snapshotId, ref, asOfMs, version, nearest } = selector
    const [log, { pinned }] = [this.log, this.operations]
    if (snapshotId !== undefined)
      throw onlyForIceberg('snapshotId', this.name, 'Choose a version by its number, or with asOf')
    requireNoBranch(this.name, ref)
    if (version === undefined && asOfMs === undefined) return undefined
    await this.#requireValid()
    await log.noticeErasures()
    const last = pinned?.version ?? Infinity
    if (version !== undefined && version > last) throw versionNotFound(log, version, last)
    const wanted = version ?? Math.min(await versionAsOf(log, asOfMs!, nearest), last)
    // A read view keeps its version after that has been thinned away. A transaction's has its own changes in it.
    if (wanted === last && !this.operations.transaction) return pinned!
    return log.at(wanted).catch((error) => {
      // A writer may have thinned the version since it was chosen.
      if (asOfMs === undefined || wanted === tried || !hasCode(error, 'SNAPSHOT_EXPIRED')) throw error
      return this.#pastVersion(selector, wanted)
    })
  }

  /** Commits a new schema or properties. Each attempt works them out from the latest version, so that two changes never undo each other. */
  async #redefine(
    provenance: Provenance,
    change: (latest: DeltaState) => Redefinition,
  ): Promise<AlterResult> {
    const plan = async (latest: DeltaState): Promise<Actions | undefined> => {
      const { protocol, metadata } = change(latest)
      return (
        (protocol ?? metadata) &&
        actionsOf({ protocol, metadata, info: commitInfo(latest.version, provenance) })
      )
    }
    const { commit } = await this.#commit({
      canRunAgain: () => false,
      prepare: async () => ({ plan }),
    }).catch((error) => Promise.reject(aboutTable(this.name, error)))
    return { committed: commit !== undefined }
  }

  async #commit(work: DeltaWork): Promise<DeltaResult> {
    requireOutsideRerun(this.operations)
    return this.operations.commit(work)
  }
}
