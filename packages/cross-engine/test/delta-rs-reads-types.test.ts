import { beforeAll, expect, test } from 'vitest'
import { deltaRs, folderOf, keepFromCheckpoint } from './support/delta-rs.js'
import { longsAsText } from './support/peer.js'
import {
  DELTA_NESTED_SCHEMA,
  forDelta,
  NESTED_ROWS,
  OPTIONAL_ROWS,
  OPTIONAL_SCHEMA,
  PRIMITIVES,
  REQUIRED_ROWS,
  REQUIRED_SCHEMA,
} from './support/samples.js'
import { readRows, sharedWarehouse } from './support/warehouse.js'

const ODD_NAMES = ['a b', 'a.b', 'a,b;{}()=', 'Größe', '🧊', '1st', 'select', 'a"b', 'a`b', "a'b", 'a%20b']
const ODD_TEXT = [
  'a:b',
  'a b',
  ' ',
  'a+b',
  'a/b',
  '..',
  '100%',
  'a%20b',
  'a=b',
  '?#[]',
  'a\\b"\'',
  'a\nb',
  'é🧊',
  'null',
  'x'.repeat(300),
]
const each = (names, value) => Object.fromEntries(names.map((name, index) => [name, value(index)]))
const numbered = (values) => [...values, null].map((p, id) => ({ id, p }))

const SHAPES = {
  optional: { schema: forDelta(OPTIONAL_SCHEMA), rows: OPTIONAL_ROWS.map(forDelta) },
  required: { schema: forDelta(REQUIRED_SCHEMA), rows: REQUIRED_ROWS.map(forDelta) },
  nested: { schema: DELTA_NESTED_SCHEMA, rows: NESTED_ROWS },
  odd_names: {
    schema: { id: 'int', ...each(ODD_NAMES, () => 'int'), s: { struct: each(ODD_NAMES, () => 'int') } },
    rows: [{ id: 0, ...each(ODD_NAMES, (index) => index), s: each(ODD_NAMES, (index) => -1 - index) }],
  },
  odd_partition_names: {
    schema: { id: 'int', 'a b': 'string', 'é=%/': 'int' },
    partitionBy: ['"a b"', '"é=%/"'],
    rows: [{ id: 0, 'a b': 'x', 'é=%/': 1 }],
  },
}
const PARTITION_VALUES = {
  text: ODD_TEXT,
  blob: ['a', 'a:b é', '\u0001\u0002'].map((text) => new TextEncoder().encode(text)),
}

// Each commit is checkpointed, with statistics and partition values as typed columns too.
const CHECKPOINTED = { 'delta.checkpointInterval': '1', 'delta.checkpoint.writeStatsAsStruct': 'true' }
const TABLES = [
  ...Object.entries(SHAPES).flatMap(([name, shape]) => [
    { name, ...shape },
    { name: `${name}_checkpointed`, ...shape, properties: CHECKPOINTED },
    ...['name', 'id'].map((mode) => ({
      name: `${name}_mapped_by_${mode}`,
      ...shape,
      properties: { 'delta.columnMapping.mode': mode },
    })),
  ]),
  ...Object.entries(forDelta(PRIMITIVES)).map(([name, { type, values }]) => ({
    name: `partitioned_by_${name}`,
    schema: { id: 'int', p: type },
    partitionBy: ['p'],
    rows: numbered(PARTITION_VALUES[name] ?? values),
    properties: CHECKPOINTED,
  })),
]

const { folder, open } = sharedWarehouse()
const catalog = await open()
let seen = {}

beforeAll(async () => {
  const folders = {}
  for (const { name, rows, ...definition } of TABLES) {
    const table = await catalog.createTable(`db.${name}`, { ...definition, format: 'delta' })
    await table.append(rows)
    folders[name] = await folderOf(table)
    if (definition.properties === CHECKPOINTED) expect(keepFromCheckpoint(folders[name])).toBe(1)
  }
  seen = await deltaRs(
    folder,
    `
    return {
        name: {
            "sql": attempt(lambda: rows(query(path))),
            "pyarrow": attempt(lambda: rows(DeltaTable(path).to_pyarrow_table())),
        }
        for name, path in args.items()
    }`,
    folders,
  )
})

test.each(TABLES)('delta-rs reads $name', async ({ name, rows }) => {
  expect(await readRows(await catalog.loadTable(`db.${name}`))).toEqual(rows)
  expect(seen[name].sql).toEqual(longsAsText(rows))
  // `to_pyarrow_table` knows no column mapping, and respells the partition value -0.9 as 0.-9.
  if (/partitioned_by_d(1|9|18|38)$/.test(name)) expect(seen[name].pyarrow.error).toMatch(/\d\.0*-\d/)
  else if (!name.includes('_mapped_')) expect(seen[name].pyarrow).toEqual(longsAsText(rows))
})
