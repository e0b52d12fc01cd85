import type { AnyRow, RowDifference } from '@firnlake/firnlake'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import { type OutputStyle, printRows } from './output.js'
import { cellText } from './table-layout.js'
import { countOf } from './terminal.js'

/** Prints rows that differ. A table shows a changed cell as `old → new`, and the other formats have the columns of SQL's `table_diff`. */
export function printDifferences(
  style: OutputStyle,
  columns: readonly string[],
  differences: Iterable<RowDifference> | AsyncIterable<RowDifference>,
): Promise<void> {
  // The table may have columns of these names itself.
  const [type, changed, before] = distinctNames([
    ...columns,
    '_change_type',
    '_changed_columns',
    '_before',
  ]).slice(-3) as [string, string, string]
  const isTable = style.format === 'table'
  async function* rows(): AsyncGenerator<AnyRow> {
    for await (const difference of differences) {
      const update = difference.type === 'update' ? difference : undefined
      const added = isTable
        ? arrowsOf(difference)
        : { [changed]: update?.changedColumns ?? null, [before]: update?.before ?? null }
      yield { [type]: difference.type, ...difference.row, ...added }
    }
  }
  return printRows(style, [type, ...columns, ...(isTable ? [] : [changed, before])], rows())
}

function arrowsOf(difference: RowDifference): AnyRow {
  if (difference.type !== 'update') return {}
  // Quotes show what would otherwise look like no change: a space at the end, or the text NULL.
  const text = (value: unknown): string =>
    typeof value === 'string' && /^$|^\s|\s$|^NULL$/.test(value) ? `"${cellText(value)}"` : cellText(value)
  const { changedColumns, before, row } = difference
  return Object.fromEntries(
    changedColumns.map((name) => [name, `${text(before[name])} → ${text(row[name])}`]),
  )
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
