import { sql } from 'firnlake'
import { beforeAll, describe, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { range, readRows, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const row = (id, v = 0) => ({ id, part: 'abc'[id % 3], v })
const on = ['id']

// Each step, and the rows after it as `id` or `id=v`.
const STEPS = [
  ['append', (table) => table.append(range(0, 12).map((id) => row(id))), '0 1 2 3 4 5 6 7 8 9 10 11'],
  ['delete', (table) => table.delete('id IN (0, 1)'), '2 3 4 5 6 7 8 9 10 11'],
  ['evolution', (table, evolve) => evolve?.(table), '2 3 4 5 6 7 8 9 10 11'],
  ['a second delete', (table) => table.delete('id = 3'), '2 4 5 6 7 8 9 10 11'],
  [
    'update',
    (table) => table.update({ set: { v: sql`id * 2` }, where: 'id IN (4, 5)' }),
    '2 4=8 5=10 6 7 8 9 10 11',
  ],
  ['upsert', (table) => table.upsert([row(4, 1), row(12, 1)], { on }), '2 4=1 5=10 6 7 8 9 10 11 12=1'],
  [
    'merge',
    (table) =>
      table.merge([row(5, 2), row(6, -1), row(13, 2)], {
        on,
        whenMatched: [{ where: 'source.v < 0', delete: true }, { update: { v: sql`target.v + source.v` } }],
        whenNotMatched: { insert: '*' },
        whenNotMatchedBySource: { where: 'target.id = 2', delete: true },
      }),
    '4=1 5=12 7 8 9 10 11 12=1 13=2',
  ],
  [
    'overwrite',
    (table) => table.overwrite([row(7, 3)], { where: 'id IN (7, 8)' }),
    '4=1 5=12 7=3 9 10 11 12=1 13=2',
  ],
  [
    'a transaction',
    (table) =>
      table.transaction(async (draft) => {
        await draft.append([row(14), row(17), row(20)])
        await draft.delete('id IN (10, 14)')
        await draft.update({ set: { v: 4 }, where: 'id = 17' })
      }),
    '4=1 5=12 7=3 9 11 12=1 13=2 17=4 20',
  ],
  [
    'an empty idempotent write',
    (table) => table.append([], { txn: { appId: 'app', version: 1 } }),
    '4=1 5=12 7=3 9 11 12=1 13=2 17=4 20',
  ],
  ['replacePartitions', (table) => table.replacePartitions([row(2, 5)]), undefined],
  ['a delete of everything', (table) => table.delete('true'), ''],
]

// How it is partitioned at first, how that changes, and what replacePartitions leaves.
const SHAPES = [
  ['plain', [], undefined, '2=5'],
  ['partitioned', ['part'], undefined, '2=5 4=1 7=3 9 12=1 13=2'],
  [
    'evolved',
    ['part'],
    (table) => table.replacePartitionField('part', 'truncate(10, id)'),
    '2=5 11 12=1 13=2 17=4 20',
  ],
]
const CASES = ['2', '3'].flatMap((version) =>
  ['copy-on-write', 'merge-on-read'].flatMap((mode) =>
    SHAPES.map(([shape, partitionBy, evolve, replaced]) => {
      const name = `db.${shape}_v${version}_${mode.replaceAll('-', '_')}`
      return { name, version, mode, partitionBy, evolve, replaced }
    }),
  ),
)

const toRows = (text) => text.match(/\S+/g)?.map((each) => row(...each.split('=').map(Number))) ?? []
const tables = {}
const snapshotIds = {}
let theirs = null

beforeAll(async () => {
  const catalog = await open()
  for (const { name, version, mode, partitionBy, evolve } of CASES) {
    const modes = ['delete', 'update', 'merge'].map((operation) => [`write.${operation}.mode`, mode])
    const table = await catalog.createTable(name, {
      schema: { id: 'int', part: 'string', v: 'int' },
      partitionBy,
      properties: { 'format-version': version, ...Object.fromEntries(modes) },
    })
    tables[name] = table
    snapshotIds[name] = []
    for (const [, step] of STEPS) {
      await step(table, evolve)
      snapshotIds[name].push((await table.history()).at(-1).snapshotId)
    }
  }
  theirs = await pyiceberg(
    folder,
    `
    def describe(table, snapshot_id):
        scan = table.scan(snapshot_id=int(snapshot_id))
        return {
            "rows": rows(scan),
            "filtered": ids(scan.filter("part = 'b' and id > 3")),
            "deleteFormats": sorted({file.file_format.name for task in scan.plan_files() for file in task.delete_files}),
        }
    return {name: [describe(catalog.load_table(name), each) for each in steps] for name, steps in args.items()}`,
    snapshotIds,
  )
})

describe.each(CASES)('$name', ({ name, version, mode, replaced }) => {
  test.each(STEPS.map(([step, , text = replaced], index) => [step, index, toRows(text)]))(
    'after %s',
    async (_, index, expected) => {
      expect(await readRows(tables[name], { snapshotId: snapshotIds[name][index] })).toEqual(expected)
      expect(theirs[name][index]).toMatchObject({
        rows: expected,
        filtered: expected.filter(({ id, part }) => part === 'b' && id > 3).map(({ id }) => id),
      })
    },
  )

  test('has the delete files of its mode and version', () => {
    const expected = mode === 'copy-on-write' ? [] : [version === '2' ? 'PARQUET' : 'PUFFIN']
    expect([...new Set(theirs[name].flatMap(({ deleteFormats }) => deleteFormats))]).toEqual(expected)
  })
})
