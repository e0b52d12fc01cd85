import type { AnyRow, RowDifference } from '@firnlake/firnlake'
import { type OutputStyle, printRows } from './output.js'
import { cellText } from './table-layout.js'
import { countOf } from './terminal.js'

/** Prints rows that differ. A table shows a changed cell as `old → new`, and the other formats have the columns of SQL's `table_diff`. */
export function printDifferences(
  style: OutputStyle,
  columns: readonly string[],
  differences: Iterable<RowDifference> | AsyncIterable<RowDifference>,
): Promise<void> {
  const isTable = style.format === 'table'
  async function* rows(): AsyncGenerator<AnyRow> {
    for await (const difference of differences) yield (isTable ? withArrows : flatDifference)(difference)
  }
  return printRows(
    style,
    ['_change_type', ...columns, ...(isTable ? [] : ['_changed_columns', '_before'])],
    rows(),
  )
}

/** A difference as one row. */
export function flatDifference(difference: RowDifference): AnyRow {
  const update = difference.type === 'update' ? difference : undefined
  return {
    _change_type: difference.type,
    ...difference.row,
    _changed_columns: update?.changedColumns ?? null,
    _before: update?.before ?? null,
  }
}

function withArrows(difference: RowDifference): AnyRow {
  const { type, row } = difference
  const arrows =
    type === 'update'
      ? difference.changedColumns.map((name) => [
          name,
          `${cellText(difference.before[name])} → ${cellText(row[name])}`,
        ])
      : []
  return { ...row, ...Object.fromEntries(arrows), _change_type: type }
}

/** Such as `3 rows inserted, 0 updated and 1 deleted`. */
export function changeCounts(
  counts: Readonly<Record<'insertedRows' | 'updatedRows' | 'deletedRows', number>>,
): string {
  const [updated, deleted] = [counts.updatedRows, counts.deletedRows].map((count) =>
    count.toLocaleString('en-US'),
  )
  return `${countOf(counts.insertedRows, 'row')} inserted, ${updated} updated and ${deleted} deleted`
}
