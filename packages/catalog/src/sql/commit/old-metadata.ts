import { parseMetadataFileName } from '@firnlake/format/metadata/file-names'
import { metadataFolder, type TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { settings } from '@firnlake/model/properties/table-properties'
import { canonicalLocation, fileNameOf, folderOf } from '@firnlake/model/storage/location'
import type { SqlTransaction } from '../database/database.js'
import { ALL_POINTERS } from '../tables/table-pointers.js'

// A fast writer runs through the whole metadata log in under a second, while another engine may be
// between reading the pointer and opening the file. So files outlive the log for a while.
const MIN_AGE_MS = 10_000
const BYTE_BUDGET = 256 * 1024 * 1024

/**
 * Queues for deletion the files that have fallen off a table's `metadata-log`, and returns the queued files that are
 * now due. `fileBytes` is the size of the newest file, which no older one exceeds by much.
 * https://iceberg.apache.org/spec/#table-metadata-fields
 */
export async function retireMetadataFiles(
  sql: SqlTransaction,
  metadata: TableMetadata,
  locations: readonly string[],
  fileBytes: number,
  nowMs: number,
): Promise<string[]> {
  if (locations.length === 0 || !settings.deleteOldMetadata(metadata.properties)) return []
  const folder = canonicalLocation(metadataFolder(metadata))
  const isOwn = (path: string): boolean =>
    folderOf(canonicalLocation(path)) === folder && parseMetadataFileName(fileNameOf(path)) !== undefined

  let newest = 0n
  for (const location of locations.filter(isOwn)) {
    const [row] = await sql.all<{ position: bigint }>(
      'INSERT INTO firnlake_old_metadata (location, retired_ms) VALUES (?, ?) RETURNING position',
      location,
      nowMs,
    )
    newest = row!.position
  }

  const [young] = await sql.all<{ position: bigint }>(
    'SELECT position FROM firnlake_old_metadata WHERE position > ? AND retired_ms > ? ORDER BY position LIMIT 1',
    newest - BigInt(Math.floor(BYTE_BUDGET / fileBytes)),
    nowMs - MIN_AGE_MS,
  )
  const due = await sql.all<{ location: string }>(
    'DELETE FROM firnlake_old_metadata WHERE position < ? RETURNING location',
    young?.position ?? newest + 1n,
  )
  if (due.length === 0) return []
  // An old metadata file may have been registered as a table of its own, and must then stay.
  const pointers = await sql.all<{ location: string }>(ALL_POINTERS)
  const inUse = new Set(pointers.map(({ location }) => canonicalLocation(location)))
  return due.map(({ location }) => location).filter((location) => !inUse.has(canonicalLocation(location)))
}
