import type { Batch } from '@firnlake/data/arrow/column'
import { writeDataFiles } from '@firnlake/data/write/table-writer'
import { checkOptions } from '@firnlake/model/arguments/checks'
import type { SnapshotId } from '@firnlake/model/arguments/versions'
import { aboutTable, FirnlakeError } from '@firnlake/model/errors'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { RowDifference } from '@firnlake/model/row-difference'
import { checkNote, NOTE_OPTIONS, noteOf } from '../adapter/commit-note.js'
import type {
  CommitOptions,
  RowCounts,
  TableAdapter,
  TableVersion,
  WritableVersion,
} from '../adapter/table-adapter.js'
import { selectorOf } from '../diff/diff.js'
import { type Comparison, countDifferences, differencesOf, keysOf } from '../diff/differences.js'
import { countRows } from '../diff/row-delta.js'
import type { VersionOptions } from '../scan/scan-options.js'
import { FileEditor } from '../write/file-editor.js'
import { type ChangeResult, checkSummary } from '../write/options.js'
import { Removals } from '../write/removals.js'
import { RowEditor } from '../write/row-editor.js'
import { type Changed, commitChange } from '../write/row-operations.js'
import { findCommit, labelOf } from './find-commit.js'
import { planRevert, type RevertPlan } from './plan-revert.js'

const MAX_SHOWN_CONFLICTS = 100

/** A commit: the id of its snapshot, or on Delta Lake the number of its version. */
export type CommitName = SnapshotId | Pick<VersionOptions, 'snapshotId' | 'version'>

/** How to revert. */
export interface RevertOptions extends Omit<CommitOptions, 'txn' | 'isolation'> {
  /** Says what would happen, conflicts included, and changes nothing. */
  readonly dryRun?: boolean
  /** The key columns. With them, a deleted row whose key is in use again is a conflict. Default: the schema's identifier fields. */
  readonly on?: readonly string[]
}

/** What a revert came to. In a dry run, the counts are those that it would have without conflicts. */
export interface RevertResult extends ChangeResult {
  /** The first 100 changes that later commits made to the same rows. Only a dry run returns any. */
  readonly conflicts: readonly RowDifference[]
  readonly conflictCount: number
}

type Conflicts = Pick<RevertResult, 'conflicts' | 'conflictCount'>

/** `table.revert` */
export async function revertCommit(
  table: TableAdapter,
  name: CommitName,
  options: RevertOptions,
): Promise<RevertResult> {
  checkOptions('revert', options, ['dryRun', 'on', 'branch', 'summary', ...NOTE_OPTIONS, 'signal'])
  checkSummary(options.summary)
  checkNote(options)
  if (typeof name === 'object' && name !== null && !(name instanceof Date))
    checkOptions('revert', name, ['snapshotId', 'version'])
  const selector = selectorOf(table, 'revert', name ?? null)
  const { dryRun, on, branch, signal } = options
  const label = labelOf(selector)
  const planOn = async (head: TableVersion): Promise<RevertPlan> => {
    const commit = await findCommit(table, selector, head)
    return planRevert(table, commit, head, keysOf(head.schema, on), signal)
  }
  const explain = (error: unknown): Promise<never> => Promise.reject(aboutTable(table.name, error))

  if (dryRun) {
    const head = await table.resolve({ ref: branch })
    const { inverse, conflicts } = await planOn(head).catch(explain)
    const { snapshotId, version } = head
    const result = { committed: false, snapshotId, ...(version !== undefined && { version }), summary: {} }
    return { ...result, ...(await countsOf(inverse)), ...(await listConflicts(conflicts)) }
  }
  const note = noteOf(options, { message: `Revert ${label}` })
  // Under snapshot isolation, two reverts of one delete would both bring its rows back.
  const commit = { ...options, ...note, isolation: 'serializable' } as const
  const result = await commitChange(table, { name: 'revert' }, [], commit, async (head) => {
    const plan = await planOn(head)
    const found = await listConflicts(plan.conflicts)
    if (found.conflictCount === 0) return applyRevert(plan, head)
    throw new FirnlakeError(
      'REVERT_CONFLICT',
      `Nothing was changed: since ${label} of ${table.name}, other commits have changed ${found.conflictCount} of the same rows. Revert those commits first, newest first, or mend the rows with a write of your own.`,
      { table: table.name, snapshotId: selector.snapshotId, version: selector.version, ...found },
    )
  }).catch(explain)
  return { ...result, conflicts: [], conflictCount: 0 }
}

/** Deletes rows as `delete` does, in the table's own mode. Those that come back are copied, since expiry may take their old files. */
async function applyRevert({ inverse, covers, locate }: RevertPlan, head: WritableVersion): Promise<Changed> {
  const removals = new Removals(head)
  const deleting = new RowEditor({ whenNotMatchedBySource: [{ condition: ALWAYS }] }, head)
  const files = new FileEditor(deleting, head, removals)
  async function* newRows(): AsyncGenerator<Batch> {
    for (const rows of await locate()) {
      const { task, positions } = rows
      const liveRows =
        (await removals.liveRows(task)) ?? (await countRows([{ version: head, task }], inverse.reader))
      if (!positions || positions.length === liveRows) files.drop(task, liveRows)
      else {
        const clauses = new Int32Array(positions.length)
        yield* files.apply({ task, positions, isWholeFile: false, clauses, sourceRows: clauses })
      }
    }
    yield* inverse.reader.read(inverse.gained, head.schema.fields)
  }
  const written = await writeDataFiles(newRows(), head.target)
  const counts = await countsOf(inverse)
  if (files.counts.deletedRows !== counts.deletedRows + counts.updatedRows)
    throw new FirnlakeError(
      'CORRUPT_METADATA',
      `Nothing was changed: rows of that commit are missing from ${head.tableName}, though no later commit says that it changed them. Run verify, and look with diff.`,
      { table: head.tableName },
    )
  const reads = { predicate: covers, deletesOnly: false }
  return { ...(await removals.finish([...files.rewritten, ...written], reads)), counts }
}

async function countsOf(comparison: Comparison): Promise<RowCounts> {
  const { insertedRows, updatedRows, deletedRows } = await countDifferences(comparison)
  return { insertedRows, updatedRows, deletedRows }
}

async function listConflicts(comparison: Comparison): Promise<Conflicts> {
  const conflicts: RowDifference[] = []
  for await (const row of differencesOf(comparison, 'date'))
    if (conflicts.push(row) === MAX_SHOWN_CONFLICTS) break
  if (conflicts.length < MAX_SHOWN_CONFLICTS) return { conflicts, conflictCount: conflicts.length }
  const { insertedRows, updatedRows, deletedRows } = await countsOf(comparison)
  return { conflicts, conflictCount: insertedRows + updatedRows + deletedRows }
}
