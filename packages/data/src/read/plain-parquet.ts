import type { Storage } from '@firnlake/model/storage/storage'
import * as arrow from 'apache-arrow'
import { type Batch, toRecordBatch } from '../arrow/column.js'
import { declaredTypes } from '../parquet/declared-types.js'
import { type Int96Options, mapLeaves, retyped } from '../parquet/leaf-types.js'
import { LegacyCalendar } from '../parquet/legacy-calendar.js'
import { ParquetFile } from '../parquet/parquet-file.js'
import { leavesOf } from '../parquet/parquet-schema.js'
import { leavesCutByMicroseconds } from './int96-check.js'

/** A Parquet file that belongs to no table. */
export interface PlainParquet extends AsyncIterable<arrow.RecordBatch> {
  readonly schema: arrow.Schema
  readonly rowCount: number
}

/** Opens any Parquet file, to stream its rows. INT96 times come in microseconds, unless some of a column's are finer. */
export async function openPlainParquet(storage: Storage, path: string): Promise<PlainParquet> {
  const file = await ParquetFile.open(storage, path)
  const calendar = LegacyCalendar.of(file)
  const inNanoseconds = await leavesCutByMicroseconds(file)
  const types = declaredTypes(file)
  for (const leaf of inNanoseconds) types.set(leaf, new arrow.TimestampNanosecond('UTC'))
  const leaves = file.columns.flatMap(leavesOf)
  const withTypes = (rows: Batch): Batch =>
    types.size === 0
      ? rows
      : mapLeaves(rows, (field, column, index) => {
          const type = types.get(leaves[index]!.element)
          return type ? [field.clone({ type }), retyped(column, type)] : [field, column]
        })
  const noRows = arrow.makeData({ type: new arrow.Struct(await file.arrowFields()) })
  return {
    schema: new arrow.Schema(withTypes(noRows).type.children),
    rowCount: file.rowCount,
    async *[Symbol.asyncIterator]() {
      for await (const piece of wholeRows(file, { inNanoseconds }))
        yield toRecordBatch(withTypes(calendar?.rebase(piece, file.columns) ?? piece))
    },
  }
}

/** Every column of a file, a batch at a time. */
export async function* wholeRows(
  file: ParquetFile,
  options?: Int96Options,
): AsyncGenerator<arrow.Data<arrow.Struct>> {
  for (const group of file.footer.rowGroups)
    yield* file.readRowGroup(group, { ...options, columns: file.columns })
}
