import { NO_FIELD_ID } from '@firnlake/model/avro/avro-rows'
import { childrenOf, type Field, type Type } from '@firnlake/model/schema/types'
import { schemaFromArrow } from '../arrow/arrow-types.js'
import type { ParquetFile } from '../parquet/parquet-file.js'
import { matchingAt, resolveId } from './file-columns.js'
import type { ColumnMatching } from './file-request.js'

/** A column as one file has it. */
export interface FoundColumn {
  readonly name: string
  readonly fieldId: number | undefined
  readonly type: Type
  /** The table's field that is read from it. A column that has been dropped has none. */
  readonly field: Field | undefined
  /** The table's field that it lies in. */
  readonly parent: Field | undefined
}

/** The columns of a Parquet file at any depth, matched to a table's fields as a scan would match them. */
export async function findStoredColumns(
  file: ParquetFile,
  table: ColumnMatching & { readonly fields: readonly Field[] },
): Promise<FoundColumn[]> {
  const match = (
    stored: readonly Field[],
    parent: Field | undefined,
    matching: ColumnMatching,
  ): FoundColumn[] => {
    const fields = parent ? childrenOf(parent.type) : table.fields
    return stored.flatMap(({ id, name, type }, position) => {
      const fieldId = id === NO_FIELD_ID ? undefined : id
      const wanted = resolveId(fieldId, name, matching)
      const isPart = parent !== undefined && parent.type.kind !== 'struct'
      const field = isPart ? fields[position] : fields.find((each) => each.id === wanted)
      const inner = field ? match(childrenOf(type), field, matchingAt(matching, [field])) : []
      return [{ name, fieldId, type, field, parent }, ...inner]
    })
  }
  return match(schemaFromArrow({ fields: await file.arrowFields() }, true).fields, undefined, table)
}
