import { sql } from '@firnlake/firnlake'
import {
  allowEvolution,
  DELTA,
  DELTA_MAPPED,
  EVOLVING_FORMATS,
  FORMATS,
  isDelta,
  namesOf,
  positionOf,
  selecting,
} from '@firnlake/testkit/fixtures/formats'
import {
  contested,
  ICEBERG_LAYOUTS,
  LAYOUTS,
  row,
  SEED,
  streamOf,
  valuesOf,
} from '@firnlake/testkit/fixtures/rivals'
import { sampled } from '@firnlake/testkit/sweep'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'

const on = ['id']
const increment = (id, options) => ({ set: { v: sql`v + 1` }, where: `id = ${id}`, ...options })

describe.each([
  ['upsert', (table, data) => table.upsert(data, { on })],
  ['merge', (table, data) => table.merge(data, { on, whenMatched: { update: '*' } })],
  ['overwrite', (table, data) => table.overwrite(data, { where: 'id = 1' })],
  ['replacePartitions', (table, data) => table.replacePartitions(data)],
])('%s', (_, write) => {
  sampled(test, { oneIn: 3 }).each(LAYOUTS)(
    'from a stream names the commit that it conflicts with, %s',
    async (_, properties) => {
      const { table, rival, strays } = await contested(properties)
      let culprit = null
      const source = streamOf([row(1, 7)], async () => {
        culprit = await rival.update(increment(1))
        await rival.append([row(14)])
      })
      const error = await write(table, source).catch((error) => error)
      expect(error).toMatchObject({
        code: 'COMMIT_CONFLICT',
        details: { table: 'db.t', ...selecting(culprit) },
      })
      expect(error.message).toContain(
        `${isDelta(properties) ? 'version' : 'snapshot'} ${positionOf(culprit)}`,
      )
      expect(await valuesOf(table)).toEqual({ ...SEED, 1: 1, 14: 0 })
      expect(await strays()).toEqual([])
    },
  )

  sampled(test, { oneIn: 2 }).each(FORMATS)(
    'from a stream outlasts commits to other partitions, on %s',
    async (_, properties) => {
      const { table, rival, interpose, wasted } = await contested(properties)
      interpose(() => rival.update(increment(11)), 5)
      await write(table, streamOf([row(1, 7)]))
      expect(await valuesOf(table, { where: 'id IN (1, 11)' })).toEqual({ 1: 7, 11: 5 })
      expect(wasted()).toEqual([])
    },
  )

  sampled(test, { oneIn: 2 }).each(FORMATS)('from an Arrow table replans, on %s', async (_, properties) => {
    const { table, rival, interpose } = await contested(properties)
    interpose(() => rival.update(increment(1)))
    await write(table, arrow.tableFromArrays({ id: Int32Array.of(1), part: ['a'], v: Int32Array.of(7) }))
    expect(await valuesOf(table, { where: 'id = 1' })).toEqual({ 1: 7 })
  })
})

sampled(test, { oneIn: 3 }).each(LAYOUTS)(
  'writers on two files of one partition both stand, %s',
  async (_, properties) => {
    const { table, rival, interpose, wasted } = await contested(properties)
    await table.append([row(8), row(9)])
    interpose(() => rival.update(increment(8)))
    await table.update(increment(1))
    expect(await valuesOf(table)).toEqual({ ...SEED, 1: 1, 8: 1, 9: 0 })
    expect(wasted()).toEqual([])
  },
)

sampled(test, ['merge-on-read on v2', 'deletion vectors on Delta']).each(LAYOUTS)(
  'increments side by side are all counted, %s',
  async (_, properties) => {
    const { table, rival, strays } = await contested(properties)
    await Promise.all([table, rival, table, rival, table].map((each) => each.update(increment(1))))
    expect(await valuesOf(table)).toEqual({ ...SEED, 1: 5 })
    expect(await strays()).toEqual([])
  },
)

sampled(test, { oneIn: 3 }).each(ICEBERG_LAYOUTS)(
  'a file is found after another commit merged its manifest, %s',
  async (_, properties) => {
    const merging = { ...properties, 'commit.manifest.min-count-to-merge': '2' }
    const { table, rival, interpose, wasted, strays } = await contested(merging)
    await table.delete('id = 2')
    interpose(async () => {
      for (const id of [11, 12, 13]) await rival.update(increment(id))
    })
    await table.update(increment(1))
    expect(await valuesOf(table)).toEqual({ 1: 1, 3: 0, 11: 1, 12: 1, 13: 1 })
    expect([wasted(), await strays()]).toEqual([[], []])
  },
)

test.each(FORMATS)('the result is that of the run which landed, on %s', async (_, properties) => {
  const { table, rival, interpose } = await contested(properties)
  interpose(() => rival.append([row(4), row(5)]))
  expect(await table.delete('id > 2 AND id < 10')).toMatchObject({ committed: true, deletedRows: 3 })

  let theirs = null
  interpose(async () => {
    theirs = await rival.delete('id = 1')
  })
  const ours = await table.delete('id = 1')
  expect(ours).toMatchObject({ committed: false, deletedRows: 0, ...namesOf(theirs) })
})

test('a write to a branch conflicts only with that branch', async () => {
  const { table, rival } = await contested()
  await table.createBranch('b')
  const upsert = (v, action) => table.upsert(streamOf([row(1, v)], action), { on, branch: 'b' })
  await upsert(7, () => rival.update(increment(1)))
  await expect(upsert(20, () => rival.update(increment(1, { branch: 'b' })))).rejects.toMatchObject({
    code: 'COMMIT_CONFLICT',
  })
  expect([await valuesOf(table), await valuesOf(table, { ref: 'b' })]).toEqual([
    { ...SEED, 1: 1 },
    { ...SEED, 1: 8 },
  ])
})

test('a commit that was rolled back again is no conflict', async () => {
  const { table, rival } = await contested()
  const { snapshotId } = (await table.history()).at(-1)
  const source = streamOf([row(1, 7)], async () => {
    await rival.delete('true')
    await rival.rollbackToSnapshot(snapshotId)
  })
  await table.upsert(source, { on })
  expect(await valuesOf(table)).toEqual({ ...SEED, 1: 7 })
})

test('on Delta Lake a restore is one more commit, and does not undo a conflict', async () => {
  const { table, rival, strays } = await contested(DELTA)
  const source = streamOf([row(1, 7)], async () => {
    await rival.delete('true')
    await rival.restore({ version: 2 })
  })
  await expect(table.upsert(source, { on })).rejects.toMatchObject({
    code: 'COMMIT_CONFLICT',
    details: { version: 3 },
  })
  expect([await valuesOf(table), await strays()]).toEqual([SEED, []])
})

sampled(test, { oneIn: 3 }).each([
  ['a rename', (rival) => rival.renameColumn('part', 'area'), { area: 'a' }],
  ['a rename on Delta', (rival) => rival.renameColumn('part', 'area'), { area: 'a' }, DELTA_MAPPED],
  ['a widening on Delta', (rival) => rival.widenColumn('id', 'long'), { part: 'a' }, DELTA_MAPPED],
  ['a move on Delta', (rival) => rival.moveColumn('v', { first: true }), { part: 'a' }, DELTA],
  ['a switch to column mapping on Delta', allowEvolution, { part: 'a' }, DELTA],
  ['a new partition field', (rival) => rival.addPartitionField('bucket(4, id)'), { part: 'a' }],
])('a matching row that is appended after %s is seen', async (_, evolve, partition, properties) => {
  const { table, rival, interpose } = await contested(properties)
  interpose(async () => {
    await evolve(rival)
    await rival.append([{ id: 4, v: 0, ...partition }])
  })
  await table.update(increment('1 OR id = 4'))
  expect(await valuesOf(table)).toEqual({ ...SEED, 1: 1, 4: 1 })
})

sampled(test, { oneIn: 3 }).each(['id', 'bucket(4, id)', 'truncate(2, id)'])(
  'a matching row is seen though its column, partitioned by %s, was widened meanwhile',
  async (term) => {
    const { table, rival, interpose } = await contested()
    await table.addPartitionField(term)
    interpose(async () => {
      await rival.widenColumn('id', 'long')
      await rival.append([row(4)])
    })
    await table.update(increment('1 OR id = 4'))
    expect(await valuesOf(table)).toEqual({ ...SEED, 1: 1, 4: 1 })
  },
)

describe.each(EVOLVING_FORMATS)('on %s, replanning ends', (_, base) => {
  test.each([
    ['at the deadline', { 'commit.retry.total-timeout-ms': '600000' }],
    ['after the allowed retries', { 'commit.retry.num-retries': '2' }],
  ])('%s, with the last conflict', async (_, properties) => {
    const { table, rival, clock, strays } = await contested({ ...base, ...properties })
    let [runs, last] = [0, undefined]
    const error = await table
      .transaction(async (draft) => {
        await draft.update(increment(1))
        last = await rival.update(increment(2))
        if (++runs === 3) clock.time += 600_000
      })
      .catch((error) => error)
    expect(error).toMatchObject({ code: 'COMMIT_CONFLICT', details: selecting(last) })
    expect(await valuesOf(table)).toEqual({ ...SEED, 2: 3 })
    expect(await strays()).toEqual([])
  })

  test('at the deadline for a single operation too', async () => {
    const { table, rival, clock, interpose, strays } = await contested({
      ...base,
      'commit.retry.total-timeout-ms': '25000',
    })
    interpose(async () => {
      await rival.update(increment(2))
      clock.time += 10_000
    }, Infinity)
    await expect(table.update(increment(1))).rejects.toMatchObject({ code: 'COMMIT_RETRIES_EXHAUSTED' })
    // On Delta Lake the rival's second update first waits out our turn, which also uses up the time.
    expect(await valuesOf(table)).toEqual({ ...SEED, 2: isDelta(base) ? 2 : 3 })
    expect(await strays()).toEqual([])
  })

  test.each([
    ['ABORTED', (_, controller) => controller.abort()],
    ['UNKNOWN_COLUMN', ({ rival }) => rival.renameColumn('v', 'w')],
  ])('with %s, and leaves no file', async (code, spoil) => {
    const setup = await contested(base)
    const controller = new AbortController()
    let theirs = null
    setup.interpose(async () => {
      await setup.rival.delete('id = 2')
      await spoil(setup, controller)
      theirs = await setup.rival.history()
    })
    await expect(setup.table.update(increment(1, { signal: controller.signal }))).rejects.toMatchObject({
      code,
    })
    expect(await setup.table.history()).toEqual(theirs)
    expect(await setup.strays()).toEqual([])
  })
})
