// Writes <version>.tar.gz, which every later version must open: a warehouse, its backup, and in expected.json the
// rows of each version of each table. The rows are stated here, and not read back.
// Usage, once for each release: node write-warehouse.mjs BUILT_CHECKOUT_OF_THE_RELEASE
import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'

/** Tables record their paths, so this one says nothing about the machine. */
const HOME = '/tmp/firnlake-fixture'

// A time long past, so that retention has run out on whatever day the test runs.
let nowMs = Date.parse('2024-03-12T00:00:00Z')
Date.now = () => nowMs

const release = resolve(process.argv[2])
const load = (name) => import(pathToFileURL(`${release}/dist/${name}/index.js`))
const { backupWarehouse, openCatalog } = await load('firnlake')
const { version } = JSON.parse(readFileSync(`${release}/package.json`, 'utf8'))
const output = fileURLToPath(new URL(`${version}.tar.gz`, import.meta.url))
if (existsSync(output)) throw new Error(`${output} is there already, and must not change.`)

const MERGE_ON_READ = { 'write.delete.mode': 'merge-on-read', 'write.merge.mode': 'merge-on-read' }
const DELTA = {
  'delta.checkpointInterval': '3',
  'delta.columnMapping.mode': 'name',
  'delta.enableExpiredLogCleanup': 'false',
}
const TABLES = {
  'db.v1': { partitionBy: ['day'], sortBy: ['id desc'], properties: { 'format-version': '1' } },
  'db.v2': { partitionBy: ['month(ts)'], properties: MERGE_ON_READ },
  'db.v3': { properties: { ...MERGE_ON_READ, 'format-version': '3' } },
  'db.delta': { format: 'delta', properties: DELTA },
  'db.vectors': {
    format: 'delta',
    partitionBy: ['day'],
    properties: { ...DELTA, 'delta.enableDeletionVectors': 'true', 'delta.enableInCommitTimestamps': 'true' },
  },
}
const RENAMED = { 'db.v1': 'other.renamed', 'db.delta': 'other.renamed_delta' }
const SCHEMA = {
  id: 'int not null',
  big: 'long',
  ts: 'timestamptz',
  day: 'date',
  amount: 'decimal(9,2)',
  ratio: 'double',
  done: 'boolean',
  note: 'string',
}

/** Longs are text, as in the JSON. */
const row = (id) => ({
  id,
  big: String(2n ** 62n + BigInt(id)),
  ts: `2024-03-10T09:00:0${id}.123456+00:00`,
  day: id < 5 ? '2024-03-10' : '2024-03-11',
  amount: id === 3 ? null : `-${id}.50`,
  ratio: id / 4,
  done: id % 2 === 0,
  note: `blåbær ${id}`,
})
const evolved = ({ note, ratio: _, ...rest }) => ({ ...rest, comment: note, tags: null })
const forWriting = (rows) => rows.map((each) => ({ ...each, big: BigInt(each.big) }))

/** Commits an equality delete, as a streaming engine would. */
async function deleteByKey(name, key) {
  const [data, format] = [await load('data'), await load('format')]
  const core = await (await load('catalog')).openSqliteCatalog(`${HOME}/warehouse`)
  const state = await core.loadTable(name)
  const files = new format.StagedFiles(core.storage)
  const batches = data.inputBatches([key], format.currentSchema(state.metadata).fields, name)
  const written = await data.writeDataFiles(batches, {
    files,
    folder: format.dataFolder(state.metadata),
    newFileName: randomUUID,
    partitioning: format.partitioningOf(state.metadata),
    properties: {},
  })
  const deletes = written.map((file) => ({ ...file, content: 'equality-deletes', equalityIds: [1] }))
  const operation = await format.prepareSnapshot(state, deletes, { files, runtime: core.runtime })
  await core.commit(name, operation)
  await core.close()
  return operation
}

mkdirSync(HOME)
const catalog = await openCatalog(`${HOME}/warehouse`)
await catalog.createNamespace('other', { properties: { owner: 'Åse' } })
const versions = []
for (const [name, options] of Object.entries(TABLES)) {
  const table = await catalog.createTable(name, { schema: SCHEMA, ...options })
  const isIceberg = table.format === 'iceberg'
  const expect = (at, rows) => versions.push({ table: RENAMED[name] ?? name, at, rows })
  async function commit(write, rows) {
    nowMs += 60_000
    const { snapshotId, version } = await write()
    const at = isIceberg ? { snapshotId: String(snapshotId) } : { version }
    expect(at, rows)
    expect({ asOf: nowMs + 30_000 }, rows)
    return at
  }

  const first = [1, 2, 3, 4, 7].map(row)
  await commit(() => table.append(forWriting(first), { txn: { appId: 'loader', version: 7 } }), first)
  if (isIceberg) {
    await table.createTag('first')
    await table.createBranch('audit')
    expect({ ref: 'first' }, first)
    await table.append(forWriting([row(9)]), { branch: 'audit' })
    expect({ ref: 'audit' }, [...first, row(9)].map(evolved))
  }
  await commit(() => table.delete('id = 2'), [1, 3, 4, 7].map(row))
  const deleteSeven = () =>
    name === 'db.v2' ? deleteByKey(name, { id: 7, ts: row(7).ts }) : table.delete('id = 7')
  await commit(deleteSeven, [1, 3, 4].map(row))
  let rows = [{ ...row(1), note: 'changed' }, ...[3, 4, 5].map(row)]
  await commit(() => table.upsert(forWriting([rows[0], rows[3]]), { on: ['id'] }), rows)

  nowMs += 60_000
  await table.transaction(async (table) => {
    await table.renameColumn('note', 'comment')
    await table.dropColumn('ratio')
    await table.addColumn('tags', { list: 'string' })
    if (isIceberg) await table.addPartitionField('bucket(4, id)')
  })
  rows = [...rows.map(evolved), { ...evolved(row(6)), tags: ['a', null] }]
  const kept = await commit(() => table.append(forWriting(rows.slice(-1))), rows)
  if (name !== 'db.vectors') await commit(() => table.optimize(), rows)
  await commit(() => table.delete('id > 0'), [])
  await commit(() => table.restore(kept), rows)
  expect({}, rows)
  if (RENAMED[name]) await catalog.renameTable(name, RENAMED[name])
}
await catalog.createTable('db.dropped', { schema: { id: 'int' }, data: [{ id: 1 }] })
await catalog.dropTable('db.dropped')
await catalog.close()
await backupWarehouse(`${HOME}/warehouse`, `${HOME}/backup`)

writeFileSync(`${HOME}/expected.json`, JSON.stringify({ home: HOME, versions }))
// The POSIX format keeps files' times to the millisecond, which the snapshot index and Delta Lake's `asOf` go by.
execFileSync('tar', ['--format=posix', '--numeric-owner', '-czf', output, '-C', HOME, '.'])
rmSync(HOME, { recursive: true })
