import type { CommitResult } from '@firnlake/catalog'
import { type Work, wasSuperseded } from '@firnlake/catalog/internal'
import {
  currentSchema,
  type Field,
  FirnlakeError,
  MAIN_BRANCH,
  type Operation,
  prepareSnapshot,
  type Snapshot,
  StagedFiles,
  type TableState,
  updateProperties,
} from '@firnlake/format'
import {
  ancestorOutside,
  branchHead,
  extendNameMapping,
  inSequence,
  NAME_MAPPING_PROPERTY,
  NO_CHANGE,
  nameMappingOf,
  nameMappingToJson,
  redefine,
  replaceFields,
  requireKnownVersion,
  schemaToJson,
  show,
  stringifyJson,
  throwIfAborted,
  txnSummary,
  txnVersionAt,
} from '@firnlake/format/internal'
import { requireUndisturbed } from '@firnlake/planner/internal'
import type { CommitOptions, FileWork, WriteResult } from '../table-format.js'
import type { IcebergTable } from './iceberg-table.js'
import type { TableHome } from './table-home.js'
import { writableVersionOf } from './versions.js'

/** Runs work on an Iceberg table, and commits the files that it comes to as one snapshot. */
export async function writeFiles(
  table: IcebergTable,
  work: FileWork,
  options: CommitOptions,
): Promise<WriteResult> {
  const { home, name } = table
  const { branch = MAIN_BRANCH, signal } = options
  throwIfAborted(signal)
  home.requireWritable()
  const { start, operation } = await prepareOnLatest(table, work, options)
  let result: Pick<CommitResult, 'committed' | 'after'> = { committed: false, after: start }
  if (operation?.sharesSwap) result = await table.commit(operation, signal)
  else if (operation) {
    const again: Work = {
      canRunAgain: () => work.canRunAgain,
      runAgain: async ([latest]) => [
        table.guard((await prepare(home, table.requireSame(latest!), work, options)) ?? NOTHING),
      ],
    }
    result = (await home.transact([name], [table.guard(operation)], again, { signal }))[0]!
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

/** A process that stalls after loading a version can find it vacuumed. With its input unread, it starts afresh. */
function prepareOnLatest(
  table: IcebergTable,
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
      return { start, operation: await prepare(table.home, start, { ...work, run }, options) }
    },
    (error, start) => !hasRun && wasSuperseded(error, [start]),
  )
}

/** The operation for one run of the work, or `undefined` if that changes nothing. */
async function prepare(
  home: TableHome,
  start: TableState,
  work: FileWork,
  options: CommitOptions,
): Promise<Operation | undefined> {
  const { storage, runtime, journal } = home
  const { branch = MAIN_BRANCH, isolation = journal?.isolation, signal } = options
  const txn = options.txn && { appId: options.txn.appId, version: BigInt(options.txn.version) }
  const isRepeat = async (table: TableState): Promise<boolean> =>
    txn !== undefined && txn.version <= ((await txnVersionOn(home, table, branch, txn.appId)) ?? -1n)
  if (txn && (await isRepeat(start))) {
    journal?.dependOn(
      start,
      requireTxnVersion(home, branch, txn.appId, (now = -1n) => txn.version <= now),
    )
    return undefined
  }
  if (work.usesStream) journal?.forbidRerun()

  const files = new StagedFiles(storage)
  const snapshot = await branchHead(start, branch)
  return files.discardOnFailure(async () => {
    const changes = await work.run(
      writableVersionOf(start, { snapshot, call: work.call, files, runtime, isolation, signal }),
    )
    const { added, removed = [], dependency, fields, mappedFields = [] } = changes
    // A transaction may have acted on the count of rows that it deleted.
    const toleratesDeletes = dependency?.toleratesDeletes && !journal
    const check =
      dependency && requireUndisturbed(storage, start, branch, { ...dependency, toleratesDeletes })
    if (added.length + removed.length === 0 && !txn) {
      if (check) journal?.dependOn(start, check)
      return undefined
    }

    const summary = { ...options.summary, ...(txn && txnSummary(txn)) }
    const write = await prepareSnapshot(start, added, {
      files,
      runtime,
      branch,
      removed,
      summary,
      keptSequenceNumber: changes.keepsRows ? snapshot?.sequenceNumber : undefined,
    })
    const movesRows = dependency?.files.length && added.some(({ content }) => content === 'data')
    const steps = [
      check,
      movesRows && work.canRunAgain ? requireStillUnnumbered(start, branch, snapshot) : undefined,
      fields && addColumns(start, fields),
      mappedFields.length > 0 ? mapNames(mappedFields) : undefined,
      write,
    ].filter((step) => step !== undefined)
    const whole = steps.length > 1 ? inSequence(steps, storage) : write
    return {
      files: whole.files,
      sharesSwap: write.sharesSwap && !check && !fields,
      plan: async (table, attempt) => ((await isRepeat(table)) ? NO_CHANGE : whole.plan(table, attempt)),
    }
  })
}

/** An application's version on a branch. A serializable transaction that reads it depends on it. */
export async function committedTxnVersion(
  home: TableHome,
  table: TableState,
  branch: string,
  appId: string,
): Promise<bigint | undefined> {
  const version = await txnVersionOn(home, table, branch, appId)
  if (home.journal?.isolation !== 'snapshot')
    home.journal?.dependOn(
      table,
      requireTxnVersion(home, branch, appId, (now) => now === version),
    )
  return version
}

function requireTxnVersion(
  home: TableHome,
  branch: string,
  appId: string,
  holds: (version: bigint | undefined) => boolean,
): Operation {
  return {
    async plan(table) {
      if (holds(await txnVersionOn(home, table, branch, appId))) return NO_CHANGE
      throw new FirnlakeError(
        'COMMIT_CONFLICT',
        `Another commit to ${table.name} changed the version of the application ${show(appId)}, which this transaction relied on, and nothing was changed. Run it again.`,
        { table: table.name, snapshotId: (await branchHead(table, branch))?.snapshotId },
      )
    },
  }
}

/** A transaction's own writes do not count, so that they can all share one version. */
async function txnVersionOn(
  { journal }: TableHome,
  table: TableState,
  branch: string,
  appId: string,
): Promise<bigint | undefined> {
  const head = await ancestorOutside(table, await branchHead(table, branch), journal?.ownSnapshots() ?? [])
  return txnVersionAt(table, head, appId)
}

/** The first commit after an upgrade to version 3 gives every row an id, which rows copied before it would lose. */
function requireStillUnnumbered(
  { metadata }: TableState,
  ref: string,
  head: Snapshot | undefined,
): Operation | undefined {
  if (metadata.formatVersion < 3 || !head || head.firstRowId !== undefined) return undefined
  const { snapshotId } = head
  return {
    plan: async () => ({ updates: [], requirements: [{ type: 'assert-ref-snapshot-id', ref, snapshotId }] }),
  }
}

/** The new files hold the new columns under certain ids, which another commit may have given away. */
function addColumns({ metadata: read }: TableState, fields: readonly Field[]): Operation {
  const spelling = (each: readonly Field[]): string =>
    stringifyJson(schemaToJson({ schemaId: 0, fields: each }))
  return {
    async plan({ metadata }) {
      if (spelling(currentSchema(metadata).fields) === spelling(fields)) return NO_CHANGE
      if (metadata.currentSchemaId === read.currentSchemaId && metadata.lastColumnId === read.lastColumnId)
        return replaceFields(metadata, fields)
      return redefine(read, [])
    },
  }
}

function mapNames(fieldsByFile: readonly (readonly Field[])[]): Operation {
  return {
    plan(table, attempt) {
      const mapping = fieldsByFile.reduce(extendNameMapping, nameMappingOf(table.metadata.properties) ?? [])
      return updateProperties(
        { [NAME_MAPPING_PROPERTY]: stringifyJson(nameMappingToJson(mapping)) },
        [],
      ).plan(table, attempt)
    },
  }
}
