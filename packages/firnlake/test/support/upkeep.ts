import { createHash, randomUUID } from 'node:crypto'
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { adoptParquetFile, inputBatches, writeDataFiles } from '@firnlake/data'
import { currentSchema, dataFolder, partitioningOf, prepareSnapshot, StagedFiles } from '@firnlake/format'
import { localPath } from '@firnlake/format/internal'
import { beforeSwap, fakeClock } from '../../../catalog/test/support/faults.js'
import { commitAsAnotherEngine } from '../../../catalog/test/support/tables.js'
import { Catalog } from '../../src/catalog.js'
import { formatOf } from '../../src/table.js'
import { backendStorage, openCore } from './backend.js'
import { inFormat } from './formats.js'
import { row, unreferencedFiles } from './rivals.js'
import { openTestCatalog, tempFolder } from './warehouse.js'

export const HOUR = 3_600_000
export const DAY = 24 * HOUR
export const SCHEMA = { id: 'int', part: 'string', v: 'int' }
export const MERGE_ON_READ = { 'write.delete.mode': 'merge-on-read', 'write.update.mode': 'merge-on-read' }

export const range = (length, start = 0) => Array.from({ length }, (_, index) => start + index)

/**
 * `db.t`, through our connection and a rival's. Their clock starts at the real time, which files are
 * stamped with, so that moving it on ages snapshots and files alike.
 */
export async function keptTable(options = {}) {
  const [folder, clock] = [join(tempFolder(), 'lake'), fakeClock(Date.now())]
  const storage = backendStorage()
  const catalog = new Catalog(await openCore(folder, { storage, runtime: clock }))
  const rivalCatalog = new Catalog(await openCore(folder, { runtime: clock }))
  const table = await catalog.createTable('db.t', inFormat({ schema: SCHEMA, ...options }))
  return {
    table,
    rival: await rivalCatalog.loadTable('db.t'),
    home: await homeOf(table),
    catalog,
    rivalCatalog,
    folder,
    storage,
    clock,
    /** The options that leave nothing but what the refs need. */
    everything: () => ({ olderThan: Math.max(clock.time, Date.now()) + HOUR, force: true }),
    interpose: (action) => beforeSwap(storage, action),
    strays: () => unreferencedFiles(catalog, folder),
    async close() {
      for (const each of [catalog, rivalCatalog]) await each.close()
    },
  }
}

/** The path of a table's folder. */
export const homeOf = async (table) => localPath((await table.describe()).location)

/** A table of a warehouse, through a new connection. */
export async function tableIn(folder, name = 'db.t') {
  return (await openTestCatalog(folder, { durable: false })).catalog.loadTable(name)
}

/** Appends each id in a commit of its own, and gives the snapshots' ids. */
export async function appendEach(table, ids, options) {
  const snapshotIds = []
  for (const id of ids) snapshotIds.push((await table.append([row(id)], options)).snapshotId)
  return snapshotIds
}

/** The ids of a table's snapshots, oldest first. */
export const retained = async (table) => (await table.history()).map(({ snapshotId }) => snapshotId)

/** The paths of a snapshot's data files, oldest first. */
export async function dataPaths(table, options) {
  return (await table.scan(options).plan()).map(({ path }) => localPath(path))
}

/** Commits an equality delete on `id`, as a streaming engine would. Each key also has its partition's columns. */
export async function deleteByKey(table, keys) {
  const source = formatOf(table)
  const [state, { storage, runtime }] = [await source.load(), source.home]
  const { metadata } = state
  const files = new StagedFiles(storage)
  const written = await writeDataFiles(inputBatches(keys, currentSchema(metadata).fields, 't'), {
    files,
    folder: dataFolder(metadata),
    newFileName: randomUUID,
    partitioning: partitioningOf(metadata),
    properties: {},
  })
  const deletes = written.map((file) => ({ ...file, content: 'equality-deletes', equalityIds: [1] }))
  await source.commit(await prepareSnapshot(state, deletes, { files, runtime }))
}

/** Lists a Parquet file where it is, wherever that is, as Spark's `add_files` and shallow clone do. */
export async function addInPlace(table, location) {
  if (table.format === 'delta') {
    const [{ size }, { version }] = [statSync(location), (await table.history()).at(-1)]
    const add = {
      path: pathToFileURL(location).href,
      partitionValues: {},
      size,
      modificationTime: 0,
      dataChange: true,
    }
    const name = `${String(version + 1).padStart(20, '0')}.json`
    return writeFileSync(join(await homeOf(table), '_delta_log', name), `${JSON.stringify({ add })}\n`)
  }
  const run = async ({ target, storage, schema }) => ({
    added: [(await adoptParquetFile(location, { ...target, storage, fields: schema.fields })).file],
    mappedFields: [schema.fields],
  })
  await formatOf(table).write({ call: { name: 'append' }, canRunAgain: true, run }, {})
}

/** Has another engine record a statistics file for each of the snapshots. */
export function addStatistics(folder, pathsBySnapshot, list = 'statistics') {
  const items = pathsBySnapshot.map(([snapshotId, path]) => ({
    'snapshot-id': snapshotId,
    'statistics-path': plant(path),
    'file-size-in-bytes': 5,
    ...(list === 'statistics' && { 'file-footer-size-in-bytes': 0, 'blob-metadata': [] }),
  }))
  commitAsAnotherEngine(folder, (json) => Object.assign(json, { [list]: items }))
}

/** Writes a file of five bytes. */
export function plant(path, modifiedMs = Date.now()) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, 'stray')
  utimesSync(path, new Date(modifiedMs), new Date(modifiedMs))
  return path
}

/** Writes a file of five bytes into a folder, under a name that firnlake could have given it for the table. */
export async function plantOrphan(table, folder, modifiedMs) {
  const { uuid } = await table.describe()
  return plant(join(folder, `${uuid.slice(0, 8)}${randomUUID().slice(8)}-00000.parquet`), modifiedMs)
}

/** A Parquet file of one row, which belongs to no table. */
export async function looseFile(path, id) {
  const { table } = await keptTable()
  await table.append([row(id)])
  mkdirSync(dirname(path), { recursive: true })
  copyFileSync((await dataPaths(table))[0], path)
  return path
}

/** The paths of all files in a folder. */
export function filesIn(folder) {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true }) : []
  return paths
    .map((path) => join(folder, path))
    .filter((path) => lstatSync(path).isFile())
    .sort()
}

/** A digest of each file in a folder, by path. */
export function fingerprint(folder) {
  const digest = (path) => createHash('sha1').update(readFileSync(path)).digest('hex')
  return Object.fromEntries(filesIn(folder).map((path) => [path, digest(path)]))
}

/** All that a user can read of a table, apart from paths. */
export async function portrait(table) {
  const lineage =
    (await table.describe()).formatVersion === 3 ? ['_row_id', '_last_updated_sequence_number'] : []
  const snapshots = []
  for (const entry of await table.history()) {
    const rows = await table.scan({ snapshotId: entry.snapshotId, select: ['id', 'v', ...lineage] }).toArray()
    snapshots.push({ ...entry, rows: rows.sort((a, b) => a.id - b.id) })
  }
  const [refs, log] = [await table.inspect.refs(), await table.inspect.history()]
  return { snapshots, refs, log, changes: await table.changes().toArray() }
}

/** Gives a table a history with every kind of file and ref that its format version has. It ends with ids 1, 4, 11 and 13. */
export async function liveALife(table, upgradeTo) {
  await table.append([row(1), row(2), row(3), row(11), row(12), row(13)])
  await table.createTag('first')
  await table.delete('id IN (2, 12)')
  await table.createBranch('side')
  if (upgradeTo) await table.upgradeFormatVersion(upgradeTo)
  await table.append([row(5)], { branch: 'side' })
  await table.append([row(4)])
  await table.delete('id = 3')
  await table.optimize({ where: "part = 'a'" })
  await table.update({ set: { v: 7 }, where: 'id = 13' })
}

/** A name, table properties, and the version to upgrade to halfway. */
export const LIVES = [
  ['v1', { 'format-version': '1' }, undefined],
  ['v1 upgraded to v2', { 'format-version': '1', ...MERGE_ON_READ }, 2],
  ['v2 with position deletes', MERGE_ON_READ, undefined],
  ['v2 upgraded to v3', MERGE_ON_READ, 3],
  ['v3 with deletion vectors', { 'format-version': '3', ...MERGE_ON_READ }, undefined],
]

/** Options whose signal fires at the given report of progress. */
export function abortedAt(count, step) {
  const controller = new AbortController()
  let left = count
  return {
    signal: controller.signal,
    onProgress(progress) {
      if ((step ?? progress.step) === progress.step && --left === 0) controller.abort()
    },
  }
}
