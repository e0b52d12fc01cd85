import { beforeAll, describe, expect, test } from 'vitest'
import { longsAsText } from './support/peer.js'
import { pyiceberg } from './support/pyiceberg.js'
import { readRows, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const point = { struct: { x: 'int', y: 'int' } }
const ts = '2024-01-01T10:00:00.000000'
const FIRST = {
  id: 1,
  n: 1,
  f: 1.5,
  d: '1.25',
  a: 'a',
  gone: 'old',
  ts,
  geo: { x: 1, y: 2 },
  path: [{ x: 3, y: 4 }],
}
const evolved = (id, changes) => ({
  ...{
    name: 'a',
    id,
    n: 1n,
    f: 1.5,
    d: '1.25',
    ts,
    geo: { z: null, east: 1n },
    path: [{ x: 3, label: null }],
  },
  ...{ gone: null, late: null, ...changes },
})
const ROWS = [
  evolved(1),
  evolved(2, { name: 'b', n: 2n ** 40n, d: '123456789012345678.00', gone: 7, geo: { z: 'z', east: 5n } }),
  evolved(3, { name: 'c', late: true, ts: null }),
  evolved(4, { name: null, path: [{ x: null, label: 'l' }] }),
]
const FILTERS = {
  "name = 'a'": [1],
  "ts >= '2024-01-01T10:00:00'": [1, 2, 4],
  'gone IS NULL': [1, 3, 4],
  // The first file's bounds are from before these columns were widened.
  'n = 1': [1, 3, 4],
  'f = 1.5': [1, 2, 3, 4],
  'd < 2.00': [1, 3, 4],
}
// Each starts in one format version, and ends in another.
const VERSIONS = ['1_1', '1_2', '2_3']
const tables = {}
let seen = {}

async function evolve(catalog, versions) {
  const [from, to] = versions.split('_')
  const table = await catalog.createTable(`db.v${versions}`, {
    schema: {
      ...{ id: 'int', n: 'int', f: 'float', d: 'decimal(4,2)', a: 'string not null', gone: 'string' },
      ...{ ts: 'timestamp', geo: point, path: { list: point } },
    },
    partitionBy: ['day(ts)'],
    properties: { 'format-version': from, stale: 'yes' },
  })
  await table.append([FIRST])
  await table.createTag('first', { maxRefAgeMs: 2 ** 40 })
  await table.renameColumn('a', 'name')
  await table.moveColumn('name', { first: true })
  await table.makeColumnOptional('name')
  await table.setColumnDoc('name', 'Who')
  for (const [column, type] of Object.entries({
    n: 'long',
    f: 'double',
    d: 'decimal(20,2)',
    'geo.x': 'long',
  }))
    await table.widenColumn(column, type)
  for (const column of ['gone', 'geo.y', 'path.y']) await table.dropColumn(column)
  await table.renameColumn('geo.x', 'east')
  await table.addColumn('gone', 'int')
  await table.addColumn('geo.z', 'string', { first: true })
  await table.addColumn('path.label', 'string')
  await table.replacePartitionField('day(ts)', 'hour(ts)')
  await table.addPartitionField('name')
  await table.setSortOrder(['name desc', 'bucket(4, id)'])
  await table.updateProperties({ set: { owner: 'us' }, remove: ['stale'] })
  await table.append([{ ...ROWS[1], late: undefined }])

  await table.dropPartitionField('hour(ts)')
  await table.upgradeFormatVersion(Number(to))
  await table.createBranch('audit', { minSnapshotsToKeep: 2, maxSnapshotAgeMs: 1000 })
  const { snapshotId } = await table.append([ROWS[2]], { branch: 'audit', mergeSchema: true })
  await table.append([ROWS[3]])
  await table.cherryPick(snapshotId)
  return table
}

beforeAll(async () => {
  const catalog = await open()
  for (const versions of VERSIONS) tables[versions] = await evolve(catalog, versions)
  const defaults = await catalog.createTable('db.defaults', {
    schema: { id: 'int' },
    properties: { 'format-version': '3' },
  })
  await defaults.append([{ id: 1 }])
  await defaults.addColumn('s', 'string not null', { default: 'none' })
  await defaults.addColumn('n', 'long', { default: 7n })
  await defaults.append([{ id: 2, n: null }])

  seen = await pyiceberg(
    folder,
    `
    seen = {"defaults": rows(catalog.load_table("db.defaults").scan())}
    for versions in args["versions"]:
        table = catalog.load_table("db.v" + versions)
        refs = table.refs()
        seen[versions] = {
            "rows": rows(table.scan()),
            "columns": [f.name for f in table.schema().fields],
            "doc": table.schema().find_field("name").doc,
            "version": table.format_version,
            "spec": [[f.field_id, f.name, str(f.transform)] for f in table.spec().fields],
            "order": [[f.source_id, str(f.transform), f.direction.value, f.null_order.value] for f in table.sort_order().fields],
            "properties": [table.properties.get(key) for key in ["owner", "stale"]],
            "filtered": [ids(table.scan(row_filter=where)) for where in args["filters"]],
            "tag": rows(table.scan().use_ref("first")),
            "branch": ids(table.scan().use_ref("audit")),
            "refs": {
                name: [ref.snapshot_ref_type.value, ref.max_ref_age_ms, ref.min_snapshots_to_keep, ref.max_snapshot_age_ms]
                for name, ref in refs.items()
            },
        }
    return seen`,
    { versions: VERSIONS, filters: Object.keys(FILTERS) },
  )
})

describe.each(VERSIONS)('a table that we evolved through every kind of change (versions %s)', (versions) => {
  test('gives PyIceberg the rows that it gives us', async () => {
    expect(await readRows(tables[versions])).toEqual(ROWS)
    expect(seen[versions].rows).toEqual(longsAsText(ROWS))
    expect(seen[versions].filtered).toEqual(Object.values(FILTERS))
  })

  test('shows PyIceberg its definition', () => {
    const voids = [
      [1000, 'ts_day', 'void'],
      [1001, 'ts_hour', 'void'],
    ]
    expect(seen[versions]).toMatchObject({
      columns: Object.keys(ROWS[0]),
      doc: 'Who',
      version: Number(versions.at(-1)),
      spec: [...(versions.startsWith('1') ? voids : []), [1002, 'name', 'identity']],
      order: [
        [5, 'identity', 'desc', 'nulls-last'],
        [1, 'bucket[4]', 'asc', 'nulls-first'],
      ],
      properties: ['us', null],
    })
  })

  test('shows PyIceberg its tag and branch', () => {
    expect(seen[versions]).toMatchObject({ tag: [FIRST], branch: [1, 2, 3] })
    expect(seen[versions].refs).toEqual({
      main: ['branch', null, null, null],
      first: ['tag', 2 ** 40, null, null],
      audit: ['branch', null, 2, 1000],
    })
  })
})

test('PyIceberg fills in the defaults of columns that we added', () => {
  expect(seen.defaults).toEqual([
    { id: 1, s: 'none', n: '7' },
    { id: 2, s: 'none', n: null },
  ])
})
