import { NO_FIELD_ID, readAvroRows } from '@firnlake/model/avro/avro-rows'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { columnsById } from '@firnlake/model/schema/columns'
import { LINEAGE_COLUMNS } from '@firnlake/model/schema/metadata-columns'
import {
  canPromote,
  childrenOf,
  type Field,
  isPrimitive,
  type Schema,
  withChildren,
} from '@firnlake/model/schema/types'
import type { Storage } from '@firnlake/model/storage/storage'
import { schemaFromArrow } from '../arrow/arrow-types.js'
import { ParquetFile } from '../parquet/parquet-file.js'
import { matchingAt, resolveId } from './file-columns.js'
import type { ColumnMatching } from './file-request.js'

/** A file of a table, with the partition spec that it was written in. */
export interface StoredFile {
  readonly file: ContentFile
  readonly partitioning: Partitioning
}

/**
 * The table's fields that a file stores, as they were when it was written: with the file's names, and before any
 * widening. A copy with these fields suits every snapshot that the file does. `schemas` are newest first.
 */
export async function storedFields(
  { file: { path, format } }: StoredFile,
  source: ColumnMatching & { readonly storage: Storage },
  schemas: readonly Pick<Schema, 'fields'>[],
): Promise<Field[]> {
  const { fields } =
    format === 'avro'
      ? await readAvroRows(await source.storage.read(path), path)
      : schemaFromArrow({ fields: await (await ParquetFile.open(source.storage, path)).arrowFields() }, true)
  const oldestFirst = [{ fields: LINEAGE_COLUMNS }, ...schemas].reverse()

  const match = (stored: Field, id: number | undefined, matching: ColumnMatching): Field[] => {
    const versions = oldestFirst.flatMap((schema) => columnsById(schema).get(id ?? NO_FIELD_ID)?.field ?? [])
    const field = versions.find(({ type }) => canPromote(stored.type, type, 3)) ?? versions.at(-1)
    if (!field) return []
    const own = { ...field, name: stored.name, required: stored.required && field.required }
    if (isPrimitive(field.type)) return [own]
    const [inner, within] = [childrenOf(stored.type), matchingAt(matching, [field])]
    if (field.type.kind === 'struct') {
      const children = level(inner, within)
      // Parquet has no empty groups, and whether the struct is null must still be stored.
      return [children.length > 0 ? { ...own, type: withChildren(field.type, children) } : own]
    }
    const parts = childrenOf(field.type).map((part, index) => {
      const [found = part] = stored.type.kind === field.type.kind ? match(inner[index]!, part.id, within) : []
      return { ...part, type: found.type }
    })
    return [{ ...own, type: withChildren(field.type, parts) }]
  }
  const level = (stored: readonly Field[], matching: ColumnMatching): Field[] =>
    stored.flatMap((each) =>
      match(each, resolveId(each.id === NO_FIELD_ID ? undefined : each.id, each.name, matching), matching),
    )
  return level(fields, source)
}
