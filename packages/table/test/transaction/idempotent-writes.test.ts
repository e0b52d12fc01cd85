import { sql } from '@firnlake/firnlake'
import { codeOf } from '@firnlake/testkit/fixtures/core-catalog'
import { DELTA, FORMATS, goBack, namesOf, writesOf } from '@firnlake/testkit/fixtures/formats'
import { contested, row, SEED, streamOf, valuesOf } from '@firnlake/testkit/fixtures/rivals'
import { storedFiles } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, test } from 'vitest'

const batch = (version, appId = 'app') => ({ txn: { appId, version } })
const raise = { set: { v: sql`v + 1` }, where: 'id = 1' }
const onlyB = { 11: 0, 12: 0, 13: 0 }

describe.each(FORMATS)('%s', (format, properties) => {
  describe.each([
    ['append', (table, options) => table.append(streamOf([row(4)]), options), { ...SEED, 4: 0 }],
    ['update', (table, options) => table.update({ ...raise, ...options }), { ...SEED, 1: 1 }],
    ['delete', (table, options) => table.delete('id < 10', options), onlyB],
    [
      'upsert',
      (table, options) => table.upsert(streamOf([row(1, 7)]), { on: ['id'], ...options }),
      { ...SEED, 1: 7 },
    ],
    ['overwrite', (table, options) => table.overwrite(streamOf([row(4)]), options), { 4: 0 }],
  ])('%s', (_, write, once) => {
    test('is skipped for the same version or an earlier one', async () => {
      const { table, rival, folder } = await contested(properties)
      const last = await write(table, batch(5))
      const files = await storedFiles(folder)
      for (const version of [5, 5n, 0])
        expect(await write(rival, batch(version))).toMatchObject({
          committed: false,
          ...namesOf(last),
          summary: {},
        })
      expect([await valuesOf(table), await rival.txnVersion('app'), await storedFiles(folder)]).toEqual([
        once,
        5n,
        files,
      ])
    })

    test('is skipped, and leaves no file, if another writer gets there first', async () => {
      const { table, rival, interpose, strays } = await contested(properties)
      interpose(() => write(rival, batch(0)))
      expect((await write(table, batch(0))).committed).toBe(false)
      expect([await valuesOf(table), await strays()]).toEqual([once, []])
    })
  })

  test('of appends that share a swap, one of each version lands', async () => {
    const { table, strays } = await contested(properties)
    const apps = ['a', 'a', 'b', 'a', 'b']
    const results = await Promise.all(
      apps.map((app) => table.append([row(app === 'a' ? 4 : 5)], batch(1, app))),
    )
    expect(results.filter(({ committed }) => committed)).toHaveLength(2)
    expect([await valuesOf(table), await strays()]).toEqual([{ ...SEED, 4: 0, 5: 0 }, []])
  })

  test('applications are apart, and other writes leave their versions alone', async () => {
    const { table } = await contested(properties)
    await table.append([row(4)], batch(2n ** 63n - 1n, 'a'))
    await table.append([row(5)], batch(1, 'a.b @,'))
    await table.overwrite([row(6)], { summary: { 'engine-name': 'my job' } })
    await table.append([row(7)])
    const versions = await Promise.all(['a', 'a.b @,', 'c'].map((app) => table.txnVersion(app)))
    expect(versions).toEqual([2n ** 63n - 1n, 1n, null])
  })

  test.each([
    ['an append of no rows', (table) => table.append([], batch(1))],
    ['a delete of no rows', (table) => table.delete('id = 99', batch(1))],
    ['an upsert that changes nothing', (table) => table.upsert([row(1)], { on: ['id'], ...batch(1) })],
  ])('%s advances the version', async (_, write) => {
    const { table } = await contested(properties)
    expect((await write(table)).committed).toBe(true)
    expect((await table.append([row(4)], batch(1))).committed).toBe(false)
    expect(await valuesOf(table)).toEqual(SEED)
  })

  test('a write that fails does not advance it', async () => {
    const { table } = await contested(properties)
    await expect(table.append([{ id: 'x' }], batch(1))).rejects.toThrow('id')
    expect(await table.txnVersion('app')).toBe(null)
  })

  describe('in a transaction', () => {
    const load = async (draft) => {
      await draft.append([row(4)], batch(1))
      await draft.update({ ...raise, ...batch(1) })
    }

    test('all the writes can share one version, and are skipped together', async () => {
      const { table } = await contested(properties)
      await table.transaction(load)
      await table.transaction(load)
      expect([await valuesOf(table), await table.txnVersion('app')]).toEqual([{ ...SEED, 1: 1, 4: 0 }, 1n])
      expect(await writesOf(table)).toHaveLength(format === 'delta' ? 3 : 4)
    })

    test.each([
      [true, undefined],
      [false, 'COMMIT_CONFLICT'],
    ])('with retry: %s, a race leaves the batch once', async (retry, code) => {
      const { table, rival, interpose, strays } = await contested(properties)
      interpose(() => rival.transaction(load))
      expect(await codeOf(table.transaction(load, { retry }))).toBe(code)
      expect([await valuesOf(table), await strays()]).toEqual([{ ...SEED, 1: 1, 4: 0 }, []])
    })

    test('a version that was read is checked like any other read', async () => {
      const { table, rival, interpose } = await contested(properties)
      interpose(() => rival.append([], batch(7)))
      await table.transaction(async (draft) => draft.append([row(4, Number(await draft.txnVersion('app')))]))
      expect(await valuesOf(table)).toEqual({ ...SEED, 4: 7 })
    })
  })

  test.each([
    { appId: '', version: 1 },
    { appId: 'a', version: -1 },
    { appId: 'a', version: 1.5 },
    { appId: 'a' },
  ])('txn %j is refused', async (txn) => {
    const { table } = await contested(properties)
    expect(await codeOf(table.append([row(4)], { txn }))).toBe('INVALID_ARGUMENT')
  })
})

test('a rollback takes it back, and undoing the rollback restores it', async () => {
  const { table, first } = await contested()
  const state = async () => [
    await table.txnVersion('app'),
    (await table.describe()).properties['firnlake.txn.app'],
  ]
  const one = await table.append([row(4)], batch(1))
  const two = await table.append([row(5)], batch(2))

  await table.rollbackToSnapshot(one.snapshotId)
  expect(await state()).toEqual([1n, '1'])
  await table.rollbackToSnapshot(first)
  expect(await state()).toEqual([null, undefined])
  await table.setCurrentSnapshot(two.snapshotId)
  expect(await state()).toEqual([2n, '2'])
  expect((await table.setCurrentSnapshot(two.snapshotId)).committed).toBe(false)

  await table.rollbackToSnapshot(one.snapshotId)
  expect((await table.append([row(5, 1)], batch(2))).committed).toBe(true)
  expect(await valuesOf(table)).toEqual({ ...SEED, 4: 0, 5: 1 })
})

test('a branch starts from its source, goes its own way, and hands its version on by fast-forward', async () => {
  const { table, first } = await contested()
  await table.append([row(4)], batch(1))
  await table.createBranch('early', { snapshotId: first })
  await table.createBranch('audit')
  await table.append([row(5)], { ...batch(2), branch: 'audit' })
  const versions = () =>
    Promise.all(['early', 'main', 'audit'].map((branch) => table.txnVersion('app', { branch })))
  expect(await versions()).toEqual([null, 1n, 2n])
  await table.fastForward('main', 'audit')
  expect(await versions()).toEqual([null, 2n, 2n])
})

test('a batch that was cherry-picked is not written again', async () => {
  const { table } = await contested()
  await table.createBranch('audit')
  const { snapshotId } = await table.append([row(4)], { ...batch(1), branch: 'audit' })
  await table.append([row(5)])
  await table.cherryPick(snapshotId)
  await table.append([row(4)], batch(1))
  expect(await valuesOf(table)).toEqual({ ...SEED, 4: 0, 5: 0 })
})

test('the metadata that keeps versions does not grow with the batches', async () => {
  const { table } = await contested()
  const size = async () => JSON.stringify((await table.describe()).properties).length
  await table.append([], batch(0))
  const before = await size()
  for (let version = 1; version < 10; version++) {
    await table.append([], batch(version))
    await table.append([row(4)])
  }
  expect(await size()).toBeLessThan(before + 20)
})

describe('in a transaction', () => {
  test('a write that was skipped is made after all if its batch is rolled back meanwhile', async () => {
    const { table, rival, first, interpose } = await contested()
    await table.append([row(4)], batch(1))
    interpose(() => rival.rollbackToSnapshot(first))
    await table.transaction(async (draft) => {
      await draft.append([row(4)], batch(1))
      await draft.append([row(5)], batch(2))
    })
    expect(await valuesOf(table)).toEqual({ ...onlyB, 4: 0, 5: 0 })
  })
})

test('on Delta Lake a restore takes the version back, so the batch is written again', async () => {
  const { table, start } = await contested(DELTA)
  await table.append([row(4)], batch(1))
  await goBack(table, start)
  expect((await table.append([row(4)], batch(1))).committed).toBe(true)
  expect([await table.txnVersion('app'), await valuesOf(table)]).toEqual([1n, { ...onlyB, 4: 0 }])
})

test('a version beyond 64 bits suits Iceberg, which keeps it as text, and not Delta Lake', async () => {
  const [{ table }, { table: delta }] = [await contested(), await contested(DELTA)]
  await table.append([row(4)], batch(2n ** 63n))
  expect(await table.txnVersion('app')).toBe(2n ** 63n)
  expect(await codeOf(delta.append([row(4)], batch(2n ** 63n)))).toBe('INVALID_ARGUMENT')
})
