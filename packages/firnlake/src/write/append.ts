import {
  DataFileReader,
  GrowingFields,
  inputBatches,
  isRepeatable,
  toRecordBatch,
  writeDataFiles,
} from '@firnlake/data'
import { ALWAYS, type ContentFile, type Field } from '@firnlake/format'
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

/** The work of an append. Its only conflict is over the ids of new columns, and then it copies its own files. */
export function appendWork(data: unknown, options: WriteOptions): FileWork {
  let input = data
  return {
    usesStream: !isRepeatable(data),
    canRunAgain: true,
    async run(version) {
      const changes = await writeInput(input, version, options)
      if (changes.fields) input = readBack(version, changes.fields, changes.added)
      return changes
    },
  }
}

async function* readBack(
  version: WritableVersion,
  fields: readonly Field[],
  files: readonly ContentFile[],
): AsyncGenerator<arrow.RecordBatch> {
  const reader = new DataFileReader({ ...version, output: fields, predicate: ALWAYS })
  const { partitioning } = version.target
  for (const file of files) {
    const task = { file, partitioning, sequenceNumber: 0, deletes: [], allRowsMatch: true }
    for await (const batch of reader.read(task)) yield toRecordBatch(batch)
  }
}
