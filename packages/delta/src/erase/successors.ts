import { readDeletionVector } from '@firnlake/data/puffin/deletion-vector'
import { shiftPositions } from '@firnlake/data/read/positions'
import { storedFields } from '@firnlake/data/read/stored-fields'
import { copyWithout } from '@firnlake/data/write/copy-without'
import { vectorWriter } from '@firnlake/data/write/delete-writers'
import { fileNamer, type WriteTarget } from '@firnlake/data/write/write-target'
import { unlessMissing } from '@firnlake/model/errors'
import type { ContentFile } from '@firnlake/model/files/content-file'
import { columnsById } from '@firnlake/model/schema/columns'
import type { Field, PrimitiveType } from '@firnlake/model/schema/types'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import { describeVector, newVectorFile, vectorAsDeleteFile } from '../files/deletion-vectors.js'
import { partitionFolders } from '../files/partition-values.js'
import { loggedPath } from '../files/paths.js'
import { statsOf, withWideBounds } from '../files/write-stats.js'
import type { Successor } from '../log/erasure-plan.js'
import type { DeletionVectorDescriptor } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import { COLUMN_KEYS } from '../table/schema-reader.js'
import { writeProperties } from '../table/settings.js'
import type { LastingColumns } from './lasting-columns.js'
import type { ListedFile } from './survey.js'

/** The folder of a change data feed's files. https://github.com/delta-io/delta/blob/master/PROTOCOL.md#change-data-files */
export const CHANGE_FOLDER = '_change_data'

/** The column that such a file has beside the table's. */
const CHANGE_TYPE: Field = { id: 2 ** 30, name: '_change_type', required: false, type: { kind: 'string' } }

/** A file, and the positions of the rows that are to leave it. At least one row stays. */
export interface Match {
  readonly listed: ListedFile
  readonly file: ContentFile
  readonly positions: Int32Array
}

/** Copies a file without the rows, and its deletion vectors to suit. Gives the successor of each of its variants. */
export async function writeSuccessors(
  place: LogPlace,
  columns: LastingColumns,
  { listed, file, positions }: Match,
  { files, signal }: { readonly files: StagedFiles; readonly signal: AbortSignal | undefined },
): Promise<Map<string, Successor>> {
  const { storage, runtime, location } = place
  const [definition, tableId] = [columns.definitionOf(listed.table), columns.latest.metadata.id]
  const { partitioning } = definition
  const whole = columns.matchingOf(listed.table, { withPartitionColumns: true })
  const changeType = { id: CHANGE_TYPE.id, names: [CHANGE_TYPE.name] }
  const source = { ...whole, storage, nameMapping: [...whole.nameMapping, changeType] }
  const fields = await storedFields({ file, partitioning }, source, [
    ...columns.schemas,
    { fields: [CHANGE_TYPE] },
  ])
  const target: WriteTarget = {
    files,
    folder: location,
    newFileName: fileNamer(runtime, tableId),
    partitioning,
    properties: writeProperties(definition.configuration),
    naming({ id, name }) {
      const { narrowType, metadata } = definition.facts.get(id) ?? {}
      const fieldId = definition.mappingMode === 'none' ? undefined : metadata?.[COLUMN_KEYS.id]
      const bitWidth = narrowType && (narrowType === 'byte' ? 8 : 16)
      return { name, fieldId: typeof fieldId === 'number' ? fieldId : undefined, bitWidth }
    },
    foldersOf: (partition) => [
      ...(listed.isChangeFile ? [CHANGE_FOLDER] : []),
      ...partitionFolders(definition, partition),
    ],
    signal,
  }
  const copy = await copyWithout({ ...source, file, partitioning, fields }, positions, target)

  // The bounds are in the types that the file has, which may have been widened since.
  const indexedColumns = definition.indexedColumns.flatMap((column) => {
    const field = columnsById({ fields }).get(column.field.id)?.field as Field<PrimitiveType> | undefined
    return field ? { ...column, field } : []
  })
  const plain = {
    path: loggedPath(location, copy.path),
    size: copy.sizeInBytes,
    ...statsOf(copy, { ...definition, indexedColumns }),
  }
  const shifted = async (old: DeletionVectorDescriptor): Promise<DeletionVectorDescriptor | undefined> => {
    const vectorFile = newVectorFile(place, tableId)
    const before = vectorAsDeleteFile(location, old, file)
    // A version whose vector has been vacuumed must stay unreadable, so its successor names a file that is never written.
    if (!before.inlineVector && !(await storage.stat(before.path).catch(unlessMissing)))
      return describeVector({ ...before, path: vectorFile.path })
    const deleted = shiftPositions(Int32Array.from(await readDeletionVector(storage, before)), positions)
    if (deleted.length === 0) return undefined
    const writer = vectorWriter(target, vectorFile)
    await writer.add({ file: copy, partitioning }, deleted)
    return describeVector((await writer.finish())[0]!)
  }
  const successors = new Map<string, Successor>()
  for (const [key, add] of listed.variants) {
    const deletionVector = add.deletionVector && (await shifted(add.deletionVector))
    const stats = deletionVector ? withWideBounds({ ...add, ...plain }, copy.recordCount) : plain.stats
    successors.set(key, { ...plain, stats, deletionVector })
  }
  return successors
}
