import { type AvroRows, NO_FIELD_ID, readAvroRows } from '@firnlake/model/avro/avro-rows'
import type { Datum } from '@firnlake/model/values/datum'
import { adaptBatch } from '../arrow/adapt.js'
import type { Batch } from '../arrow/column.js'
import { structBuilder } from '../arrow/value-builder.js'
import { damagedFile } from '../parquet/parquet-file.js'
import { fileRules, unidentifiedColumns } from './file-columns.js'
import { type FileRequest, type PositionedBatch, requireRecordCount } from './file-request.js'

const BATCH_ROWS = 8192

/** Reads an Avro file as the table's fields. Avro stores whole rows, so every column is decoded. */
export async function* readAvroBatches(request: FileRequest): AsyncGenerator<PositionedBatch> {
  const { storage, file, fields, nameMapping } = request
  const rules = fileRules(request)
  let position = 0
  try {
    const source = await readAvroRows(await storage.read(file.path), file.path)
    if (!nameMapping && source.fields.every(({ id }) => id === NO_FIELD_ID))
      throw unidentifiedColumns(file.path)
    for (const piece of inBatches(source)) {
      yield { batch: adaptBatch(piece, fields, rules), position }
      position += piece.length
    }
  } catch (error) {
    throw damagedFile(file.path, error)
  }
  // A file cut at the end of a block is still valid Avro.
  requireRecordCount(file, position)
}

function* inBatches({ fields, rows }: AvroRows): Generator<Batch> {
  const iterator = rows[Symbol.iterator]()
  for (let next = iterator.next(); !next.done; ) {
    const builder = structBuilder(fields, true, { coercerFor: () => (value) => value as Datum })
    for (let count = 0; count < BATCH_ROWS && !next.done; count++, next = iterator.next())
      builder.add(next.value)
    yield builder.finish() as Batch
  }
}
