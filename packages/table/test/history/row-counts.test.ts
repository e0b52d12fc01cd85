import { DELTA, FORMATS, inFormat, writesOf } from '@firnlake/testkit/fixtures/formats'
import { seededRandom } from '@firnlake/testkit/fixtures/random'
import { contested, LAYOUTS, row } from '@firnlake/testkit/fixtures/rivals'
import { POSITION_DELETES } from '@firnlake/testkit/fixtures/row-changes'
import { deleteByKey, keptTable, range, SCHEMA } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const countsOf = (entry) => [entry.insertedRows, entry.updatedRows, entry.deletedRows, entry.netRows]
const latest = async (table) => countsOf((await table.history()).at(-1))
const rows = (ids) => ids.map((id) => row(id))

/** Random writes. Each changes the set `ids` as it does the table, and gives its inserts, updates and deletes. */
function randomWrites(random, ids, catalog) {
  const someIds = () => [...new Set(random.several(1, 6, () => 1 + random.below(20)))]
  const add = (some) => some.filter((id) => !ids.has(id) && ids.add(id)).length
  const remove = (matches) => [...ids].filter((id) => matches(id) && ids.delete(id)).length
  const upserted = (some) => {
    const inserted = add(some)
    return [inserted, some.length - inserted, 0]
  }
  // A write that would leave every row as it was makes no commit, so each has a new value.
  let v = 0
  const run = (table, text) => catalog.sql(text, [], { tables: { t: table } })
  return {
    async append(table) {
      const fresh = someIds().filter((id) => !ids.has(id))
      await table.append(rows(fresh))
      return [add(fresh), 0, 0]
    },
    async delete(table, some = someIds()) {
      await table.delete(`id IN (${some})`)
      return [0, 0, remove((id) => some.includes(id))]
    },
    async deleteWholeFiles(table) {
      await table.delete("part = 'b'")
      return [0, 0, remove((id) => id > 10)]
    },
    async update(table, some = someIds()) {
      await table.update({ set: { v: ++v }, where: `id IN (${some})` })
      return [0, some.filter((id) => ids.has(id)).length, 0]
    },
    async upsert(table, some = someIds()) {
      await table.upsert(
        some.map((id) => row(id, ++v)),
        { on: ['id'] },
      )
      return upserted(some)
    },
    async overwrite(table, some = someIds()) {
      await table.overwrite(rows(some), { where: `id IN (${some}) OR id % 7 = 0` })
      const deleted = remove((id) => some.includes(id) || id % 7 === 0)
      return [add(some), 0, deleted]
    },
    async replacePartitions(table, some = someIds()) {
      await table.replacePartitions(rows(some))
      const deleted = remove((id) => some.some((other) => row(other).part === row(id).part))
      return [add(some), 0, deleted]
    },
    async sqlMerge(table, some = someIds()) {
      const source = rows(some).map(({ id, part }) => `(${id}, '${part}', ${++v})`)
      await run(
        table,
        `MERGE INTO t USING (VALUES ${source}) s(id, part, v) ON t.id = s.id WHEN MATCHED AND s.id % 2 = 0 THEN DELETE
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
      )
      const goes = some.filter((id) => ids.has(id) && id % 2 === 0)
      const [inserted, updated] = upserted(some.filter((id) => !goes.includes(id)))
      return [inserted, updated, remove((id) => goes.includes(id))]
    },
    async sqlDelete(table, rest = random.below(5)) {
      await run(table, `DELETE FROM t WHERE id IN (SELECT * FROM range(${rest}, 21, 5))`)
      return [0, 0, remove((id) => id % 5 === rest)]
    },
    async optimize(table) {
      await table.optimize()
      return [0, 0, 0]
    },
  }
}

const total = (counts) =>
  range(3).map((at) => counts.reduce((sum, each) => sum + (each[at] ?? Number.NaN), 0))

sampled(test, { oneIn: 2 }).each(LAYOUTS)(
  'history has the counts of a plain model: %s',
  async (layout, properties) => {
    const seed = `${process.env.FIRNLAKE_SEED ?? 1} ${layout}`
    const [random, ids] = [seededRandom(seed), new Set()]
    const { table, catalog } = await keptTable({ properties, partitionBy: ['part'] })
    const writes = randomWrites(random, ids, catalog)
    const names = Object.keys(writes)
    const steps = {
      ...writes,
      transaction: () =>
        table.transaction(async (draft) => {
          const [first, second] = random.several(2, 2, () => writes[random.pick(names)])
          return total([await first(draft), await second(draft)])
        }),
      async replace() {
        const definition = inFormat({ schema: SCHEMA, properties, partitionBy: ['part'] })
        await catalog.createTable('db.t', { ...definition, replace: true, data: rows([1, 2, 11]) })
        const deleted = ids.size
        ids.clear()
        for (const id of [1, 2, 11]) ids.add(id)
        return [3, 0, deleted]
      },
    }
    for (const name of [...range(25).map(() => random.pick(Object.keys(steps))), ...Object.keys(steps)]) {
      const [before, rowsBefore] = [(await table.history()).length, ids.size]
      const expected = await steps[name](table)
      const commits = (await table.history()).slice(before)
      const net = commits.reduce((sum, { netRows }) => sum + (netRows ?? Number.NaN), 0)
      expect([...total(commits.map(countsOf)), net], `${name}, seed ${seed}`).toEqual([
        ...expected,
        ids.size - rowsBefore,
      ])
      expect(await table.scan().count()).toBe(ids.size)
    }
  },
)

test('an append stores no counts of its own', async () => {
  const { table } = await keptTable()
  const ownMembers = ({ summary }) => Object.keys(summary).filter((key) => key.startsWith('firnlake.'))
  expect(ownMembers(await table.append(rows([1, 2])))).toEqual([])
  expect(ownMembers(await table.upsert(rows([3]), { on: ['id'] }))).toEqual([])
  expect((await table.delete('id = 1')).summary['firnlake.rows']).toBe('+0 ~0 -1')
})

test('a delete does not count rows that a rival may have deleted first', async () => {
  const { table, rival, interpose } = await contested(POSITION_DELETES)
  interpose(() => rival.append([row(4)]))
  await table.delete('id = 11', { isolation: 'snapshot' })
  expect(await latest(table)).toEqual([0, 0, 1, -1])
  interpose(() => rival.delete('id = 1'))
  await table.delete('id <= 2', { isolation: 'snapshot' })
  expect(await latest(table)).toEqual([0, 0, null, null])
})

test('equality deletes are no count of rows', async () => {
  const { table } = await keptTable()
  await table.append(rows([1, 2, 3]))
  await deleteByKey(table, rows([1, 8, 9]))
  expect(await latest(table)).toEqual([0, 0, null, null])
  await table.delete('true')
  expect(await latest(table)).toEqual([0, 0, 2, -2])
})

test('a restore on Delta has the counts that follow from the commits that it undoes', async () => {
  const { table } = await keptTable({ properties: DELTA })
  const { version } = await table.append(rows(range(10)))
  await table.delete('id < 3')
  await table.optimize({ sortBy: ['id'] })
  await table.delete('id = 5')
  const restored = await table.restore({ version })
  expect(await latest(table)).toEqual([4, 0, 0, 4])
  await table.update({ set: { v: 1 }, where: 'id < 2' })
  const again = await table.restore({ version: restored.version })
  expect(await latest(table)).toEqual([0, 2, 0, 0])
  // These could be two rows or three.
  await table.append(rows([20, 21]))
  await table.delete('id IN (1, 2, 20)')
  await table.restore({ version: again.version })
  expect(await latest(table)).toEqual([null, null, null, 1])
})

test('a cherry-pick keeps the counts, message and author of its snapshot', async () => {
  const { table } = await keptTable()
  await table.append(rows([1]))
  await table.createBranch('audit')
  const { snapshotId } = await table.append(rows([2, 3]), { branch: 'audit', message: 'late', author: 'ada' })
  await table.append(rows([4]))
  await table.cherryPick(snapshotId)
  expect((await table.history()).at(-1)).toMatchObject({ insertedRows: 2, message: 'late', author: 'ada' })
})

test.each([
  ['Delta Lake', POSITION_DELETES],
  ['Iceberg', { 'delta.enableDeletionVectors': 'true' }],
])('a table that is converted to %s starts with its live rows', async (_, properties) => {
  const { table, catalog } = await keptTable({ properties })
  await table.append(rows(range(10)))
  await table.delete('id < 3')
  await catalog.convertTable('db.t', 'db.copy')
  expect(await latest(await catalog.loadTable('db.copy'))).toEqual([7, 0, 0, 7])
})

describe.each(FORMATS)('a message and an author on %s', (format, properties) => {
  const notesOf = async (table) => (await writesOf(table)).map(({ message, author }) => [message, author])

  test('go with any write', async () => {
    const { table, catalog } = await keptTable({ properties })
    const calls = {
      append: (note) => table.append(rows([1, 2, 3]), note),
      delete: (note) => table.delete('id = 1', note),
      update: (note) => table.update({ set: { v: 1 }, ...note }),
      upsert: (note) => table.upsert(rows([2]), { on: ['id'], ...note }),
      overwrite: (note) => table.overwrite(rows([1]), note),
      transaction: (note) => table.transaction((draft) => draft.append(rows([5])), note),
      optimize: (note) => table.optimize(note),
      async writer(note) {
        await using writer = table.writer({ on: ['id'], ...note })
        await writer.write(rows([5, 6]))
      },
      sql: (note) => catalog.sql('INSERT INTO db.t FROM db.t', [], note),
      replace: (note) =>
        catalog.createTable(
          'db.t',
          inFormat({ schema: SCHEMA, properties, replace: true, data: rows([1]), ...note }),
        ),
    }
    for (const [message, call] of Object.entries(calls)) await call({ message, author: 'Åda' })
    // The writer's own compaction has no message.
    const notes = (await notesOf(table)).filter(([message]) => message !== null)
    expect(notes).toEqual(Object.keys(calls).map((name) => [name, 'Åda']))
    expect((await table.history()).find(({ message }) => message === 'writer')).toMatchObject({
      insertedRows: 1,
      updatedRows: 1,
    })
  })

  test('stay apart from the summary, whatever they look like', async () => {
    const { table } = await keptTable({ properties })
    await table.append(rows([1]), { message: '{"job":"7"}' })
    await table.append(rows([2]), { message: 'two\nlines', summary: { job: '8', message: 'mine' } })
    await table.append(rows([3]), { summary: { job: '9' } })
    expect((await writesOf(table)).map(({ message, summary }) => [message, summary.job])).toEqual([
      ['{"job":"7"}', undefined],
      ['two\nlines', '8'],
      [null, '9'],
    ])
  })

  test("of a transaction's writes are all kept", async () => {
    const { table } = await keptTable({ properties })
    const body = async (draft) => {
      await draft.append(rows([1, 2]))
      await draft.delete('id = 1', { message: 'a test row' })
    }
    await table.transaction(body, { message: 'nightly', author: 'cron' })
    const messages = format === 'delta' ? ['nightly; a test row'] : ['nightly', 'a test row']
    expect(await notesOf(table)).toEqual(messages.map((message) => [message, 'cron']))
  })

  test('are refused if they are too long or no text', async () => {
    const { table } = await keptTable({ properties })
    for (const [note, problem] of [
      [{ message: 'x'.repeat(1001) }, /at most 1000 characters/],
      [{ author: 'x'.repeat(201) }, /at most 200 characters/],
      [{ message: 7 }, /text/],
      [{ message: '🧊'.slice(0, 1) }, /valid Unicode/],
    ]) {
      await expect(table.append(rows([1]), note)).rejects.toThrow(problem)
      await expect(table.transaction(() => {}, note)).rejects.toThrow(problem)
      expect(() => table.writer(note)).toThrow(problem)
    }
    await table.append(rows([1]), { message: '🧊'.repeat(1000) })
    expect(await notesOf(table)).toEqual([['🧊'.repeat(1000), null]])
  })
})
