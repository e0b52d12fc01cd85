// Writes <version>.tar.gz, a warehouse that every later version must open, and <version>.json, the rows of each
// of its tables' versions. The rows are stated here, and not read back. Run it once, after `npm run build`.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { openCatalog } from '../../../../dist/firnlake/index.js'

/** Tables record their paths, so this one says nothing about the machine. */
const HOME = '/tmp/firnlake-fixture'

const { version } = JSON.parse(readFileSync(new URL('../../../../package.json', import.meta.url), 'utf8'))
const output = fileURLToPath(new URL(version, import.meta.url))
if (existsSync(`${output}.tar.gz`)) throw new Error(`${output}.tar.gz is there already, and must not change.`)

const MERGE_ON_READ = { 'write.delete.mode': 'merge-on-read', 'write.merge.mode': 'merge-on-read' }
const TABLES = {
  'db.v2': { partitionBy: ['month(ts)'], properties: MERGE_ON_READ },
  'db.v3': { properties: { ...MERGE_ON_READ, 'format-version': '3' } },
  'db.delta': {
    format: 'delta',
    partitionBy: ['day'],
    properties: {
      'delta.checkpointInterval': '3',
      'delta.columnMapping.mode': 'name',
      'delta.enableDeletionVectors': 'true',
    },
  },
}
const FLAT = {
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
const forWriting = (rows) => rows.map((each) => ({ ...each, big: BigInt(each.big) }))

mkdirSync(HOME)
const catalog = await openCatalog(HOME)
const versions = []
for (const [name, options] of Object.entries(TABLES)) {
  const table = await catalog.createTable(name, { schema: FLAT, ...options })
  const isIceberg = table.format === 'iceberg'
  const expect = (at, rows) => versions.push({ table: name, at, rows })
  const committed = ({ snapshotId, version }) =>
    isIceberg ? { snapshotId: String(snapshotId) } : { version }

  const first = [1, 2, 3, 4].map(row)
  expect(committed(await table.append(forWriting(first))), first)
  if (isIceberg) {
    await table.createTag('first')
    await table.createBranch('audit')
    expect({ ref: 'first' }, first)
    await table.append(forWriting([row(9)]), { branch: 'audit' })
  }
  let rows = [1, 3, 4].map(row)
  expect(committed(await table.delete('id = 2')), rows)

  rows = [{ ...row(1), note: 'changed' }, ...[3, 4, 5].map(row)]
  expect(committed(await table.upsert(forWriting([rows[0], rows[3]]), { on: ['id'] })), rows)

  await table.renameColumn('note', 'comment')
  await table.addColumn('tags', { list: 'string' })
  if (isIceberg) await table.addPartitionField('bucket(4, id)')
  const evolved = ({ note, ...rest }) => ({ ...rest, comment: note, tags: null })
  rows = [...rows.map(evolved), { ...evolved(row(6)), tags: ['a', null] }]
  const kept = committed(await table.append(forWriting(rows.slice(-1))))
  expect(kept, rows)

  expect(committed(await table.delete('id > 0')), [])
  await table.restore(kept)
  expect({}, rows)
  if (isIceberg) expect({ ref: 'audit' }, [1, 2, 3, 4, 9].map(row).map(evolved))
}
await catalog.close()

const lines = versions.map((each) => `  ${JSON.stringify(each)}`)
writeFileSync(`${output}.json`, `{"home": "${HOME}", "versions": [\n${lines.join(',\n')}\n]}\n`)
execFileSync('tar', ['--numeric-owner', '-czf', `${output}.tar.gz`, '-C', HOME, '.'])
rmSync(HOME, { recursive: true })
