import { ParquetFile } from '@firnlake/data/parquet/parquet-file'
import { getOrCreate } from '@firnlake/model/collections'
import { mapConcurrently, mapInSteps } from '@firnlake/model/concurrency'
import { messageOf } from '@firnlake/model/errors'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { Add, Remove } from '../protocol/actions.js'
import { damagedLog, type LogPlace, logPath } from '../protocol/log-files.js'
import type { Definition } from '../table/definition.js'
import { vectorAsDeleteFile } from './deletion-vectors.js'
import { partitionReader, partitionValues } from './partition-values.js'
import { loggedPath, resolvePath } from './paths.js'
import { countOnly, LoggedMetrics, recordCountOf } from './read-stats.js'
import { statsOf } from './write-stats.js'

/** An `add`, in the terms that scans and row operations use for either format. */
export interface DeltaFile {
  readonly add: Add
  /** Its `recordCount` is NaN if the log has none. `withRecordCounts` finds it out. */
  readonly file: ContentFile
  readonly vector: ContentFile | undefined
}

/** Cached for as long as each `add` is in memory, so that a table's second scan parses nothing. */
const described = new WeakMap<Definition, WeakMap<Add, DeltaFile>>()

/** Describes files by a definition, which need not be that of the version that added them. */
export function describeFiles(
  place: LogPlace,
  definition: Definition,
  adds: Iterable<Add>,
): Promise<DeltaFile[]> {
  const known = getOrCreate(described, definition, () => new WeakMap())
  const partitionOf = partitionReader(definition)
  const describe = (add: Add): DeltaFile => {
    const file: ContentFile = {
      content: 'data',
      path: resolvePath(place.location, add.path),
      format: 'parquet',
      specId: 0,
      partition: partitionOf(add.partitionValues),
      recordCount: recordCountOf(add) ?? Number.NaN,
      sizeInBytes: add.size,
      metrics: new LoggedMetrics(add, definition),
    }
    return {
      add,
      file,
      vector: add.deletionVector && vectorAsDeleteFile(place.location, add.deletionVector, file),
    }
  }
  return mapInSteps([...adds], (add) => {
    try {
      return getOrCreate(known, add, () => describe(add))
    } catch (cause) {
      const problem = `in the action that adds ${add.path}, ${messageOf(cause)}`
      throw damagedLog(place, logPath(place), new Error(problem, { cause }))
    }
  })
}

/** The files with their row counts, which statistics may leave out. Only those that lack one are opened. */
export async function withRecordCounts(
  { storage }: LogPlace,
  files: readonly DeltaFile[],
): Promise<readonly DeltaFile[]> {
  if (!files.some(({ file }) => Number.isNaN(file.recordCount))) return files
  return mapConcurrently(files, 8, async (each) => {
    if (!Number.isNaN(each.file.recordCount)) return each
    const { rowCount } = await ParquetFile.open(storage, each.file.path)
    return { ...each, file: { ...each.file, recordCount: rowCount } }
  })
}

/** The action for a file that was just written. */
export function addOf(place: LogPlace, definition: Definition, file: ContentFile, dataChange: boolean): Add {
  return {
    path: loggedPath(place.location, file.path),
    partitionValues: partitionValues(definition, file.partition),
    size: file.sizeInBytes,
    modificationTime: place.runtime.now(),
    dataChange,
    ...statsOf(file, definition),
  }
}

/** The action that undoes an `add`. */
export function removeOf(add: Add, dataChange: boolean, deletionTimestamp: number): Remove {
  const { path, partitionValues, size, tags, deletionVector } = add
  return {
    path,
    deletionTimestamp,
    dataChange,
    extendedFileMetadata: true,
    partitionValues,
    size,
    stats: countOnly(add),
    tags,
    deletionVector,
  }
}
