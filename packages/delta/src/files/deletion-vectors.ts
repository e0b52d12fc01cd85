import type { VectorFile } from '@firnlake/data/write/delete-writers'
import type { ContentFile } from '@firnlake/model/files/content-file'
import { newFileUuid } from '@firnlake/model/storage/file-marks'
import { fileNameOf, joinLocation } from '@firnlake/model/storage/location'
import { formatDatum } from '@firnlake/model/values/json-value'
import type { DeletionVectorDescriptor } from '../protocol/actions.js'
import type { LogPlace } from '../protocol/log-files.js'
import { resolvePath } from './paths.js'
import { NO_METRICS } from './read-stats.js'
import { decodeZ85, encodeZ85 } from './z85.js'

// How the log refers to a vector:
// https://github.com/delta-io/delta/blob/master/PROTOCOL.md#deletion-vector-descriptor-schema
// How a file holds vectors:
// https://github.com/delta-io/delta/blob/master/PROTOCOL.md#deletion-vector-file-storage-format

const UUID_CHARACTERS = 20
/** The length before a vector, and the checksum after it. */
const FRAME_BYTES = 8
const FILE_VERSION = Uint8Array.of(1)

/** The file that holds a vector, or `undefined` if the log itself does. */
export function vectorPath(
  table: string,
  { storageType, pathOrInlineDv: text }: DeletionVectorDescriptor,
): string | undefined {
  if (storageType === 'i') return undefined
  if (storageType === 'p') return resolvePath(table, text)
  const uuid = formatDatum({ kind: 'uuid' }, decodeZ85(text.slice(-UUID_CHARACTERS)))
  const folder = text.slice(0, -UUID_CHARACTERS)
  return joinLocation(table, ...(folder ? [folder] : []), `deletion_vector_${uuid}.bin`)
}

/** A vector as a delete file. Its bytes are laid out as Iceberg's are within a Puffin file, and are read as those. */
export function vectorAsDeleteFile(
  table: string,
  vector: DeletionVectorDescriptor,
  dataFile: ContentFile,
): ContentFile {
  const { pathOrInlineDv, offset = 0, sizeInBytes, cardinality } = vector
  const path = vectorPath(table, vector)
  return {
    content: 'position-deletes',
    path: path ?? `inline:${pathOrInlineDv}`,
    format: 'puffin',
    specId: dataFile.specId,
    partition: dataFile.partition,
    recordCount: cardinality,
    sizeInBytes,
    metrics: NO_METRICS,
    referencedDataFile: dataFile.path,
    ...(path === undefined
      ? { inlineVector: decodeZ85(pathOrInlineDv).subarray(0, sizeInBytes) }
      : { contentOffset: offset, contentSizeInBytes: sizeInBytes + FRAME_BYTES }),
  }
}

/** A new file for vectors, at the top of the table's folder. */
export function newVectorFile({ location, runtime }: LogPlace, tableId: string): VectorFile {
  const path = joinLocation(location, `deletion_vector_${newFileUuid(runtime, tableId)}.bin`)
  return { path, header: FILE_VERSION }
}

/** The descriptor of a vector in a file from `newVectorFile`. */
export function describeVector(vector: ContentFile): DeletionVectorDescriptor {
  const { path, contentOffset, contentSizeInBytes = 0, recordCount } = vector
  const uuid = fileNameOf(path).slice('deletion_vector_'.length, -'.bin'.length)
  return {
    storageType: 'u',
    pathOrInlineDv: encodeZ85(Buffer.from(uuid.replaceAll('-', ''), 'hex')),
    offset: contentOffset,
    sizeInBytes: contentSizeInBytes - FRAME_BYTES,
    cardinality: recordCount,
  }
}
