import { existsSync } from 'node:fs'
import { localPath } from '@firnlake/model/storage/location'
import { FORMATS, inFormat } from '@firnlake/testkit/fixtures/formats'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import {
  addInPlace,
  appendEach,
  DAY,
  dataPaths,
  keptTable,
  range,
  SCHEMA,
} from '@firnlake/testkit/fixtures/upkeep'
import { describe, expect, test } from 'vitest'

describe.each(FORMATS)('among many %s tables', (_, properties) => {
  const create = (catalog, name) => catalog.createTable(name, inFormat({ schema: SCHEMA, properties }))
  /** Gives a table a file that only its history needs. */
  async function overwritten(table) {
    await appendEach(table, [1])
    const [path] = await dataPaths(table)
    await table.overwrite([row(2)])
    return path
  }

  test('a table with nothing to delete reads no other', async () => {
    const { table, catalog, storage, home } = await keptTable({ properties })
    await appendEach(table, [1])
    await create(catalog, 'db.other')
    storage.calls.length = 0
    await table.maintain()
    expect(storage.calls.flatMap(({ target }) => target).filter((path) => !path.includes(home))).toEqual([])
  })

  test('a sweep that deletes from each makes as many calls for each', async () => {
    const callsFor = async (count) => {
      const { table, catalog, storage, everything } = await keptTable({ properties })
      const paths = [await overwritten(table)]
      for (const index of range(count - 1))
        paths.push(await overwritten(await create(catalog, `db.t${index}`)))
      storage.calls.length = 0
      await catalog.maintain(everything())
      expect(paths.filter(existsSync)).toEqual([])
      return storage.calls.length / count
    }
    expect(await callsFor(9)).toBeLessThan(1.1 * (await callsFor(3)))
  })

  test('a sweep keeps a file that another table lists while it runs', async () => {
    const { table, catalog, storage, home, everything } = await keptTable({ properties })
    const [first, user] = [await create(catalog, 'db.a'), await create(catalog, 'db.b')]
    const [gone, shared] = [await overwritten(first), await overwritten(table)]
    storage.before = async ({ method, target }) => {
      if (method !== 'walk' || localPath(target) !== home) return
      storage.before = undefined
      await addInPlace(user, shared)
    }
    const { tables } = await catalog.maintain(everything())
    expect(tables.at(-1).vacuum.keptFiles).toEqual([{ file: shared, reason: 'table db.b uses it' }])
    expect([existsSync(gone), await idsOf(user)]).toEqual([false, [1]])
  })

  test('a sweep deletes nothing from two tables at one location, and cleans the rest', async () => {
    const { table, catalog, everything } = await keptTable({ properties })
    const paths = [await overwritten(await create(catalog, 'db.a')), await overwritten(table)]
    const { location, metadataLocation } = await table.describe()
    await catalog.registerTable('db.twin', table.format === 'delta' ? location : metadataLocation)
    const { tables } = await catalog.maintain(everything())
    expect(tables.map(({ error }) => error?.code)).toEqual([undefined, 'LOCATION_SHARED', 'LOCATION_SHARED'])
    expect([paths.map(existsSync), await table.describe()]).toMatchObject([
      [false, true],
      { metadataLocation },
    ])
  })
})

describe('maintain deletes a superseded metadata file', () => {
  test('only once another engine has had a second to open it', async () => {
    const { table, clock, storage } = await keptTable()
    await appendEach(table, range(4))
    clock.time += DAY
    const { metadataLocation } = await table.describe()
    await appendEach(table, [4])
    const [supersededMs, ages] = [clock.time, []]
    storage.before = ({ method }) => method === 'delete' && ages.push(clock.time - supersededMs)
    await table.maintain()
    expect(existsSync(localPath(metadataLocation))).toBe(false)
    expect(ages.at(-1)).toBeGreaterThanOrEqual(1000)
  })

  test('unless it is registered as a table', async () => {
    const { table, catalog } = await keptTable()
    await appendEach(table, [1])
    const pinned = await catalog.registerTable('db.pinned', (await table.describe()).metadataLocation)
    await appendEach(table, [2, 3, 4])
    await expect(table.maintain()).rejects.toMatchObject({ code: 'LOCATION_SHARED' })
    expect(await idsOf(pinned)).toEqual([1])
  })
})
