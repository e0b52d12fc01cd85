import { sql } from '@firnlake/firnlake'
import { describe, expect, test } from 'vitest'
import { isSwap } from '../faults/watched-storage.js'
import { codeOf, ids } from '../fixtures/core-catalog.js'
import {
  DELTA,
  DELTA_MODES,
  DELTA_VECTORS,
  FORMATS,
  goBack,
  isDelta,
  selecting,
} from '../fixtures/formats.js'
import { contested, LAYOUTS, row, SEED, streamOf, valuesOf } from '../fixtures/rivals.js'
import { exactRowsOf } from '../fixtures/rows.js'
import { storedFiles } from '../fixtures/warehouse.js'
import { sampled } from '../sweep.js'

const on = ['id']
const increment = (where) => ({ set: { v: sql`v + 1` }, where })

sampled(describe, ['merge-on-read on v2', 'deletion vectors on Delta']).each(LAYOUTS)(
  '%s',
  (_, properties) => {
    async function edit(draft) {
      await draft.append([row(4), row(5), row(6)])
      await draft.update(increment('id IN (1, 4)'))
      await draft.update(increment('id IN (1, 2, 4)'))
      await draft.delete('id IN (3, 5)')
      await draft.upsert([row(6, 9), row(7, 9)], { on })
      return valuesOf(draft)
    }
    const EDITED = { 1: 2, 2: 1, 4: 2, 6: 9, 7: 9, 11: 0, 12: 0, 13: 0 }

    test('each call sees the ones before it, and others see nothing until one swap', async () => {
      const { table, rival, storage, strays } = await contested(properties)
      storage.calls.length = 0
      const seen = await table.transaction(async (draft) => [await edit(draft), await valuesOf(rival)])
      expect(seen).toEqual([EDITED, SEED])
      expect(await valuesOf(rival)).toEqual(EDITED)
      expect(storage.calls.filter(isSwap)).toHaveLength(1)
      const history = await table.history()
      if (isDelta(properties)) {
        const operations = JSON.stringify(['WRITE', 'UPDATE', 'UPDATE', 'DELETE', 'MERGE'])
        expect(history.slice(3)).toMatchObject([{ operation: 'TRANSACTION', parameters: { operations } }])
      } else {
        expect(history.map(({ parentId }) => parentId)).toEqual([null, ...ids(history).slice(0, -1)])
        expect(ids(await table.inspect.history())).toEqual(ids([history[0], history[1], history[6]]))
      }
      expect(await strays()).toEqual([])
    })

    test('it lands on top of unrelated commits without running again', async () => {
      const merging = { ...properties, 'commit.manifest.min-count-to-merge': '2' }
      const { table, rival, interpose, wasted, strays } = await contested(merging)
      interpose(() => rival.update(increment('id = 11')), 2)
      let runs = 0
      await table.transaction((draft) => ++runs && edit(draft), { isolation: 'snapshot' })
      expect([runs, await valuesOf(table)]).toEqual([1, { ...EDITED, 11: 2 }])
      // Delta Lake keeps no version between the calls, so it deletes the files that a later call replaced.
      expect([wasted().length > 0, await strays()]).toEqual([isDelta(properties), []])
    })

    test('a body that throws changes nothing and leaves no file', async () => {
      const { table, folder } = await contested(properties)
      const [before, failure] = [await storedFiles(folder), new Error('no')]
      const body = async (draft) => {
        await edit(draft)
        await draft.addColumn('note', 'string')
        throw failure
      }
      await expect(table.transaction(body)).rejects.toBe(failure)
      expect(await storedFiles(folder)).toEqual(before)
    })

    test('calls side by side take effect one after another', async () => {
      const { table, strays } = await contested(properties)
      await table.transaction((draft) =>
        Promise.all([
          draft.update(increment('id = 1')),
          draft.update(increment('id = 1')),
          draft.delete('id = 2'),
          draft.delete('id = 3'),
          draft.upsert([row(14, 5)], { on }),
          draft.upsert([row(14, 5)], { on }),
        ]),
      )
      expect(await valuesOf(table)).toEqual({ 1: 2, 11: 0, 12: 0, 13: 0, 14: 5 })
      expect(await strays()).toEqual([])
    })

    test('of two that delete one row, only one is told that it did', async () => {
      const { table, rival, interpose } = await contested(properties)
      const claim = (id) => async (draft) => {
        if ((await draft.delete('id = 1')).deletedRows === 1) await draft.append([row(id)])
      }
      interpose(() => rival.transaction(claim(21)))
      await table.transaction(claim(22))
      expect(await valuesOf(table, { where: 'id > 20' })).toEqual({ 21: 0 })
    })
  },
)

test.each([
  ['a scan', (draft) => draft.scan({ where: 'id = 4' }).toArray()],
  ['a delete of no row', (draft) => draft.delete('id = 4')],
])('%s that its own append overtakes does not conflict with it', async (_, read) => {
  const { table, storage } = await contested()
  const body = async (draft) => {
    let appended = null
    storage.before = async ({ method, target }) => {
      if (method !== 'read' || !/-m\d+\.avro$/.test(target)) return
      appended ??= draft.append([row(4)])
      await appended
    }
    await read(draft)
  }
  await table.transaction(body, { retry: false })
  expect(await valuesOf(table)).toEqual({ ...SEED, 4: 0 })
})

describe.each(FORMATS)('%s', (_, properties) => {
  test('a failed call that the body catches leaves the rest standing', async () => {
    const { table, strays } = await contested(properties)
    const code = await table.transaction(async (draft) => {
      await draft.append([row(4)])
      const failed = await codeOf(draft.upsert([row(1, 1), row(1, 2)], { on }))
      await draft.append([row(5)])
      return failed
    })
    expect([code, await valuesOf(table)]).toEqual(['DUPLICATE_KEY', { ...SEED, 4: 0, 5: 0 }])
    expect(await strays()).toEqual([])
  })

  const countOf = async (items) => {
    let count = 0
    for await (const _ of items) count++
    return count
  }
  sampled(test, { oneIn: 3 }).each([
    ['history', async (table) => (await table.history()).length],
    ['changes', (table) => countOf(table.changes())],
    ['inspect.files', async (table) => (await table.inspect.files()).length],
  ])('what it made of %s is outdated by an append, so it runs again', async (_, measure) => {
    const { table, rival, interpose } = await contested(properties)
    const before = await measure(table)
    interpose(() => rival.append([row(14)]))
    await table.transaction(async (draft) => draft.append([row(4, await measure(draft))]))
    expect((await valuesOf(table))[4]).toBe(before + 1)
  })

  test('one that changes nothing writes nothing, whatever lands meanwhile', async () => {
    const { table, rival, storage } = await contested(properties)
    storage.calls.length = 0
    const body = async (draft) => {
      await rival.delete('true')
      await draft.delete('id = 99')
      return valuesOf(draft)
    }
    expect(await table.transaction(body, { retry: false })).toEqual(SEED)
    expect(storage.targets('write')).toEqual([])
  })

  describe('after a conflict', () => {
    async function copyFirstRow(draft, source = (rows) => rows) {
      const { 1: v } = await valuesOf(draft, { where: 'id = 1' })
      await draft.append(source([row(14, v)]))
      return v
    }

    test.each([
      ['serializable', 1],
      ['snapshot', 0],
    ])('over what it only read, at %s isolation, it has read %i', async (isolation, v) => {
      const { table, rival, interpose, strays } = await contested(properties)
      interpose(() => rival.update(increment('id = 1')))
      expect(await table.transaction(copyFirstRow, { isolation })).toBe(v)
      expect(await valuesOf(table)).toEqual({ ...SEED, 1: 1, 14: v })
      expect(await strays()).toEqual([])
    })

    test.each([
      ['with retry: false', copyFirstRow, { retry: false }],
      ['once it has used up a stream', (draft) => copyFirstRow(draft, streamOf), {}],
    ])('it fails %s', async (_, body, options) => {
      const { table, rival, interpose, strays } = await contested(properties)
      interpose(() => rival.update(increment('id = 1')))
      const error = await table.transaction(body, options).catch((error) => error)
      expect(error).toMatchObject({
        code: 'COMMIT_CONFLICT',
        details: selecting((await table.history()).at(-1)),
      })
      expect([await valuesOf(table), await strays()]).toEqual([{ ...SEED, 1: 1 }, []])
    })

    test('a body that throws the second time leaves no file of either run', async () => {
      const { table, rival, interpose, strays } = await contested(properties)
      interpose(() => rival.update(increment('id = 1')))
      const body = async (draft) => {
        if ((await copyFirstRow(draft)) > 0) throw new Error('too high')
      }
      await expect(table.transaction(body)).rejects.toThrow('too high')
      expect([await valuesOf(table), await strays()]).toEqual([{ ...SEED, 1: 1 }, []])
    })
  })

  test('its handle refuses every call after the end, also one that was under way', async () => {
    const { table, folder } = await contested(properties)
    const before = await storedFiles(folder)
    let unawaited = null
    const draft = await table.transaction((draft) => {
      unawaited = codeOf(draft.append([row(4)]))
      return draft
    })
    const late = [draft.append([row(5)]), draft.scan().count(), draft.addColumn('x', 'int'), draft.history()]
    expect(await Promise.all([unawaited, ...late.map(codeOf)])).toEqual(Array(5).fill('TRANSACTION_ENDED'))
    expect(await storedFiles(folder)).toEqual(before)
  })

  test('a change of definition that was not awaited still lands', async () => {
    const { table } = await contested(properties)
    let unawaited = null
    await table.transaction((draft) => {
      unawaited = draft.addColumn('x', 'int')
    })
    expect(await unawaited).toEqual({ committed: true })
    expect((await table.schema()).fields.at(-1).name).toBe('x')
  })

  test('closing the catalog before the commit leaves none of its files', async () => {
    const { catalog, table, folder } = await contested(properties)
    const before = await storedFiles(folder)
    const closing = (draft) => draft.append([row(4)]).then(() => catalog.close())
    expect(await codeOf(table.transaction(closing))).toBe('CATALOG_CLOSED')
    expect(await storedFiles(folder)).toEqual(before)
  })

  test('an abort before the swap, or a transaction inside it, changes nothing', async () => {
    const { table, folder } = await contested(properties)
    const [before, controller] = [await storedFiles(folder), new AbortController()]
    const aborting = (draft) => draft.delete('id = 1').then(() => controller.abort())
    expect(await codeOf(table.transaction(aborting, { signal: controller.signal }))).toBe('ABORTED')
    const nesting = (draft) => draft.transaction((inner) => inner.delete('id = 1'))
    expect(await codeOf(table.transaction(nesting))).toBe('INVALID_ARGUMENT')
    expect(await storedFiles(folder)).toEqual(before)
  })
})

describe('evolution inside', () => {
  async function migrate(draft) {
    await draft.addColumn('note', 'string')
    await draft.addPartitionField('bucket(2, id)')
    await draft.update({ set: { note: 'one' }, where: 'id = 1' })
    await draft.renameColumn('v', 'w')
    await draft.upgradeFormatVersion(3)
    await draft.delete('id > 1 AND id < 13')
    await draft.createTag('migrated')
  }

  test('lands with the rows', async () => {
    const { table, rival, strays } = await contested(LAYOUTS[1][1])
    await table.transaction(async (draft) => {
      await migrate(draft)
      expect((await rival.schema()).fields.map(({ name }) => name)).toEqual(['id', 'part', 'v'])
    })
    expect(await rival.scan({ ref: 'migrated' }).toArray()).toEqual([
      { id: 13, part: 'b', w: 0, note: null },
      { id: 1, part: 'a', w: 0, note: 'one' },
    ])
    expect(await strays()).toEqual([])
  })

  test('runs again if another commit took its column id', async () => {
    const { table, rival, interpose, strays } = await contested()
    interpose(() => rival.addColumn('theirs', 'string'))
    await table.transaction(migrate)
    expect(await table.scan({ where: 'id = 1' }).toArray()).toEqual([
      { id: 1, part: 'a', w: 0, theirs: null, note: 'one' },
    ])
    expect(await strays()).toEqual([])
  })
})

test('it can undo its own write, and publish a branch of its own', async () => {
  const { table, strays } = await contested()
  await table.transaction(async (draft) => {
    const { snapshotId } = await draft.append([row(4)])
    await draft.delete('true')
    await draft.rollbackToSnapshot(snapshotId)
    await draft.createBranch('audit')
    await draft.update({ ...increment('id = 4'), branch: 'audit' })
    await draft.fastForward('main', 'audit')
    await draft.update(increment('id = 4'))
  })
  expect(await valuesOf(table)).toEqual({ ...SEED, 4: 2 })
  expect(await strays()).toEqual([])
})

describe('on Delta Lake', () => {
  async function migrate(draft) {
    await draft.addColumn('note', 'string')
    await draft.update({ set: { note: 'one' }, where: 'id = 1' })
    await draft.updateProperties({ set: DELTA_VECTORS })
    await draft.renameColumn('v', 'w')
    await draft.delete('id > 1 AND id < 13')
  }

  test.each([
    ['alone', () => undefined, {}],
    ['after another commit added a column', (rival) => rival.addColumn('theirs', 'string'), { theirs: null }],
  ])('evolution lands with the rows, %s', async (_, overtake, more) => {
    const { table, rival, interpose, strays } = await contested(DELTA)
    interpose(() => overtake(rival))
    await table.transaction(migrate)
    expect(await exactRowsOf(rival)).toEqual([
      { id: 1, part: 'a', w: 0, note: 'one', ...more },
      { id: 13, part: 'b', w: 0, note: null, ...more },
    ])
    expect(await strays()).toEqual([])
  })

  test.each(DELTA_MODES)(
    'files that it restores and then replaces stay for the past, with %s',
    async (_, properties) => {
      const { table, strays } = await contested(properties)
      const before = await table.delete('id = 2')
      await table.delete('true')
      await table.transaction(async (draft) => {
        await goBack(draft, before)
        await draft.delete('id = 3')
        await draft.delete('id < 10')
      })
      expect(await valuesOf(table)).toEqual({ 11: 0, 12: 0, 13: 0 })
      expect(await valuesOf(table, { ...selecting(before), where: 'id < 10' })).toEqual({ 1: 0, 3: 0 })
      expect(await strays()).toEqual([])
    },
  )
})
