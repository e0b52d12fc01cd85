import type { CommitResult, Work } from '@firnlake/catalog/api/catalog'
import { wasSuperseded } from '@firnlake/catalog/commit/commit-target'
import { updateProperties } from '@firnlake/format/evolution/evolve-settings'
import { requireFit, requireNotReplaced } from '@firnlake/format/evolution/former-definitions'
import {
  addColumns,
  makeFoldersAbsolute,
  mapNames,
  requireStillUnnumbered,
} from '@firnlake/format/evolution/write-steps'
import { requireKnownVersion, type TableState } from '@firnlake/format/metadata/history'
import { MAIN_BRANCH } from '@firnlake/format/metadata/snapshot'
import { prepareSnapshot } from '@firnlake/format/snapshot/prepare-snapshot'
import { noteSummary } from '@firnlake/format/snapshot/summary'
import { txnSummary } from '@firnlake/format/snapshot/txn-versions'
import { branchHead, type Change, NO_CHANGE, type Operation } from '@firnlake/format/update/operation'
import { inSequence } from '@firnlake/format/update/table-draft'
import { ignoring, throwIfAborted } from '@firnlake/model/errors'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import { requireUndisturbed } from '@firnlake/planner/conflicts/detect-conflicts'
import type { CommitOptions, FileWork, WriteResult } from '../adapter/table-adapter.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import { type IcebergOperations, writerSummary } from './iceberg-operations.js'
import { rowsSummary } from './row-changes.js'
import { requireNotOvertaken, requireTxnVersion, txnVersionOn } from './txn-versions.js'
import { writableVersionOf } from './versions.js'

/**
 * Runs a write on an Iceberg table, and commits the files that it added and removed as one snapshot.
 * https://iceberg.apache.org/spec/#commit-conflict-resolution-and-retry
 */
export async function writeFiles(
  table: IcebergAdapter,
  work: FileWork,
  options: CommitOptions,
): Promise<WriteResult> {
  const { operations } = table
  const { branch = MAIN_BRANCH, signal } = options
  throwIfAborted(signal)
  operations.requireWritable()
  const { start, operation } = await prepareOnLatest(table, work, options)
  let result: Pick<CommitResult, 'committed' | 'after'> = { committed: false, after: start }
  // A plain append cannot conflict, so it joins the table's other appends. Other work may have to run again.
  if (operation?.sharesSwap) result = await table.commit(operation, signal)
  else if (operation) {
    const again: Work = {
      canRunAgain: () => work.canRunAgain,
      runAgain: async ([latest]) => [
        table.guard((await prepare(operations, table.requireSame(latest!), work, options)) ?? NOTHING),
      ],
    }
    result = await operations.commit({ operation: table.guard(operation), work: again, signal })
  }
  return writeResult(result, branch)
}

/** What a commit to a branch came to, as users see it. */
export async function writeResult(
  { committed, after }: Pick<CommitResult, 'committed' | 'after'>,
  branch: string,
): Promise<WriteResult> {
  const head = await branchHead(after, branch)
  return { committed, snapshotId: head?.snapshotId ?? null, summary: (committed && head?.summary) || {} }
}

const NOTHING: Operation = { plan: async () => NO_CHANGE }

/** A process that stalls after loading a version may find its metadata file deleted. If the write has read no input yet, it loads the table again. */
function prepareOnLatest(
  table: IcebergAdapter,
  work: FileWork,
  options: CommitOptions,
): Promise<{ readonly start: TableState; readonly operation: Operation | undefined }> {
  let hasRun = false
  const run: FileWork['run'] = (version) => {
    hasRun = true
    return work.run(version)
  }
  return table.withLatest(
    async (start) => {
      requireKnownVersion(start)
      return { start, operation: await prepare(table.operations, start, { ...work, run }, options) }
    },
    (error, start) => !hasRun && wasSuperseded(error, [start]),
  )
}

/** The operation for one run of the work, or `undefined` if that changes nothing. */
async function prepare(
  operations: IcebergOperations,
  start: TableState,
  work: FileWork,
  options: CommitOptions,
): Promise<Operation | undefined> {
  const { storage, runtime, transaction, writer } = operations
  const { branch = MAIN_BRANCH, isolation = transaction?.isolation, signal } = options
  const txn = options.txn && { appId: options.txn.appId, version: BigInt(options.txn.version) }
  const isRepeat = async (table: TableState): Promise<boolean> =>
    txn !== undefined && txn.version <= ((await txnVersionOn(operations, table, branch, txn.appId)) ?? -1n)
  if (txn && (await isRepeat(start))) {
    transaction?.draft.dependOn(
      start,
      requireTxnVersion(operations, branch, txn.appId, (now = -1n) => txn.version <= now),
    )
    return undefined
  }
  if (work.usesStream && transaction) transaction.canRunAgain = false

  const files = new StagedFiles(storage)
  const snapshot = await branchHead(start, branch)
  if (snapshot && branch !== MAIN_BRANCH) requireFit(start, snapshot)
  return files.discardOnFailure(async () => {
    const changes = await work.run(
      writableVersionOf(start, { snapshot, call: work.call, files, runtime, isolation, signal, writer }),
    )
    const { added, removed = [], counts, dependency, fields, properties, mappedFields = [] } = changes
    // Two writers may delete the same rows. But a transaction's function may have used the count that its delete returned.
    const toleratesDeletes = dependency?.toleratesDeletes && !transaction
    const check =
      dependency && requireUndisturbed(storage, start, branch, { ...dependency, toleratesDeletes })
    if (added.length + removed.length === 0 && !txn) {
      if (check) transaction?.draft.dependOn(start, check)
      return undefined
    }

    if (txn) transaction?.draft.checkFirst(requireNotOvertaken(branch, txn.appId, txn.version))
    // The summary of an append has its count of rows already.
    const isAppend =
      !counts?.updatedRows && removed.length === 0 && added.every(({ content }) => content === 'data')
    const summary = {
      ...options.summary,
      ...noteSummary(options.message, options.author),
      ...(counts && !isAppend && rowsSummary(counts)),
      ...(txn && txnSummary(txn)),
      ...writerSummary(operations, branch),
    }
    const write = await prepareSnapshot(start, added, {
      files,
      runtime,
      branch,
      removed,
      isChecked: check !== undefined,
      summary,
      keptSequenceNumber: changes.keepsRows ? snapshot?.sequenceNumber : undefined,
    })
    const movesRows = dependency?.files.length && added.some(({ content }) => content === 'data')
    const steps = [
      check,
      movesRows && work.canRunAgain ? requireStillUnnumbered(start, branch, snapshot) : undefined,
      fields && addColumns(start, fields),
      properties && updateProperties(properties, []),
      mappedFields.length > 0 ? mapNames(mappedFields) : undefined,
      makeFoldersAbsolute(start),
      write,
    ].filter((step) => step !== undefined)
    const whole = steps.length > 1 ? inSequence(steps, storage) : write
    return {
      files: whole.files,
      sharesSwap: write.sharesSwap && !check && !fields && !properties,
      async plan(table, attempt) {
        if (await isRepeat(table)) return NO_CHANGE
        // A write that read rows conflicts instead, and runs again on the new table.
        if (!check || !snapshot) requireNotReplaced(start, table)
        const change = await whole.plan(table, attempt)
        if (!toleratesDeletes) return change
        // Another delete may have taken some of the same rows meanwhile, and this one did not delete those.
        const strictCheck = requireUndisturbed(storage, start, branch, {
          ...dependency,
          toleratesDeletes: false,
        })
        const isExact = await strictCheck.plan(table, attempt).catch(ignoring('COMMIT_CONFLICT'))
        return isExact ? change : withMembers(change, rowsSummary({ ...counts!, deletedRows: Number.NaN }))
      },
    }
  })
}

/** A change whose snapshot has these members in its summary. */
function withMembers(change: Change, members: Readonly<Record<string, string>>): Change {
  const updates = change.updates.map((update) =>
    update.action === 'add-snapshot'
      ? { ...update, snapshot: { ...update.snapshot, summary: { ...update.snapshot.summary, ...members } } }
      : update,
  )
  return { ...change, updates }
}
