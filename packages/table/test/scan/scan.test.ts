import { rmSync } from 'node:fs'
import { sql } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { DELTA, DELTA_MAPPED, FORMATS, inFormat, isDelta } from '@firnlake/testkit/fixtures/formats'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const SCHEMA = {
  id: 'int not null',
  n: 'long',
  x: 'double',
  f: 'float',
  price: 'decimal(9,2)',
  s: 'string',
  ok: 'boolean',
  ts: 'timestamptz',
  key: 'uuid',
  geo: { struct: { lat: 'int not null', name: 'string' } },
  tags: { list: 'string' },
}
const KEY = 'f79c3e09-677c-4bbd-a479-3f349cb785e7'
const ROWS = [
  { id: 0, n: 1n, x: 3, f: 0.1, price: '9.99', s: 'hello', ok: true, geo: { lat: 1, name: 'a' } },
  { id: 1, n: 1n, x: Number.NaN, price: '-0.01', s: 'help', ok: false, tags: [], key: KEY },
  { id: 2, n: 3n, x: 3, s: '\uffff', ts: '2024-03-10T00:00:00.000001Z', geo: { lat: 0 } },
  { id: 3, x: -0, s: '💰', ts: '2024-03-10T00:00:00Z', tags: [null] },
  { id: 4, n: 2n ** 53n + 1n, s: '', key: KEY.replace('f', '0') },
  { id: 5 },
]

async function createTable(commits = [ROWS.slice(0, 3), ROWS.slice(3)], options = {}) {
  const { catalog } = await openTestCatalog()
  const schema = isDelta(options.properties) ? { ...SCHEMA, key: 'string' } : SCHEMA
  const table = await catalog.createTable('db.t', inFormat({ schema, ...options }))
  for (const rows of commits) await table.append(rows)
  return table
}
const ids = async (scan) => (await scan.toArray()).map((row) => row.id)

const FILTERS = [
  ['x != 3', [1, 3]],
  ['x = 0', [3]],
  ['x IN (0, 3)', [0, 2, 3]],
  ['x > 1e300', [1]],
  ['NOT isnan(x)', [0, 2, 3]],
  ['f = 0.1', [0]],
  ['n NOT IN (1, 2)', [2, 4]],
  ['NOT (n IN (1, 2) AND id >= 0)', [2, 4]],
  ['n = 9007199254740992', []],
  ['n = 9007199254740993', [4]],
  ['n = id', [1]],
  ['n > id', [0, 2, 4]],
  ['n = x', [2]],
  ['(n = id) IS NOT TRUE', [0, 2, 3, 4, 5]],
  ['price < 0', [1]],
  ['price > 9.985', [0]],
  ["s NOT LIKE 'hello%'", [1, 2, 3, 4]],
  ["s LIKE '_'", [2, 3]],
  ["s > '\uffff'", [3]],
  ["s = ''", [4]],
  [sql`s = ${"' OR TRUE --"}`, []],
  ['NOT ok', [1]],
  ['ok IS NOT TRUE', [1, 2, 3, 4, 5]],
  ["ts > '2024-03-10'", [2]],
  [sql`ts = ${new Date('2024-03-10')}`, [3]],
  [`key >= '${KEY}'`, [1]],
  [sql`key IN (${[KEY]})`, [1]],
  ['geo IS NULL', [1, 3, 4, 5]],
  ['geo.lat IS NULL', [1, 3, 4, 5]],
  ['geo.lat = 0', [2]],
  ['geo.name IS NULL AND geo IS NOT NULL', [2]],
  ['tags IS NOT NULL', [1, 3]],
]

// Metadata answers some filters in one layout that rows answer in another. The answers must not differ.
sampled(test, { oneIn: 3 }).each([
  ['two files', undefined, {}],
  ['a file for each row', ROWS.map((row) => [row]), {}],
  ['a row group for each row', [ROWS], { properties: { 'write.parquet.row-group-limit': '1' } }],
  ['a file without metrics', [ROWS], { properties: { 'write.metadata.metrics.default': 'none' } }],
  ['partitions', undefined, { partitionBy: ['x', 'truncate(2, s)', 'day(ts)', 'bucket(2, n)', 'geo.lat'] }],
  ['two Delta files', undefined, { properties: DELTA }],
  ['a Delta file for each row', ROWS.map((row) => [row]), { properties: DELTA }],
  ['a mapped Delta file for each row', ROWS.map((row) => [row]), { properties: DELTA_MAPPED }],
  ['a Delta file without statistics', [ROWS], { properties: { 'delta.dataSkippingNumIndexedCols': '0' } }],
  ['Delta partitions', undefined, { properties: DELTA, partitionBy: ['x', 'f', 'ts', 'n', 'price', 'ok'] }],
])('filters follow SQL over %s', async (_, commits, options) => {
  const table = await createTable(commits, options)
  const results = []
  for (const [where] of FILTERS) {
    const scan = table.scan({ where, select: ['id'] })
    results.push([String(where), (await ids(scan)).sort(), await scan.count()])
  }
  expect(results).toEqual(FILTERS.map(([where, matches]) => [String(where), matches, matches.length]))
})

describe.each(FORMATS)('%s', (_, properties) => {
  test('select orders columns, reaches into structs, and need not include what is filtered on', async () => {
    const table = await createTable(undefined, { properties })
    const scan = table.scan({ select: ['geo.name', 'ID'], where: 'n = 1 AND (geo.lat = 1 OR NOT ok)' })
    expect(JSON.stringify(await scan.toArray())).toBe('[{"geo":{"name":"a"},"id":0},{"geo":null,"id":1}]')
    expect((await scan.toArrow()).schema.names).toEqual(['geo', 'id'])
  })

  sampled(test, { oneIn: 3 }).each([
    [{ limit: 0 }, []],
    [{ limit: 2 }, [0, 1]],
    [{ limit: 4 }, [0, 1, 2, 3]],
    [{ limit: 99 }, [0, 1, 2, 3, 4, 5]],
    [{ limit: 2, where: 'id != 0 AND id != 2' }, [1, 3]],
    [{ limit: 1, where: 'id >= 2' }, [2]],
  ])('every way of reading agrees on %j', async (options, expected) => {
    const scan = (await createTable(undefined, { properties })).scan(options)
    const [streamed, batched] = [[], []]
    for await (const row of scan.rows()) streamed.push(row.id)
    for await (const batch of scan) batched.push(...batch.getChild('id'))
    const inArrow = [...(await scan.toArrow()).getChild('id')]
    expect([await ids(scan), streamed, batched, inArrow]).toEqual([expected, expected, expected, expected])
    expect(await scan.count()).toBe(expected.length)
  })

  test('a limit, a count and a plan leave alone the files that they do not need', async () => {
    const table = await createTable(undefined, { properties })
    const [first, second] = await table.scan().plan()
    expect(first).toMatchObject({ format: 'parquet', partition: {}, recordCount: 3 })
    rmSync(localPath(second.path))
    expect(await ids(table.scan({ limit: 3 }))).toEqual([0, 1, 2])
    expect(await table.scan({ where: 'id >= 2' }).count()).toBe(4)
    expect(await table.scan({ where: 'id = 4' }).plan()).toEqual([second])
  })

  test('an empty append commits nothing, and an empty table still has its columns', async () => {
    const table = await createTable([], { properties })
    expect(await table.append([])).toMatchObject({ committed: false, snapshotId: null })
    const arrow = await table.scan().toArrow()
    expect([arrow.numRows, arrow.schema.names]).toEqual([0, Object.keys(SCHEMA)])
    expect(await table.scan().count()).toBe(0)
  })

  test('a scan keeps its snapshot to the end, and sees the latest when run again', async () => {
    const table = await createTable(undefined, { properties })
    const scan = table.scan()
    const seen = []
    for await (const { id } of scan.rows()) if (seen.push(id) === 1) await table.append([{ id: 6 }])
    expect(seen).toEqual([0, 1, 2, 3, 4, 5])
    expect(await ids(scan)).toEqual([0, 1, 2, 3, 4, 5, 6])
  })

  test('a scan reports progress, and stops at an abort', async () => {
    const table = await createTable(undefined, { properties })
    const reports = []
    await table.scan({ onProgress: (progress) => reports.push(progress) }).toArray()
    expect(reports.at(-1)).toEqual({ rows: 6, filesRead: 2, filesTotal: 2 })
    const controller = new AbortController()
    const scan = table.scan({ signal: controller.signal, onProgress: () => controller.abort() })
    await expect(scan.toArray()).rejects.toMatchObject({ code: 'ABORTED' })
  })

  test.each([
    [{ select: ['nope'] }, 'UNKNOWN_COLUMN'],
    [{ select: [] }, 'INVALID_ARGUMENT'],
    [{ select: 'id' }, 'INVALID_ARGUMENT'],
    [{ limit: -1 }, 'INVALID_ARGUMENT'],
    [{ limit: '1' }, 'INVALID_ARGUMENT'],
    [{ timestamps: 'number' }, 'INVALID_ARGUMENT'],
    [{ filter: 'id = 1' }, 'INVALID_ARGUMENT'],
    [{ where: { id: 1 } }, 'INVALID_FILTER'],
    [{ where: 'id =' }, 'INVALID_FILTER'],
    [{ where: 'nope = 1' }, 'UNKNOWN_COLUMN'],
  ])('even an empty table refuses %j', async (options, code) => {
    await expect((await createTable([], { properties })).scan(options).toArray()).rejects.toMatchObject({
      code,
    })
  })
})
