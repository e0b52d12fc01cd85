import { beforeAll, describe, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { readIds, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const write = (table, version) => table.append([{ id: version }], { txn: { appId: 'app', version } })
const snapshotAt = async (table, index) => (await table.history()).at(index).snapshotId

// Every table starts with batches 1 and 2. Then PyIceberg and we act in turn, and it acts once more.
const CASES = [
  { name: 'its commit', first: 'add', version: 2, ids: [1, 2, 100] },
  { name: 'its commit and expiry', first: 'add expire', version: 2, ids: [1, 2, 100] },
  { name: 'its rollback', first: 'undo', version: 1, ids: [1] },
  { name: 'its rollback and commit', first: 'undo add', version: 1, ids: [1, 100] },
  {
    name: 'a plain write of ours between its expiries',
    first: 'add expire',
    ours: (table) => table.append([{ id: 50 }]),
    last: 'add expire',
    version: 2,
    ids: [1, 2, 50, 100, 100],
  },
  {
    name: 'its rollback, a plain write of ours, and its expiry',
    first: 'undo',
    ours: (table) => table.append([{ id: 50 }]),
    last: 'add expire',
    version: 1,
    ids: [1, 50, 100],
  },
  {
    name: 'our rollback to its commit, the oldest left',
    first: 'add expire',
    async ours(table) {
      await table.append([{ id: 50 }])
      for (const version of [3, 4]) await write(table, version)
      await table.rollbackToSnapshot(await snapshotAt(table, 0))
    },
    version: 2,
    ids: [1, 2, 100],
  },
  {
    name: 'our rollback to its commit, and then expiry',
    first: 'add',
    ours: (table) => write(table, 3).then(async () => table.rollbackToSnapshot(await snapshotAt(table, 2))),
    last: 'expire',
    version: 2,
    ids: [1, 2, 100],
  },
  {
    name: 'its rollback to its own commit, the oldest left',
    first: 'add expire',
    ours: (table) => write(table, 3),
    last: 'undo',
    version: 2,
    ids: [1, 2, 100],
  },
  {
    name: 'a transaction with an old batch after a new one',
    first: 'add expire',
    ours: (table) => table.transaction((draft) => write(draft, 3).then(() => write(draft, 2))),
    version: 3,
    ids: [1, 2, 3, 100],
  },
]

function act(steps) {
  return pyiceberg(
    folder,
    `
    for name, steps in args.items():
        for step in steps.split():
            table = catalog.load_table(name)
            head = table.current_snapshot()
            if step == "add":
                append(table, [{"id": 100}])
            elif step == "undo":
                table.manage_snapshots().rollback_to_snapshot(head.parent_snapshot_id).commit()
            else:
                old = [each.snapshot_id for each in table.snapshots() if each.snapshot_id != head.snapshot_id]
                table.maintenance.expire_snapshots().by_ids(old).commit()`,
    steps,
  )
}

const VERSIONS = ['1', '2']
const tables = new Map()

beforeAll(async () => {
  const catalog = await open()
  for (const format of VERSIONS) {
    for (const [index, each] of CASES.entries()) {
      const properties = { 'format-version': format }
      const table = await catalog.createTable(`db.v${format}_${index}`, { schema: { id: 'int' }, properties })
      for (const version of [1, 2]) await write(table, version)
      tables.set(`${format} ${each.name}`, { ...each, table })
    }
  }
  const stepsOf = (turn) =>
    Object.fromEntries([...tables.values()].map((each) => [each.table.name, each[turn] ?? '']))
  await act(stepsOf('first'))
  for (const { table, ours } of tables.values()) await ours?.(table)
  await act(stepsOf('last'))
})

describe.each(VERSIONS)('on v%s', (format) => {
  test.each(CASES)('after $name, the last batch is $version', async ({ name, version, ids }) => {
    const { table } = tables.get(`${format} ${name}`)
    expect([await table.txnVersion('app'), await readIds(table)]).toEqual([BigInt(version), ids])
    expect((await write(table, version)).committed).toBe(false)
    expect((await write(table, version + 1)).committed).toBe(true)
  })
})
