import type { DeltaResult } from '@firnlake/delta/commit/commit'
import { sameTxnVersion, undisturbed } from '@firnlake/delta/commit/conflicts'
import { fileActions, fixedActions } from '@firnlake/delta/commit/file-changes'
import { commitInfo, type DeltaOperation } from '@firnlake/delta/commit/operation'
import { requireUnerased } from '@firnlake/delta/commit/restore'
import { isOwnAppId } from '@firnlake/delta/commit/txn-versions'
import type { DeltaFile } from '@firnlake/delta/files/data-files'
import type { DeltaState } from '@firnlake/delta/log/state'
import { actionsOf } from '@firnlake/delta/protocol/actions'
import { replaceFields, schemaWriterFor } from '@firnlake/delta/table/evolve-schema'
import { deltaSettings } from '@firnlake/delta/table/settings'
import { requireWritable } from '@firnlake/delta/table/writability'
import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { invalidArgument, onlyForIceberg, show } from '@firnlake/model/errors'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import { noteOf } from '../adapter/commit-note.js'
import type { CommitOptions, FileWork, WriteResult } from '../adapter/table-adapter.js'
import type { DeltaAdapter } from './delta-adapter.js'
import { summaryOf } from './history.js'
import { provenanceOf } from './provenance.js'
import { writableVersionOf } from './versions.js'

/**
 * Runs a write on a Delta table, and commits the files that it added and removed as one version.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#add-file-and-remove-file
 */
export async function writeFiles(
  table: DeltaAdapter,
  work: FileWork,
  options: CommitOptions,
): Promise<WriteResult> {
  const { branch, txn, signal } = options
  requireNoBranch(table.name, branch)
  if (txn && isOwnAppId(txn.appId))
    throw invalidArgument(
      `The appId ${show(txn.appId)} is firnlake's own, as are all that start with 'firnlake.'. Choose another.`,
    )
  if (txn && txn.version >= 2n ** 63n) throw invalidArgument('On Delta Lake, txn.version must be below 2^63.')
  return writeResult(
    await table.operations.commit({
      signal,
      canRunAgain: () => work.canRunAgain,
      prepare: (state) => prepare(table, state, work, options),
    }),
  )
}

/** What a commit came to, as users see it. */
export function writeResult({ commit, after }: DeltaResult): WriteResult {
  return {
    committed: commit !== undefined,
    snapshotId: null,
    version: after.version,
    summary: commit ? summaryOf(commit) : {},
  }
}

/** A Delta table has one line of history, which may be called `main`. */
export function requireNoBranch(table: string, branch: string | undefined): void {
  if (branch !== undefined && branch !== MAIN_BRANCH)
    throw onlyForIceberg('A branch or tag', table, 'Leave it out')
}

/** The operation for one run of the work, or `undefined` if that changes nothing. */
async function prepare(
  { log, operations: { transaction } }: DeltaAdapter,
  state: DeltaState,
  work: FileWork,
  options: CommitOptions,
): Promise<DeltaOperation | undefined> {
  const { configuration } = requireWritable(log, state)
  if (work.call.name === 'revert') requireUnerased(log, state)
  const { isolation = transaction?.isolation, signal } = options
  const txn = options.txn && { appId: options.txn.appId, version: BigInt(options.txn.version) }
  const isRepeatIn = (state: DeltaState): boolean =>
    txn !== undefined && txn.version <= (state.txnVersion(txn.appId) ?? -1n)
  const isRepeat = (latest: DeltaState): boolean => isRepeatIn(transaction?.draft.txnBase ?? latest)
  if (txn) transaction?.draft.dependOn(sameTxnVersion(log, transaction.draft.base, txn.appId))
  if (isRepeat(state)) return undefined
  if (work.usesStream && transaction) transaction.canRunAgain = false

  const level = isolation ?? deltaSettings.isolationLevel(configuration)
  const isSerializable = level === 'serializable' || level === 'writeserializable'
  const files = new StagedFiles(log.storage)
  const columns = schemaWriterFor(log, state)
  const planned = new Map<string, DeltaFile>()
  return files.discardOnFailure(async () => {
    const changes = await work.run(
      writableVersionOf(log, state, { files, columns, isSerializable, signal, planned }),
    )
    const { added, removed = [], dependency, fields, properties, keepsRows = false } = changes
    const check =
      dependency &&
      undisturbed(log, state, {
        files: dependency.files.flatMap(({ file }) => planned.get(file.path)?.add ?? []),
        isRelevant: dependency.isRelevant,
        toleratesBlindAppends: level === 'writeserializable',
      })
    if (check) transaction?.draft.dependOn(check)
    if (added.length + removed.length === 0 && !txn) return undefined

    const { protocol, metadata: grown } = fields ? replaceFields(log, state, fields, columns) : {}
    const base = grown ?? state.metadata
    const metadata = properties ? { ...base, configuration: { ...base.configuration, ...properties } } : grown
    const defining = { protocol: protocol ?? state.protocol, metadata: metadata ?? state.metadata }
    const actions = actionsOf({
      ...fileActions(log, defining, {
        added,
        removed: removed.flatMap(({ file }) => (file.content === 'data' ? file.path : [])),
        dataChange: !keepsRows,
        find: (path) => planned.get(path)!,
        writtenWith: fields,
      }),
      protocol,
      metadata,
      txns: txn && !isRepeatIn(state) ? [{ ...txn, lastUpdated: log.runtime.now() }] : [],
      info: commitInfo(state.version, {
        ...provenanceOf(work.call, changes, state),
        ...noteOf(options),
        summary: options.summary,
      }),
    })
    const checks = check ? [check] : []
    const operation = fixedActions(log, state, actions, { checks, files, onlyAddsColumns: !properties })
    return { files, plan: async (latest) => (isRepeat(latest) ? undefined : operation.plan(latest)) }
  })
}
