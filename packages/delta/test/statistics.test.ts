import { sql } from '@firnlake/firnlake'
import { deltaTable, filesUnder, idsIn } from '@firnlake/testkit/fixtures/delta-log'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { expect, test } from 'vitest'

/** One row in one file, whose statistics are then those that another writer would have logged. */
async function loggedAs(type, value, min, max) {
  const { log, reopen } = await deltaTable({ schema: { id: 'int', v: type } }, [{ id: 1, v: value }])
  const stats = `{"numRecords":1,"minValues":{"v":${min}},"maxValues":{"v":${max}},"nullCount":{"v":0}}`
  log.edit(1, 'add', () => ({ stats, tags: undefined }))
  return reopen()
}

const LONG_TEXT = 'a'.repeat(32)
const NINES = '999999999999999999'

test.each([
  [
    'a timestamp cut to the millisecond',
    'timestamptz',
    '2024-01-01T00:00:00.000900Z',
    '"2024-01-01T00:00:00.000Z"',
    "v > '2024-01-01 00:00:00.000500'",
    "v > '2024-01-01 00:00:00.001'",
  ],
  [
    'a timestamp with an offset',
    'timestamptz',
    '2024-01-01T08:00:00Z',
    '"2024-01-01T00:00:00.000-08:00"',
    "v = '2024-01-01 08:00:00'",
    "v = '2024-01-01 00:00:00'",
  ],
  ['an 18-digit long', 'long', BigInt(NINES), NINES, `v = ${NINES}`, 'v = 999999999999999998'],
  ['an 18-digit decimal', 'decimal(18,0)', NINES, NINES, `v = ${NINES}`, 'v = 999999999999999998'],
  ['a decimal rounded to a double', 'decimal(38,0)', NINES, '1e18', `v = ${NINES}`, 'v = 1'],
  ['text cut to its start', 'string', `${LONG_TEXT}z`, `"${LONG_TEXT}"`, `v = '${LONG_TEXT}z'`, "v = 'b'"],
  ['a float in its shortest spelling', 'float', 0.1, '0.1', 'v = 0.1', 'v < 0.09'],
  ['a NaN that the bounds leave out', 'double', Number.NaN, '1', 'v > 5', 'v < 0'],
])('%s finds its row, and still skips', async (_, type, value, bound, finds, skips) => {
  const table = await loggedAs(type, value, bound, bound)
  expect(await idsIn(table, { where: finds })).toEqual([1])
  expect(await table.scan({ where: skips }).explain()).toMatchObject({
    filesToRead: 0,
    filesSkippedByBounds: 1,
  })
})

test('every file gets statistics with exact digits, and bounds that cover its rows', async () => {
  const schema = {
    id: 'long',
    d: 'decimal(38,2)',
    ts: 'timestamptz',
    x: 'double',
    geo: { struct: { lat: 'float' } },
    p: 'int',
  }
  const row = {
    id: BigInt(NINES),
    d: `${NINES}${NINES}.99`,
    ts: '2024-01-01T00:00:00.000900Z',
    x: 1.5,
    geo: { lat: 2 },
    p: 1,
  }
  const { table, log } = await deltaTable(
    { schema, partitionBy: ['p'] },
    [row, { p: 1 }],
    [{ x: Number.NaN }, { x: 1 }],
  )
  const bounds = (ms) =>
    `{"id":${NINES},"d":${row.d},"ts":"2024-01-01T00:00:00.${ms}Z","x":1.5,"geo":{"lat":2}}`
  expect(log.actions(1, 'add')[0].stats).toBe(
    `{"numRecords":2,"minValues":${bounds('000')},"maxValues":${bounds('001')},"nullCount":{"id":1,"d":1,"ts":1,"x":1,"geo":{"lat":1}}}`,
  )
  expect(JSON.parse(log.actions(2, 'add')[0].stats)).toMatchObject({
    numRecords: 2,
    maxValues: expect.not.objectContaining({ x: 1 }),
  })
  expect(await table.scan({ where: 'x > 2' }).explain()).toMatchObject({
    filesToRead: 1,
    filesSkippedByBounds: 1,
  })
  expect(await table.scan({ where: 'p = 1' }).explain()).toMatchObject({
    filesToRead: 1,
    filesSkippedByPartition: 1,
  })
})

test('only the columns that the table asks for are indexed', async () => {
  const schema = { id: 'int', a: 'int', b: 'int' }
  const indexed = async (properties) => {
    const { log } = await deltaTable({ schema, properties }, [{ id: 1, a: 1, b: 1 }])
    return Object.keys(JSON.parse(log.actions(1, 'add')[0].stats).minValues)
  }
  expect(await indexed({ 'delta.dataSkippingNumIndexedCols': '2' })).toEqual(['id', 'a'])
  expect(await indexed({ 'delta.dataSkippingStatsColumns': '`b`, ID' })).toEqual(['id', 'b'])
})

test.each([
  ['a:b', 'p=a%3Ab', 'p=a%253Ab'],
  ['a%3Ab', 'p=a%253Ab', 'p=a%25253Ab'],
  ['../x y+é', 'p=%2E.%2Fx%20y%2B%C3%A9', 'p=%252E.%252Fx%2520y%252B%25C3%25A9'],
  [null, 'p=__HIVE_DEFAULT_PARTITION__', 'p=__HIVE_DEFAULT_PARTITION__'],
])(
  'the partition value %s is escaped once in its folder and twice in the log, and vacuum decodes it once',
  async (p, folder, logged) => {
    const { table, log, home, reopen } = await deltaTable(
      { schema: { id: 'int', p: 'string' }, partitionBy: ['p'] },
      [{ id: 1, p }],
    )
    const [{ path, partitionValues }] = log.actions(1, 'add')
    expect([path.split('/')[0], partitionValues]).toEqual([logged, { p }])
    await table.update({ set: { id: 2 } })
    const { deletedFiles } = await table.vacuum({ olderThan: new Date(), force: true })
    expect(deletedFiles).toEqual([`${home}/${folder}/${path.split('/')[1]}`])
    expect(filesUnder(home).filter((file) => file.startsWith(`${folder}/`))).toHaveLength(1)
    const where = p === null ? 'p IS NULL' : sql`p = ${p}`
    expect(await (await reopen()).scan({ where }).toArray()).toEqual([{ id: 2, p }])
  },
)

test('an empty partition value, which would read back as null, is refused', async () => {
  const { table, home } = await deltaTable({ schema: { id: 'int', p: 'string' }, partitionBy: ['p'] })
  await expect(
    table.append([
      { id: 1, p: 'a' },
      { id: 2, p: '' },
    ]),
  ).rejects.toMatchObject(naming('INVALID_VALUE', 'empty value'))
  expect(filesUnder(home)).toHaveLength(1)
})

test('a checkpoint of thousands of files gives each its own partition and bounds', async () => {
  const { table, log, reopen } = await deltaTable({
    schema: { id: 'int', p: 'int' },
    partitionBy: ['p'],
    properties: { 'delta.checkpointInterval': '2' },
  })
  const ids = Array.from({ length: 4500 }, (_, id) => id)
  const add = (id) => ({
    path: `${id}.parquet`,
    partitionValues: { p: String(id >> 1) },
    size: 1,
    stats: JSON.stringify({ numRecords: id + 1, minValues: { id }, maxValues: { id } }),
  })
  log.append(...ids.map((id) => ({ add: add(id) })))
  await table.append([{ id: -1, p: -1 }])
  expect(log.checkpoints()).toEqual([2])
  const planned = await (await reopen()).scan({ where: 'id >= 1999' }).plan()
  expect(planned.map(({ partition, recordCount }) => [partition.p, recordCount])).toEqual(
    ids.slice(1999).map((id) => [id >> 1, id + 1]),
  )
})
