import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { describe, expect, test } from 'vitest'
import { beforeSwap } from '../faults/watched-storage.js'
import { backendStorage, openCore } from '../fixtures/backend.js'
import { codeOf } from '../fixtures/core-catalog.js'
import { goBack, selecting, writesOf } from '../fixtures/formats.js'
import { idsOf } from '../fixtures/rows.js'
import { tempFolder } from '../fixtures/temp-folder.js'
import { openTestCatalog, storedFiles } from '../fixtures/warehouse.js'

const schema = { id: 'int' }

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
  expect(await idsOf(await catalog.registerTable('db.d', metadataLocation))).toEqual([1, 2])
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

test('namespaces nest, keep their properties, and go only when empty', async () => {
  const { catalog } = await openTestCatalog()
  await catalog.createNamespace('a.b.c', { properties: { owner: 'ops', tier: '1' } })
  await catalog.createTable('z.y.t', { schema })
  expect(await catalog.listNamespaces()).toEqual(['a', 'z'])
  expect(await catalog.listNamespaces('a.b')).toEqual(['a.b.c'])
  expect(await catalog.listTables()).toEqual(['z.y.t'])
  expect(await catalog.listTables('z')).toEqual([])
  await catalog.updateNamespaceProperties('a.b.c', { set: { tier: '2' }, remove: ['owner', 'tier', 'none'] })
  expect(await catalog.namespaceProperties('a.b.c')).toEqual({ tier: '2' })
  expect(await codeOf(catalog.dropNamespace('a.b'))).toBe('NAMESPACE_NOT_EMPTY')
  await catalog.dropNamespace('a.b.c')
  const calls = ['listTables', 'listNamespaces', 'namespaceProperties', 'dropNamespace']
  for (const call of calls) expect(await codeOf(catalog[call]('a.b.c')), call).toBe('NAMESPACE_NOT_FOUND')
})

test('names stay text, whatever they would mean in SQL, a path or a URL', async () => {
  const { catalog } = await openTestCatalog()
  const names = ['a b+c', 'a/b', 'a%2Fb', 'a?b#c&d=e', "it's; --", 'Ünï💰', 'tables', '$1 \\']
  for (const [id, name] of names.entries())
    await catalog.createTable(`${name}.${name}`, { schema, data: [{ id }] })
  expect((await catalog.listNamespaces()).sort()).toEqual(names.toSorted())
  for (const [id, name] of names.entries()) {
    expect(await catalog.listTables(name)).toEqual([`${name}.${name}`])
    expect(await catalog.listNamespaces(name)).toEqual([])
    expect(await idsOf(await catalog.loadTable(`${name}.${name}`))).toEqual([id])
  }
})

test('a rename makes its namespace, and takes no name that is in use', async () => {
  const { catalog } = await openTestCatalog()
  for (const name of ['db.a', 'db.b']) await catalog.createTable(name, { schema })
  expect(await codeOf(catalog.renameTable('db.a', 'db.b'))).toBe('TABLE_EXISTS')
  expect(await codeOf(catalog.renameTable('none.a', 'unmade.a'))).toBe('TABLE_NOT_FOUND')
  await catalog.renameTable('db.a', 'other.a')
  expect(await catalog.listTables()).toEqual(['db.b', 'other.a'])
  expect(await catalog.listNamespaces()).toEqual(['db', 'other'])
})

describe.each(['iceberg', 'delta'])('a table in %s', (format) => {
  test('appears with its first rows, or not at all', async () => {
    const { catalog, folder } = await openTestCatalog()
    const creating = (data) => catalog.createTable('db.t', { schema, format, data })
    expect(await codeOf(creating([{ id: 1 }, { id: 'x' }]))).toBe('INVALID_VALUE')
    expect([await catalog.listTables(), await storedFiles(folder)]).toEqual([[], []])
    expect(await idsOf(await creating([{ id: 1 }]))).toEqual([1])
  })

  test('is read as it was, and goes back', async () => {
    const { catalog } = await openTestCatalog()
    const table = await catalog.createTable('db.t', { schema, format })
    const first = await table.append([{ id: 1 }])
    await table.overwrite([{ id: 2 }])
    const [earlier, later] = await writesOf(table)
    expect(await table.scan(selecting(first)).toArray()).toEqual([{ id: 1 }])
    expect(await table.scan({ asOf: earlier.timestamp }).toArray()).toEqual([{ id: 1 }])
    expect(await table.scan({ asOf: later.timestamp }).toArray()).toEqual([{ id: 2 }])
    await goBack(table, first)
    await table.append([{ id: 3 }])
    expect(await idsOf(table)).toEqual([1, 3])
    expect(await table.scan(selecting(later)).toArray()).toEqual([{ id: 2 }])
  })

  test('takes every append of several connections once', async () => {
    const { catalog, folder } = await openTestCatalog()
    const table = await catalog.createTable('db.t', { schema, format })
    const write = async (first) => {
      const own = await (await openTestCatalog(folder)).catalog.loadTable('db.t')
      for (const id of [first, first + 1, first + 2]) await own.append([{ id }])
    }
    await Promise.all([1, 4, 7].map(write))
    expect(await idsOf(table)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9])
  })

  test('is compacted, vacuumed and purged, and its neighbour keeps its files', async () => {
    const { catalog, folder } = await openTestCatalog()
    await catalog.createTable('db.neighbour', { schema, format, data: [{ id: 9 }] })
    const neighbours = await storedFiles(folder)
    const table = await catalog.createTable('db.t', { schema, format })
    for (const id of [1, 2, 3]) await table.append([{ id }])
    await table.optimize({ minInputFiles: 2 })
    await table.vacuum({ olderThan: Date.now() + 60_000, force: true })
    expect((await storedFiles(folder)).filter((path) => /t-.*parquet$/.test(path))).toHaveLength(1)
    expect(await idsOf(table)).toEqual([1, 2, 3])
    expect((await table.verify({ deep: true })).problems).toEqual([])
    await catalog.dropTable('db.t', { purge: true })
    expect(await storedFiles(folder)).toEqual(neighbours)
  })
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
    expect(await storedFiles(folder)).toHaveLength(1)
  })

  test("gives the loser the winner's table as it is", async () => {
    const [folder, storage] = [tempFolder(), backendStorage()]
    const core = await openCore(folder, { storage })
    const { catalog: rival } = await openTestCatalog(folder)
    beforeSwap(storage, async () => (await rival.createTable('db.t', { schema })).append([{ id: 1 }]))
    const table = await catalogOn(core).createTable('db.t', {
      schema: { other: 'string' },
      ifNotExists: true,
    })
    expect(await table.scan().toArray()).toEqual([{ id: 1 }])
  })
})

describe('a table handle', () => {
  test('sees what another connection commits, without a refresh', async () => {
    const { catalog, folder } = await openTestCatalog()
    const table = await catalog.createTable('db.t', { schema })
    expect(await idsOf(table)).toEqual([])
    await (await (await openTestCatalog(folder)).catalog.loadTable('db.t')).append([{ id: 1 }])
    expect(await idsOf(table)).toEqual([1])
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
    const files = await storedFiles(folder)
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
    expect(await storedFiles(folder)).toEqual(files)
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
    expect(await storedFiles(folder)).toEqual([
      expect.stringMatching(/json$/),
      expect.stringMatching(/json$/),
    ])
  })
})
