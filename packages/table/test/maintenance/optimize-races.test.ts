import { diskFull } from '@firnlake/testkit/faults/watched-storage'
import { FORMATS, goBack } from '@firnlake/testkit/fixtures/formats'
import { LAYOUTS, row } from '@firnlake/testkit/fixtures/rivals'
import { exactRowsOf, idsOf } from '@firnlake/testkit/fixtures/rows'
import { appendEach, deleteByKey, filesIn, keptTable } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const ALL = [1, 2, 3, 11, 12, 13]
const without = (gone) => ALL.filter((id) => id !== gone)

/** Two files in each of the partitions `a` and `b`. */
async function fragmented(properties = {}, partitionBy = ['part']) {
  const kept = await keptTable({ partitionBy, properties })
  const first = await kept.table.append([1, 2, 11, 12].map((id) => row(id)))
  await kept.table.append([row(3), row(13)])
  const wasted = () => kept.storage.targets('delete').filter((path) => path.endsWith('.parquet'))
  return { ...kept, first, wasted }
}

sampled(describe, ['merge-on-read on v3', 'deletion vectors on Delta']).each(LAYOUTS)(
  '%s',
  (_, properties) => {
    test('an append lands beside a compaction, which writes nothing twice', async () => {
      const { table, rival, interpose, wasted } = await fragmented(properties)
      interpose(() => rival.append([row(4)]))
      expect(await table.optimize()).toMatchObject({ removedFiles: 4, addedFiles: 2 })
      expect([await idsOf(table), wasted()]).toEqual([[1, 2, 3, 4, 11, 12, 13], []])
    })

    test('a delete that lands first has only its own group written again', async () => {
      const { table, rival, interpose, wasted, strays } = await fragmented(properties)
      interpose(() => rival.delete('id = 2'))
      expect((await table.optimize()).committed).toBe(true)
      expect(await idsOf(table)).toEqual(without(2))
      expect(wasted()).toEqual([expect.stringMatching(/\/(part|col-[\w-]+)=a\//)])
      expect([await strays(), (await table.verify()).problems]).toEqual([[], []])
    })

    test('a delete that lands second finds its row in the new file', async () => {
      const { table, rival, interpose, strays } = await fragmented(properties)
      interpose(() => rival.optimize())
      expect((await table.delete('id = 2')).deletedRows).toBe(1)
      expect([await idsOf(table), await strays()]).toEqual([without(2), []])
    })

    test('an update that lands first is neither undone nor doubled', async () => {
      const { table, rival, interpose } = await fragmented(properties)
      interpose(() => rival.update({ set: { v: 9 }, where: 'id = 2' }))
      await table.optimize()
      expect(await exactRowsOf(table)).toEqual(ALL.map((id) => row(id, id === 2 ? 9 : 0)))
    })
  },
)

describe.each(FORMATS)('%s', (_, properties) => {
  test('of two compactions the later does nothing, and keeps no file', async () => {
    const { table, rival, interpose, strays } = await fragmented(properties)
    interpose(() => rival.optimize())
    expect(await table.optimize()).toMatchObject({ committed: false, removedFiles: 0, addedFiles: 0 })
    expect([await idsOf(table), await strays()]).toEqual([ALL, []])
  })

  test('rows that were rolled back meanwhile do not return', async () => {
    const { table, rival, interpose, first, strays } = await fragmented(properties)
    interpose(() => goBack(rival, first))
    await table.optimize()
    expect([await idsOf(table), await strays()]).toEqual([[1, 2, 11, 12], []])
  })

  test('a full disk at the commit leaves no file', async () => {
    const { table, home, interpose } = await fragmented(properties)
    const before = filesIn(home)
    interpose(() => Promise.reject(diskFull()))
    await expect(table.optimize()).rejects.toMatchObject({ code: 'STORAGE_FAILED' })
    expect(filesIn(home)).toEqual(before)
  })
})

test('an equality delete between planning and landing holds, through manifest merges too', async () => {
  const { table, rival, interpose, wasted } = await fragmented({ 'commit.manifest.min-count-to-merge': '2' })
  interpose(() => deleteByKey(rival, [row(2)]))
  await table.optimize()
  expect([await idsOf(table), wasted()]).toEqual([without(2), []])
  const compacted = (await table.inspect.files()).filter(({ content }) => content === 'data')
  expect(compacted.map(({ sequenceNumber }) => sequenceNumber)).toEqual([2, 2])

  await appendEach(table, [21, 22, 23, 24])
  expect((await table.inspect.manifests()).filter(({ existingFiles }) => existingFiles > 2)).toHaveLength(1)
  expect(await idsOf(table, { where: 'id < 20' })).toEqual(without(2))
  await table.rewriteManifests()
  expect(await idsOf(table, { where: 'id < 20' })).toEqual(without(2))
})

test('an equality delete in an old spec’s partition holds for rows that move to a new spec', async () => {
  const { table, rival, interpose } = await fragmented()
  interpose(() => deleteByKey(rival, [row(2)]).then(() => rival.dropPartitionField('part')))
  await table.optimize()
  await table.optimize()
  expect(await idsOf(table)).toEqual(without(2))
})

test('rows that move to a new spec do not come within reach of an equality delete that missed them', async () => {
  const { table, rival, interpose } = await fragmented({}, [])
  await table.addPartitionField('part')
  interpose(async () => {
    await deleteByKey(rival, [row(2)])
    expect(await idsOf(rival)).toEqual(ALL)
  })
  await table.optimize()
  expect(await idsOf(table)).toEqual(ALL)
})

test('an equality delete holds against a compaction within a transaction', async () => {
  const { table, rival, interpose } = await fragmented()
  interpose(() => deleteByKey(rival, [row(2)]))
  await table.transaction(async (draft) => {
    await draft.append([row(4)])
    await draft.optimize()
  })
  expect(await idsOf(table)).toEqual([1, 3, 4, 11, 12, 13])
})

describe.each(['optimize', 'rewriteManifests'])('%s', (call) => {
  sampled(test, { oneIn: 3 }).each([
    ['an append', {}, (rival) => rival.append([row(4)])],
    ['a delete', {}, (rival) => rival.delete('id = 2')],
    ['an upgrade from v1', { 'format-version': '1' }, (rival) => rival.upgradeFormatVersion(2)],
  ])('changes no row after losing a race with %s', async (_, properties, action) => {
    const { table, rival, interpose, strays } = await fragmented(properties)
    let expected = []
    interpose(async () => {
      await action(rival)
      expected = await idsOf(rival)
    })
    expect((await table[call]()).committed).toBe(true)
    expect([await idsOf(table), await strays()]).toEqual([expected, []])
  })

  test('keeps the row ids that another commit hands out after an upgrade to v3', async () => {
    const { table, rival, interpose } = await fragmented()
    const select = ['id', '_row_id']
    await table.upgradeFormatVersion(3)
    let expected = []
    interpose(async () => {
      await rival.append([row(4)])
      expected = await exactRowsOf(rival, { select })
    })
    await table[call]()
    expect(await exactRowsOf(table, { select })).toEqual(expected)
  })
})
