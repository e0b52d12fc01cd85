import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { ContentFile } from '@firnlake/model/files/content-file'
import { ROW_ID_COLUMN } from '@firnlake/model/schema/metadata-columns'
import type { Field } from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import { type Batch, makeBatch } from '../arrow/column.js'
import { keepRows } from '../arrow/kernels.js'
import type { ColumnMatching } from '../read/file-request.js'
import { withMetadataValues } from '../read/metadata-values.js'
import { positionsWithin } from '../read/positions.js'
import { readFile } from '../read/read-file.js'
import type { StoredFile } from '../read/stored-fields.js'
import { writeOneFile } from './table-writer.js'
import type { WriteTarget } from './write-target.js'

/** A file to copy, and the fields to copy of it. */
interface CopiedFile extends StoredFile, ColumnMatching {
  readonly storage: Storage
  readonly fields: readonly Field[]
}

/** Copies a file to one new Parquet file, in its order, without the rows at some positions. At least one row must stay. */
export async function copyWithout(
  source: CopiedFile,
  positions: Int32Array,
  target: WriteTarget,
): Promise<ContentFile> {
  const { file, partitioning } = source
  // An id that a row inherits goes by its position, which is about to change. https://iceberg.apache.org/spec/#row-lineage
  const needsIds = file.firstRowId !== undefined && !source.fields.some(({ id }) => id === ROW_ID_COLUMN.id)
  const fields = needsIds ? [...source.fields, ROW_ID_COLUMN] : source.fields

  async function* rows(): AsyncGenerator<Batch> {
    for await (const piece of readFile({ ...source, fields, predicate: ALWAYS })) {
      const stays = new Uint8Array(piece.batch.length).fill(1)
      for (const row of positionsWithin(positions, piece.position, stays.length)) stays[row] = 0
      const kept = keepRows(withMetadataValues(piece, { file }), stays)
      yield makeBatch(fields, kept.length, kept.children)
    }
  }
  const written = await writeOneFile(rows(), fields, { ...target, partitioning }, file.partition)
  const { content, equalityIds, sortOrderId, firstRowId } = file
  return { ...written, content, equalityIds, sortOrderId, firstRowId }
}
