import { throwIfAborted } from '@firnlake/model/errors'
import { LegacyCalendar } from '../parquet/legacy-calendar.js'
import type { ParquetFile } from '../parquet/parquet-file.js'

/**
 * The first column that has a value which Spark's legacy calendar shifts. Delta Lake's readers shift it back and
 * Iceberg's do not, so such a file cannot pass from one to the other.
 */
export async function shiftedColumn(file: ParquetFile, signal?: AbortSignal): Promise<string | undefined> {
  const calendar = LegacyCalendar.of(file)
  for (const column of file.columns) {
    if (!calendar?.affects(column)) continue
    for (const group of file.footer.rowGroups) {
      for await (const rows of file.readRowGroup(group, { columns: [column] })) {
        throwIfAborted(signal)
        if (calendar.rebase(rows, [column]) !== rows) return column.element.name
      }
    }
  }
  return undefined
}
