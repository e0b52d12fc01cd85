// The catalog package's own tests, with PostgreSQL in the place of SQLite. Each folder gets a schema.

import { openPostgresParts } from '@firnlake/catalog/postgres/open-postgres-catalog'
import { backend } from '@firnlake/testkit/fixtures/core-catalog'
import { startPostgres } from '@firnlake/testkit/servers/postgres'
import { beforeAll, describe } from 'vitest'
import { blockingClient } from './support/blocking-postgres.mjs'

const SUITES = [
  'namespaces',
  'commit-queue',
  'lost-race',
  'snapshot-index',
  'old-metadata',
  'unknown-outcome',
]

beforeAll(async () => {
  const server = await startPostgres()
  const url = await server.newDatabase()
  const client = blockingClient(url)
  const schemas = new Map()
  const schemaOf = (folder) => {
    if (!schemas.has(folder)) {
      schemas.set(folder, `s${schemas.size}`)
      client.query(`CREATE SCHEMA ${schemas.get(folder)}`)
    }
    return schemas.get(folder)
  }
  const sqlite = { ...backend }
  backend.openParts = (folder, options) =>
    openPostgresParts(`${url}?options=-csearch_path%3D${schemaOf(folder)}`, {
      warehouse: folder,
      ...options,
    })
  backend.query = (folder, text, values) => {
    client.query(`SET search_path = ${schemaOf(folder)}`)
    // SQLite lets a table go although others refer to it.
    return client.query(text.replace(/^DROP TABLE .*/, '$& CASCADE'), values)
  }
  return async () => {
    Object.assign(backend, sqlite)
    await client.close()
    await server.stop()
  }
})

for (const suite of SUITES) describe(suite, () => import(`../../catalog/test/${suite}.test.ts`))
