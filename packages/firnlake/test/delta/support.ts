import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { openSqliteCatalog } from '@firnlake/catalog'
import { LocalStorage } from '@firnlake/format'
import { localPath } from '@firnlake/format/internal'
import { onTestFinished } from 'vitest'
import { Catalog } from '../../src/catalog.js'
import { openTable } from '../../src/index.js'
import { tempFolder } from '../support/warehouse.js'

export const DAY = 86_400_000

/** The files of a log, for a test to look at or to edit as another engine might. */
function logIn(home) {
  const folder = join(home, '_delta_log')
  const path = (version, ending = '.json') => join(folder, String(version).padStart(20, '0') + ending)
  const read = (version) =>
    readFileSync(path(version), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  const names = () => readdirSync(folder).sort()
  const commits = () => names().flatMap((name) => (/^\d+\.json$/.test(name) ? Number.parseInt(name, 10) : []))
  function write(version, actions) {
    mkdirSync(folder, { recursive: true })
    writeFileSync(path(version), actions.map((action) => `${JSON.stringify(action)}\n`).join(''))
  }
  return {
    folder,
    path,
    read,
    write,
    names,
    commits,
    checkpoints: () =>
      names().flatMap((name) => (name.endsWith('.checkpoint.parquet') ? Number.parseInt(name, 10) : [])),
    append: (...actions) => write(commits().at(-1) + 1, actions),
    actions: (version, kind) => read(version).flatMap((action) => action[kind] ?? []),
    /** Rewrites each action of one kind in a commit. */
    edit: (version, kind, change) =>
      write(
        version,
        read(version).map((action) =>
          action[kind] ? { [kind]: { ...action[kind], ...change(action[kind]) } } : action,
        ),
      ),
    date: (version, ms) => utimesSync(path(version), new Date(ms), new Date(ms)),
  }
}

/** The Delta table `db.t`, after one append for each of `appends`. `reopen` gives a handle that has cached nothing. */
export async function deltaTable(definition = {}, ...appends) {
  const folder = tempFolder()
  const storage = new LocalStorage({ durable: false })
  const reads = []
  const read = storage.read.bind(storage)
  storage.read = (location, range) => {
    reads.push(location)
    return read(location, range)
  }
  const catalog = new Catalog(await openSqliteCatalog(folder, { storage, durable: false }))
  onTestFinished(() => catalog.close())
  const table = await catalog.createTable('db.t', { format: 'delta', schema: { id: 'int' }, ...definition })
  for (const rows of appends) await table.append(rows)
  const home = localPath((await table.describe()).location)
  return { table, catalog, folder, home, storage, reads, log: logIn(home), reopen: () => openTable(home) }
}

/** One append of one row for each id. */
export const oneEach = (...ids) => ids.map((id) => [{ id }])

/** A scan's sorted `id` column. */
export async function idsIn(table, options) {
  return (await table.scan(options).toArray()).map(({ id }) => Number(id)).sort((a, b) => a - b)
}

/** Every file in a folder, by its path there. */
export function filesUnder(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.startsWith('.firnlake-name-'))
    .map((entry) => join(entry.parentPath, entry.name).slice(folder.length + 1))
    .sort()
}

/** The change to a `metaData` action that gives its first column other metadata. */
export const withColumnMetadata =
  (metadata) =>
  ({ schemaString }) => {
    const schema = JSON.parse(schemaString)
    schema.fields[0].metadata = metadata
    return { schemaString: JSON.stringify(schema) }
  }
