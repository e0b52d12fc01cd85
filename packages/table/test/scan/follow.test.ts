import { commitForeign } from '@firnlake/testkit/fixtures/foreign-files'
import { DELTA, FORMATS, namesOf, positionOf, writesOf } from '@firnlake/testkit/fixtures/formats'
import { tableWith } from '@firnlake/testkit/fixtures/row-changes'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { describe, expect, test } from 'vitest'

const schema = { id: 'int' }
const pollMs = 1

/** The changes of a feed's next commit, as signed ids. */
async function nextIds(feed) {
  const { value } = await feed.next()
  return (await value.changes.toArray()).map(({ type, row }) => (type === 'insert' ? row.id : -row.id))
}

describe.each(FORMATS)('%s', (format, properties) => {
  test("gives the commits so far, and then another connection's as they land", async () => {
    const { table, folder } = await tableWith({ schema, properties }, [{ id: 1 }, { id: 2 }])
    const other = await (await openTestCatalog(folder)).catalog.loadTable('db.t')
    const feed = table.follow({ pollMs })
    expect(await nextIds(feed)).toEqual([1, 2])

    const waiting = feed.next()
    await other.update({ set: { id: 3 }, where: 'id = 1' })
    await other.delete('id = 2')
    const update = (await writesOf(table))[1]
    expect((await waiting).value).toMatchObject({
      ...namesOf(update),
      timestamp: update.timestamp,
      operation: format === 'delta' ? 'UPDATE' : 'overwrite',
    })
    expect(await nextIds(feed)).toEqual([-2])
    // A commit's changes can still be read after later ones.
    expect(await nextIds({ next: () => waiting })).toEqual([-1, 3])
  })

  test('waits for the first commit of an empty table', async () => {
    const { table } = await tableWith({ schema, properties })
    const waiting = nextIds(table.follow({ pollMs }))
    await table.append({ id: 1 })
    expect(await waiting).toEqual([1])
  })

  test('resumes after a position that was saved as text', async () => {
    const { table, folder } = await tableWith({ schema, properties }, { id: 1 }, { id: 2 }, { id: 3 })
    let saved = ''
    for await (const commit of table.follow()) {
      saved = String(positionOf(commit))
      break
    }
    const { catalog } = await openTestCatalog(folder)
    const feed = (await catalog.loadTable('db.t')).follow({ from: saved })
    expect([await nextIds(feed), await nextIds(feed)]).toEqual([[2], [3]])
  })

  test('takes on a new column', async () => {
    const { table } = await tableWith({ schema, properties }, { id: 1 })
    const feed = table.follow({ pollMs })
    await feed.next()
    await table.append({ id: 2, ok: true }, { mergeSchema: true })
    expect(await (await feed.next()).value.changes.toArray()).toMatchObject([{ row: { id: 2, ok: true } }])
  })

  test('reports that another table has taken the name', async () => {
    const { table, catalog } = await tableWith({ schema, properties }, { id: 1 })
    const feed = table.follow({ pollMs })
    await feed.next()
    await catalog.dropTable('db.t')
    await catalog.createTable('db.t', { schema })
    await expect(feed.next()).rejects.toMatchObject({ code: 'TABLE_REPLACED' })
  })

  test.each([
    ['while it waits', []],
    ['between commits', [{ id: 2 }]],
  ])('ends with an abort %s', async (_, more) => {
    const { table } = await tableWith({ schema, properties }, { id: 1 }, ...more)
    const controller = new AbortController()
    const feed = table.follow({ pollMs: 3_600_000, signal: controller.signal })
    await feed.next()
    if (more.length > 0) controller.abort()
    const outcome = feed.next().catch((error) => error)
    await table.history()
    controller.abort()
    expect(await outcome).toMatchObject({ code: 'ABORTED' })
  })
})

test('gives each snapshot of a transaction, and passes over compactions', async () => {
  const { table, core } = await tableWith({ schema })
  await table.transaction(async (draft) => {
    await draft.append([{ id: 1 }, { id: 2 }])
    await draft.delete('id = 1')
  })
  await commitForeign(core, { summary: { operation: 'replace' } })
  await table.append({ id: 3 })
  const feed = table.follow()
  expect([await nextIds(feed), await nextIds(feed), await nextIds(feed)]).toEqual([[1, 2], [-1], [3]])
})

test('keeps to its branch and its filter', async () => {
  const { table } = await tableWith({ schema }, { id: 1 })
  await table.createBranch('audit')
  await table.append({ id: 2 })
  await table.append([{ id: 3 }, { id: 4 }], { branch: 'audit' })
  const feed = table.follow({ branch: 'audit', where: 'id IN (2, 3)' })
  expect([await nextIds(feed), await nextIds(feed)]).toEqual([[], [3]])
})

test.each([
  ['alone', async () => {}],
  ['with a commit after it', (table) => table.append({ id: 3 })],
])('reports a rollback past its position, %s', async (_, afterwards) => {
  const { table } = await tableWith({ schema }, { id: 1 }, { id: 2 })
  const [first, second] = (await table.history()).map(({ snapshotId }) => snapshotId)
  const feed = table.follow({ from: first, pollMs })
  await feed.next()
  await table.rollbackToSnapshot(first)
  await afterwards(table)
  const reported = { code: 'NOT_AN_ANCESTOR', details: { table: 'db.t', snapshotId: second } }
  await expect(feed.next()).rejects.toMatchObject(reported)
  await expect(table.follow({ from: second }).next()).rejects.toMatchObject(reported)
})

test('goes on after a rollback of commits that it had not seen', async () => {
  const { table } = await tableWith({ schema }, { id: 1 })
  const feed = table.follow({ pollMs })
  const { snapshotId } = (await feed.next()).value
  await table.append({ id: 2 })
  await table.rollbackToSnapshot(snapshotId)
  await table.append({ id: 3 })
  expect(await nextIds(feed)).toEqual([3])
})

test.each([
  [{ from: 1n }, 'SNAPSHOT_EXPIRED'],
  [{ to: 1n }, 'INVALID_ARGUMENT'],
  [{ pollMs: 0 }, 'INVALID_ARGUMENT'],
  [{ branch: 'nope' }, 'REF_NOT_FOUND'],
  [{ where: 'id =' }, 'INVALID_FILTER'],
  [{ select: ['nope'] }, 'UNKNOWN_COLUMN'],
])('%o is an error before the first commit is given', async (options, code) => {
  const { table } = await tableWith({ schema }, { id: 1 })
  await expect(table.follow(options).next()).rejects.toMatchObject({ code })
})

test('on Delta Lake a transaction and a restore are one commit each, and what changes no row is passed over', async () => {
  const { table } = await tableWith({ schema, properties: DELTA })
  const feed = table.follow({ pollMs })
  await table.transaction(async (draft) => {
    await draft.append([{ id: 1 }, { id: 2 }])
    await draft.delete('id = 1')
  })
  await table.append({ id: 3 })
  expect([await nextIds(feed), await nextIds(feed)]).toEqual([[2], [3]])
  await table.optimize()
  await table.addColumn('n', 'int')
  await table.restore({ version: 1 })
  expect(await nextIds(feed)).toEqual([-3])
})
