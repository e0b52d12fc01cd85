import type { CommitResult, Work } from '@firnlake/catalog'
import {
  ancestorOutside,
  branchHead,
  currentSchema,
  extendNameMapping,
  type Field,
  inSequence,
  MAIN_BRANCH,
  NAME_MAPPING_PROPERTY,
  NO_CHANGE,
  nameMappingOf,
  nameMappingToJson,
  type Operation,
  prepareSnapshot,
  redefine,
  replaceFields,
  StagedFiles,
  schemaToJson,
  stringifyJson,
  syncTxnProperties,
  type TableState,
  throwIfAborted,
  txnSummary,
  txnVersionAt,
  updateProperties,
} from '@firnlake/format'
import { requireUndisturbed } from '@firnlake/planner'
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
  const start = await table.load()
  const operation = await prepare(home, start, work, options)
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
  const { committed, after } = result
  const head = await branchHead(after, branch)
  return { committed, snapshotId: head?.snapshotId ?? null, summary: (committed && head?.summary) || {} }
}

const NOTHING: Operation = { plan: async () => NO_CHANGE }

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
    txn !== undefined && txn.version <= ((await committedTxnVersion(home, table, branch, txn.appId)) ?? -1n)
  if (await isRepeat(start)) return undefined
  if (work.usesStream) journal?.forbidRerun()

  const files = new StagedFiles(storage)
  const snapshot = await branchHead(start, branch)
  return files.discardOnFailure(async () => {
    const changes = await work.run(
      writableVersionOf(start, { snapshot, operation: work.operation, files, runtime, isolation, signal }),
    )
    const { added, removed = [], dependency, fields, mappedFields = [] } = changes
    const check = dependency && requireUndisturbed(storage, start, branch, dependency)
    if (added.length + removed.length === 0 && !txn) {
      if (check) journal?.dependOn(check)
      return undefined
    }

    const summary = { ...options.summary, ...(txn && txnSummary(txn)) }
    const write = await prepareSnapshot(start, added, { files, runtime, branch, removed, summary })
    const steps = [
      check,
      fields && addColumns(start, fields),
      mappedFields.length > 0 ? mapNames(mappedFields) : undefined,
      write,
      txn && syncTxnProperties,
    ].filter((step) => step !== undefined)
    const whole = steps.length > 1 ? inSequence(steps, storage) : write
    return {
      files: whole.files,
      sharesSwap: write.sharesSwap && !check && !fields,
      plan: async (table, attempt) => ((await isRepeat(table)) ? NO_CHANGE : whole.plan(table, attempt)),
    }
  })
}

/** An application's version on a branch. A transaction's own writes do not count, so that they can all share one. */
export async function committedTxnVersion(
  { journal }: TableHome,
  table: TableState,
  branch: string,
  appId: string,
): Promise<bigint | undefined> {
  const head = await ancestorOutside(table, await branchHead(table, branch), journal?.ownSnapshots() ?? [])
  return txnVersionAt(table, head, appId)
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
