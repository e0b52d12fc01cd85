import { toJsonText } from '@firnlake/table/scan/json-values'
import type { Rows } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import type { Context } from '../execution/context.js'
import { namedTwin } from '../execution/path-tables.js'
import { resultRow } from '../execution/results.js'
import type { Target } from '../execution/targets.js'
import { keyColumnsOf } from '../syntax/arguments.js'
import { changeColumns } from './change.js'
import type { Arguments } from './procedure.js'

const TEXTS = { list: 'string' } as const

/** `CALL revert`. Without a dry run a conflict is an error, so that a script stops at it. */
export async function revert(
  { table, branch }: Target,
  { commit, on, dry_run: dryRun }: Arguments,
  { signal, note }: Context,
): Promise<Rows> {
  const result = await table.revert(commit, { on: keyColumnsOf(on), dryRun, branch, signal, ...note })
  return resultRow({
    ...changeColumns(table, result),
    conflict_count: ['long', result.conflictCount],
    conflicts: [TEXTS, result.conflicts.map(toJsonText)],
    conflicting_commits: [TEXTS, result.conflictingCommits.map(String)],
  })
}

/** `CALL erase` */
export async function erase(
  found: Table,
  { where, dry_run: dryRun }: Arguments,
  { catalog, signal, onProgress, note }: Context,
): Promise<Rows> {
  const table = (await namedTwin(catalog, found)) ?? found
  const report = await table.erase(where!, { dryRun, signal, onProgress, ...note })
  return resultRow({
    dry_run: ['boolean', report.dryRun],
    current_rows: ['long', report.currentRows],
    past_rows: ['long', report.pastRows],
    rewritten_files: ['long', report.rewrittenFiles],
    deleted_files: ['long', report.deletedFiles],
    deleted_bytes: ['long', report.deletedBytes],
    rewritten_snapshots: ['long', report.rewrittenSnapshots],
    dropped_snapshots: [{ list: 'long' }, report.droppedSnapshots],
    refs: [TEXTS, report.refs],
    kept_files: [{ list: { struct: { file: 'string', reason: 'string' } } }, report.keptFiles],
    unreached: [TEXTS, report.unreached],
  })
}
