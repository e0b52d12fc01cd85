import { beforeAll, describe, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { PRIMITIVES } from './support/samples.js'
import { range, sharedWarehouse } from './support/warehouse.js'

const SCHEMA = {
  id: 'int',
  big: 'long',
  score: 'double',
  price: 'decimal(9,2)',
  day: 'date',
  ts: 'timestamptz',
  note: 'string',
  late: 'boolean',
  geo: { struct: { lat: 'float' } },
}
const NOTES = ['apple', `${'pear'.repeat(5)}s`, '🧊 ice', null]

/** Four days across the start of 1970, a row every six hours. Each day is one commit. */
const ROWS = range(0, 16).map((id) => {
  const ts = new Date((id - 8) * 6 * 3_600_000)
  return {
    id,
    big: 2n ** 60n + BigInt(id),
    score: id === 5 ? NaN : id - 8,
    price: (id - 7.5).toFixed(2),
    day: ts.toISOString().slice(0, 10),
    ts,
    note: NOTES[Math.floor(id / 4)],
    late: id >= 12,
    geo: { lat: id / 2 },
  }
})

/** Each filter, the ids that it matches, and how many of the four days can hold them. */
const FILTERS = [
  ['id = 3', [3], 1],
  ['id in (0, 15)', [0, 15], 2],
  ['id > 15', [], 0],
  [`big = ${2n ** 60n + 9n}`, [9], 1],
  ['score < -4.5', range(0, 4), 1],
  ['score is nan', [5], 1],
  ['price < -3.50', range(0, 4), 1],
  ['price >= -0.50 and price <= 0.50', [7, 8], 2],
  ["day = '1969-12-31'", range(4, 8), 1],
  ["ts < '1970-01-01T00:00:00+00:00'", range(0, 8), 2],
  ["ts >= '1969-12-31T18:00:00+00:00'", range(7, 16), 3],
  [`note = '${NOTES[1]}'`, range(4, 8), 1],
  ["note like 'app%'", range(0, 4), 1],
  ["note > '\uFFFD'", range(8, 12), 1],
  ['note is null', range(12, 16), 1],
  ['late = true', range(12, 16), 1],
  ['geo.lat > 6.75', [14, 15], 1],
]

/** A layout, a filter, its ids, and the files left. With no column metrics, only partitions can prune. */
const PARTITION_FILTERS = [
  ['day', "day = '1969-12-31'", range(4, 8), 1],
  ['year(ts)', "ts >= '1970-01-01T00:00:00+00:00'", range(8, 16), 1],
  ['month(day)', "day < '1970-01-01'", range(0, 8), 1],
  ['day(ts)', "ts = '1969-12-31T18:00:00+00:00'", [7], 1],
  ['hour(ts)', "ts <= '1969-12-30T06:00:00+00:00'", [0, 1], 2],
  ['bucket(4, id)', 'id = 11', [11], 1],
  ['bucket(4, note)', "note = '🧊 ice'", range(8, 12), 1],
  ['bucket(4, price)', 'price = -2.50', [5], 1],
  ['truncate(4, id)', 'id >= 12', range(12, 16), 1],
  ['truncate(1, note)', "note like '🧊%'", range(8, 12), 1],
].map(([term, filter, ids, files], index) => ({ name: `db.layout${index}`, term, filter, ids, files }))

// Hashed, so that compression cannot shrink the table into one file.
const MANY_ROWS = range(0, 30_000).map((id) => ({ id, note: (Math.imul(id, 2654435761) >>> 0).toString(36) }))

const { folder, open } = sharedWarehouse()
const catalog = await open()
let seen = {}

beforeAll(async () => {
  const plain = await catalog.createTable('db.plain', { schema: SCHEMA })
  for (const start of [0, 4, 8, 12]) await plain.append(ROWS.slice(start, start + 4))
  for (const { name, term } of PARTITION_FILTERS) {
    const properties = { 'write.metadata.metrics.default': 'none' }
    await (await catalog.createTable(name, { schema: SCHEMA, partitionBy: [term], properties })).append(ROWS)
  }
  seen = await pyiceberg(
    folder,
    `
    seen = {}
    for name, row_filter in args:
        table = catalog.load_table(name)
        scan = table.scan(row_filter=row_filter)
        seen[f"{name} {row_filter}"] = {
            "ids": ids(scan),
            "files": len(list(scan.plan_files())),
            "pruned": len(list(scan.plan_files())) < len(list(table.scan().plan_files())),
        }
    return seen`,
    [
      ...FILTERS.map(([filter]) => ['db.plain', filter]),
      ...PARTITION_FILTERS.map(({ name, filter }) => [name, filter]),
    ],
  )
})

describe('PyIceberg prunes by our column metrics', () => {
  test.each(FILTERS)('%s', (filter, ids, files) => {
    expect(seen[`db.plain ${filter}`]).toEqual({ ids, files, pruned: true })
  })
})

describe('PyIceberg prunes by our partitions', () => {
  test.each(PARTITION_FILTERS)('$term with $filter', ({ name, filter, ids, files }) => {
    expect(seen[`${name} ${filter}`]).toEqual({ ids, files, pruned: true })
  })
})

// It compares a UUID rightly with a file's bounds, but not with a row or a partition value, in its own tables too.
test('PyIceberg finds the file of each UUID by our metrics, on both sides of the sign bit', async () => {
  const keys = PRIMITIVES.key.values
  const table = await catalog.createTable('db.uuids', { schema: { key: 'uuid' } })
  for (const key of keys) await table.append([{ key }])
  const found = await pyiceberg(
    folder,
    `
    import pyarrow.parquet as pq
    from raw_files import local
    table = catalog.load_table("db.uuids")
    key_in = lambda task: pq.read_table(local(task.file.file_path))["key"][0].as_py()
    return [[key_in(task) for task in table.scan(f"key = '{key}'").plan_files()] for key in args]`,
    keys,
  )
  expect(found).toEqual(keys.map((key) => [key]))
})

test('PyIceberg reads and filters rolled files of several row groups', async () => {
  const table = await catalog.createTable('db.rolled', {
    schema: { id: 'int', note: 'string' },
    properties: { 'write.target-file-size-bytes': '50000', 'write.parquet.row-group-limit': '1000' },
  })
  await table.append(MANY_ROWS)
  const { all, groups, slice, sliceFiles } = await pyiceberg(
    folder,
    `
    from raw_files import read_parquet
    table = catalog.load_table("db.rolled")
    part = table.scan(row_filter="id >= 14990 and id < 15010")
    return {
        "all": rows(table.scan()),
        "groups": [len(read_parquet(task.file.file_path)["groupRows"]) for task in table.scan().plan_files()],
        "slice": ids(part),
        "sliceFiles": len(list(part.plan_files())),
    }`,
  )
  expect(groups.filter((count) => count > 1).length).toBeGreaterThan(2)
  expect(all).toEqual(MANY_ROWS)
  expect(slice).toEqual(range(14_990, 15_010))
  expect(sliceFiles).toBeLessThanOrEqual(2)
})
