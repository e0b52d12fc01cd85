import { sql } from '@firnlake/firnlake'
import { goBack } from '@firnlake/testkit/fixtures/formats'
import { contested, LAYOUTS, row, valuesOf } from '@firnlake/testkit/fixtures/rivals'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const where = 'id IN (1, 4)'
const isTarget = ({ id }) => id === 1 || id === 4
const others = (rows) => rows.filter((each) => !isTarget(each))
const raised = (rows, by) => rows.map((each) => (isTarget(each) ? row(each.id, each.v + by) : each))

// Each has a call, and what that does to a list of rows. Row 1 exists and row 4 does not.
const OPERATIONS = {
  delete: [(table, options) => table.delete(where, options), others],
  update: [
    (table, options) => table.update({ set: { v: sql`v + 1` }, where, ...options }),
    (rows) => raised(rows, 1),
  ],
  upsert: [
    (table, options) => table.upsert([row(1, 7), row(4, 7)], { on: ['id'], ...options }),
    (rows) => [...others(rows), row(1, 7), row(4, 7)],
  ],
  merge: [
    (table, options) =>
      table.merge([row(1, 8), row(4, 8)], {
        on: ['id'],
        whenMatched: { update: { v: sql`target.v + source.v` } },
        ...options,
      }),
    (rows) => raised(rows, 8),
  ],
  overwrite: [
    (table, options) => table.overwrite([row(1, 9)], { where, ...options }),
    (rows) => [...others(rows), row(1, 9)],
  ],
  replacePartitions: [
    (table, options) => table.replacePartitions([row(5, 9)], options),
    (rows) => [...rows.filter(({ part }) => part === 'b'), row(5, 9)],
  ],
}

const adding = (added) => [(rival) => rival.append([added]), (rows) => [...rows, added]]
const deleting = (gone) => [
  (rival) => rival.delete(`id = ${gone}`),
  (rows) => rows.filter(({ id }) => id !== gone),
]
const updating = (id) => [
  (rival) => rival.update({ set: { v: 50 }, where: `id = ${id}` }),
  (rows) => rows.map((each) => (each.id === id ? row(id, 50) : each)),
]
const onlyB = (rows) => rows.filter(({ part }) => part === 'b')

// What does no harm is tried at the stricter level, and what does at the laxer.
const RIVALS = [
  ['an append elsewhere', 'serializable', 'stands', adding(row(14))],
  ['a delete elsewhere', 'serializable', 'stands', deleting(12)],
  ['an update elsewhere', 'serializable', 'stands', updating(12)],
  ['an append of a matching row', 'snapshot', 'stands', adding(row(4, 50))],
  ['an append of a matching row', 'serializable', 'replans', adding(row(4, 50))],
  ['a delete in its file', 'snapshot', 'replans', deleting(2)],
  ['an update of its row', 'snapshot', 'replans', updating(1)],
  ['the removal of its file', 'snapshot', 'replans', [(rival) => rival.delete("part = 'a'"), onlyB]],
  ['a rollback', 'snapshot', 'replans', [goBack, onlyB]],
]

const SEED_ROWS = [1, 2, 3, 11, 12, 13].map((id) => row(id))
const inOrder = (rows) => rows.toSorted((a, b) => a.id - b.id || a.v - b.v)

describe.each(LAYOUTS)('%s', (layout, properties) => {
  describe.each(Object.entries(OPERATIONS))('%s', (operation, [run, ours]) => {
    sampled(test, { oneIn: RIVALS.length }).each(RIVALS)(
      'against %s, at %s isolation, %s',
      async (name, isolation, verdict, [commit, theirs]) => {
        const { table, rival, start, interpose, wasted, strays } = await contested(properties)
        interpose(() => commit(rival, start))
        await run(table, { isolation })

        // Position delete files add up, so two deletes from one data file can both stand.
        const addsUp =
          layout === 'merge-on-read on v2' && operation === 'delete' && name === 'a delete in its file'
        const replans = verdict === 'replans' && !addsUp
        const expected = replans ? ours(theirs(SEED_ROWS)) : theirs(ours(SEED_ROWS))
        expect(inOrder(await table.scan().toArray())).toEqual(inOrder(expected))
        expect(wasted().length > 0).toBe(replans)
        expect(await strays()).toEqual([])
      },
    )
  })
})

sampled(test, { oneIn: 3 }).each(LAYOUTS)(
  'of two deletes of one row, only one counts it: %s',
  async (_, properties) => {
    const { table, rival, interpose } = await contested(properties)
    const counts = []
    const remove = async (from) => counts.push((await from.delete('id = 1')).deletedRows)
    interpose(() => remove(rival))
    await remove(table)
    expect(counts).toEqual([1, 0])
  },
)

sampled(test, { oneIn: 3 }).each(Object.entries(OPERATIONS))(
  '%s replans after an upgrade, and writes no position delete file to v3',
  async (_, [run, ours]) => {
    const { table, rival, interpose, strays } = await contested(LAYOUTS[1][1])
    interpose(() => rival.upgradeFormatVersion(3))
    await run(table, { isolation: 'snapshot' })
    expect(inOrder(await table.scan().toArray())).toEqual(inOrder(ours(SEED_ROWS)))
    const files = await table.inspect.files()
    expect(files.filter(({ content, format }) => content !== 'data' && format !== 'puffin')).toEqual([])
    expect(await strays()).toEqual([])
  },
)

sampled(test, { oneIn: 3 }).each([
  ['delete', 'delete', { 2: 0, 3: 0, 4: 50 }, { 2: 0, 3: 0 }],
  ['update', 'update', { 1: 1, 2: 0, 3: 0, 4: 50 }, { 1: 1, 2: 0, 3: 0, 4: 51 }],
  ['upsert', 'merge', { 1: 7, 2: 0, 3: 0, 4: [7, 50] }, { 1: 7, 2: 0, 3: 0, 4: 7 }],
  ['merge', 'merge', { 1: 8, 2: 0, 3: 0, 4: 50 }, { 1: 8, 2: 0, 3: 0, 4: 58 }],
  ['overwrite', 'delete', { 1: 9, 2: 0, 3: 0, 4: 50 }, { 1: 9, 2: 0, 3: 0 }],
  ['replacePartitions', 'delete', { 4: 50, 5: 9 }, { 5: 9 }],
])(
  '%s takes its level from write.%s.isolation-level, unless an option gives one',
  async (name, key, lax, strict) => {
    const outcome = async (properties, options) => {
      const { table, rival, interpose } = await contested(properties)
      interpose(() => rival.append([row(4, 50)]))
      await OPERATIONS[name][0](table, options)
      return valuesOf(table, { where: "part = 'a'" })
    }
    const properties = { [`write.${key}.isolation-level`]: 'snapshot' }
    expect(await outcome({}, {})).toEqual(strict)
    expect(await outcome(properties, {})).toEqual(lax)
    expect(await outcome(properties, { isolation: 'serializable' })).toEqual(strict)
  },
)

sampled(test, { oneIn: 3 }).each(Object.entries(OPERATIONS))(
  '%s takes its level from delta.isolationLevel, unless an option gives one',
  async (_, [run, ours]) => {
    const outcome = async (level, options, [commit]) => {
      const { table, rival, interpose } = await contested({ 'delta.isolationLevel': level })
      interpose(() => commit(rival))
      await run(table, options)
      return inOrder(await table.scan().toArray())
    }
    const appending = adding(row(4, 50))
    const merging = [(rival) => rival.upsert([row(4, 50)], { on: ['id'] })]
    const [lax, strict] = [appending[1](ours(SEED_ROWS)), ours(appending[1](SEED_ROWS))].map(inOrder)
    expect(await outcome('Serializable', {}, appending)).toEqual(strict)
    expect(await outcome('SnapshotIsolation', {}, merging)).toEqual(lax)
    // This level lets in only the rows of a commit that read nothing.
    expect(await outcome('WriteSerializable', {}, appending)).toEqual(lax)
    expect(await outcome('WriteSerializable', {}, merging)).toEqual(strict)
    expect(await outcome('WriteSerializable', { isolation: 'serializable' }, appending)).toEqual(strict)
  },
)
