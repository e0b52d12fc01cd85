import {
  cpSync,
  linkSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs'
import { join } from 'node:path'
import { codeOf, pointer, query } from '@firnlake/testkit/fixtures/core-catalog'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openTestCatalog, tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, test } from 'vitest'

const schema = { id: 'int' }
const copy = (from, to) => cpSync(from, to, { recursive: true })
const tableAt = async (folder) => (await openTestCatalog(folder)).catalog.loadTable('db.t')

/** A closed warehouse with rows 1 and 2, and a free path whose name begins with the warehouse's. */
async function closedWarehouse() {
  const home = join(tempFolder(), 'lake')
  const { catalog } = await openTestCatalog(home)
  const table = await catalog.createTable('db.t', { schema })
  const { snapshotId: first } = await table.append([{ id: 1 }])
  await table.append([{ id: 2 }])
  await catalog.createNamespace('empty')
  await catalog.close()
  return { home, elsewhere: `${home} copy #1`, first }
}

function contents(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  )
  return files.sort().map((path) => [path, readFileSync(join(folder, path), 'base64')])
}

describe.each([
  ['moved', renameSync],
  ['copied', copy],
])('a warehouse that was %s', (_, transfer) => {
  test('reads its present and its past from its own files', async () => {
    const { home, elsewhere, first } = await closedWarehouse()
    transfer(home, elsewhere)
    const table = await tableAt(elsewhere)
    rmSync(home, { recursive: true, force: true })
    expect(await idsOf(table)).toEqual([1, 2])
    expect(await idsOf(table, { snapshotId: first })).toEqual([1])
    expect(await table.history()).toHaveLength(2)
  })

  test('refuses every kind of write, and leaves the original untouched', async () => {
    const { home, elsewhere, first } = await closedWarehouse()
    transfer(home, elsewhere)
    const state = () => ({
      outside: contents(join(home, '..')).filter(([path]) => path.startsWith('lake/')),
      files: tableFiles(elsewhere),
      tables: query(elsewhere, 'SELECT * FROM iceberg_tables'),
      namespaces: query(elsewhere, 'SELECT * FROM iceberg_namespace_properties'),
    })
    const before = state()
    const { catalog } = await openTestCatalog(elsewhere)
    const table = await catalog.loadTable('db.t')
    const writes = [
      table.append([{ id: 3 }]),
      table.rollbackToSnapshot(first),
      table.rollbackToTimestamp(new Date()),
      table.setCurrentSnapshot(first),
      table.restore({ snapshotId: first }),
      catalog.createTable('db.u', { schema }),
      catalog.registerTable('db.u', pointer(elsewhere)),
      catalog.renameTable('db.t', 'db.u'),
      catalog.dropTable('db.t', { ifExists: true }),
      catalog.createNamespace('other'),
      catalog.updateNamespaceProperties('db', { set: { a: 'b' } }),
      catalog.dropNamespace('empty'),
    ]
    expect(await Promise.all(writes.map(codeOf))).toEqual(writes.map(() => 'WAREHOUSE_MOVED'))
    await catalog.close()
    expect(state()).toEqual(before)
  })
})

test('the original goes on taking writes, which its copy does not see', async () => {
  const { home, elsewhere } = await closedWarehouse()
  copy(home, elsewhere)
  const [original, copied] = [await tableAt(home), await tableAt(elsewhere)]
  await original.append([{ id: 3 }])
  expect(await idsOf(original)).toEqual([1, 2, 3])
  expect(await idsOf(copied)).toEqual([1, 2])
})

test('a copy does not fall back on the original for a file that it lacks', async () => {
  const { home, elsewhere } = await closedWarehouse()
  copy(home, elsewhere)
  rmSync(
    join(
      elsewhere,
      tableFiles(elsewhere).find((path) => path.endsWith('.parquet')),
    ),
  )
  expect(await codeOf(idsOf(await tableAt(elsewhere)))).toBe('FILE_NOT_FOUND')
})

test('a new warehouse at the old path does not make a moved one writable', async () => {
  const { home, elsewhere } = await closedWarehouse()
  renameSync(home, elsewhere)
  await openTestCatalog(home)
  await expect((await tableAt(elsewhere)).append([{ id: 3 }])).rejects.toMatchObject({
    code: 'WAREHOUSE_MOVED',
    message: expect.stringContaining(join(home, 'catalog.db')),
  })
})

test('a copy made of hard links is a copy', async () => {
  const { home, elsewhere } = await closedWarehouse()
  copy(home, elsewhere)
  // As `cp -al` leaves it. SQLite keeps a log for each name, so a write through both would corrupt the file.
  rmSync(join(elsewhere, 'catalog.db'))
  linkSync(join(home, 'catalog.db'), join(elsewhere, 'catalog.db'))
  expect(await codeOf((await tableAt(elsewhere)).append([{ id: 3 }]))).toBe('WAREHOUSE_MOVED')
})

describe('it is no move', () => {
  async function expectWritable(through, home) {
    await (await tableAt(through)).append([{ id: 3 }])
    expect(await idsOf(await tableAt(home))).toEqual([1, 2, 3])
  }

  test('to come through a link to the folder', async () => {
    const { home, elsewhere } = await closedWarehouse()
    symlinkSync(home, elsewhere)
    await expectWritable(elsewhere, home)
  })

  test('to come through a link to the catalog file', async () => {
    const { home, elsewhere } = await closedWarehouse()
    symlinkSync(join(home, 'catalog.db'), elsewhere)
    await expectWritable(elsewhere, home)
  })

  test('to leave a link at the old path', async () => {
    const { home, elsewhere } = await closedWarehouse()
    renameSync(home, elsewhere)
    symlinkSync(elsewhere, home)
    await expectWritable(elsewhere, home)
  })

  test('to restore a backup to the old path', async () => {
    const { home, elsewhere } = await closedWarehouse()
    copy(home, elsewhere)
    const { catalog } = await openTestCatalog(elsewhere)
    await catalog.loadTable('db.t')
    await catalog.close()
    rmSync(home, { recursive: true })
    copy(elsewhere, home)
    await expectWritable(home, home)
  })

  test('to remove the link through which the warehouse was made', async () => {
    const [home, link] = [tempFolder(), join(tempFolder(), 'link')]
    symlinkSync(home, link)
    const { catalog } = await openTestCatalog(link)
    await (await catalog.createTable('db.t', { schema })).append([{ id: 1 }, { id: 2 }])
    await catalog.close()
    rmSync(link)
    await expectWritable(home, home)
  })
})
