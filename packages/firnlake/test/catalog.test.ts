import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { beforeSwap, once } from '../../catalog/test/support/faults.js'
import { codeOf, connect } from '../../catalog/test/support/tables.js'
import { Catalog } from '../src/catalog.js'
import { openCatalog } from '../src/index.js'
import { openTestCatalog, tableFiles, tempFolder } from './support/warehouse.js'

const schema = { id: 'int' }
const idsIn = async (table) => (await table.scan().toArray()).map(({ id }) => id).sort()

test('a table is created, renamed, dropped and registered again with its rows', async () => {
  const { catalog } = await openTestCatalog()
  await (await catalog.createTable('db.a', { schema })).append([{ id: 1 }])
  await catalog.renameTable('db.a', 'db."b.c"')
  expect(await catalog.listTables('db')).toEqual(['db."b.c"'])
  const renamed = await catalog.loadTable('db."b.c"')
  await renamed.append([{ id: 2 }])
  const { metadataLocation } = await renamed.describe()
  await catalog.dropTable(renamed.name)
  expect(await catalog.listTables()).toEqual([])
  expect(await idsIn(await catalog.registerTable('db.d', metadataLocation))).toEqual([1, 2])
})

test('a catalog is the same by its folder, its file and its URL, and new tables go where told', async () => {
  const warehouse = tempFolder()
  const { catalog, folder } = await openTestCatalog(tempFolder(), { warehouse })
  await (await catalog.createTable('db.t', { schema })).append([{ id: 1 }])
  const file = join(folder, 'catalog.db')
  for (const location of [folder, file, `sqlite:///${file}`, `file://${folder}`]) {
    const again = await openTestCatalog(location, { create: false })
    expect(await idsIn(await again.catalog.loadTable('db.t'))).toEqual([1])
  }
  expect(tableFiles(folder)).toEqual([])
})

test('bad locations and options are refused', async () => {
  const folder = tempFolder()
  expect(await codeOf(openCatalog(''))).toBe('INVALID_ARGUMENT')
  expect(await codeOf(openCatalog(folder, { durible: false }))).toBe('INVALID_ARGUMENT')
  expect(await codeOf(openCatalog(folder, { create: false }))).toBe('CATALOG_NOT_FOUND')
})

test('ifExists and ifNotExists excuse only what they name', async () => {
  const { catalog } = await openTestCatalog()
  await catalog.createTable('db.t', { schema })
  expect(await codeOf(catalog.createTable('db.t', { schema }))).toBe('TABLE_EXISTS')
  expect(await codeOf(catalog.dropTable('db.none'))).toBe('TABLE_NOT_FOUND')
  expect(await codeOf(catalog.dropTable('db.none', { ifExists: true }))).toBeUndefined()
  expect(await codeOf(catalog.dropTable('db.', { ifExists: true }))).toBe('INVALID_ARGUMENT')
  expect(await codeOf(catalog.createNamespace('db'))).toBe('NAMESPACE_EXISTS')
  expect(await codeOf(catalog.createNamespace('db', { ifNotExists: true }))).toBeUndefined()
  expect(await codeOf(catalog.dropNamespace('none', { ifExists: true }))).toBeUndefined()
  expect(await codeOf(catalog.dropNamespace('db', { ifExists: true }))).toBe('NAMESPACE_NOT_EMPTY')
})

describe('ifNotExists', () => {
  test('gives every racer the one table, and leaves one metadata file', async () => {
    const folder = tempFolder()
    const create = async () => {
      const { catalog } = await openTestCatalog(folder)
      return (await catalog.createTable('db.t', { schema, ifNotExists: true })).describe()
    }
    const described = await Promise.all([create(), create(), create(), create()])
    expect(new Set(described.map(({ uuid }) => uuid)).size).toBe(1)
    expect(tableFiles(folder)).toHaveLength(1)
  })

  test("gives the loser the winner's table as it is", async () => {
    const { catalog: core, folder, storage } = await connect()
    const { catalog: rival } = await openTestCatalog(folder)
    beforeSwap(storage, async () => (await rival.createTable('db.t', { schema })).append([{ id: 1 }]))
    const table = await new Catalog(core).createTable('db.t', {
      schema: { other: 'string' },
      ifNotExists: true,
    })
    expect(await table.scan().toArray()).toEqual([{ id: 1 }])
  })

  test('is safe in a race when the racers give the same location', async () => {
    const { catalog: core, folder, storage } = await connect()
    const { catalog: rival } = await openTestCatalog(folder)
    const options = { schema, location: join(folder, 'chosen'), ifNotExists: true }
    storage.before = once(async () => (await rival.createTable('db.t', options)).append([{ id: 1 }]))
    expect(await idsIn(await new Catalog(core).createTable('db.t', options))).toEqual([1])
  })
})

describe('a table handle', () => {
  test('sees what another connection commits, without a refresh', async () => {
    const { catalog, folder } = await openTestCatalog()
    const table = await catalog.createTable('db.t', { schema })
    expect(await idsIn(table)).toEqual([])
    await (await (await openTestCatalog(folder)).catalog.loadTable('db.t')).append([{ id: 1 }])
    expect(await idsIn(table)).toEqual([1])
  })

  test('gives concurrent appends their own snapshots, all of which history lists', async () => {
    const { catalog } = await openTestCatalog()
    const table = await catalog.createTable('db.t', { schema })
    const results = await Promise.all([1, 2, 3, 4, 5].map((id) => table.append([{ id }])))
    const history = (await table.history()).map(({ snapshotId }) => snapshotId)
    expect(history.toSorted()).toEqual(results.map(({ snapshotId }) => snapshotId).sort())
    const counts = await Promise.all(history.map((snapshotId) => table.scan({ snapshotId }).count()))
    expect(counts).toEqual([1, 2, 3, 4, 5])
  })

  test.each([
    ['dropped', 'TABLE_NOT_FOUND', (catalog) => catalog.dropTable('db.t')],
    ['renamed', 'TABLE_NOT_FOUND', (catalog) => catalog.renameTable('db.t', 'db.u')],
    ['closed', 'CATALOG_CLOSED', (catalog) => catalog.close()],
    [
      'replaced',
      'TABLE_REPLACED',
      async (catalog) => {
        await catalog.dropTable('db.t')
        await (await catalog.createTable('db.t', { schema })).append([{ id: 2 }])
      },
    ],
  ])('that was %s refuses every call with %s, and writes nothing', async (_, code, change) => {
    const { catalog, folder } = await openTestCatalog()
    const table = await catalog.createTable('db.t', { schema })
    const { snapshotId } = await table.append([{ id: 1 }])
    await change(catalog)
    const files = tableFiles(folder)
    const calls = [
      table.append([{ id: 3 }]),
      table.scan().toArray(),
      table.history(),
      table.describe(),
      table.rollbackToSnapshot(snapshotId),
      table.rollbackToTimestamp(8e15),
      table.setCurrentSnapshot(snapshotId),
      table.restore({ snapshotId }),
    ]
    expect(await Promise.all(calls.map(codeOf))).toEqual(calls.map(() => code))
    expect(tableFiles(folder)).toEqual(files)
  })

  test('whose name is reused while it writes its rows commits to neither table', async () => {
    const { catalog, folder } = await openTestCatalog()
    const table = await catalog.createTable('db.t', { schema })
    async function* rows() {
      yield { id: 1 }
      await catalog.renameTable('db.t', 'db.old')
      await catalog.createTable('db.t', { schema })
    }
    expect(await codeOf(table.append(rows()))).toBe('TABLE_REPLACED')
    expect(tableFiles(folder)).toEqual([expect.stringMatching(/json$/), expect.stringMatching(/json$/)])
  })
})
