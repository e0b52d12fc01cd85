import { MS_IN } from '@firnlake/model/units'
import type { RollbackResult } from '@firnlake/table/adapter/table-adapter'
import type { CleanUpResult } from '@firnlake/table/clean-up/delete-files'
import type { OptimizeResult } from '@firnlake/table/maintenance/optimize'
import { type Rows, rowsOf } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import { requireTable, type Statement } from '../execution/context.js'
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
  return moveRows(table, await table.restore(await versionOptions(table, clause)))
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
  return dryRun
    ? rowsOf(
        { path: 'string' },
        result.deletedFiles.map((file) => ({ path: file })),
      )
    : cleanUpRows(result)
}

/** Where a table was, and is now. */
export function moveRows(table: Table, result: RollbackResult): Rows {
  const [column, current] = commitColumn(table, result)
  const previous = result.previousVersion ?? result.previousSnapshotId
  return rowsOf({ [`previous_${column}`]: 'long', [`current_${column}`]: 'long' }, [
    { [`previous_${column}`]: previous, [`current_${column}`]: current },
  ])
}

/** What a compaction came to, under the names of Spark's procedure. */
export function optimizeRows(table: Table, result: OptimizeResult): Rows {
  const [column, commit] = commitColumn(table, result)
  return rowsOf(
    {
      rewritten_data_files_count: 'int',
      added_data_files_count: 'int',
      rewritten_bytes_count: 'long',
      removed_delete_files_count: 'int',
      [column]: 'long',
    },
    [
      {
        rewritten_data_files_count: result.removedFiles,
        added_data_files_count: result.addedFiles,
        rewritten_bytes_count: result.removedBytes,
        removed_delete_files_count: result.removedDeleteFiles,
        [column]: commit,
      },
    ],
  )
}

/** What a clean-up came to. */
export function cleanUpRows({ expiredSnapshots, deletedFiles, deletedBytes }: CleanUpResult): Rows {
  return rowsOf({ expired_snapshots_count: 'int', deleted_files_count: 'int', deleted_bytes: 'long' }, [
    {
      expired_snapshots_count: expiredSnapshots.length,
      deleted_files_count: deletedFiles.length,
      deleted_bytes: deletedBytes,
    },
  ])
}
