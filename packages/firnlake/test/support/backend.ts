import { randomUUID } from 'node:crypto'
import { openPostgresCatalog, openRestCatalog, openSqliteCatalog } from '@firnlake/catalog'
import { inject, onTestFinished } from 'vitest'
import { watchedStorage } from '../../../catalog/test/support/faults.js'
import { Catalog } from '../../src/catalog.js'
import { openStorage } from '../../src/storage.js'

// The behaviour suite runs once for each backend. A test names its warehouse by a temporary folder,
// and here that becomes a SQLite file, a server in front of one, or a PostgreSQL schema and a place in a bucket.

/** `{ postgres, bucket, properties, isRest }`, as far as the project that is running provides them. */
const servers = inject('servers') ?? {}
const isRest = inject('isRest') ?? false
const places = new Map()

export const isEmbedded = !isRest && !servers.postgres
export const isOnDisk = !servers.bucket

/** Storage that records its calls, and can reach the backend's files. */
export const backendStorage = () =>
  watchedStorage(openStorage({ properties: servers.properties, durable: false }))

/** Where the tables of a warehouse are. */
export async function warehouseOf(folder) {
  return isOnDisk ? folder : `${servers.bucket}/${await placeOf(folder)}`
}

/** A connection of its own to a warehouse's catalog, closed when the running test ends. */
export async function openCore(folder, { storage = backendStorage(), ...given } = {}) {
  const options = {
    durable: false,
    storage,
    ...(!isOnDisk && { warehouse: await warehouseOf(folder) }),
    ...given,
  }
  const core = servers.postgres
    ? await openPostgresCatalog(
        `${servers.postgres}?options=-csearch_path%3D${await placeOf(folder)}`,
        options,
      )
    : await openSqliteCatalog(folder, options)
  onTestFinished(() => core.close())
  if (!isRest) return core

  const { serveCatalog } = await import('../../src/server/serve-catalog.js')
  const server = await serveCatalog(new Catalog(core), { port: 0 })
  onTestFinished(() => server.close())
  const client = await openRestCatalog(server.url, { openStorage: () => storage, runtime: options.runtime })
  onTestFinished(() => client.close())
  return client
}

function placeOf(folder) {
  if (!places.has(folder)) places.set(folder, newSchema())
  return places.get(folder)
}

async function newSchema() {
  const { queryPostgres } = await import('../../../cross-engine/test/support/postgres.js')
  const name = `lake_${randomUUID().replaceAll('-', '')}`
  await queryPostgres(servers.postgres, `CREATE SCHEMA ${name}`)
  return name
}
