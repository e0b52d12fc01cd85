import { parseMetadataFile } from '@firnlake/format'
import { canonicalLocation } from '@firnlake/format/internal'
import { beforeSwap, fakeClock } from '../../../catalog/test/support/faults.js'
import { Catalog } from '../../src/catalog.js'
import { backendStorage, openCore, warehouseOf } from './backend.js'
import { DELTA_MODES, inFormat } from './formats.js'
import { storedFiles, tempFolder } from './warehouse.js'

/** Both modes on both of Iceberg's format versions, as a name and table properties. */
export const ICEBERG_LAYOUTS = ['2', '3'].flatMap((version) =>
  ['copy-on-write', 'merge-on-read'].map((mode) => [
    `${mode} on v${version}`,
    {
      'format-version': version,
      'write.delete.mode': mode,
      'write.update.mode': mode,
      'write.merge.mode': mode,
    },
  ]),
)

/** Those of both formats. */
export const LAYOUTS = [...ICEBERG_LAYOUTS, ...DELTA_MODES]

/** The rows that `contested` starts with, as `id: v`. */
export const SEED = { 1: 0, 2: 0, 3: 0, 11: 0, 12: 0, 13: 0 }

/** A row of a contested table. Ids up to 10 are in partition `a`, and the rest in `b`. */
export function row(id, v = 0) {
  return { id, part: id <= 10 ? 'a' : 'b', v }
}

/** A warehouse with our own connection, and a rival's such as another process would have. */
export async function rivals() {
  const [folder, storage, clock] = [tempFolder(), backendStorage(), fakeClock()]
  const catalog = new Catalog(await openCore(folder, { storage, runtime: clock }))
  const rivalCatalog = new Catalog(await openCore(folder, { runtime: clock }))
  return {
    catalog,
    rivalCatalog,
    folder,
    storage,
    clock,
    async create(name, properties = {}) {
      const schema = { id: 'int', part: 'string', v: 'int' }
      const table = await catalog.createTable(name, inFormat({ schema, partitionBy: ['part'], properties }))
      return [table, await rivalCatalog.loadTable(name)]
    },
    /** Has `action` commit when our next commit is ready for its swap. */
    interpose: (action, times) => beforeSwap(storage, action, times),
    /** The data and delete files that we wrote and then threw away. */
    wasted: () => storage.targets('delete').filter((path) => /\.(parquet|puffin|bin)$/.test(path)),
    strays: () => unreferencedFiles(catalog, folder),
  }
}

/** `db.t` with one file in each partition. The commit `start`, on Iceberg the snapshot `first`, has only `b`'s. */
export async function contested(properties = {}) {
  const warehouse = await rivals()
  const [table, rival] = await warehouse.create('db.t', properties)
  const start = await table.append([row(11), row(12), row(13)])
  await table.append([row(1), row(2), row(3)])
  return { ...warehouse, table, rival, start, first: start.snapshotId }
}

/** A table's rows as `id: v`. An id that occurs more than once has a sorted list. */
export async function valuesOf(table, options = {}) {
  const values = {}
  for (const { id, v } of await table.scan(options).toArray())
    values[id] = id in values ? [values[id], v].flat().sort((a, b) => a - b) : v
  return values
}

/** The rows as a source that can be read only once. `action` runs after the write has begun. */
export async function* streamOf(rows, action) {
  await action?.()
  yield* rows
}

/** The files of a warehouse that no table refers to. */
export async function unreferencedFiles(catalog, folder) {
  const needed = []
  for (const name of await catalog.listTables()) {
    const table = await catalog.loadTable(name)
    const { inspect } = table
    if (table.format === 'delta') {
      for (const { version } of await table.history())
        needed.push(...(await inspect.files({ version })).map(({ path }) => path))
      continue
    }
    const { metadataLocation: location } = await table.describe()
    const { metadataLog } = parseMetadataFile(await backendStorage().read(location), location).toFile()
    needed.push(location, ...metadataLog.locations())
    for (const { snapshotId, manifestList } of await inspect.snapshots()) {
      const listed = [...(await inspect.manifests({ snapshotId })), ...(await inspect.files({ snapshotId }))]
      needed.push(manifestList, ...listed.map(({ path }) => path))
    }
  }
  const [paths, warehouse] = [new Set(needed.map(canonicalLocation)), await warehouseOf(folder)]
  return (await storedFiles(folder)).filter(
    (path) => !paths.has(`${warehouse}/${path}`) && !/_delta_log\/\d/.test(path),
  )
}
