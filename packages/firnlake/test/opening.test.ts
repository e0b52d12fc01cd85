import { join } from 'node:path'
import { once } from '@firnlake/testkit/faults/watched-storage'
import { codeOf, connect } from '@firnlake/testkit/fixtures/core-catalog'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openTestCatalog, tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { expect, test } from 'vitest'
import { openCatalog } from '../src/index.js'
import { catalogOn } from '../src/open-catalog.js'

const schema = { id: 'int' }

test('a catalog is the same by its folder, its file and its URL, and new tables go where told', async () => {
  const warehouse = tempFolder()
  const { catalog, folder } = await openTestCatalog(tempFolder(), { warehouse })
  await (await catalog.createTable('db.t', { schema })).append([{ id: 1 }])
  const file = join(folder, 'catalog.db')
  for (const location of [folder, file, `sqlite:///${file}`, `file://${folder}`]) {
    const again = await openTestCatalog(location, { create: false })
    expect(await idsOf(await again.catalog.loadTable('db.t'))).toEqual([1])
  }
  expect(tableFiles(folder)).toEqual([])
})

test('bad locations and options are refused', async () => {
  const folder = tempFolder()
  expect(await codeOf(openCatalog(''))).toBe('INVALID_ARGUMENT')
  expect(await codeOf(openCatalog(folder, { durible: false }))).toBe('INVALID_ARGUMENT')
  expect(await codeOf(openCatalog(folder, { create: false }))).toBe('CATALOG_NOT_FOUND')
})

test('ifNotExists is safe in a race when the racers give the same location', async () => {
  const { catalog: core, folder, storage } = await connect()
  const { catalog: rival } = await openTestCatalog(folder)
  const options = { schema, location: join(folder, 'chosen'), ifNotExists: true }
  storage.before = once(async () => (await rival.createTable('db.t', options)).append([{ id: 1 }]))
  expect(await idsOf(await catalogOn(core).createTable('db.t', options))).toEqual([1])
})
