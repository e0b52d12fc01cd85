import { crc32 } from 'node:zlib'
import { asBuffer, totalLength } from '@firnlake/model/bytes'
import { FirnlakeError } from '@firnlake/model/errors'
import { JsonReader, parseVerbatimJson, stringifyJson } from '@firnlake/model/json'
import { inMebibytes, LIMITS } from '@firnlake/model/limits'
import type { Storage } from '@firnlake/model/storage/storage'
import { EncodedList } from './encoded-list.js'
import { damagedMetadata, type MetadataFile, readHead } from './metadata-file.js'
import { tableMetadataToJson } from './metadata-json.js'
import { MetadataLog } from './metadata-log.js'
import { snapshotRefToJson } from './snapshot.js'

// We write a metadata file in three sections: a head, the snapshots and the snapshot log. The catalog records
// where they lie, so that the next commit can copy the two lists without parsing them.

/** The size of a section, and proof that its bytes are still those that were written. */
type Section = Pick<EncodedList, 'byteLength' | 'checksum'>

/** The sections of a metadata file that we wrote. */
export interface FileSections {
  /** How much of the head comes before the metadata log. */
  readonly memberBytes: number
  readonly head: Section
  readonly snapshots: Section
  readonly snapshotLog: Section
}

const OPEN_METADATA_LOG = ',"metadata-log":['
const OPEN_SNAPSHOTS = Buffer.from('],"snapshots":[')
const OPEN_LOG = Buffer.from('],"snapshot-log":[')
const CLOSE = Buffer.from(']}')

/** The bytes of a metadata file. */
export function encodeMetadataFile(file: MetadataFile): { chunks: Uint8Array[]; sections: FileSections } {
  const members = stringifyJson({
    ...tableMetadataToJson(file.metadata),
    refs: Object.fromEntries(Array.from(file.refs, ([name, ref]) => [name, snapshotRefToJson(ref)])),
    ...file.extra,
  }).slice(0, -1)
  const head = Buffer.from(members + OPEN_METADATA_LOG + file.metadataLog.text)
  const chunks = [head, OPEN_SNAPSHOTS, ...file.snapshots.chunks, OPEN_LOG, ...file.snapshotLog.chunks, CLOSE]
  // A file past the limit could not be read again, even to expire its snapshots.
  if (totalLength(chunks) > LIMITS.metadataBytes) {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `The metadata file of the table at ${file.metadata.location} would pass the limit of ${inMebibytes(LIMITS.metadataBytes)}. Expire old snapshots first.`,
    )
  }
  return {
    chunks,
    sections: {
      memberBytes: Buffer.byteLength(members),
      head: { byteLength: head.length, checksum: crc32(head) },
      snapshots: sectionOf(file.snapshots),
      snapshotLog: sectionOf(file.snapshotLog),
    },
  }
}

/**
 * Reads a file that we wrote, without parsing its lists. Given an `earlier` version whose lists have only
 * been added to since, it reads just the additions.
 */
export async function readMetadataSections(
  storage: Storage,
  location: string,
  sections: FileSections,
  earlier?: MetadataFile,
): Promise<MetadataFile> {
  // On an object store, three requests would cost more than the bytes that they save.
  const whole = earlier && !storage.objectStore?.(location) ? undefined : await storage.read(location)
  async function read(at: number, section: Section, known = EncodedList.EMPTY): Promise<EncodedList> {
    const [offset, length] = [at + known.byteLength, Math.max(0, section.byteLength - known.byteLength)]
    const bytes =
      whole?.subarray(offset, offset + length) ?? (await storage.read(location, { offset, length }))
    const list = known.followedBy(bytes)
    if (list.byteLength === section.byteLength && list.checksum === section.checksum) return list
    // After a catalog is restored from a backup, `earlier` may be no ancestor of this file. So read the whole list.
    if (known.byteLength > 0) return read(at, section)
    throw damagedMetadata(location, 'its checksum differs from the one taken when it was written')
  }

  const snapshotsAt = sections.head.byteLength + OPEN_SNAPSHOTS.length
  const logAt = snapshotsAt + sections.snapshots.byteLength + OPEN_LOG.length
  const head = asBuffer((await read(0, sections.head)).chunks[0]!)
  const members = parseVerbatimJson(`${head.toString('utf8', 0, sections.memberBytes)}}`)
  return {
    ...readHead(new JsonReader(members, 'metadata')),
    metadataLog: MetadataLog.fromText(head.toString('utf8', sections.memberBytes + OPEN_METADATA_LOG.length)),
    snapshots: await read(snapshotsAt, sections.snapshots, earlier?.snapshots),
    snapshotLog: await read(logAt, sections.snapshotLog, earlier?.snapshotLog),
  }
}

/** The size of the file, near enough for a memory budget. */
export function approximateSize({ snapshots, snapshotLog }: MetadataFile): number {
  return snapshots.byteLength + snapshotLog.byteLength + 64 * 1024
}

function sectionOf({ byteLength, checksum }: EncodedList): Section {
  return { byteLength, checksum }
}
