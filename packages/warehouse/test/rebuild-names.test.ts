import { cpSync, existsSync, readdirSync, rmSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { openSqliteCatalog } from '@firnlake/catalog'
import { backupWarehouse, rebuildCatalog } from '@firnlake/firnlake'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { FirnlakeError, LocalStorage } from '@firnlake/format'
import { codeOf, query } from '@firnlake/testkit/fixtures/core-catalog'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { homeOf } from '@firnlake/testkit/fixtures/upkeep'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const recordsIn = (home) =>
  readdirSync(home)
    .filter((name) => name.startsWith('.firnlake-name-'))
    .map((name) => join(home, name))

/** Each table's one id, by name. */
async function contentsOf(catalog) {
  const contents = {}
  for (const name of await catalog.listTables())
    contents[name] = (await (await catalog.loadTable(name)).scan().toArray())[0].id
  return contents
}

/** Loses the catalog and rebuilds it. */
async function rebuilt(folder) {
  for (const ending of ['', '-wal', '-shm']) rmSync(join(folder, `catalog.db${ending}`), { force: true })
  const found = await rebuildCatalog(folder)
  const { catalog } = await openTestCatalog(folder)
  const doubted = found.filter(({ doubts }) => doubts.length > 0).map(({ name }) => name)
  return { catalog, found, doubted, contents: await contentsOf(catalog) }
}

describe.each(['iceberg', 'delta'])('on %s', (format) => {
  const create = (catalog, name, id, options) =>
    catalog.createTable(name, { format, schema: { id: 'int' }, data: [{ id }], ...options })

  /** `db.a` holds 1 and `db.b` holds 2. `hooks.before` hears of each change to a file, and may throw. */
  async function twoTables() {
    const [folder, hooks, storage] = [tempFolder(), {}, new LocalStorage({ durable: false })]
    for (const call of ['write', 'flush', 'publish', 'delete']) {
      const real = storage[call].bind(storage)
      storage[call] = async (...args) => {
        await hooks.before?.(call)
        return real(...args)
      }
    }
    const catalog = catalogOn(await openSqliteCatalog(folder, { storage, durable: false }))
    const [a, b] = [
      await homeOf(await create(catalog, 'db.a', 1)),
      await homeOf(await create(catalog, 'db.b', 2)),
    ]
    const rebuild = async () => {
      await catalog.close()
      return rebuilt(folder)
    }
    return { folder, catalog, hooks, a, b, rebuild }
  }

  async function replace(catalog) {
    await catalog.dropTable('db.a')
    await catalog.renameTable('db.b', 'db.a')
  }

  async function swap(catalog) {
    await catalog.renameTable('db.a', 'db.spare')
    await catalog.renameTable('db.b', 'db.a')
    await catalog.renameTable('db.spare', 'db.b')
  }

  sampled(test, { oneIn: 3 }).each([
    ['a drop', (catalog) => catalog.dropTable('db.a'), { 'db.b': 2 }],
    ['a rename', (catalog) => catalog.renameTable('db.a', 'x.y."ü.z"'), { 'x.y."ü.z"': 1, 'db.b': 2 }],
    ['a drop and a rename', replace, { 'db.a': 2 }],
    ['a swap of two names', swap, { 'db.a': 2, 'db.b': 1 }],
    [
      'a new table under a dropped name',
      (catalog) => catalog.dropTable('db.a').then(() => create(catalog, 'db.a', 3)),
      { 'db.a': 3, 'db.b': 2 },
    ],
    [
      'a rename that was refused',
      async (catalog) => expect(await codeOf(catalog.renameTable('db.a', 'db.b'))).toBe('TABLE_EXISTS'),
      { 'db.a': 1, 'db.b': 2 },
    ],
    [
      'the drop of a second name',
      async (catalog) => {
        const { location, metadataLocation } = await (await catalog.loadTable('db.a')).describe()
        await catalog.registerTable('db.twin', format === 'delta' ? location : metadataLocation)
        await catalog.dropTable('db.twin')
      },
      { 'db.a': 1, 'db.b': 2 },
    ],
  ])('a rebuild follows %s', async (_, change, contents) => {
    const { catalog, rebuild } = await twoTables()
    await change(catalog)
    const after = await rebuild()
    expect([after.contents, after.doubted]).toEqual([contents, []])
  })

  test('a dropped table is reported, and comes back from the location given', async () => {
    const { folder, catalog, rebuild } = await twoTables()
    await replace(catalog)
    const after = await rebuild()
    expect(after.found[1]).toMatchObject({ name: 'db.a', metadataLocation: null })
    await after.catalog.registerTable('db.back', after.found[1].dropped.location)
    await after.catalog.close()
    const again = await rebuilt(folder)
    expect([again.contents, again.doubted]).toEqual([{ 'db.a': 2, 'db.back': 1 }, []])
  })

  test('a backup has the names too', async () => {
    const { folder, catalog } = await twoTables()
    await swap(catalog)
    await catalog.close()
    const backup = tempFolder()
    await backupWarehouse(folder, backup)
    expect(await rebuilt(backup)).toMatchObject({ contents: { 'db.a': 2, 'db.b': 1 }, doubted: [] })
  })

  test.each([
    ['taken for an orphan', (path) => rmSync(path)],
    ['torn', (path) => truncateSync(path, 9)],
  ])('a record that was %s leaves a doubt, until a rebuild has settled the name', async (_, damage) => {
    const { folder, catalog, a, rebuild } = await twoTables()
    await replace(catalog)
    damage(recordsIn(a)[0])
    const after = await rebuild()
    expect(after).toMatchObject({ contents: { 'db.a': 2, 'db.a_2': 1 }, doubted: ['db.a', 'db.a_2'] })
    await after.catalog.close()
    expect(await rebuilt(folder)).toMatchObject({ contents: after.contents, doubted: [] })
  })

  test('a process that dies at any step leaves the right names, or a doubt', SWEEP, async () => {
    const { folder, catalog, hooks } = await twoTables()
    const moments = []
    hooks.before = async () => {
      const copy = tempFolder()
      cpSync(join(folder, 'db'), join(copy, 'db'), { recursive: true })
      moments.push([copy, await contentsOf(catalog)])
    }
    await replace(catalog)
    await hooks.before()
    await catalog.close()
    const outcomes = []
    for (const [copy, truth] of moments) {
      const { contents, doubted } = await rebuilt(copy)
      if (doubted.length === 0) expect(contents).toEqual(truth)
      outcomes.push(doubted.length === 0 ? 'sure' : 'in doubt')
    }
    expect([outcomes[0], outcomes.includes('in doubt'), outcomes.at(-1)]).toEqual(['sure', true, 'sure'])
  })

  sampled(test, { oneIn: 3 }).each([1, 2, 3, 4, 5])(
    'a rename that another overtakes at step %i leaves no false name',
    async (step) => {
      const { folder, catalog, hooks, rebuild } = await twoTables()
      const { catalog: rival } = await openTestCatalog(folder)
      let count = 0
      hooks.before = async () => {
        if (++count === step) await swap(rival).catch(() => rival.renameTable('db.c', 'db.d'))
      }
      await catalog.renameTable('db.a', 'db.c')
      const truth = await contentsOf(rival)
      expect(truth).not.toEqual({ 'db.b': 2, 'db.c': 1 })
      await rival.close()
      const { contents, doubted } = await rebuild()
      const sure = Object.entries(contents).filter(([name]) => !doubted.includes(name))
      expect(truth).toMatchObject(Object.fromEntries(sure))
      // Before step 3 the rival's swap makes ours the rename of another table than the one it looked up.
      expect(doubted.length > 0).toBe(step < 3)
    },
  )

  test('a table is dropped though no record can be written, and is then in doubt', async () => {
    const { catalog, hooks, rebuild } = await twoTables()
    hooks.before = (call) => {
      if (call === 'write') throw new FirnlakeError('STORAGE_FAILED', 'The disk is full.')
    }
    await catalog.dropTable('db.a')
    expect((await rebuild()).doubted).toEqual(['db.a'])
  })

  test('a purge leaves no folder, and a drop does not make a deleted one again', async () => {
    const { catalog, a, b } = await twoTables()
    rmSync(b, { recursive: true })
    await catalog.dropTable('db.b')
    await catalog.dropTable('db.a', { purge: true })
    await catalog.close()
    expect([a, b].map(existsSync)).toEqual([false, false])
  })

  test('another catalog leaves the records alone, and a copied folder does not take the name', async () => {
    const { folder, catalog, a, rebuild } = await twoTables()
    const { catalog: other } = await openTestCatalog()
    const { location, metadataLocation } = await (await catalog.loadTable('db.a')).describe()
    await other.registerTable('db.mine', format === 'delta' ? location : metadataLocation)
    await other.dropTable('db.mine')
    cpSync(a, join(folder, 'db', 'copy'), { recursive: true })
    const { contents, doubted } = await rebuild()
    expect([contents, doubted.includes('db.copy')]).toEqual([{ 'db.a': 1, 'db.b': 2, 'db.copy': 1 }, true])
  })
})

test('a rename by another engine is recorded once the table is loaded', async () => {
  const { catalog, folder } = await openTestCatalog()
  for (const id of [1, 2]) await catalog.createTable(`db.t${id}`, { schema: { id: 'int' }, data: [{ id }] })
  query(folder, "DELETE FROM iceberg_tables WHERE table_name = 't1'")
  query(folder, "UPDATE iceberg_tables SET table_name = 't1'")
  await catalog.loadTable('db.t1')
  await catalog.close()
  expect(await rebuilt(folder)).toMatchObject({
    contents: { 'db.t1': 2, 'db.t1_2': 1 },
    doubted: ['db.t1', 'db.t1_2'],
  })
})
