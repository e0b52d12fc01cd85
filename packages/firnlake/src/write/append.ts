import {
  type ColumnNaming,
  DataFileReader,
  GrowingFields,
  inputBatches,
  isRepeatable,
  toRecordBatch,
  writeDataFiles,
} from '@firnlake/data'
import {
  ALWAYS,
  type ContentFile,
  childrenOf,
  type Field,
  type NameMapping,
  withChildren,
} from '@firnlake/format'
import type * as arrow from 'apache-arrow'
import type { FileChanges, FileWork, WritableVersion } from '../table-format.js'
import type { WriteOptions } from './options.js'

/** Writes a user's data to new files. */
export async function writeInput(
  data: unknown,
  version: WritableVersion,
  { mergeSchema, signal, onProgress }: WriteOptions,
): Promise<FileChanges> {
  const { fields } = version.schema
  const growing = mergeSchema ? new GrowingFields(fields, version.lastColumnId) : undefined
  const batches = inputBatches(data, fields, version.tableName, { signal, growing })
  const added = await writeDataFiles(batches, { ...version.target, onProgress })
  return {
    added,
    fields: growing && growing.fields !== fields && added.length > 0 ? growing.fields : undefined,
  }
}

/** The work of an append. Its only conflict is over the table's definition, and then it copies its own files. */
export function appendWork(data: unknown, options: WriteOptions): FileWork {
  let inputFor = (_latest: WritableVersion): unknown => data
  const usesStream = !isRepeatable(data)
  return {
    call: { name: 'append' },
    usesStream,
    canRunAgain: true,
    async run(version) {
      const changes = await writeInput(inputFor(version), version, options)
      const { fields = version.schema.fields, added } = changes
      inputFor = (latest) => {
        const rebased = rebase(fields, version, latest)
        return rebased || usesStream ? readBack(version, rebased ?? fields, added) : data
      }
      return changes
    },
  }
}

/**
 * The written fields as the table now has them, so that a renamed or dropped one is not taken for new.
 * `undefined` if they can only be matched by name: the table maps no columns, or its schema was replaced.
 */
function rebase(
  fields: readonly Field[],
  written: WritableVersion,
  latest: WritableVersion,
): Field[] | undefined {
  // Where ids can change, what lasts is the name that a column has in the files.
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
  const rebased = follow(fields, schema.fields, false)
  return hasStableIds || rebased.some(({ id }) => id <= written.lastColumnId) ? rebased : undefined
}

async function* readBack(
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
