import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import {
  FILE_COLUMN,
  isMetadataColumn,
  LAST_UPDATED_COLUMN,
  POSITION_COLUMN,
  ROW_ID_COLUMN,
} from '@firnlake/model/schema/metadata-columns'
import type * as arrow from 'apache-arrow'
import { arrowType, fieldsOf } from '../arrow/arrow-types.js'
import { type Batch, makeBatch, makeColumn, validityOf } from '../arrow/column.js'
import { repeatDatum } from '../arrow/constant-column.js'
import type { PositionedBatch } from './file-request.js'

/**
 * Fills in a batch's metadata columns. In a file with a first row id, a row inherits the lineage that it does not store:
 * https://iceberg.apache.org/spec/#row-lineage-assignment
 */
export function withMetadataValues(
  { batch, position }: PositionedBatch,
  { file, sequenceNumber }: Pick<ManifestEntry, 'file'> & Partial<ManifestEntry>,
): Batch {
  const fields = fieldsOf(batch)
  if (!fields.some(isMetadataColumn)) return batch
  const { length } = batch
  const { firstRowId } = file
  const columns = fields.map(({ id, type }, index) => {
    const stored = batch.children[index]!
    const inherit = (valueAt: (row: number) => bigint): arrow.Data => {
      const isStored = validityOf(stored)
      const values = new BigInt64Array(length)
      for (let row = 0; row < length; row++)
        values[row] = isStored?.(row) === false ? valueAt(row) : stored.values[row]
      return makeColumn(arrowType(type), length, { values })
    }
    if (id === FILE_COLUMN.id) return repeatDatum(FILE_COLUMN.type, file.path, length)
    if (id === POSITION_COLUMN.id) return inherit((row) => BigInt(position + row))
    if (firstRowId === undefined) return stored
    if (id === ROW_ID_COLUMN.id) return inherit((row) => firstRowId + BigInt(position + row))
    const inheritsNumber = id === LAST_UPDATED_COLUMN.id && sequenceNumber !== undefined
    return inheritsNumber ? inherit(() => BigInt(sequenceNumber)) : stored
  })
  return makeBatch(fields, length, columns)
}
