import type { Field, FileWriter, Storage } from '@firnlake/format'
import { schemaFromArrow } from '../arrow/arrow-types.js'
import { concat } from '../arrow/kernels.js'
import { ParquetFile } from '../parquet/parquet-file.js'
import { ParquetWriter } from '../parquet/parquet-writer.js'
import { inputBatches } from '../write/input.js'
import { adaptInput, rejectionFor } from '../write/input-rules.js'
import { toRowObjects } from './row-reader.js'

// Parquet files of records that are no table's rows, such as a Delta checkpoint.

/** Streams the named top-level columns as objects, with timestamps as text. A column that the file lacks is left out. */
export async function* readRecords(
  storage: Storage,
  path: string,
  names: readonly string[],
): AsyncGenerator<Record<string, unknown>[]> {
  const file = await ParquetFile.open(storage, path)
  const columns = file.columns.filter(({ element }) => names.includes(element.name))
  for (const group of columns.length > 0 ? file.footer.rowGroups : []) {
    for (const piece of await file.readRowGroup(group, { columns })) {
      const { fields } = schemaFromArrow({ fields: piece.type.children })
      yield toRowObjects(adaptInput(piece, fields, rejectionFor(path)), fields, 'string')
    }
  }
}

/** Writes objects as a file without field ids. Returns its size. */
export async function writeRecords(
  path: string,
  out: FileWriter,
  fields: readonly Field[],
  records: Iterable<object>,
): Promise<number> {
  const properties = { 'write.parquet.compression-codec': 'snappy', 'write.metadata.metrics.default': 'none' }
  const writer = new ParquetWriter(path, out, fields, properties, ({ name }) => ({ name }))
  for await (const batch of inputBatches(records, fields, path)) await writer.addRowGroup(concat([batch]))
  return (await writer.finish()).sizeInBytes
}
