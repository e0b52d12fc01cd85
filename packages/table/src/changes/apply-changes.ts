import { checkOptions, checkTextList } from '@firnlake/model/arguments/checks'
import { getOrCreate } from '@firnlake/model/collections'
import { invalidArgument, show } from '@firnlake/model/errors'
import { columnsById } from '@firnlake/model/schema/columns'
import type { Schema } from '@firnlake/model/schema/types'
import { type CommitNote, checkNote, NOTE_OPTIONS, noteOf } from '../adapter/commit-note.js'
import type { TableAdapter } from '../adapter/table-adapter.js'
import type { AnyRow, ColumnName } from '../arguments/row-types.js'
import type { ChangeResult } from '../write/options.js'
import { commitChange, NO_ROWS } from '../write/row-operations.js'
import { appendChanges, KeyedChanges } from './change-writes.js'
import { type ConsumedCommit, consumedRows } from './consume.js'
import {
  originsIn,
  originsProperty,
  requireCleanReset,
  requireInStep,
  requireNoFormerSource,
  requireNoStaleColumns,
  requireSameDefaults,
} from './in-step.js'

/** How to apply another table's changes. */
export interface ApplyOptions<Row = AnyRow> extends CommitNote {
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
  checkOptions('applyChanges', options, ['on', 'mergeSchema', 'branch', ...NOTE_OPTIONS])
  checkNote(options)
  const { on, mergeSchema, branch } = options
  checkTextList('on', on, "['id']")
  const { appId, version } = rows
  const { transaction } = table.operations
  const pending = transaction && getOrCreate(appliedIn, transaction, () => new Map<string, bigint>())
  const key = JSON.stringify([branch, appId])

  const call = { name: 'merge', columns: on } as const
  const own = { txn: { appId, version }, branch, ...noteOf(options) }
  const result = await commitChange(table, call, [], own, async (target) => {
    const applied = pending?.get(key) ?? (await table.txnVersion(appId, branch))
    // Another process has just applied it, and the commit will find that too.
    if (applied !== undefined && applied >= version) return { added: [], counts: NO_ROWS }
    requireInStep(table.name, rows, applied)
    const origins = originsIn(target, rows)
    await requireNoStaleColumns(target, rows, origins)
    const keys = on ?? identifiers(target.schema) ?? identifiers(rows.range.end.schema)
    const keyed = keys && (await KeyedChanges.read(rows, target, keys))
    if (rows.previous === undefined) {
      if (applied !== undefined) await requireCleanReset(target, rows, keyed?.keys)
      else await requireNoFormerSource(target, rows, keyed?.keys, await table.positions.txnVersions(branch))
    } else await requireSameDefaults(target, rows, origins)
    const changed = await (keyed
      ? keyed.apply({ mergeSchema })
      : appendChanges(rows, target, { mergeSchema }))
    return { ...changed, properties: originsProperty(target, rows, origins, changed) }
  })
  if (result.committed) pending?.set(key, version)
  return result
}

function identifiers(schema: Schema): string[] | undefined {
  const ids = schema.identifierFieldIds ?? []
  return ids.length > 0 ? ids.map((id) => columnsById(schema).get(id)!.name) : undefined
}
