import type { PropertyChanges } from '@firnlake/catalog/api/catalog'
import type { DeltaResult, DeltaWork } from '@firnlake/delta/commit/commit'
import { sameTxnVersion, undisturbed } from '@firnlake/delta/commit/conflicts'
import { commitInfo, type Provenance } from '@firnlake/delta/commit/operation'
import { restore } from '@firnlake/delta/commit/restore'
import { requireUnvacuumed, VACUUM_APP_ID } from '@firnlake/delta/commit/retention'
import type { DeltaFile } from '@firnlake/delta/files/data-files'
import { versionAsOf } from '@firnlake/delta/log/commit-times'
import { versionNotFound } from '@firnlake/delta/log/delta-log'
import type { DeltaState } from '@firnlake/delta/log/state'
import { type Actions, actionsOf } from '@firnlake/delta/protocol/actions'
import { versionPath } from '@firnlake/delta/protocol/log-files'
import { definitionOf } from '@firnlake/delta/table/definition'
import { updateProperties } from '@firnlake/delta/table/evolve-properties'
import { editColumn } from '@firnlake/delta/table/evolve-schema'
import type { Redefinition } from '@firnlake/delta/table/redefine'
import { featuresOf } from '@firnlake/delta/table/table-features'
import { aboutTable } from '@firnlake/model/errors'
import type { ColumnEdit } from '@firnlake/model/evolution/column-edits'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { formatTerm } from '@firnlake/model/partition/partition-terms'
import { realLocation } from '@firnlake/model/storage/location'
import { mightHoldMatch } from '@firnlake/planner/conflicts/detect-conflicts'
import { onlyForIceberg } from '../adapter/capabilities.js'
import { describeSchema, type HistoryEntry, type TableDescription } from '../adapter/description.js'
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
import type { TransactionOptions } from '../adapter/table-operations.js'
import type { VerifyOptions, VerifyResult } from '../adapter/verification.js'
import { toVersion } from '../arguments/versions.js'
import type { CleanUpResult, ExpireOptions } from '../clean-up/delete-files.js'
import { trackWrite } from '../transaction/in-flight.js'
import { asRerun, checkTransaction, requireOutsideRerun } from '../transaction/reruns.js'
import { inTxnOrder } from '../transaction/txn-order.js'
import { versionRange } from './commit-range.js'
import { DraftHome } from './delta-draft.js'
import { type DeltaHome, latestOf } from './delta-operations.js'
import { listHistory } from './history.js'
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
  readonly home: DeltaHome
  /** The catalog, or failing that the home: the key under which writes in flight and reruns are tracked. */
  readonly #owner: object

  constructor(home: DeltaHome) {
    this.name = home.log.name
    this.home = home
    this.#owner = home.catalog ?? home
  }

  get inTransaction(): boolean {
    return this.home.journal !== undefined
  }

  async resolve(selector: VersionSelector): Promise<TableVersion> {
    const { log, journal } = this.home
    const past = await this.#pastVersion(selector)
    if (past) {
      const check = (files: readonly DeltaFile[]): Promise<void> =>
        requireUnvacuumed(
          log,
          past.version,
          files.map(({ add }) => add),
        )
      return versionOf(log, past, check)
    }
    const state = await latestOf(this.home)
    const version = versionOf(log, state)
    // A serializable transaction depends on what it reads.
    if (!journal || journal.isolation === 'snapshot') return version
    return {
      ...version,
      async plan(predicate, signal) {
        const plan = await version.plan(predicate, signal)
        journal.dependOn(
          undisturbed(log, state, {
            files: plan.files.map(({ add }) => add),
            isRelevant: mightHoldMatch(predicate),
          }),
        )
        return plan
      },
    }
  }

  async write(work: FileWork, options: CommitOptions): Promise<WriteResult> {
    requireOutsideRerun(this.#owner, this.name)
    const { log, journal } = this.home
    const scope = { runtime: log.runtime, journal, tableId: () => realLocation(log.location) }
    const written = inTxnOrder(this, scope, options, (own) => writeFiles(this.home, work, own))
    return trackWrite(this.#owner, this.name, work, written)
  }

  async describe(): Promise<TableDescription> {
    const { log } = this.home
    const state = await latestOf(this.home)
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
    await this.home.confirm()
    return listHistory(this.home.log, this.home.pinned?.version)
  }

  async listFiles(selector: VersionSelector, signal: AbortSignal | undefined): Promise<FileListing> {
    const version = versionOf(
      this.home.log,
      (await this.#pastVersion(selector)) ?? (await latestOf(this.home)),
    )
    const entries = (await version.plan(ALWAYS, signal)).tasks.flatMap(({ file, deletes, partitioning }) =>
      [file, ...deletes.map((entry) => ({ ...entry.file, format: 'deletion-vector' }))].map((each) => ({
        file: each,
        partitioning,
        snapshotId: null,
        sequenceNumber: 0,
      })),
    )
    return { schema: version.schema, entries }
  }

  async commitsSince({
    from,
    to,
    branch,
  }: Parameters<TableAdapter['commitsSince']>[0]): Promise<CommitRange> {
    const past = await this.#pastVersion({ version: to === undefined ? to : toVersion(to), ref: branch })
    return versionRange(
      this.home.log,
      from === null ? from : toVersion(from),
      past ?? (await latestOf(this.home)),
    )
  }

  async txnVersion(appId: string, branch: string | undefined): Promise<bigint | undefined> {
    const { log, journal } = this.home
    requireNoBranch(this.name, branch)
    const latest = await latestOf(this.home)
    if (journal && journal.isolation !== 'snapshot')
      journal.dependOn(sameTxnVersion(log, journal.base, appId))
    return (journal?.txnBase ?? latest).txnVersion(appId)
  }

  async restore(selector: VersionSelector): Promise<RollbackResult> {
    const { log, journal } = this.home
    this.home.requireWritable()
    const target = (await this.#pastVersion(selector)) ?? (await latestOf(this.home))
    const { asOfMs } = selector
    const parameters = {
      version: String(target.version),
      ...(asOfMs !== undefined && { timestamp: new Date(asOfMs).toISOString() }),
    }
    journal?.dependOn(sameTxnVersion(log, journal.base, VACUUM_APP_ID))
    const result = await this.#commit({
      canRunAgain: () => false,
      prepare: async () => restore(log, target, parameters),
    })
    return { ...writeResult(result), previousSnapshotId: null, previousVersion: result.before.version }
  }

  editColumn(edit: ColumnEdit): Promise<AlterResult> {
    const operation = EDIT_OPERATIONS[edit.kind] ?? 'CHANGE COLUMN'
    const parameters = { column: [edit.column].flat().join('.') }
    return this.#redefine({ operation, parameters }, (latest) => editColumn(this.home.log, latest, edit))
  }

  updateProperties({ set, remove }: Required<PropertyChanges>): Promise<AlterResult> {
    const operation = Object.keys(set).length > 0 ? 'SET TBLPROPERTIES' : 'UNSET TBLPROPERTIES'
    const parameters = {
      properties: JSON.stringify(set),
      ...(remove.length > 0 && { removed: JSON.stringify(remove) }),
    }
    return this.#redefine({ operation, parameters }, (latest) =>
      updateProperties(this.home.log, latest, set, remove),
    )
  }

  async transaction<Result>(
    body: (draft: TableAdapter) => Result | Promise<Result>,
    options: TransactionOptions,
  ): Promise<Result> {
    checkTransaction(this, options)
    const { isolation, retry = true, signal } = options
    let draft: DraftHome | undefined
    let result: Result
    const { commit } = await this.#commit({
      signal,
      canRunAgain: () => retry && draft!.canRunAgain,
      prepare: async (latest) => {
        const isRerun = draft !== undefined
        draft = new DraftHome(this.home.log, latest, isolation)
        const run = async (): Promise<Result> => body(new DeltaAdapter(draft!))
        const actions = await draft.record(async () => {
          result = await (isRerun ? asRerun({ home: this.#owner, tables: [this.name] }, run) : run())
        })
        return actions && draft.operationFor(actions)
      },
    })
    if (commit) await draft!.discardReplaced(commit)
    return result!
  }

  prepareVacuum(call: string, options: ExpireOptions): Promise<() => Promise<CleanUpResult>> {
    return prepareVacuum(this.home, call, options)
  }

  async verify(options: VerifyOptions): Promise<VerifyResult> {
    await this.home.confirm()
    return verifyTable(this.home.log, this.home.pinned, options)
  }

  /** The version that a selector names, or `undefined` if it means the latest. */
  async #pastVersion({ snapshotId, ref, asOfMs, version }: VersionSelector): Promise<DeltaState | undefined> {
    const { log, pinned } = this.home
    if (snapshotId !== undefined)
      throw onlyForIceberg('snapshotId', this.name, 'Choose a version by its number, or with asOf')
    requireNoBranch(this.name, ref)
    if (version === undefined && asOfMs === undefined) return undefined
    await this.home.confirm()
    const last = pinned?.version ?? Infinity
    if (version !== undefined && version > last) throw versionNotFound(log, version, last)
    return log.at(version ?? Math.min(await versionAsOf(log, asOfMs!), last))
  }

  /** The change is worked out from the definition as each attempt finds it, so changes never undo each other. */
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
    requireOutsideRerun(this.#owner, this.name)
    return this.home.commit(work)
  }
}
