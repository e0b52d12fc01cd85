import type { Field, PrimitiveType } from './types.js'

const column = (id: number, name: string, kind: 'string' | 'long'): Field<PrimitiveType> => ({
  id,
  name,
  required: false,
  type: { kind },
})

/** Every table has these columns, but a scan returns them only by name: https://iceberg.apache.org/spec/#reserved-field-ids */
export const FILE_COLUMN = column(2147483646, '_file', 'string')
export const POSITION_COLUMN = column(2147483645, '_pos', 'long')
export const ROW_ID_COLUMN = column(2147483540, '_row_id', 'long')
export const LAST_UPDATED_COLUMN = column(2147483539, '_last_updated_sequence_number', 'long')

/** The values that a row keeps when it moves to another file, from format version 3: https://iceberg.apache.org/spec/#row-lineage */
export const LINEAGE_COLUMNS: readonly Field[] = [ROW_ID_COLUMN, LAST_UPDATED_COLUMN]
export const METADATA_COLUMNS: readonly Field[] = [FILE_COLUMN, POSITION_COLUMN, ...LINEAGE_COLUMNS]

/** Higher ids are kept for metadata columns: https://iceberg.apache.org/spec/#reserved-field-ids */
export const MAX_FIELD_ID = 2_147_483_447

/** A metadata column's values are filled in while reading, so a file's statistics do not describe them. */
export function isMetadataColumn({ id }: Field): boolean {
  return id > MAX_FIELD_ID
}

/** The columns of a position delete file: https://iceberg.apache.org/spec/#position-delete-files */
export const POSITION_DELETE_FIELDS = [
  { id: 2147483546, name: 'file_path', required: true, type: { kind: 'string' } },
  { id: 2147483545, name: 'pos', required: true, type: { kind: 'long' } },
] as const
