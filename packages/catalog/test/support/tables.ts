import { randomUUID } from 'node:crypto'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import {
  dataFolder,
  LocalStorage,
  parseMetadataFile,
  partitioningOf,
  prepareSnapshot,
  readManifest,
  readManifestList,
  StagedFiles,
} from '@firnlake/format'
import {
  JsonReader,
  localPath,
  moveBranch,
  parseJson,
  readSchema,
  stringifyJson,
} from '@firnlake/format/internal'
import { onTestFinished } from 'vitest'
import { tempFolder } from '../../../format/test/support/temp-folder.js'
import { openSqliteCatalog } from '../../src/index.js'
import { sqliteDriver } from '../../src/sqlite/driver.js'
import { fakeClock, watchedDatabase, watchedStorage } from './faults.js'

export const NAME = 'db.t'
export const schema = readSchema(
  new JsonReader(
    { type: 'struct', fields: [{ id: 1, name: 'id', required: false, type: 'long' }] },
    'schema',
  ),
)

const disk = new LocalStorage({ durable: false })
const METRICS = ['columnSizes', 'valueCounts', 'nullCounts', 'nanCounts', 'lowerBounds', 'upperBounds']

/** The database behind a folder's catalog. The cross-engine tests put PostgreSQL here, and run the same files. */
export const backend = { open: openSqliteCatalog, query: querySqlite }

export { tempFolder }

/** A connection of its own, as another process would have, with its storage, database and clock to hand. */
export async function connect(folder = tempFolder(), options = {}) {
  const [storage, database, clock] = [watchedStorage(), watchedDatabase(), options.runtime ?? fakeClock()]
  const catalog = await backend.open(folder, {
    storage,
    runtime: clock,
    wrapDatabase: database.wrap,
    durable: false,
    ...options,
  })
  onTestFinished(() => catalog.close())
  return { catalog, folder, storage, database, clock }
}

/** An empty table, a watched connection to it, and a `rival` connection on the same clock. */
export async function withTable(properties = {}, options = {}) {
  const own = await connect(tempFolder(), options)
  await own.catalog.createTable(NAME, { schema, properties })
  const { catalog: rival } = await connect(own.folder, { runtime: own.clock })
  own.storage.calls.length = 0
  return { ...own, rival }
}

/** An append of one data file, which holds its label: the catalog never looks inside. */
export async function stageAppend(catalog, label, name = NAME, branch = undefined) {
  const table = await catalog.loadTable(name)
  const files = new StagedFiles(catalog.storage)
  const path = `${dataFolder(table.metadata)}/${label}.parquet`
  await files.write(path, [Buffer.from(label)])
  const file = {
    content: 'data',
    path,
    format: 'parquet',
    specId: 0,
    partition: [],
    recordCount: 1,
    sizeInBytes: label.length,
    metrics: Object.fromEntries(METRICS.map((metric) => [metric, new Map()])),
  }
  return prepareSnapshot(table, [file], { files, runtime: catalog.runtime, branch })
}

/** Commits one data file, and returns the snapshot's id. */
export async function append(catalog, label, name = NAME) {
  const operation = await stageAppend(catalog, label, name)
  await catalog.commit(name, operation)
  return operation.snapshotId
}

/** A pointer move, which is all that a rollback is to the catalog. */
export function moveTo(snapshotId, branch = 'main') {
  return { plan: (table) => moveBranch(table, branch, snapshotId) }
}

/** Runs one statement on the catalog's database, as another engine or a person would. */
export function query(folder, text, ...values) {
  return backend.query(folder, text, values)
}

function querySqlite(folder, text, values) {
  const connection = new (sqliteDriver())(join(folder, 'catalog.db'))
  try {
    // Off is SQLite's own default, and so what other tools have.
    connection.pragma('foreign_keys = OFF')
    const statement = connection.prepare(text)
    return statement.reader ? statement.all(...values) : statement.run(...values)
  } finally {
    connection.close()
  }
}

/** The location that the catalog file holds for a table. */
export function pointer(folder, name = NAME) {
  const text = "SELECT metadata_location FROM iceberg_tables WHERE table_namespace || '.' || table_name = ?"
  return query(folder, text, name)[0].metadata_location
}

/** The table by its metadata file alone, so that the index is no witness in its own case. */
export function onDisk(folder, name = NAME) {
  const location = pointer(folder, name)
  const parsed = parseMetadataFile(readFileSync(localPath(location)), location)
  const { metadata, history } = parsed
  return { location, metadata, ...history, metadataLog: parsed.toFile().metadataLog.entries() }
}

async function filesOf(metadata, snapshot) {
  const manifests = await readManifestList(disk, snapshot)
  const entries = await Promise.all(
    manifests.map((each) => readManifest(disk, each, partitioningOf(metadata))),
  )
  return { manifests: manifests.map(({ path }) => path), data: entries.flat().map(({ file }) => file.path) }
}

/** What the current snapshot's data files hold. Every file on the way must be readable. */
export async function labels(folder, name = NAME) {
  const { metadata, snapshots } = onDisk(folder, name)
  const current = snapshots.find(({ snapshotId }) => snapshotId === metadata.currentSnapshotId)
  const { data } = current ? await filesOf(metadata, current) : { data: [] }
  return data.map((path) => readFileSync(localPath(path), 'utf8')).sort()
}

export function allFiles(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((path) => /\.(parquet|avro|json)$/.test(path))
    .map((path) => join(folder, path))
    .sort()
}

/** The files of the warehouse that its one table does not refer to. */
export async function strayFiles(folder) {
  const { location, metadata, snapshots, metadataLog } = onDisk(folder)
  const needed = [location, ...metadataLog.map((entry) => entry.location)]
  for (const snapshot of snapshots) {
    const { manifests, data } = await filesOf(metadata, snapshot)
    needed.push(snapshot.manifestList, ...manifests, ...data)
  }
  const paths = new Set(needed.map(localPath))
  return allFiles(folder).filter((path) => !paths.has(path))
}

/** Commits as an engine that knows nothing of our tables: an edited metadata file, and the pointer. */
export function commitAsAnotherEngine(folder, edit, name) {
  const previous = pointer(folder, name)
  const json = parseJson(readFileSync(localPath(previous), 'utf8'))
  edit(json)
  const location = `${dirname(previous)}/00099-${randomUUID()}.metadata.json`
  writeFileSync(localPath(location), stringifyJson(json))
  const swap =
    'UPDATE iceberg_tables SET metadata_location = ?, previous_metadata_location = ? WHERE metadata_location = ?'
  query(folder, swap, location, previous, previous)
  return location
}

export function ids(items) {
  return items.map(({ snapshotId }) => snapshotId)
}

/** The code that a call fails with, or `undefined` if it succeeds. */
export function codeOf(promise) {
  return promise.then(
    () => undefined,
    (error) => error.code ?? error,
  )
}
