import { ignoring, invalidArgument, show } from '@firnlake/model/errors'
import { systemRuntime } from '@firnlake/model/runtime'
import { LocalStorage } from '@firnlake/model/storage/local-storage'
import { toLocation } from '@firnlake/model/storage/location'
import type { Catalog } from '../api/catalog.js'
import { readRecordedLocation } from '../sql/database/layout.js'
import { SqlCatalog, type SqlCatalogParts } from '../sql/sql-catalog.js'
import type { SqliteCatalogOptions } from '../sqlite/open-sqlite-catalog.js'
import { ensureLayout, rememberWarehouse } from './layout.js'
import { PostgresDatabase } from './postgres-database.js'

/** How to open a PostgreSQL catalog. */
export interface PostgresCatalogOptions extends SqliteCatalogOptions {
  /** The folder for new tables. The first one given is kept in the database, and is the default from then on. */
  readonly warehouse?: string
  /** False skips flushing local files to disk. The database's commits are flushed regardless. */
  readonly durable?: boolean
}

/** Opens the catalog in the database at `postgres://user:password@host:port/database`. */
export async function openPostgresCatalog(
  url: string,
  options: PostgresCatalogOptions = {},
): Promise<Catalog> {
  return new SqlCatalog(await openPostgresParts(url, options))
}

/** Connects to the database, and returns it with everything else that a catalog is built from. */
export async function openPostgresParts(
  url: string,
  options: PostgresCatalogOptions,
): Promise<SqlCatalogParts> {
  const { name = 'default', create = true, durable = true, runtime = systemRuntime } = options
  if (typeof name !== 'string' || name.includes('\0'))
    throw invalidArgument(`${show(name)} cannot name a catalog. Pass text without NUL.`)
  const given = options.warehouse ? toLocation(options.warehouse) : undefined
  const database = await PostgresDatabase.open(url, runtime)
  try {
    const { warehouse, hasTypeColumn } = await ensureLayout(database, create)
    if (given && !warehouse) {
      await database
        .write((sql) => rememberWarehouse(sql, given), { tables: [] })
        .catch(ignoring('ACCESS_DENIED', 'READ_ONLY'))
    }
    return {
      database,
      location: database.location,
      hasTypeColumn,
      name,
      files: [],
      warehouse: given ?? warehouse,
      findWarehouse: async () =>
        (await database.read((sql) => readRecordedLocation(sql, database.location))) || undefined,
      storage: options.storage ?? new LocalStorage({ durable }),
      runtime,
    }
  } catch (error) {
    await database.close()
    throw error
  }
}
