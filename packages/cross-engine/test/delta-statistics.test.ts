import { join } from 'node:path'
import { openTable, sql } from 'firnlake'
import { beforeAll, describe, expect, test } from 'vitest'
import { deltaRs, folderOf, keepFromCheckpoint } from './support/delta-rs.js'
import { longsAsText } from './support/peer.js'
import { range, readIds, readRows, sharedWarehouse } from './support/warehouse.js'

const LONG = 'a'.repeat(70)
const TOP = '\u{10ffff}'.repeat(40)
const instants = (zone, last = '9999-12-31T23:59:59.998999') =>
  [
    ['0001-01-01T00:00:00.000000', '1969-12-31T23:59:59.999001'],
    ['1970-01-01T00:00:00.000500', '1970-01-01T00:00:00.000900'],
    ['2024-02-29T23:59:59.999999', last],
  ].map((pair) => pair.map((text) => text + zone))
const floats = (tenth, most) => [
  [-Infinity, -1],
  [tenth, Number.NaN],
  [most, Infinity],
]

/** For each column, its type and the two values of each of three files. A fourth file has only nulls. */
const COLUMNS = {
  flag: [
    'boolean',
    [
      [false, false],
      [false, true],
      [true, null],
    ],
  ],
  i64: [
    'long',
    [
      [-(2n ** 63n), 2n ** 53n + 1n],
      [999999999999999998n, 999999999999999999n],
      [2n ** 63n - 2n, 2n ** 63n - 1n],
    ],
  ],
  f32: ['float', floats(Math.fround(0.1), 2 ** 100)],
  f64: ['double', floats(0.1, Number.MAX_VALUE)],
  tenths: [
    'float',
    [
      [-0.3, -0.1],
      [0.1, 0.3],
      [0.7, 1e-45],
    ].map((pair) => pair.map(Math.fround)),
  ],
  d18: [
    'decimal(18,0)',
    [
      ['-999999999999999999', '-999999999999999998'],
      ['9007199254740993', '9007199254740995'],
      ['999999999999999998', '999999999999999999'],
    ],
  ],
  d38: [
    'decimal(38,10)',
    [
      [`-8${'9'.repeat(27)}.9999999999`, '-1234567890123456789012345678.0000000001'],
      ['0.0000000001', '1234567.0000000001'],
      ['1234567890123456789012345678.0000000001', `8${'9'.repeat(27)}.9999999999`],
    ],
  ],
  whole: [
    'decimal(38,0)',
    [
      [`-${'9'.repeat(38)}`, '-9223372036854775809'],
      ['1', '9223372036854775809'],
      ['12345678901234567890123', '9'.repeat(38)],
    ],
  ],
  day: [
    'date',
    [
      ['0001-01-01', '1582-10-10'],
      ['1969-12-31', '1970-01-01'],
      ['2024-02-29', '9999-12-31'],
    ],
  ],
  ts: ['timestamp', instants('')],
  tstz: ['timestamptz', instants('+00:00')],
  text: [
    'string',
    [
      ['', `${LONG}b`],
      [`${LONG}c`, '\uFFFD'],
      ['🧊'.repeat(40), `${'🧊'.repeat(40)}a`],
    ],
  ],
  end_of_time: ['timestamptz', instants('+00:00', '9999-12-31T23:59:59.999999')],
  end_of_text: [
    'string',
    [
      ['a', 'b'],
      ['c', 'd'],
      ['e', `${TOP}a`],
    ],
  ],
  // As doubles, these round inward.
  d20: [
    'decimal(20,0)',
    [
      ['-1234567890123456789', '-9007199254740995'],
      ['9007199254740995', '1234567890123456789'],
      ['2345678901234567681', '9223372036854775807'],
    ],
  ],
  blob: [
    'binary',
    [
      [[], [0]],
      [[1], [127]],
      [[128], [255, 255]],
    ].map((pair) => pair.map((bytes) => Uint8Array.from(bytes))),
  ],
}
const NAMES = Object.keys(COLUMNS)
const SCHEMA = { id: 'int', ...Object.fromEntries(NAMES.map((name) => [name, COLUMNS[name][0]])) }
const ROWS = range(0, 8).map((id) => ({
  id,
  ...Object.fromEntries(NAMES.map((name) => [name, COLUMNS[name][1].flat()[id] ?? null])),
}))

const { folder, open } = sharedWarehouse()
const catalog = await open()
let ours = ''

beforeAll(async () => {
  const properties = { 'delta.checkpointInterval': '4', 'delta.checkpoint.writeStatsAsStruct': 'true' }
  const table = await catalog.createTable('db.t', { format: 'delta', schema: SCHEMA, properties })
  for (const start of [0, 2, 4, 6]) await table.append(ROWS.slice(start, start + 2))
  ours = await folderOf(table)
  keepFromCheckpoint(ours)
})

describe('delta-rs filters by our statistics', () => {
  // A bound is optional. We log none for NaN or where no valid one is to be had, and like Spark we give booleans
  // none among a checkpoint's typed columns. `to_pyarrow_table` takes a missing bound for null and skips the file,
  // as a test below shows on a table of its own.
  const UNBOUNDED = { flag: range(0, 5), f32: range(0, 6), f64: range(0, 6), end_of_text: [4, 5] }
  let seen = {}
  beforeAll(async () => {
    seen = await deltaRs(
      ours,
      `
      import pyarrow.compute as pc, pyarrow.parquet as pq
      from filters import lost_rows
      write(args, pa.table({"f": [1.0, float("inf")]}))
      adds = pq.read_table(f"{folder}/_delta_log/{4:020}.checkpoint.parquet")["add"].drop_null()
      stats = pc.struct_field(adds, "stats_parsed")
      return {
          "lost": lost_rows(DeltaTable(folder), query),
          "ownRows": DeltaTable(args).to_pyarrow_table(filters=pc.field("f") == 1).num_rows,
          "typed": [rows(pa.Table.from_struct_array(pc.struct_field(stats, side))) for side in ["minValues", "maxValues"]],
      }`,
      join(folder, 'infinite'),
    )
  })

  test.each(NAMES)('and loses no row by %s', (name) => {
    expect(seen.lost[name]).toEqual({ sql: [], pyarrow: UNBOUNDED[name] ?? [] })
  })

  test('which pyarrow also finds in the checkpoint as typed columns', () => {
    const exact = (rows) =>
      rows.slice(0, 3).map(({ id, i64, tenths, d38, day }) => ({ id, i64, tenths, d38, day }))
    const [least, most] = seen.typed
    expect(exact(least.slice(0, 2))).toEqual(longsAsText(exact([ROWS[0], ROWS[2]])))
    expect(exact(most.slice(0, 2))).toEqual(longsAsText(exact([ROWS[1], ROWS[3]])))
    expect([least[1].tstz, most[1].tstz]).toEqual([
      '1970-01-01T00:00:00.000000+00:00',
      '1970-01-01T00:00:00.001000+00:00',
    ])
  })

  test('as badly as by its own where a bound is missing', () => {
    expect(seen.ownRows).toBe(0)
  })
})

describe.each(['json', 'struct'])('we filter by the statistics that delta-rs keeps as %s', (kind) => {
  const theirs = join(folder, kind)
  beforeAll(() =>
    deltaRs(
      theirs,
      `
      data = DeltaTable(args["ours"]).to_pyarrow_table().sort_by("id")
      as_struct = {"delta.checkpoint.writeStatsAsStruct": "true", "delta.checkpoint.writeStatsAsJson": "false"}
      for start in range(0, 8, 2):
          write(folder, data.slice(start, 2), mode="append", configuration=as_struct if args["kind"] == "struct" else None)
      if args["kind"] == "struct":
          DeltaTable(folder).create_checkpoint()`,
      { ours, kind },
    ),
  )

  test.each(NAMES)('and lose no row by %s', async (name) => {
    const table = await openTable(theirs)
    expect(await readRows(table, { select: ['id', name] })).toEqual(
      ROWS.map((row) => ({ id: row.id, [name]: row[name] })),
    )
    const column = sql.column(name)
    for (const { id, [name]: value } of ROWS) {
      const filters =
        value === null
          ? [sql`${column} IS NULL`]
          : [sql`${column} = ${value}`, sql`${column} >= ${value}`, sql`${column} <= ${value}`]
      for (const where of filters) expect(await readIds(table, { where })).toContain(id)
    }
  })
})
