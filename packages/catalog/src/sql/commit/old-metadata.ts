import { parseMetadataFileName } from '@firnlake/format/metadata/file-names'
import { metadataFolder, type TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { settings } from '@firnlake/model/properties/table-properties'
import { canonicalLocation, fileNameOf, folderOf } from '@firnlake/model/storage/location'
import type { SqlTransaction } from '../database/database.js'
import { ALL_POINTERS } from '../tables/table-pointers.js'

// A fast writer runs through the whole metadata log in under a second, while another engine may be between
// reading the pointer and opening the file. So files outlive the log for a while, within a budget for each table.
const MIN_AGE_MS = 10_000
const BYTE_BUDGET = 36 * 1024 * 1024
// Files go in batches, so that few commits have to search the catalog's pointers.
const BATCH_MS = 1000
const BATCH_BYTES = 8 * 1024 * 1024

/**
 * Queues for deletion the files that have fallen off a table's `metadata-log`, and returns the queued files that are
 * now due, of any table. `fileBytes` is the size of the newest file, which no older one exceeds for long.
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
  for (const location of locations.filter(isOwn))
    await sql.run('INSERT INTO firnlake_old_metadata (location, retired_ms) VALUES (?, ?)', location, nowMs)

  const inFolder = containing(`${folder}/`)
  const [queue] = await sql.all<{ oldest_ms: bigint | null; own: bigint }>(
    'SELECT MIN(retired_ms) AS oldest_ms, COUNT(CASE WHEN location LIKE ? THEN 1 END) AS own FROM firnlake_old_metadata',
    inFolder,
  )
  const own = Number(queue!.own)
  const surplus =
    own * fileBytes > BYTE_BUDGET ? own - Math.floor((BYTE_BUDGET - BATCH_BYTES) / fileBytes) : 0
  if (surplus === 0 && Number(queue!.oldest_ms ?? nowMs) > nowMs - MIN_AGE_MS - BATCH_MS) return []
  const due = await sql.all<{ location: string }>(
    `DELETE FROM firnlake_old_metadata WHERE retired_ms <= ? OR position IN
       (SELECT position FROM firnlake_old_metadata WHERE location LIKE ? ORDER BY position LIMIT ?) RETURNING location`,
    nowMs - MIN_AGE_MS,
    inFolder,
    BigInt(surplus),
  )
  return unregistered(
    sql,
    due.map(({ location }) => location),
  )
}

/** An old metadata file may have been registered as a table of its own, and must then stay. */
async function unregistered(sql: SqlTransaction, locations: readonly string[]): Promise<string[]> {
  if (locations.length === 0) return []
  const folders = locations.map((location) => folderOf(canonicalLocation(location)))
  const shared = folders.reduce((common, folder) => {
    while (!folder.startsWith(common)) common = folderOf(common)
    return common
  })
  const pointers = await sql.all<{ location: string }>(
    `${ALL_POINTERS} AND metadata_location LIKE ?`,
    containing(shared),
  )
  const inUse = new Set(pointers.map(({ location }) => canonicalLocation(location)))
  return locations.filter((location) => !inUse.has(canonicalLocation(location)))
}

/** A pattern for `LIKE` that matches at least every spelling of the locations in a canonical folder. */
function containing(folder: string): string {
  return `%${folder.replace(/^\w+:/, '').replace(/[%\\]/g, '_')}%`
}
