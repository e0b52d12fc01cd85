import type { AnyRow, RowDifference } from '@firnlake/firnlake'
import { startNearDifference } from '@firnlake/model/first-difference'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import { type OutputStyle, printRows } from './output.js'
import { cellText, cut } from './table-layout.js'
import { countOf, screenWidth } from './terminal.js'

/** Two of these and an arrow fit the narrowest column that is cut. */
const SIDE_WIDTH = 16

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
  return Object.fromEntries(changedColumns.map((name) => [name, arrow(text(before[name]), text(row[name]))]))
}

/** A screen would cut a long change before its arrow, so there each side shows only the first difference. */
function arrow(was: string, is: string): string {
  if (was.length + is.length <= screenWidth()) return `${was} → ${is}`
  const start = startNearDifference(was, is, SIDE_WIDTH - 4)
  const side = (text: string): string => cut(`${start > 0 ? '…' : ''}${text.slice(start)}`, SIDE_WIDTH)
  return `${side(was)} → ${side(is)}`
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
