import type { Storage } from '@firnlake/model/storage/storage'
import * as arrow from 'apache-arrow'
import { toRecordBatch } from '../arrow/column.js'
import { LegacyCalendar } from '../parquet/legacy-calendar.js'
import { ParquetFile } from '../parquet/parquet-file.js'

/** A Parquet file that belongs to no table. */
export interface PlainParquet extends AsyncIterable<arrow.RecordBatch> {
  readonly schema: arrow.Schema
  readonly rowCount: number
}

/** Opens any Parquet file, to stream its rows. */
export async function openPlainParquet(storage: Storage, path: string): Promise<PlainParquet> {
  const file = await ParquetFile.open(storage, path)
  const calendar = LegacyCalendar.of(file)
  return {
    schema: new arrow.Schema(await file.arrowFields()),
    rowCount: file.rowCount,
    async *[Symbol.asyncIterator]() {
      for await (const piece of wholeRows(file))
        yield toRecordBatch(calendar?.rebase(piece, file.columns) ?? piece)
    },
  }
}

/** Every column of a file, a batch at a time. */
export async function* wholeRows(file: ParquetFile): AsyncGenerator<arrow.Data<arrow.Struct>> {
  for (const group of file.footer.rowGroups) yield* file.readRowGroup(group, { columns: file.columns })
}
