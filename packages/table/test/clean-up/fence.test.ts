import { utimesSync } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { StagedFiles } from '@firnlake/format'
import { backendStorage } from '@firnlake/testkit/fixtures/backend'
import { codeOf } from '@firnlake/testkit/fixtures/core-catalog'
import { DELTA, DELTA_VECTORS } from '@firnlake/testkit/fixtures/formats'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { appendEach, DAY, keptTable, MERGE_ON_READ, plantOrphan } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const WRITES = [
  ['an append', (table) => table.append([row(4)]), [1, 2, 3, 4]],
  ['a delete', (table) => table.delete('id = 2'), [1, 3]],
  ['an optimize', (table) => table.optimize(), [1, 2, 3]],
  ['a rewrite of manifests', (table) => table.format === 'delta' || table.rewriteManifests(), [1, 2, 3]],
  [
    'a transaction',
    (table) => table.transaction((draft) => draft.append([row(4)]).then(() => draft.delete('id = 2'))),
    [1, 3, 4],
  ],
]

describe.each([
  ['Iceberg', MERGE_ON_READ],
  ['Delta', DELTA_VECTORS],
])('on %s, a forced vacuum at any step of', (_, properties) => {
  sampled(test, { oneIn: 5 }).each(WRITES)('%s leaves a whole table', async (_, write, expected) => {
    for (let step = 0, isOver = false; !isOver; step++) {
      const kept = await keptTable({ properties })
      const { table, rival, storage, everything } = kept
      await table.append([row(1), row(2)])
      await appendEach(table, [3])
      let left = step
      storage.before = async ({ method }) => {
        if (['write', 'flush', 'publish'].includes(method) && left-- === 0) await rival.vacuum(everything())
      }
      const code = await codeOf(Promise.resolve(write(table)))
      storage.before = undefined
      isOver = left >= 0
      expect([undefined, 'COMMIT_CONFLICT', 'FILE_NOT_FOUND']).toContain(code)
      expect([await idsOf(rival), (await rival.verify()).problems]).toEqual([code ? [1, 2, 3] : expected, []])
      await kept.close()
    }
  })
})

describe.each([
  ['Iceberg', {}],
  ['Delta', DELTA],
])('on %s', (_, properties) => {
  test('a write that comes after the fence gives up, though its files have yet to be deleted', async () => {
    const { table, rival, storage, everything } = await keptTable({ properties })
    storage.before = ({ method, target }) => {
      if (method === 'delete' && /\.(parquet|avro)$/.test(target)) throw new Error('Not yet.')
    }
    const result = rival.transaction(async (draft) => {
      await draft.append(Readable.from([row(1)]))
      await expect(table.vacuum(everything())).rejects.toThrow('Not yet.')
    })
    expect([await codeOf(result), await idsOf(table)]).toEqual(['COMMIT_CONFLICT', []])
  })

  test('a write that lands just before the fence keeps its files', async () => {
    const { table, rival, storage, everything } = await keptTable({ properties })
    let commit = null
    const hasWritten = new Promise((written) => {
      commit = rival.transaction(async (draft) => {
        await draft.append([row(1)])
        await new Promise((go) => written(go))
      })
    })
    const go = await hasWritten
    storage.before = async ({ method }) => {
      if (method !== 'write') return
      go()
      await commit
    }
    await table.vacuum(everything())
    expect([await idsOf(table), (await table.verify()).problems]).toEqual([[1], []])
  })

  test('a vacuum of old orphans disturbs no write', async () => {
    const { table, rival, home, interpose } = await keptTable({ properties })
    const orphan = await plantOrphan(
      table,
      table.format === 'delta' ? home : join(home, 'data'),
      Date.now() - 9 * DAY,
    )
    let deleted = []
    interpose(async () => {
      deleted = (await rival.vacuum()).deletedFiles
    })
    await table.append([row(1)])
    expect([deleted, await idsOf(table)]).toEqual([[orphan], [1]])
  })
})

test('a file that grows counts from its first piece', async () => {
  const [files, folder] = [new StagedFiles(backendStorage()), tempFolder()]
  const path = join(folder, 'a.parquet')
  const writer = files.create(path)
  await writer.append([Buffer.from('a')])
  utimesSync(path, 10, 10)
  await writer.append([Buffer.from('b')])
  await writer.close()
  expect([await files.areAllWrittenAfter(9999), await files.areAllWrittenAfter(10_000)]).toEqual([
    true,
    false,
  ])
})
