import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { deltaRs, folderOf } from './support/delta-rs.js'
import { longsAsText } from './support/peer.js'
import { pyiceberg } from './support/pyiceberg.js'
import {
  DELTA_NESTED_SCHEMA,
  forDelta,
  NESTED_ROWS,
  OPTIONAL_ROWS,
  OPTIONAL_SCHEMA,
} from './support/samples.js'
import { filesIn, range, readRows, sharedWarehouse } from './support/warehouse.js'

const SCHEMA = { id: 'int', p: 'string', n: 'int', f: 'float' }
const ROWS = range(0, 6).map((id) => ({ id, p: [null, 'a:b', 'c'][id % 3], n: id, f: id / 2 }))
const MAPPED = { 'delta.columnMapping.mode': 'name' }

/** Tables of ours. `delta` has the properties that the change needs in that format. */
const OURS = {
  primitives: { schema: forDelta(OPTIONAL_SCHEMA), rows: OPTIONAL_ROWS.map(forDelta) },
  // PyIceberg takes a null list of structs for an empty one, so that column is left out.
  nested: {
    schema: { ...DELTA_NESTED_SCHEMA, visits: 'int' },
    rows: NESTED_ROWS.map((row) => ({ ...row, visits: null })),
  },
  deletes: {
    iceberg: { 'write.delete.mode': 'merge-on-read' },
    delta: { 'delta.enableDeletionVectors': 'true' },
    change: (table) => table.delete('id IN (0, 4)'),
  },
  renamed: {
    delta: MAPPED,
    async change(table) {
      for (const [from, to] of [
        ['n', 'was n'],
        ['f', 'n'],
        ['p', 'part'],
      ])
        await table.renameColumn(from, to)
    },
  },
  readded: {
    delta: MAPPED,
    async change(table) {
      await table.dropColumn('n')
      await table.addColumn('n', 'int')
    },
  },
  widened: {
    delta: { 'delta.enableTypeWidening': 'true' },
    async change(table) {
      await table.widenColumn('n', 'long')
      await table.widenColumn('f', 'double')
      await table.append([{ id: 6, p: 'c', n: 2n ** 60n, f: 0.1 }])
    },
  },
}

const { folder, open } = sharedWarehouse()
const catalog = await open({ durable: false })
const expected = {}
const converted = {}

async function convert(name) {
  const source = await catalog.loadTable(`db.${name}`)
  expected[name] ??= await readRows(source)
  converted[name] = (await catalog.convertTable(source.name, `db.${name}_converted`)).table
}

let seen = {}
beforeAll(async () => {
  for (const format of ['iceberg', 'delta']) {
    for (const [name, { schema = SCHEMA, rows = ROWS, change, ...properties }] of Object.entries(OURS)) {
      const partitionBy = schema === SCHEMA ? ['p'] : []
      const table = await catalog.createTable(`db.${format}_${name}`, {
        format,
        schema,
        partitionBy,
        properties: properties[format],
      })
      await table.append(rows)
      await change?.(table)
      await convert(`${format}_${name}`)
    }
  }

  const data =
    'pa.Table.from_pylist(args, pa.schema({"id": pa.int32(), "p": pa.string(), "n": pa.int16(), "f": pa.float32()}))'
  await pyiceberg(
    folder,
    `
    data = ${data}
    table = catalog.create_table("db.pyiceberg", data.schema)
    table.append(data)
    table.delete("id = 1")
    table.update_schema().rename_column("n", "m").commit()`,
    ROWS,
  )
  expected.pyiceberg = ROWS.filter(({ id }) => id !== 1).map(({ n, ...rest }) => ({ ...rest, m: n }))
  await convert('pyiceberg')
  await deltaRs(
    join(folder, 'theirs'),
    `
    write(folder, ${data}, partition_by="p")
    write(folder, pa.table({"id": pa.array([6], pa.int32()), "p": ["c"], "tags": [["x"]]}), mode="append", schema_mode="merge")`,
    ROWS,
  )
  await catalog.registerTable('db.delta_rs', join(folder, 'theirs'))
  expected.delta_rs = [
    ...ROWS.map((row) => ({ ...row, tags: null })),
    { id: 6, p: 'c', n: null, f: null, tags: ['x'] },
  ]
  await convert('delta_rs')

  // The peers must cope with a mix of shared files and the new table's own.
  const places = { iceberg: {}, delta: {} }
  for (const [name, table] of Object.entries(converted)) {
    const late = { ...expected[name].at(-1), id: 99 }
    await table.append([late])
    expected[name] = [...expected[name], late]
    places[table.format][name] = table.format === 'delta' ? await folderOf(table) : table.name
  }
  const [ofDelta, ofIceberg] = await Promise.all([
    deltaRs(
      folder,
      'return {name: attempt(lambda: [rows(query(path)), rows(query(path, "select * from t where id > 4"))]) for name, path in args.items()}',
      places.delta,
    ),
    pyiceberg(
      folder,
      'return {name: attempt(lambda: [rows(catalog.load_table(to).scan(where)) for where in ["true", "id > 4"]]) for name, to in args.items()}',
      places.iceberg,
    ),
  ])
  seen = { ...ofDelta, ...ofIceberg }
})

test.each([
  ...['iceberg', 'delta'].flatMap((format) => Object.keys(OURS).map((name) => `${format}_${name}`)),
  'pyiceberg',
  'delta_rs',
])("the other format's engine reads the conversion of %s", async (name) => {
  expect(await readRows(converted[name])).toEqual(expected[name])
  // delta-rs refuses any table with type widening.
  if (name === 'iceberg_widened') expect(seen[name].error).toContain('TypeWidening')
  else expect(seen[name]).toEqual(longsAsText([expected[name], expected[name].filter(({ id }) => id > 4)]))
})

test("delta-rs's overwrite and vacuum of either a source or a result leave the Iceberg table whole", async () => {
  const folders = [join(folder, 'theirs'), await folderOf(converted.iceberg_nested)]
  const shared = folders.flatMap(filesIn).filter((path) => path.endsWith('.parquet'))
  await deltaRs(
    folder,
    `
    for path in args:
        table = DeltaTable(path)
        write(table, table.to_pyarrow_table(), mode="overwrite")
        table.vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)`,
    folders,
  )
  expect(shared.length).toBeGreaterThan(3)
  expect(folders.flatMap(filesIn).filter((path) => shared.includes(path))).toEqual([])
  expect(await readRows(converted.delta_rs)).toEqual(expected.delta_rs)
  expect(await readRows(await catalog.loadTable('db.iceberg_nested'))).toEqual(OURS.nested.rows)
  expect(await readRows(converted.iceberg_nested)).toEqual(expected.iceberg_nested)
})
