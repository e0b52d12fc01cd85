import { toRecordBatch } from '@firnlake/data/arrow/column'
import type { ColumnNaming } from '@firnlake/data/parquet/parquet-schema'
import { DataFileReader } from '@firnlake/data/read/read-data-file'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { NameMapping } from '@firnlake/model/schema/name-mapping'
import { childrenOf, type Field, withChildren } from '@firnlake/model/schema/types'
import type * as arrow from 'apache-arrow'
import type { WritableVersion } from '../adapter/table-adapter.js'

// When the table's definition changes under an append, the files that it wrote become the input of its next run.

/**
 * The written fields as the table now has them, so that a renamed or dropped one is not taken for new.
 * `undefined` if they can only be matched by name: the table maps no columns, or its schema was replaced.
 */
export function followRenames(
  fields: readonly Field[],
  written: WritableVersion,
  latest: WritableVersion,
): Field[] | undefined {
  // On Delta Lake field ids can change between versions, but a column's physical name cannot.
  const keyOf = (
    field: Field,
    { hasStableIds, target }: WritableVersion,
    isPart: boolean,
  ): number | string => (hasStableIds ? field.id : target.naming!(field, isPart).name)
  const follow = (ours: readonly Field[], theirs: readonly Field[], areParts: boolean): Field[] =>
    ours.flatMap((field) => {
      if (field.id > written.lastColumnId) return [field]
      const key = keyOf(field, written, areParts)
      const now = theirs.find((each) => keyOf(each, latest, areParts) === key)
      if (!now) return []
      const children = follow(childrenOf(field.type), childrenOf(now.type), field.type.kind !== 'struct')
      return [{ ...field, name: now.name, type: withChildren(field.type, children) }]
    })
  const { hasStableIds, schema, target } = latest
  if (!hasStableIds && target.naming!(schema.fields[0]!, false).fieldId === undefined) return undefined
  const followed = follow(fields, schema.fields, false)
  return hasStableIds || followed.some(({ id }) => id <= written.lastColumnId) ? followed : undefined
}

/** The rows of files that were written to `version` and never committed. */
export async function* readBack(
  version: WritableVersion,
  fields: readonly Field[],
  files: readonly ContentFile[],
): AsyncGenerator<arrow.RecordBatch> {
  const { partitioning, naming } = version.target
  const nameMapping = naming ? storedNames(fields, naming) : version.nameMapping
  const reader = new DataFileReader({ ...version, nameMapping, output: fields, predicate: ALWAYS })
  for (const file of files) {
    const task = { file, partitioning, sequenceNumber: 0, deletes: [], allRowsMatch: true }
    for await (const batch of reader.read(task)) yield toRecordBatch(batch)
  }
}

/** Files without field ids can only be read by the names that they were written under. */
function storedNames(fields: readonly Field[], naming: ColumnNaming, areParts = false): NameMapping {
  return fields.map((field) => ({
    id: field.id,
    names: [naming(field, areParts).name],
    fields: storedNames(childrenOf(field.type), naming, field.type.kind !== 'struct'),
  }))
}
