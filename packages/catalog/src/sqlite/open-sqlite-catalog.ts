import { dirname } from 'node:path'
import { FirnlakeError } from '@firnlake/model/errors'
import { type Runtime, systemRuntime } from '@firnlake/model/runtime'
import { LocalStorage } from '@firnlake/model/storage/local-storage'
import { isSamePlace, toLocation } from '@firnlake/model/storage/location'
import { pathMover, relocatedStorage } from '@firnlake/model/storage/relocated-storage'
import type { Storage } from '@firnlake/model/storage/storage'
import type { Catalog } from '../api/catalog.js'
import { SqlCatalog, type SqlCatalogParts } from '../sql/sql-catalog.js'
import { locateCatalogFile } from './catalog-file.js'
import { Reserve } from './disk-reserve.js'
import { keepWarehouse } from './kept-warehouse.js'
import { ensureLayout } from './layout.js'
import { SqliteDatabase } from './sqlite-database.js'

/** How to open a SQLite catalog. */
export interface SqliteCatalogOptions {
  /** The catalog's name within the file, as other engines configure it. Default `default`. */
  readonly name?: string
  /** The folder for new tables. Default: the one on S3 that the catalog was begun with, or else the folder of its file. */
  readonly warehouse?: string
  /** Whether to create the catalog if there is none. Default true. */
  readonly create?: boolean
  /** False skips flushing to disk. Commits stay atomic if a process dies, but a power cut can damage tables. */
  readonly durable?: boolean
  readonly storage?: Storage
  readonly runtime?: Runtime
}

/** Opens the catalog of a warehouse folder, which is its `catalog.db`, or a SQLite file. */
export async function openSqliteCatalog(
  location: string,
  options: SqliteCatalogOptions = {},
): Promise<Catalog> {
  return new SqlCatalog(await openSqliteParts(location, options))
}

/** Opens the database, and returns it with everything else that a catalog is built from. */
export async function openSqliteParts(
  location: string,
  options: SqliteCatalogOptions,
): Promise<SqlCatalogParts> {
  const { name = 'default', create = true, durable = true, runtime = systemRuntime } = options
  const storage = options.storage ?? new LocalStorage({ durable })
  const path = locateCatalogFile(location, create)
  const reserve = new Reserve(path)
  const database = new SqliteDatabase(path, runtime, { durable, afterWrite: () => reserve.noteWrite() })
  try {
    const layout = await reserve.lendIfFull(() => ensureLayout(database, path))
    const { recordedPath, hasTypeColumn } = layout
    const hasMoved = !isSamePlace(recordedPath, path)
    const warehouse = toLocation(options.warehouse ?? layout.warehouse ?? dirname(path))
    if (!hasMoved) {
      await keepWarehouse(database, layout, warehouse)
      reserve.topUp()
    }
    return {
      database,
      location: recordedPath,
      hasTypeColumn,
      name,
      files: ['', '-wal', '-shm', '-journal', '-writer', '-reserve'].map((ending) => path + ending),
      warehouse,
      storage: hasMoved
        ? relocatedStorage(storage, pathMover({ [dirname(recordedPath)]: toLocation(dirname(path)) }))
        : storage,
      runtime,
      refusal: hasMoved ? () => warehouseMoved(recordedPath, path) : undefined,
      reserve,
      scrub: () => database.scrub(),
    }
  } catch (error) {
    await database.close()
    throw error
  }
}

/** The error for a write to a catalog file that is not where it was made. */
export function warehouseMoved(recordedPath: string, path: string): FirnlakeError {
  return new FirnlakeError(
    'WAREHOUSE_MOVED',
    `The catalog ${path} was moved or copied from ${recordedPath}. Iceberg paths are absolute, so a write here would change the files there. It can be read. To write here, relocate it with relocateWarehouse() or the command firnlake relocate.`,
    { file: path },
  )
}
