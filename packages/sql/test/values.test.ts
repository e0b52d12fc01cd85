import { isIcebergType } from '@firnlake/testkit/fixtures/formats'
import { exactRowsOf } from '@firnlake/testkit/fixtures/rows'
import { sqlWarehouse } from '@firnlake/testkit/fixtures/sql'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const bytes = (...values) => new Uint8Array(values)

/** Each type with its least, or most awkward, and its greatest value. */
const COLUMNS = [
  ['boolean', false, true],
  ['int', -(2 ** 31), 2 ** 31 - 1],
  ['long', -(2n ** 63n), 2n ** 63n - 1n],
  ['float', Math.fround(0.1), Number.NaN],
  ['double', -0, Infinity],
  ['decimal(4,2)', '-0.01', '99.99'],
  ['decimal(38,10)', `-${'9'.repeat(28)}.0000000001`, `${'9'.repeat(28)}.${'9'.repeat(10)}`],
  ['string', '', "it's \0 ? $1 \\ 💰"],
  ['binary', bytes(), bytes(0, 92, 255)],
  ['fixed[2]', bytes(0, 0), bytes(255, 1)],
  ['uuid', '00000000-0000-0000-0000-000000000001', 'f79c3e09-677c-4bbd-a479-3f349cb785e7'],
  ['date', '0001-01-01', '9999-12-31'],
  ['time', '00:00:00.000001', '23:59:59.999999'],
  ['timestamp', '1969-12-31T23:59:59.999999', '9999-12-31T23:59:59.999999'],
  ['timestamptz', '1500-01-01T00:00:00.000001+00:00', '9999-12-31T23:59:59.999999+00:00'],
  ['timestamp_ns', '1969-12-31T23:59:59.999999999', '2200-01-01T00:00:00.000000001'],
  ['timestamptz_ns', '1969-12-31T23:59:59.999999999+00:00', '2200-01-01T00:00:00.000000001+00:00'],
  [{ list: { list: 'long' } }, [], [[2n ** 63n - 1n, null], null]],
  [
    { map: ['string', 'decimal(9,2)'] },
    new Map(),
    new Map([
      ['k', '1.50'],
      ['', null],
    ]),
  ],
  [
    { struct: { 'a "b': 'date', c: { list: 'string' } } },
    { 'a "b': null, c: null },
    { 'a "b': '2024-02-29', c: ['x'] },
  ],
]

describe.each(['iceberg', 'delta'])('%s', (format) => {
  const columns = COLUMNS.filter(([type]) => format === 'iceberg' || !isIcebergType(type))
  const named = (value) => Object.fromEntries(columns.map((column, index) => [`c${index}`, value(column)]))
  const records = [1, 2, 3].map((id) => ({ id, ...named((column) => column[id] ?? null) }))
  const definition = {
    format,
    schema: { id: 'int', ...named(([type]) => type) },
    properties: format === 'iceberg' ? { 'format-version': '3' } : {},
  }

  test('every type goes in and comes out exactly', async () => {
    const { catalog, rows } = await sqlWarehouse()
    const [first, second] = [
      await catalog.createTable('a', definition),
      await catalog.createTable('b', definition),
    ]
    const places = `(${Object.keys(records[0]).fill('?')})`
    await rows(`INSERT INTO a VALUES ${records.map(() => places)}`, records.flatMap(Object.values))
    expect(await exactRowsOf(first)).toEqual(records)
    expect(await rows('SELECT * FROM a ORDER BY id')).toEqual(records)
    await rows('INSERT INTO b SELECT * FROM a')
    expect(await exactRowsOf(second)).toEqual(records)
    await rows(
      `CREATE TABLE c USING ${format} TBLPROPERTIES ('${format === 'delta' ? 'n' : 'format-version'}' = 3) AS FROM b`,
    )
    expect(await exactRowsOf(await catalog.loadTable('c'))).toEqual(records)
  })

  test('a filter on each type finds its row', SWEEP, async () => {
    const { catalog, column } = await sqlWarehouse()
    const table = await catalog.createTable('t', definition)
    for (const record of records) await table.append(record)
    const tests = columns.flatMap(([type, ...values], index) =>
      typeof type === 'string' ? values.map((value, at) => ({ name: `c${index}`, value, id: at + 1 })) : [],
    )
    const query = tests
      .map(({ name }, at) => `SELECT ${at} AS at, id FROM t WHERE ${name} = ?`)
      .join(' UNION ALL ')
    expect(
      await column(
        `SELECT id FROM (${query}) ORDER BY "at"`,
        tests.map(({ value }) => value),
      ),
    ).toEqual(tests.map(({ id }) => id))
  })
})

describe('INSERT', () => {
  test('converts each cell of VALUES by itself', async () => {
    const { rows, tuples } = await sqlWarehouse()
    await rows(`CREATE TABLE t (n BIGINT, ts TIMESTAMP, d DECIMAL(38,2), s STRING);
      INSERT INTO t VALUES
        (1234567890123456789, '2024-03-10 10:00:00+02:00', 123456789012345678901234567890.12, '007'),
        (1e3, TIMESTAMP '2024-03-11 10:00:00', 0.5e0, 7),
        (1234567890123456789 + 2, DATE '2024-03-12', 1.005, 1.50),
        ('-4', TIMESTAMP '2024-03-13 10:00:00+02:00' + INTERVAL 1 HOUR, -1, (SELECT 'x'))`)
    expect(await tuples('FROM t')).toEqual([
      [1234567890123456789n, '2024-03-10T08:00:00.000000+00:00', '123456789012345678901234567890.12', '007'],
      [1000n, '2024-03-11T10:00:00.000000+00:00', '0.50', '7'],
      [1234567890123456791n, '2024-03-12T00:00:00.000000+00:00', '1.01', '1.50'],
      [-4n, '2024-03-13T09:00:00.000000+00:00', '-1.00', 'x'],
    ])
  })

  test('moves text with a zone to UTC for a column without one', async () => {
    const { rows, column } = await sqlWarehouse()
    const text = "'2024-03-10 10:00:00+02:00'"
    await rows(
      `CREATE TABLE t (ts TIMESTAMP_NTZ); INSERT INTO t VALUES (${text}); INSERT INTO t SELECT ${text}`,
    )
    expect(await column('SELECT DISTINCT ts FROM t')).toEqual(['2024-03-10T08:00:00.000000'])
  })

  test('gives DEFAULT, and a column that is left out, its default', async () => {
    const { rows, tuples } = await sqlWarehouse()
    await rows(`CREATE TABLE t (id INT) TBLPROPERTIES ('format-version' = 3); INSERT INTO t VALUES (1);
      ALTER TABLE t ADD COLUMN n INT DEFAULT 7;
      INSERT INTO t VALUES (2, DEFAULT), (3, NULL), (DEFAULT, 1); INSERT INTO t (id) SELECT 4`)
    expect(await tuples('FROM t ORDER BY id')).toEqual([
      [1, 7],
      [2, 7],
      [3, null],
      [4, 7],
      [null, 1],
    ])
  })

  test("takes lists, maps and structs in Spark's spelling and in DuckDB's", async () => {
    const { rows, tuples } = await sqlWarehouse()
    await rows(`CREATE TABLE t (l ARRAY<BIGINT>, m MAP<STRING, INT>, s STRUCT<a: INT, b: DATE>);
      INSERT INTO t VALUES (array(1, 2), map('k', 1, 'j', 2), named_struct('B', '2024-01-01', 'a', 1)),
        ([1.0, 2], MAP {'k': 1, 'j': 2}, {a: 1, b: DATE '2024-01-01'}),
        (ARRAY[1, 2], map(['k', 'j'], [1, 2]), row(1, '2024-01-01')), (array(), map(), {a: NULL})`)
    const full = [
      [1n, 2n],
      new Map([
        ['k', 1],
        ['j', 2],
      ]),
      { a: 1, b: '2024-01-01' },
    ]
    expect(await tuples('FROM t')).toEqual([full, full, full, [[], new Map(), { a: null, b: null }]])
  })

  sampled(test, { oneIn: 3 }).each([
    ['INT', '1.5'],
    ['INT', "'1.5'"],
    ['INT', "'one'"],
    ['INT', '2147483648'],
    ['INT', 'true'],
    ['BIGINT', "'NaN'::DOUBLE"],
    ['BOOLEAN', '2'],
    ['FLOAT', '1e300'],
    ['DECIMAL(3,1)', '100'],
    ['DATE', "TIMESTAMP '2024-03-10 10:00:00'"],
    ['DATE', "'2024-03-10 10:00:00'"],
    ['DATE', "'2024-02-30'"],
    ['TIMESTAMP', '1710000000'],
    ['TIMESTAMP', "'infinity'"],
    ['TIMESTAMP', "TIMESTAMP_NS '2024-03-10 10:00:00.000000001'"],
    ['STRING', '[1]'],
    ['STRING', "X'ff'"],
    ['ARRAY<INT>', '[1, 2.5]'],
    ['MAP<INT, INT>', 'map(1.5, 1)'],
    ['STRUCT<a: INT, b: INT>', '{a: 1, c: 2}'],
    ['ARRAY<STRUCT<a: ARRAY<INT>>>', '[{a: [0.5]}]'],
  ])('into %s refuses %s', async (type, value) => {
    const { catalog, rows, refuses } = await sqlWarehouse()
    await rows(`CREATE TABLE t (c ${type})`)
    await refuses(`INSERT INTO t VALUES (NULL), (${value})`, 'INVALID_VALUE', /column "c"/)
    await refuses(`INSERT INTO t SELECT ${value}`, 'INVALID_VALUE', /column "c"/)
    expect(await (await catalog.loadTable('t')).history()).toEqual([])
  })
})

test("a query keeps a timestamp's zone, and reads Spark's literals and casts", async () => {
  const { tuples, refuses } = await sqlWarehouse()
  const [zoned, instant] = ["'2024-03-10 10:00:00+02:00'", '2024-03-10T08:00:00.000000+00:00']
  expect(
    await tuples(
      `SELECT TIMESTAMP ${zoned}, CAST(${zoned} AS TIMESTAMP), ${zoned}::timestamp, TIMESTAMP ?,
      CAST('2024-03-10' AS TIMESTAMP_NTZ), -1L, CAST([1] AS ARRAY<LONG>), nvl(NULL, 2), (SELECT 3 AS timestamp),
      current_timestamp() IS NULL, array(SELECT 4)`,
      [zoned.slice(1, -1)],
    ),
  ).toEqual([[instant, instant, instant, instant, '2024-03-10T00:00:00.000000', -1n, [1n], 2, 3, false, [4]]])
  await refuses('SELECT 0x10', 'INVALID_SQL', /not a number/)
})

test('a time is not cut to fit its column, whether it comes as text or as a type that only DuckDB has', async () => {
  const { rows, refuses, tuples } = await sqlWarehouse()
  await rows('CREATE TABLE db.t (ts TIMESTAMP, t TIME, n BIGINT)')
  for (const [column, value] of [
    ['ts', "'2024-01-02 03:04:05.000000001'"],
    ['ts', "TIMESTAMP_NS '2024-01-02 03:04:05.000000001'"],
    ['t', "'03:04:05.0000001'"],
    ['t', "CAST('03:04:05.000000001' AS TIME_NS)"],
    ['t', "TIMETZ '03:04:05+02'"],
    ['t', 'INTERVAL 14 MONTHS'],
    ['n', 'INTERVAL 5 SECONDS'],
  ])
    await refuses(`INSERT INTO db.t (${column}) SELECT ${value}`, 'INVALID_VALUE')
  await rows("INSERT INTO db.t SELECT '2024-01-02 03:04:05.000001000', '03:04:05.1234560', 1")
  expect(await tuples('FROM db.t')).toEqual([['2024-01-02T03:04:05.000001+00:00', '03:04:05.123456', 1n]])
})
