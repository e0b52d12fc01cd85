import type { Batch } from '@firnlake/data/arrow/column'
import { requireWritableRows } from '@firnlake/data/write/check-rows'
import { writeDataFiles } from '@firnlake/data/write/table-writer'
import { REVERTS_MEMBER } from '@firnlake/format/snapshot/summary'
import { checkOptions } from '@firnlake/model/arguments/checks'
import { FirnlakeError } from '@firnlake/model/errors'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { RowDifference } from '@firnlake/model/row-difference'
import { checkNote, NOTE_OPTIONS, noteOf } from '../adapter/commit-note.js'
import type {
  CommitOptions,
  RangeCommit,
  RowCounts,
  TableAdapter,
  WritableVersion,
} from '../adapter/table-adapter.js'
import { keysOf } from '../arguments/keys.js'
import { type Comparison, countDifferences, differencesOf } from '../diff/differences.js'
import { idOf } from '../diff/file-deltas.js'
import { countRows } from '../diff/row-delta.js'
import { labelOf } from '../diff/version-before.js'
import { type CommitName, commitSelector } from '../diff/version-names.js'
import { FileEditor } from '../write/file-editor.js'
import { type ChangeResult, checkSummary } from '../write/options.js'
import { Removals } from '../write/removals.js'
import { RowEditor } from '../write/row-editor.js'
import { type Changed, commitChange, NO_ROWS } from '../write/row-operations.js'
import { findCommit } from './find-commit.js'
import { planRevert, type RevertPlan } from './plan-revert.js'

const MAX_SHOWN_CONFLICTS = 100

/** How to revert. */
export interface RevertOptions extends Omit<CommitOptions, 'txn' | 'isolation'> {
  /** Says what would happen and changes nothing. It returns conflicts, and raises what else would stop the revert. */
  readonly dryRun?: boolean
  /** The key columns. With them, a deleted row whose key is in use again is a conflict. Default: the schema's identifier fields. */
  readonly on?: readonly string[]
}

/** What a revert came to. In a dry run, the counts are those that it would have without conflicts. */
export interface RevertResult extends ChangeResult {
  /** The first 100 changes that later commits made to the same rows. Only a dry run returns any. */
  readonly conflicts: readonly RowDifference[]
  readonly conflictCount: number
  /** The snapshot ids or versions of those commits, newest first. */
  readonly conflictingCommits: readonly (bigint | number)[]
}

type Conflicts = Pick<RevertResult, 'conflicts' | 'conflictCount' | 'conflictingCommits'>

/** `table.revert` */
export async function revertCommit(
  table: TableAdapter,
  name: CommitName,
  options: RevertOptions,
): Promise<RevertResult> {
  checkOptions('revert', options, ['dryRun', 'on', 'branch', 'summary', ...NOTE_OPTIONS, 'signal'])
  checkSummary(options.summary)
  checkNote(options)
  const selector = commitSelector(table, 'revert', name)
  const { dryRun, on, signal } = options
  const label = labelOf(selector)
  const note = noteOf(options, { message: `Revert ${label}` })
  // Delta Lake has an operation of its own for it.
  const summary =
    selector.snapshotId === undefined
      ? options.summary
      : { ...options.summary, [REVERTS_MEMBER]: String(selector.snapshotId) }
  // Under snapshot isolation, two reverts of one delete would both bring its rows back.
  const commit = { ...options, ...note, summary, isolation: 'serializable' } as const
  let preview: (RowCounts & Conflicts) | undefined
  // A dry run is a write that adds no files, so it meets the table's own checks and commits nothing.
  const result = await commitChange(table, { name: 'revert' }, [], commit, async (head) => {
    const undone = await findCommit(table, selector, head)
    const plan = await planRevert(table, undone, head, keysOf(head.schema, on), signal)
    const found = await listConflicts(plan.conflicts)
    if (found.conflictCount === 0) {
      if (plan.inverse.lost.length > 0) head.requireRemovableRows?.()
      if (!dryRun) return applyRevert(plan, head)
      for await (const batch of plan.inverse.reader.read(plan.inverse.gained, head.schema.fields))
        await requireWritableRows(batch, head.target)
    } else if (!dryRun)
      throw new FirnlakeError(
        'REVERT_CONFLICT',
        `Nothing was changed: since ${label} of ${table.name}, other commits have changed ${found.conflictCount} of the same rows, which a dry run shows. ${remedyFor(plan.conflicts.commits)}`,
        { table: table.name, snapshotId: selector.snapshotId, version: selector.version, ...found },
      )
    preview = { ...(await countsOf(plan.inverse)), ...found }
    return { added: [], counts: NO_ROWS }
  })
  return { ...result, conflicts: [], conflictCount: 0, conflictingCommits: [], ...preview }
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

async function listConflicts(comparison: RevertPlan['conflicts']): Promise<Conflicts> {
  const conflicts: RowDifference[] = []
  for await (const row of differencesOf(comparison, 'date'))
    if (conflicts.push(row) === MAX_SHOWN_CONFLICTS) break
  const counts =
    conflicts.length < MAX_SHOWN_CONFLICTS ? [conflicts.length] : Object.values(await countsOf(comparison))
  const conflictingCommits = comparison.commits.map((commit) => idOf(commit)!).reverse()
  return { conflicts, conflictCount: counts.reduce((sum, count) => sum + count), conflictingCommits }
}

function remedyFor(commits: readonly RangeCommit[]): string {
  if (commits.length === 1 && commits[0]!.isUndo)
    return `They have been undone already, by ${labelOf(commits[0]!)}.`
  const newest = commits.slice(-5).reverse().map(idOf).join(', then ') || 'those commits'
  const more = commits.length > 5 ? `, and ${commits.length - 5} older ones` : ''
  return `First revert ${newest}${more}, or mend the rows with a write of your own.`
}
