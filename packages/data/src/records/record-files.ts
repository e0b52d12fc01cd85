import { sharingThread } from '@firnlake/model/concurrency'
import type { ParquetCodec } from '@firnlake/model/properties/table-properties'
import type { Field } from '@firnlake/model/schema/types'
import type { FileWriter, Storage } from '@firnlake/model/storage/storage'
import { schemaFromArrow } from '../arrow/arrow-types.js'
import { toRowObjects } from '../arrow/row-reader.js'
import { LegacyCalendar } from '../parquet/legacy-calendar.js'
import type { RowGroup } from '../parquet/metadata/footer.js'
import { ParquetFile } from '../parquet/parquet-file.js'
import type { SchemaNode } from '../parquet/parquet-schema.js'
import { ParquetWriter } from '../parquet/parquet-writer.js'
import { inputBatches } from '../write/input.js'
import { adaptInput, rejectionFor } from '../write/input-rules.js'

// Parquet files of records that are no table's rows, such as a Delta checkpoint.

const RECORDS_PER_STEP = 2000

/** Streams the named top-level columns as objects, with timestamps as text. A column without values may be left out. */
export async function* readRecords(
  storage: Storage,
  path: string,
  names: readonly string[],
): AsyncGenerator<Record<string, unknown>[]> {
  // An erasure replaces checkpoints, and so does Spark.
  const file = await ParquetFile.openWhole(storage, path)
  // A checkpoint's times are only statistics, for whose sake the table must not become unreadable.
  const calendar = LegacyCalendar.of(file, 'UTC')
  for (const group of file.footer.rowGroups) {
    const columns = file.columns.filter(
      (column) => names.includes(column.element.name) && !isAllNull(group, column),
    )
    for await (const piece of columns.length > 0 ? file.readRowGroup(group, { columns }) : []) {
      const { fields } = schemaFromArrow({ fields: piece.type.children })
      const batch = adaptInput(calendar?.rebase(piece, columns) ?? piece, fields, rejectionFor(path))
      for (let from = 0; from < batch.length; from += RECORDS_PER_STEP) {
        const part = batch.slice(from, Math.min(RECORDS_PER_STEP, batch.length - from))
        const convert = (): Record<string, unknown>[] => toRowObjects(part, fields, 'string')
        yield from === 0 ? convert() : await sharingThread(convert)
      }
    }
  }
}

/** Most of a checkpoint's columns are all null, and decoding them would take as long as decoding the rest. */
function isAllNull({ columns }: RowGroup, { firstLeaf, leafCount }: SchemaNode): boolean {
  return columns
    .slice(firstLeaf, firstLeaf + leafCount)
    .every(({ chunk }) => chunk.statistics?.nullCount === chunk.valueCount)
}

/** Writes objects, or Arrow data, as a file without field ids. Returns its size. */
export async function writeRecords(
  path: string,
  out: FileWriter,
  fields: readonly Field[],
  records: Iterable<object> | AsyncIterable<object>,
  codec: ParquetCodec = 'snappy',
): Promise<number> {
  const properties = { 'write.parquet.compression-codec': codec, 'write.metadata.metrics.default': 'none' }
  const writer = new ParquetWriter(path, out, fields, properties, ({ name }) => ({ name }))
  for await (const batch of inputBatches(records, fields, path)) await writer.addRowGroup(batch)
  return (await writer.finish()).sizeInBytes
}
