import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { FirnlakeError } from '@firnlake/format'
import { localPath } from '@firnlake/model/storage/location'
import { isSwap } from '@firnlake/testkit/faults/watched-storage'
import { codeOf } from '@firnlake/testkit/fixtures/core-catalog'
import { FORMATS, inFormat } from '@firnlake/testkit/fixtures/formats'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import {
  addInPlace,
  appendEach,
  DAY,
  dataPaths,
  filesIn,
  homeOf,
  keptTable,
  looseFile,
  plant,
  plantOrphan,
  SCHEMA,
} from '@firnlake/testkit/fixtures/upkeep'
import { describe, expect, test } from 'vitest'
import { adapterOf } from '../../src/table.js'

const CLEAN_UPS = [
  ['a forced vacuum', ({ table, everything }) => table.vacuum(everything())],
  ['a purge', ({ catalog, table }) => catalog.dropTable(table.name, { purge: true })],
]

describe.each(FORMATS)('on %s', (format, properties) => {
  const dataIn = (home) => (format === 'delta' ? home : join(home, 'data'))

  describe.each(CLEAN_UPS)('%s', (_, clean) => {
    test('leaves every file of the user’s, whatever it is called and wherever it lies', async () => {
      const kept = await keptTable({ properties })
      const { table, home } = kept
      await appendEach(table, [1])
      const [data] = await dataPaths(table)
      await table.overwrite([row(2)])
      const names = [
        'README.md',
        'raw/orders.csv',
        'data/mine.parquet',
        'metadata/notes.avro',
        '.env',
        '.git/HEAD',
      ]
      const own = [...names, '_notes.txt', `data/${crypto.randomUUID()}-00000.parquet`].map((name) =>
        plant(join(home, name), 0),
      )
      if (format === 'delta')
        own.push(
          ...['_delta_log/notes.txt', '_change_data/mine.parquet'].map((name) => plant(join(home, name), 0)),
        )
      for (const copy of [join(dirname(data), 'saved', basename(data)), `${data}.bak`]) {
        mkdirSync(dirname(copy), { recursive: true })
        copyFileSync(data, copy)
        own.push(copy)
      }
      await clean(kept)
      expect([own.filter((path) => !existsSync(path)), existsSync(data)]).toEqual([[], false])
    })

    test.each(FORMATS)(
      'leaves a file that a table on %s lists, until that table lets go',
      async (_, theirs) => {
        const kept = await keptTable({ properties })
        await appendEach(kept.table, [1])
        const [data] = await dataPaths(kept.table)
        const other = await kept.catalog.createTable(
          'db.other',
          inFormat({ schema: SCHEMA, properties: theirs }),
        )
        await addInPlace(other, data)
        await appendEach(other, [3])
        await kept.table.overwrite([row(2)])
        const result = await clean(kept)
        expect(await idsOf(other)).toEqual([1, 3])
        if (!result) return
        expect(result.keptFiles).toEqual([{ file: data, reason: 'table db.other uses it' }])
        await clean(kept)
        expect(existsSync(data)).toBe(true)
        await kept.catalog.dropTable('db.other', { purge: true })
        expect((await clean(kept)).deletedFiles).toContain(data)
      },
    )

    test('leaves what another table wrote there under an earlier write.data.path', async () => {
      const kept = await keptTable({ properties })
      const path = { 'write.data.path': dataIn(kept.home) }
      const other = await kept.catalog.createTable('db.other', { schema: SCHEMA, properties: path })
      await appendEach(other, [1])
      await other.updateProperties({ remove: Object.keys(path) })
      const { metadataLocation } = await other.describe()
      await kept.catalog.dropTable('db.other')
      await clean(kept)
      expect(await idsOf(await kept.catalog.registerTable('db.other', metadataLocation))).toEqual([1])
    })

    test('cannot harm a table of another catalog that took a file by addFiles', async () => {
      const [kept, elsewhere] = [await keptTable({ properties }), await keptTable()]
      await appendEach(kept.table, [1])
      const [data] = await dataPaths(kept.table)
      await elsewhere.table.addFiles([data])
      expect(statSync((await dataPaths(elsewhere.table))[0]).ino).toBe(statSync(data).ino)
      await expect(elsewhere.table.addFiles([data])).rejects.toThrow('already')
      await kept.table.overwrite([row(2)])
      await clean(kept)
      expect([existsSync(data), await idsOf(elsewhere.table)]).toEqual([false, [1]])
    })

    test('deletes all that a writer left when it died before its swap', async () => {
      const kept = await keptTable({ properties, partitionBy: ['part'] })
      await appendEach(kept.table, [1])
      const before = filesIn(kept.home)
      let isDead = false
      kept.storage.before = (call) => {
        isDead ||= format === 'delta' ? isSwap(call) : call.method === 'flush'
        if (isDead) throw new Error('The process died.')
      }
      await expect(kept.table.append([row(2), row(12)])).rejects.toThrow()
      kept.storage.before = undefined
      const left = filesIn(kept.home).filter((path) => !before.includes(path) && !path.endsWith('.tmp'))
      expect(left.length).toBeGreaterThanOrEqual(format === 'delta' ? 2 : 6)
      await clean(kept)
      expect(left.filter(existsSync)).toEqual([])
    })

    test('deletes a file of any name that an earlier version listed', async () => {
      const kept = await keptTable({ properties })
      const sparks = await looseFile(join(dataIn(kept.home), 'part-00000.snappy.parquet'), 1)
      await addInPlace(kept.table, sparks)
      await kept.table.overwrite([row(2)])
      await clean(kept)
      expect(existsSync(sparks)).toBe(false)
    })
  })

  test('a vacuum says which files it left alone, and why', async () => {
    const { table, home, clock } = await keptTable({ properties })
    const [mine, orphan] = [plant(join(home, 'notes.txt')), await plantOrphan(table, dataIn(home))]
    expect((await table.vacuum()).keptFiles).toBeUndefined()
    clock.time += 8 * DAY
    expect(await table.vacuum()).toMatchObject({
      deletedFiles: [orphan],
      keptFiles: [{ file: mine, reason: 'the table neither wrote nor listed it' }],
    })
  })
})

test.each(CLEAN_UPS)(
  '%s leaves the original of a file that addFiles took from the table’s own folder',
  async (_, clean) => {
    const kept = await keptTable()
    const original = await looseFile(join(kept.home, 'data', 'mine.parquet'), 1)
    await kept.table.addFiles([original])
    const [held] = await dataPaths(kept.table)
    await kept.table.overwrite([row(2)])
    await clean(kept)
    expect([original, held].map(existsSync)).toEqual([true, false])
  },
)

test('addFiles copies a table’s file that no link can reach', async () => {
  const [source, { table, storage }] = [await keptTable(), await keptTable()]
  await appendEach(source.table, [1])
  const [data] = await dataPaths(source.table)
  storage.before = ({ method }) => {
    if (method === 'link') throw new FirnlakeError('STORAGE_FAILED', 'It is on another disk.')
  }
  await table.addFiles([data])
  expect(readFileSync((await dataPaths(table))[0])).toEqual(readFileSync(data))
  rmSync(data)
  expect(await idsOf(table)).toEqual([1])
})

test('addFiles leaves any other file where it is', async () => {
  const { table } = await keptTable()
  const path = await looseFile(join(tempFolder(), 'a.parquet'), 1)
  await table.addFiles([path])
  expect(await dataPaths(table)).toEqual([path])
})

test.each(CLEAN_UPS)('%s follows no link out of the table’s folder', async (_, clean) => {
  const kept = await keptTable()
  const original = await looseFile(join(tempFolder(), 'mine.parquet'), 1)
  symlinkSync(dirname(original), join(kept.home, 'imports'))
  await addInPlace(kept.table, join(kept.home, 'imports', 'mine.parquet'))
  await kept.table.overwrite([row(2)])
  await clean(kept)
  expect(existsSync(original)).toBe(true)
})

test('a folder that addFiles took files from cannot become the table’s', async () => {
  const [{ table }, raw] = [await keptTable(), tempFolder()]
  await table.addFiles([await looseFile(join(raw, 'mine.parquet'), 1)])
  await table.overwrite([row(2)])
  await expect(table.updateProperties({ set: { 'write.data.path': raw } })).rejects.toThrow('mine.parquet')
  await table.updateProperties({ set: { 'write.data.path': join(raw, 'lake') } })
})

test('files under an earlier write.data.path are reported', async () => {
  const { table, everything } = await keptTable({ properties: { 'write.data.path': tempFolder() } })
  await appendEach(table, [1])
  const [file] = await dataPaths(table)
  await table.updateProperties({ remove: ['write.data.path'] })
  await table.overwrite([row(2)])
  expect((await table.vacuum(everything())).keptFiles).toEqual([
    { file, reason: expect.stringContaining('outside') },
  ])
})

test('while another table cannot be read, only the files that we wrote go', async () => {
  const { table, catalog, home, everything } = await keptTable()
  const sparks = await looseFile(join(home, 'data', 'part-00000.parquet'), 1)
  await addInPlace(table, sparks)
  await appendEach(table, [2])
  const paths = await dataPaths(table)
  await table.overwrite([row(3)])
  rmSync(await homeOf(await catalog.createTable('db.away', { schema: SCHEMA })), { recursive: true })
  const { keptFiles } = await table.vacuum(everything())
  expect(keptFiles).toEqual([{ file: sparks, reason: 'table db.away cannot be read, and may use it' }])
  expect(paths.filter(existsSync)).toEqual([sparks])
})

test('a vacuum that was aborted after its commit is finished by the next', async () => {
  const { table, home, storage, everything, strays } = await keptTable()
  await addInPlace(table, await looseFile(join(home, 'data', 'part-00000.parquet'), 1))
  await table.overwrite([row(2)])
  storage.before = ({ method, target }) => {
    if (method === 'delete' && target.endsWith('.parquet')) throw new Error('Aborted.')
  }
  await expect(table.vacuum(everything())).rejects.toThrow('Aborted.')
  storage.before = undefined
  await table.vacuum(everything())
  expect(await strays()).toEqual([])
})

test('files of another engine’s, whose snapshots it expired without deleting them, are still the table’s', async () => {
  const { table, home, everything } = await keptTable()
  const source = adapterOf(table)
  const sparks = await looseFile(join(home, 'data', 'part-00000.parquet'), 1)
  await addInPlace(table, sparks)
  const [first] = await (await source.load()).history.snapshots()
  const manifestList = join(home, 'metadata', 'snap-1-1-theirs.avro')
  copyFileSync(localPath(first.manifestList), manifestList)
  await table.overwrite([row(2)])
  const { sequenceNumber } = await table.inspect.snapshots().then((all) => all.at(-1))
  const snapshot = { ...first, snapshotId: 1n, sequenceNumber: sequenceNumber + 1, manifestList }
  const commit = (update) => source.commit({ plan: async () => ({ updates: [update], requirements: [] }) })
  await commit({ action: 'add-snapshot', snapshot })
  await commit({ action: 'remove-snapshots', snapshotIds: [1n, first.snapshotId] })

  const { keptFiles } = await table.removeOrphanFiles(everything())
  expect([keptFiles, existsSync(sparks), existsSync(manifestList)]).toEqual([undefined, false, false])
  expect([await idsOf(table), await codeOf(table.verify())]).toEqual([[2], undefined])
})
