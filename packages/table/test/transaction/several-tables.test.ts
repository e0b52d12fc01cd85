import { sql } from '@firnlake/firnlake'
import { diskFull } from '@firnlake/testkit/faults/watched-storage'
import { backendStorage } from '@firnlake/testkit/fixtures/backend'
import { codeOf, query } from '@firnlake/testkit/fixtures/core-catalog'
import { rivals, row, valuesOf } from '@firnlake/testkit/fixtures/rivals'
import { tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, test } from 'vitest'

const NAMES = ['db.x', 'db.y']
const add = (table, amount) => table.update({ set: { v: sql`v + ${amount}` }, where: 'id = 1' })
const balances = (tables) => Promise.all(tables.map(async (table) => (await valuesOf(table))[1]))
const transfer = (from, to) => Promise.all([add(from, -3), add(to, 3)])

async function twoTables() {
  const warehouse = await rivals()
  const [x, rivalX] = await warehouse.create('db.x')
  const [y, rivalY] = await warehouse.create('db.y', { 'format-version': '3' })
  for (const table of [x, y]) await table.append([row(1, 10)])
  return { ...warehouse, x, y, rivalX, rivalY }
}

describe('a transaction over two tables', () => {
  test('shows in neither until it shows in both', async () => {
    const { catalog, x, y, rivalX, rivalY, interpose, strays } = await twoTables()
    const seen = []
    interpose(async () => seen.push(await balances([rivalX, rivalY])), 2)
    await catalog.transaction([x, 'db.y'], transfer)
    expect([...seen, await balances([x, y])]).toEqual([
      [10, 10],
      [10, 10],
      [7, 13],
    ])
    expect(await strays()).toEqual([])
  })

  test.each([
    [true, undefined, [7, 113]],
    [false, 'COMMIT_CONFLICT', [10, 110]],
  ])('with retry: %s, is whole after a conflict in the second', async (retry, code, expected) => {
    const { catalog, x, y, rivalY, interpose, strays } = await twoTables()
    interpose(() => add(rivalY, 100))
    expect(await codeOf(catalog.transaction(NAMES, transfer, { retry }))).toBe(code)
    expect([await balances([x, y]), await strays()]).toEqual([expected, []])
  })

  test('changes neither if the second cannot be written', async () => {
    const { catalog, folder, storage } = await twoTables()
    const before = tableFiles(folder)
    let written = 0
    storage.before = ({ method, target }) => {
      if (method === 'write' && target.endsWith('.metadata.json') && ++written === 2) throw diskFull()
    }
    expect(await codeOf(catalog.transaction(NAMES, transfer))).toBe('STORAGE_FAILED')
    expect(tableFiles(folder)).toEqual(before)
  })

  test.each([
    ['TABLE_NOT_FOUND', false],
    ['TABLE_REPLACED', true],
  ])('fails with %s if one is dropped meanwhile', async (code, isRecreated) => {
    const { catalog, rivalCatalog, create, x, folder, interpose } = await twoTables()
    interpose(async () => {
      await rivalCatalog.dropTable('db.y')
      if (isRecreated) await create('db.y')
    })
    expect(await codeOf(catalog.transaction(NAMES, transfer))).toBe(code)
    expect(await balances([x])).toEqual([10])
    expect(tableFiles(folder).filter((path) => path.endsWith('.parquet'))).toHaveLength(2)
  })

  test.each([
    ['serializable', [10, -5]],
    ['snapshot', [-5, -5]],
  ])('at %s isolation, two withdrawals that each check the sum leave %j', async (isolation, expected) => {
    const { catalog, rivalCatalog, x, y, interpose, strays } = await twoTables()
    const withdraw = async (own, other) => {
      const [a, b] = await balances([own, other])
      if (a + b >= 15) await add(own, -15)
    }
    interpose(() => rivalCatalog.transaction(NAMES.toReversed(), withdraw, { isolation }))
    await catalog.transaction(NAMES, withdraw, { isolation })
    expect([await balances([x, y]), await strays()]).toEqual([expected, []])
  })

  test.each([
    ['a row that its filter matches', row(2), 2],
    ['a row that it does not', row(12), 1],
  ])('counts again only if a table that it read gains %s', async (_, added, runs) => {
    const { catalog, x, y, rivalY, interpose } = await twoTables()
    interpose(() => rivalY.append([added]))
    const counts = []
    await catalog.transaction([x, y], async (x, y) => {
      counts.push(await y.scan({ where: 'id < 10' }).count())
      await add(x, counts.at(-1))
    })
    expect(counts).toEqual([1, 2].slice(0, runs))
    expect(await balances([x])).toEqual([10 + runs])
    expect(await y.history()).toHaveLength(2)
  })

  test('in either order, side by side, all land and give up their turns', async () => {
    const { catalog, rivalCatalog, x, y, folder, strays } = await twoTables()
    const orders = [NAMES, NAMES.toReversed(), NAMES]
    await Promise.all(
      [catalog, rivalCatalog].flatMap((each) => orders.map((names) => each.transaction(names, transfer))),
    )
    expect([await balances([x, y]), await strays()]).toEqual([[4, 16], []])
    expect(query(folder, 'SELECT * FROM firnlake_turns')).toEqual([])
  })

  test('refuses a table twice, none, or one of another catalog', async () => {
    const { catalog, x, rivalY } = await twoTables()
    for (const tables of [[x, 'db.x'], [], [x, rivalY], 'db.x'])
      expect(await codeOf(catalog.transaction(tables, transfer))).toBe('INVALID_ARGUMENT')
  })
})

/** Has the table's index rebuilt, and deletes its metadata file of now as 100 commits would. Gives a later snapshot. */
async function moveOn(table, retainLast = 3) {
  const { metadataLocation } = await table.describe()
  await table.append([row(2, 20)])
  const { snapshotId } = await table.append([row(3, 30)])
  await table.expireSnapshots({ olderThan: new Date(Date.now() + 1000), retainLast, force: true })
  await backendStorage().delete(metadataLocation)
  return snapshotId
}

describe('once the metadata file that it began with is deleted', () => {
  async function withHistory() {
    const tables = await twoTables()
    await add(tables.x, 1)
    return tables
  }

  test('a read view still reads its rows, and no later ones', async () => {
    const { catalog, rivalX } = await withHistory()
    const [view] = await catalog.readView(['db.x'])
    const snapshotId = await moveOn(rivalX)
    expect(await valuesOf(view)).toEqual({ 1: 11 })
    await expect(valuesOf(view, { snapshotId })).rejects.toMatchObject({ code: 'SNAPSHOT_NOT_FOUND' })
  })

  test('a read view whose snapshot has expired fails, and does not read as empty', async () => {
    const { catalog, rivalX } = await withHistory()
    const [view] = await catalog.readView(['db.x'])
    await moveOn(rivalX, 1)
    await expect(valuesOf(view)).rejects.toThrow(/has moved on/)
  })

  test('a transaction still commits', async () => {
    const { catalog, x, y, rivalX } = await withHistory()
    let runs = 0
    await catalog.transaction([x, y], async (from, to) => {
      if (++runs === 1) await moveOn(rivalX)
      await transfer(from, to)
    })
    expect(await balances([x, y])).toEqual([8, 13])
  })
})

describe('a read view', () => {
  test('keeps rows, columns, refs and history as they were', async () => {
    const { catalog, x, rivalCatalog, rivalX } = await twoTables()
    await x.createBranch('b')
    const view = await catalog.readView([x, 'db.y'])
    await rivalCatalog.transaction(NAMES, transfer)
    await rivalX.delete('true', { branch: 'b' })
    await rivalX.createTag('later')
    await rivalX.dropColumn('v')
    await rivalCatalog.dropTable('db.y')

    expect(await balances(view)).toEqual([10, 10])
    expect(await valuesOf(view[0], { ref: 'b' })).toEqual({ 1: 10 })
    expect((await view[0].inspect.refs()).map(({ name }) => name)).toEqual(['b', 'main'])
    expect(await view[0].history()).toHaveLength(1)
  })

  test('is of one instant, though a commit lands while it loads', async () => {
    const { catalog, rivalCatalog, storage } = await twoTables()
    storage.before = async () => {
      storage.before = undefined
      await rivalCatalog.transaction(NAMES, transfer)
    }
    expect(await balances(await catalog.readView(NAMES))).toEqual([10, 10])
    expect(await balances(await catalog.readView(NAMES))).toEqual([7, 13])
  })

  test('refuses every write', async () => {
    const { catalog, folder } = await twoTables()
    const before = tableFiles(folder)
    const [x] = await catalog.readView(['db.x'])
    const calls = [x.append([row(2)]), x.delete('true'), x.addColumn('c', 'int'), x.transaction(() => 1)]
    expect(await Promise.all(calls.map(codeOf))).toEqual(Array(4).fill('READ_ONLY'))
    expect(tableFiles(folder)).toEqual(before)
  })
})
