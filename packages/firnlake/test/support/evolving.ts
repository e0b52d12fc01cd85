import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { tableToIPC } from 'apache-arrow'
import { Table, writeParquet } from 'parquet-wasm/node'
import { expect } from 'vitest'
import { beforeSwap } from '../../../catalog/test/support/faults.js'
import { Catalog } from '../../src/catalog.js'
import { backendStorage, openCore } from './backend.js'
import { inFormat, isDelta } from './formats.js'
import { openTestCatalog, storedFiles, tempFolder } from './warehouse.js'

/**
 * A new table, and `other`, the same table through a second connection. `race(action)` runs the action
 * between the planning and the swap of the first one's next commit.
 */
export async function sharedTable(schema, { version = 2, properties, ...options } = {}) {
  const [folder, storage] = [tempFolder(), backendStorage()]
  const core = await openCore(folder, { storage })
  const catalog = new Catalog(core)
  const table = await catalog.createTable(
    'db.t',
    inFormat({
      schema,
      properties: { ...(!isDelta(properties) && { 'format-version': String(version) }), ...properties },
      ...options,
    }),
  )
  const other = await (await openTestCatalog(folder, { durable: false })).catalog.loadTable('db.t')
  return { table, other, catalog, core, folder, storage, race: (action) => beforeSwap(storage, action) }
}

/** A table's rows in order of `id`, with exact timestamps. */
export async function rowsOf(table, options = {}) {
  const rows = await table.scan({ timestamps: 'string', ...options }).toArray()
  return rows.sort((a, b) => Number(a.id) - Number(b.id))
}

/** A table's sorted `id` column. */
export async function idsOf(table, options = {}) {
  return (await rowsOf(table, { select: ['id'], ...options })).map(({ id }) => id)
}

/** The current columns, each as `id:name`. */
export async function columnsOf(table) {
  return (await table.schema()).fields.map(({ id, name }) => `${id}:${name}`)
}

/** The current metadata file. Its snapshot ids lose digits. */
export async function metadataOf(table) {
  return JSON.parse(Buffer.from(await backendStorage().read((await table.describe()).metadataLocation)))
}

/** Expects a call to fail with a code and some words, and to leave the table and its files as they were. */
export async function expectRefused({ table, folder }, call, code, words) {
  const state = async () => [
    await table.describe(),
    await (table.format === 'delta' ? table.history() : metadataOf(table)),
    await storedFiles(folder),
  ]
  const before = await state()
  await expect(call(table)).rejects.toMatchObject({ code, message: expect.stringContaining(words) })
  expect(await state()).toEqual(before)
}

/** Writes an Arrow table as plain Parquet, which has no field ids unless its fields do. */
export function plainParquet(path, table) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, writeParquet(Table.fromIPCStream(tableToIPC(table, 'stream'))))
  return path
}
