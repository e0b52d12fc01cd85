import { dirname } from 'node:path'
import { FirnlakeError, messageOf } from '@firnlake/model/errors'
import { newUuid, systemRuntime } from '@firnlake/model/runtime'
import { isSamePlace, toLocation } from '@firnlake/model/storage/location'
import { type CatalogContents, readContents } from '../sql/contents.js'
import { locateCatalogFile } from '../sqlite/catalog-file.js'
import { readKeptWarehouse } from '../sqlite/kept-warehouse.js'
import { ensureLayout as ensureSqliteLayout, hasTypeColumn } from '../sqlite/layout.js'
import {
  catalogMigrated,
  closeForMigration,
  type Migration,
  readMigration,
  reopenAfterMigration,
} from '../sqlite/migration.js'
import { warehouseMoved } from '../sqlite/open-sqlite-catalog.js'
import { SqliteDatabase } from '../sqlite/sqlite-database.js'
import { ensureLayout, rememberWarehouse } from './layout.js'
import { announceMigration, endMigration, mergeContents, migrationState } from './migration.js'
import { PostgresDatabase } from './postgres-database.js'

/**
 * Moves a catalog file's contents to PostgreSQL, and resolves to them. The two are never both live: the file
 * is closed first, and is opened again only once the database has recorded that it will never take this move.
 * After a crash at any step, the same call carries on.
 */
export async function migrateFromSqlite(
  location: string,
  url: string,
  options: { readonly warehouse?: string } = {},
): Promise<CatalogContents> {
  const path = locateCatalogFile(location, false)
  const target = await PostgresDatabase.open(url, systemRuntime)
  const source = new SqliteDatabase(path, systemRuntime, { durable: true })
  try {
    const earlier = await source.read(readMigration)
    const warehouse = toLocation(options.warehouse || (await source.read(readKeptWarehouse)) || dirname(path))
    const layout = await ensureLayout(target, !earlier).catch((error) =>
      Promise.reject(
        earlier && error.code === 'CATALOG_NOT_FOUND' ? catalogMigrated(path, earlier.destination) : error,
      ),
    )
    const planned = earlier ?? { token: newUuid(systemRuntime), destination: target.location }
    if (!earlier) {
      const trial = await readInPlace(source, path)
      await target.write((sql) => announceMigration(sql, planned.token, layout.hasTypeColumn, trial))
    }
    const { token, destination, contents } = await closeSource(source, planned)

    const failure = await target
      .write(async (sql) => {
        if (!(await endMigration(sql, token, 'done'))) return
        await mergeContents(sql, layout.hasTypeColumn, contents)
        await rememberWarehouse(sql, warehouse)
      })
      .catch((error: unknown) => error)
    // Whatever the answer was, and even if it was lost, this settles the migration: unless done, it is refused for good.
    const state = await target
      .write((sql) => endMigration(sql, token, 'refused').then(() => migrationState(sql, token)))
      .catch((cause) => Promise.reject(interrupted(path, destination, cause)))
    if (state === 'done') return contents
    if (state === undefined) throw catalogMigrated(path, destination)
    await source.write(async (sql) => {
      if ((await readMigration(sql))?.token === token) await reopenAfterMigration(sql)
    })
    throw failure ?? calledOff(path)
  } finally {
    await Promise.all([source.close(), target.close()])
  }
}

async function readInPlace(source: SqliteDatabase, path: string): Promise<CatalogContents> {
  const layout = await ensureSqliteLayout(source, path)
  // A copy's pointers lead to the original's tables.
  if (!isSamePlace(layout.recordedPath, path)) throw warehouseMoved(layout.recordedPath, path)
  return source.read((sql) => readContents(sql, layout.hasTypeColumn))
}

/** Takes the last contents and closes the file, at one instant. If another migration has closed it first, that one is resumed. */
function closeSource(
  source: SqliteDatabase,
  planned: Migration,
): Promise<Migration & { readonly contents: CatalogContents }> {
  return source.write(async (sql) => {
    const earlier = await readMigration(sql)
    if (earlier) await reopenAfterMigration(sql)
    const contents = await readContents(sql, await hasTypeColumn(sql))
    await closeForMigration(sql, earlier ?? planned)
    return { ...(earlier ?? planned), contents }
  })
}

function interrupted(path: string, destination: string, cause: unknown): FirnlakeError {
  return new FirnlakeError(
    'COMMIT_STATE_UNKNOWN',
    `The move of ${path} to ${destination} was interrupted: ${messageOf(cause)} Nothing is lost, but the file stays closed. Run the move again to finish it.`,
    { file: path, cause },
  )
}

function calledOff(path: string): FirnlakeError {
  return new FirnlakeError(
    'COMMIT_CONFLICT',
    `An earlier move of ${path} had failed, and the file is now in use again. Run the move again.`,
    { file: path },
  )
}
