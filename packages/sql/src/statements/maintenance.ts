import type { RollbackResult } from '@firnlake/table/adapter/table-adapter'
import type { CleanUpResult } from '@firnlake/table/clean-up/delete-unneeded-files'
import type { OptimizeResult } from '@firnlake/table/maintenance/optimize'
import type { Rows } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import { type Context, requireTable } from '../execution/context.js'
import { namedTwin } from '../execution/path-tables.js'
import { resultRow, resultRows } from '../execution/results.js'
import { requireTarget } from '../execution/targets.js'
import { versionOptions } from '../execution/versions.js'
import { toFragment } from '../syntax/tokens.js'
import type { Optimize, Restore, Vacuum } from '../syntax/tree.js'
import { millisecondsOf } from '../syntax/values.js'
import { commitColumn } from './change.js'

/** `RESTORE` */
export async function restore({ table: path, version }: Restore, context: Context): Promise<Rows> {
  const table = await requireTable(context, path)
  // A script's message is for the statements that make a commit, and on Iceberg this makes none.
  const note = table.format === 'delta' ? context.note : {}
  return rollbackRows(table, await table.restore({ ...(await versionOptions(table, version)), ...note }))
}

/** `OPTIMIZE` */
export async function optimize({ table: path, where, zOrderBy }: Optimize, context: Context): Promise<Rows> {
  const [{ table, branch }, { signal, onProgress, note }] = [await requireTarget(context, path), context]
  return optimizeRows(
    table,
    await table.optimize({
      where: where && toFragment(where),
      zOrderBy,
      branch,
      signal,
      onProgress,
      ...note,
    }),
  )
}

/** `VACUUM`. A dry run lists the files. */
export async function vacuum(
  { table: path, retain, dryRun, force }: Vacuum,
  context: Context,
): Promise<Rows> {
  const olderThan = retain && Date.now() - millisecondsOf(retain)
  const [found, { signal, onProgress }] = [await requireTable(context, path), context]
  const table = (await namedTwin(context.catalog, found)) ?? found
  const result = await table.vacuum({ olderThan, dryRun, force, signal, onProgress })
  return dryRun ? resultRows(result.deletedFiles, { path: ['string', (file) => file] }) : cleanUpRows(result)
}

/** The result of a rollback or restore: the snapshot or version that was current before, and the one that is now. */
export function rollbackRows(table: Table, result: RollbackResult): Rows {
  const [column, current] = commitColumn(table, result)
  const previous = result.previousVersion ?? result.previousSnapshotId
  return resultRow({ [`previous_${column}`]: ['long', previous], [`current_${column}`]: ['long', current] })
}

/** The result of a compaction, with the column names of Spark's `rewrite_data_files`. */
export function optimizeRows(table: Table, result: OptimizeResult): Rows {
  const [column, commit] = commitColumn(table, result)
  return resultRow({
    rewritten_data_files_count: ['int', result.removedFiles],
    added_data_files_count: ['int', result.addedFiles],
    rewritten_bytes_count: ['long', result.removedBytes],
    removed_delete_files_count: ['int', result.removedDeleteFiles],
    [column]: ['long', commit],
  })
}

/** The result of a vacuum, or of expiring snapshots. */
export function cleanUpRows({ expiredSnapshots, deletedFiles, deletedBytes }: CleanUpResult): Rows {
  return resultRow({
    expired_snapshots_count: ['int', expiredSnapshots.length],
    deleted_files_count: ['int', deletedFiles.length],
    deleted_bytes: ['long', deletedBytes],
  })
}
