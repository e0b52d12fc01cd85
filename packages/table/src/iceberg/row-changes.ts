import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import { keepsParentsRows } from '@firnlake/format/snapshot/summary'
import { type PartialCounts, storedCount, withoutUpdates } from '../adapter/row-changes.js'
import type { RowCounts } from '../adapter/table-adapter.js'

type Summary = Readonly<Record<string, string>>

/** In a summary, the rows inserted, updated and deleted, as in `+5 ~0 -3`. It is one short member, since each later commit writes it again. */
const ROWS_MEMBER = 'firnlake.rows'

/** The member of a summary that records a write's counts. One that is `NaN` is recorded as `?`. */
export function rowsSummary({ insertedRows, updatedRows, deletedRows }: RowCounts): Summary {
  return { [ROWS_MEMBER]: `+${insertedRows} ~${updatedRows} -${deletedRows}`.replaceAll('NaN', '?') }
}

/** What a snapshot's summary says for certain of the rows that it changed. */
export function countsOf(snapshot: Snapshot): PartialCounts {
  const { summary = {} } = snapshot
  const own = /^\+(\S+) ~(\S+) -(\S+)$/.exec(summary[ROWS_MEMBER] ?? '')
  if (own) {
    const [insertedRows, updatedRows, deletedRows] = own.slice(1).map(storedCount)
    return { insertedRows, updatedRows, deletedRows }
  }
  // BigQuery calls each snapshot a `replace` and names no parent, whatever has changed.
  if (
    summary.operation === 'replace' &&
    snapshot.parentId === undefined &&
    summary['engine-name'] !== 'firnlake'
  )
    return {}
  if (keepsParentsRows(snapshot)) return withoutUpdates(0, 0)
  return { ...countsInFiles(summary), ...sparkMetrics(summary) }
}

/** The number of rows in a snapshot, or `NaN` if delete files may hide some of those in its data files. */
export function totalRows({ summary = {} }: Snapshot): number {
  return summary['total-delete-files'] === '0' ? storedCount(summary['total-records']) : Number.NaN
}

/** https://iceberg.apache.org/spec/#optional-snapshot-summary-fields */
function countsInFiles(summary: Summary): PartialCounts {
  // A writer that keeps totals leaves out the counts that are 0. Any other may have left out anything.
  const rowsIn = (change: 'added' | 'deleted'): number => {
    const hasNoFiles = 'total-records' in summary && !Number(summary[`${change}-data-files`])
    return storedCount(summary[`${change}-records`] ?? (hasNoFiles ? '0' : undefined))
  }
  const [added, removed, { operation }] = [rowsIn('added'), rowsIn('deleted'), summary]
  if (operation === 'append') return withoutUpdates(added, 0)
  // A delete file may name a row that is gone already, and a removed data file may hold such rows.
  if (summary['total-delete-files'] !== '0' || Number(summary['removed-delete-files']) > 0)
    return operation === 'delete' ? withoutUpdates(0, Number.NaN) : {}
  const netRows = added - removed
  const copiesNoRow = added === 0 || removed === 0 || summary['replace-partitions'] === 'true'
  return copiesNoRow ? withoutUpdates(added, removed) : { netRows }
}

/** Spark counts the rows of its `MERGE`, though not those of an `UPDATE` or a `DELETE`. */
function sparkMetrics(summary: Summary): PartialCounts {
  const merged = (change: string): number =>
    storedCount(summary[`spark.merge-into.num-target-rows-${change}`])
  if (Number.isNaN(merged('inserted'))) return {}
  return { insertedRows: merged('inserted'), updatedRows: merged('updated'), deletedRows: merged('deleted') }
}
