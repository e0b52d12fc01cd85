import { MS_IN } from '@firnlake/model/units'
import type { RollbackResult } from '@firnlake/table/adapter/table-adapter'
import type { CleanUpResult } from '@firnlake/table/clean-up/delete-unneeded-files'
import type { OptimizeResult } from '@firnlake/table/maintenance/optimize'
import type { Rows } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import { requireTable, type Statement } from '../execution/context.js'
import { resultRow, resultRows } from '../execution/results.js'
import type { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, toFragment } from '../syntax/tokens.js'
import { readValue, toCount } from '../syntax/values.js'
import { readVersionClause, versionOptions } from '../syntax/versions.js'
import { commitColumn } from './change.js'

const UNITS = {
  HOURS: 'hour',
  HOUR: 'hour',
  DAYS: 'day',
  DAY: 'day',
  MINUTES: 'minute',
  MINUTE: 'minute',
} as const

/** Reads a duration such as `168 HOURS`. */
export function readDurationMs(cursor: TokenCursor): number {
  const at = cursor.next
  const count = toCount(readValue(cursor))
  if (typeof count !== 'number' || !(count >= 0))
    throw invalidStatement('RETAIN takes a number of at least 0', at)
  const word = cursor.expect(...(Object.keys(UNITS) as (keyof typeof UNITS)[]))
  return Math.round(count * MS_IN[UNITS[word]])
}

/** `RESTORE [TABLE] … [TO] VERSION AS OF` or `TIMESTAMP AS OF` */
export const restore: Statement = async (cursor, context) => {
  cursor.accept('TABLE')
  const path = cursor.path("a table's name")
  cursor.accept('TO')
  const clause = readVersionClause(cursor) ?? cursor.fail('VERSION AS OF or TIMESTAMP AS OF')
  cursor.expectEnd()
  const table = await requireTable(context, path)
  return rollbackRows(table, await table.restore(await versionOptions(table, clause)))
}

/** `OPTIMIZE … [WHERE …] [ZORDER BY …]` */
export const optimize: Statement = async (cursor, context) => {
  cursor.accept('TABLE')
  const path = cursor.path("a table's name")
  const where = cursor.accept('WHERE') && toFragment(cursor.until('a condition', 'ZORDER BY'))
  const zOrderBy =
    cursor.accept('ZORDER BY') && cursor.looseList(() => cursor.path("a column's name").join('.'))
  cursor.expectEnd()
  const [table, { signal, onProgress }] = [await requireTable(context, path), context]
  return optimizeRows(table, await table.optimize({ where, zOrderBy, signal, onProgress }))
}

/** `VACUUM … [RETAIN n HOURS] [DRY RUN] [FORCE]`. A dry run lists the files. */
export const vacuum: Statement = async (cursor, context) => {
  cursor.accept('TABLE')
  const path = cursor.path("a table's name")
  const olderThan = cursor.accept('RETAIN') && Date.now() - readDurationMs(cursor)
  const flags = [cursor.accept('DRY RUN', 'FORCE'), cursor.accept('DRY RUN', 'FORCE')]
  cursor.expectEnd()
  const [table, { signal, onProgress }] = [await requireTable(context, path), context]
  const [dryRun, force] = [flags.includes('DRY RUN'), flags.includes('FORCE')]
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
