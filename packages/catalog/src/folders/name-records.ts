import { unlessMissing } from '@firnlake/model/errors'
import { newUuid, type Runtime } from '@firnlake/model/runtime'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { canonicalLocation, fileNameOf, joinLocation } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import { formatTableName, parseTableName } from '../api/names.js'

// A hidden file in a table's folder says what the table is called, or that it was dropped. Only `rebuildCatalog`
// relies on these name records. Each record is a file of its own, so racing writers never overwrite each other.

const PREFIX = '.firnlake-name-'
const PENDING = '.pending'

/** Tells a table from any other in its folder. */
export interface TableIdentity {
  readonly folder: string
  /** An Iceberg table's UUID, `iceberg` if it has none, or `delta`. */
  readonly id: string
}

/** What one name record says. */
export interface NameRecord {
  readonly location: string
  /** `null` for a dropped table, and `undefined` if the file cannot be parsed. */
  readonly name: string | null | undefined
  readonly timestampMs: number
  /** Written before a change to the catalog and never confirmed, so that change may not have happened. */
  readonly isPending: boolean
}

/** The identity of an Iceberg table in a folder. */
export function icebergIdentity(folder: string, tableUuid: string | undefined): TableIdentity {
  return { folder, id: tableUuid?.toLowerCase() ?? 'iceberg' }
}

/** The identity of the Delta table in a folder. */
export function deltaIdentity(folder: string): TableIdentity {
  return { folder, id: 'delta' }
}

/** Whether a file is a record of some table's name. */
export function isNameRecord(location: string): boolean {
  return fileNameOf(location).startsWith(PREFIX)
}

/** Writes a record, not yet flushed, and returns its location. */
export async function writeNameRecord(
  files: StagedFiles,
  runtime: Runtime,
  table: TableIdentity,
  name: string | null,
  { isPending = false }: { readonly isPending?: boolean } = {},
): Promise<string> {
  const location = joinLocation(table.folder, PREFIX + newUuid(runtime) + (isPending ? PENDING : ''))
  const json = JSON.stringify({ table: keyOf(table), name, 'timestamp-ms': runtime.now() })
  await files.write(location, [Buffer.from(`${json}\n`)])
  return location
}

/** Makes a pending record final. */
export async function confirmNameRecord(storage: Storage, pending: string): Promise<void> {
  await storage.publish(pending, confirmedLocation(pending), { replace: true })
  await storage.flush([confirmedLocation(pending)])
}

/** A table's records, newest first. One that cannot be parsed may be any table's, and counts as pending. */
export async function readNameRecords(storage: Storage, table: TableIdentity): Promise<NameRecord[]> {
  const records: NameRecord[] = []
  for (const location of await listNameRecords(storage, table.folder)) {
    const bytes = await storage.read(location).catch(unlessMissing)
    if (!bytes) continue
    const { key, ...record } = parseRecord(bytes) ?? { key: keyOf(table), name: undefined, timestampMs: 0 }
    const isPending = record.name === undefined || location.endsWith(PENDING)
    if (key === keyOf(table)) records.push({ ...record, location, isPending })
  }
  return records.sort((a, b) => b.timestampMs - a.timestampMs)
}

/** Deletes records, even if they have been confirmed since they were read. */
export async function deleteNameRecords(storage: Storage, records: readonly NameRecord[]): Promise<void> {
  for (const { location } of records)
    for (const each of new Set([location, confirmedLocation(location)])) await storage.delete(each)
}

/** Replaces a table's records with a single one. Only safe while no other writer can be at work. */
export async function resetNameRecords(
  storage: Storage,
  runtime: Runtime,
  table: TableIdentity,
  name: string,
): Promise<void> {
  await forgetName(storage, table)
  const files = new StagedFiles(storage)
  await writeNameRecord(files, runtime, table, name)
  await StagedFiles.flush([files])
}

/** Deletes a table's records. */
export async function forgetName(storage: Storage, table: TableIdentity): Promise<void> {
  await deleteNameRecords(storage, await readNameRecords(storage, table))
}

/** Deletes the records of every table in a folder. */
export async function forgetAllNames(storage: Storage, folder: string): Promise<void> {
  await inDeleteBatches(storage, await listNameRecords(storage, folder))
}

async function listNameRecords(storage: Storage, folder: string): Promise<string[]> {
  if (storage.objectStore?.(folder)) return []
  return (await storage.list(folder)).filter(isNameRecord).map((name) => joinLocation(folder, name))
}

/** The key includes the folder's name, so that a copy of the folder made beside it does not claim the table's name. */
function keyOf({ folder, id }: TableIdentity): string {
  return `${fileNameOf(canonicalLocation(folder))}/${id}`
}

function confirmedLocation(location: string): string {
  return location.endsWith(PENDING) ? location.slice(0, -PENDING.length) : location
}

function parseRecord(
  bytes: Uint8Array,
): { key: string; name: string | null; timestampMs: number } | undefined {
  try {
    const json = JSON.parse(Buffer.from(bytes).toString()) as Record<string, unknown>
    const { table: key, name, 'timestamp-ms': timestampMs } = json
    if (typeof key !== 'string' || typeof timestampMs !== 'number') return undefined
    return { key, timestampMs, name: name === null ? null : formatTableName(parseTableName(name as string)) }
  } catch {
    return undefined
  }
}
