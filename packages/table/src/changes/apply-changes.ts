import { checkOptions, checkTextList } from '@firnlake/model/arguments/checks'
import { getOrCreate } from '@firnlake/model/collections'
import { FirnlakeError, invalidArgument, show } from '@firnlake/model/errors'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { columnsById } from '@firnlake/model/schema/columns'
import type { Schema } from '@firnlake/model/schema/types'
import type { TableAdapter, WritableVersion } from '../adapter/table-adapter.js'
import type { AnyRow, ColumnName } from '../arguments/row-types.js'
import type { MergeSource } from '../write/merge-source.js'
import type { ChangeResult } from '../write/options.js'
import { Prober } from '../write/probe.js'
import { commitChange, NO_ROWS } from '../write/row-operations.js'
import { appendChanges, KeyedChanges } from './change-writes.js'
import { type ConsumedCommit, type ConsumedRows, consumedRows } from './consume.js'

/** How to apply another table's changes. */
export interface ApplyOptions<Row = AnyRow> {
  /** The key columns. Default: this table's identifier fields, or else the source's. Without any, rows can only be inserted. */
  readonly on?: readonly ColumnName<Row>[]
  /** Adds the columns that the source has and this table lacks, in the same commit. */
  readonly mergeSchema?: boolean
  /** The branch to write to. Default `main`. */
  readonly branch?: string
}

/** A transaction reads an application's version as it was committed, so the versions that it has applied itself are kept here. */
const appliedIn = new WeakMap<object, Map<string, bigint>>()

/** `table.applyChanges` */
export async function applyChanges(
  table: TableAdapter,
  commit: ConsumedCommit<object>,
  options: ApplyOptions,
): Promise<ChangeResult> {
  const rows = consumedRows(commit)
  if (!rows)
    throw invalidArgument(
      `applyChanges takes a commit from another table's consume, but got ${show(commit)}.`,
    )
  checkOptions('applyChanges', options, ['on', 'mergeSchema', 'branch'])
  const { on, mergeSchema, branch } = options
  checkTextList('on', on, "['id']")
  const { appId, version } = rows
  const { transaction } = table.operations
  const pending = transaction && getOrCreate(appliedIn, transaction, () => new Map<string, bigint>())
  const key = JSON.stringify([branch, appId])

  const call = { name: 'merge', columns: on } as const
  const result = await commitChange(table, call, [], { txn: { appId, version }, branch }, async (target) => {
    const applied = pending?.get(key) ?? (await table.txnVersion(appId, branch))
    // Another process has just applied it, and the commit will find that too.
    if (applied !== undefined && applied >= version) return { added: [], counts: NO_ROWS }
    requireInStep(table.name, rows, applied)
    const keys = on ?? identifiers(target.schema) ?? identifiers(rows.range.end.schema)
    const keyed = keys && (await KeyedChanges.read(rows, target, keys))
    // Replaying changes by key ends in the right rows. Starting afresh does only if it leaves no old row behind.
    const isAfterReset = applied !== undefined && rows.previous === undefined
    if (isAfterReset && (rows.isStart || !keyed) && (await hasOtherRows(target, keyed?.keys)))
      throw outOfStep(
        table.name,
        rows,
        'holds rows from before the consumer was reset, which the source may have deleted or may send again',
        `Delete its rows, or keep them with dropTxnApplication('${appId}')`,
      )
    return keyed ? keyed.apply({ mergeSchema }) : appendChanges(rows, target, { mergeSchema })
  })
  if (result.committed) pending?.set(key, version)
  return result
}

function identifiers(schema: Schema): string[] | undefined {
  const ids = schema.identifierFieldIds ?? []
  return ids.length > 0 ? ids.map((id) => columnsById(schema).get(id)!.name) : undefined
}

/** Refuses a commit that does not begin where the last one that the table applied ended. */
function requireInStep(table: string, rows: ConsumedRows, applied: bigint | undefined): void {
  const { previous, appId } = rows
  if (previous === undefined || applied === previous) return
  const afresh = 'Reset the consumer with resetConsumer, and delete the rows of this table'
  throw applied !== undefined && applied > previous
    ? outOfStep(
        table,
        rows,
        'has applied a commit that was never acknowledged, and the source has since merged that one with later ones',
        afresh,
      )
    : outOfStep(
        table,
        rows,
        'lacks an earlier commit. That was passed over or rolled back, or the table is new',
        `${afresh}. Or go on without that commit, by resetTxnApplication('${appId}', ${previous}n)`,
      )
}

/** Whether a version has any row whose key is not among `keys`. */
async function hasOtherRows(version: WritableVersion, keys: MergeSource | undefined): Promise<boolean> {
  const prober = new Prober({ source: keys, whenNotMatchedBySource: [{ condition: ALWAYS }] }, version)
  for (const task of (await version.plan(ALWAYS, undefined)).tasks)
    if ((await prober.probe(task)).positions.length > 0) return true
  return false
}

function outOfStep(table: string, rows: ConsumedRows, problem: string, remedy: string): FirnlakeError {
  return new FirnlakeError(
    'TXN_OUT_OF_ORDER',
    `The commit from the consumer ${show(rows.consumer)} of ${rows.table} was not applied, because ${table} ${problem}. ${remedy}.`,
    { table },
  )
}
