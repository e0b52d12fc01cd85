import { describe, expect, test } from 'vitest'
import { naming } from '../fixtures/errors.js'
import { DELTA, EVOLVING_FORMATS, FORMATS, inFormat, positionOf, selecting } from '../fixtures/formats.js'
import { counts, MODES, tableWith } from '../fixtures/row-changes.js'
import { idsOf, rowsOf, times } from '../fixtures/rows.js'
import { sampled } from '../sweep.js'

const schema = { id: 'int not null', name: 'string' }
const row = (id, name = `name ${id}`) => ({ id, name })
const rows = (length) => times(length, (id) => row(id))

sampled(describe, { oneIn: 2 }).each(MODES)('with %s', (_, properties) => {
  test('a bad update is undone after later commits and a compaction, and so is the revert', async () => {
    const { table, traceless } = await tableWith({ schema, properties }, rows(4))
    const bad = await table.update({ set: { name: null }, where: 'id < 2' })
    await table.append([row(4)])
    await table.delete('id = 3')
    await table.optimize()
    const spoilt = await rowsOf(table)

    const preview = await traceless(() => table.revert(selecting(bad), { on: ['id'], dryRun: true }))
    expect(preview).toMatchObject({ ...counts({ updated: 2 }), committed: false, conflicts: [] })
    const revert = await table.revert(positionOf(bad), { on: ['id'], author: 'ops' })
    expect(revert).toMatchObject(counts({ updated: 2 }))
    expect(await rowsOf(table)).toEqual([row(0), row(1), row(2), row(4)])
    expect((await table.history()).at(-1)).toMatchObject({
      message: expect.stringMatching(new RegExp(`^Revert \\w+ ${positionOf(bad)}$`)),
      author: 'ops',
      updatedRows: 2,
    })

    await table.revert(positionOf(revert))
    expect(await rowsOf(table)).toEqual(spoilt)
  })

  test('later changes to the same rows stop it, and are shown', async () => {
    const { table, traceless } = await tableWith({ schema, properties }, rows(4))
    const bad = await table.merge([row(0, 'bad'), row(1, 'bad'), row(2, 'drop')], {
      on: ['id'],
      whenMatched: [{ where: "source.name = 'drop'", delete: true }, { update: '*' }],
    })
    const mend = await table.update({ set: { name: 'mended' }, where: 'id IN (1, 3)' })
    await table.append([row(8)])
    const again = await table.append([row(2, 'again'), row(9)])
    const error = await traceless(() => table.revert(positionOf(bad), { on: ['id'] }))
    expect(error).toMatchObject(naming('REVERT_CONFLICT', 'changed 2 of the same rows'))
    expect(error.details.conflicts.toSorted((a, b) => a.row.id - b.row.id)).toEqual([
      { type: 'update', row: row(1, 'mended'), before: row(1, 'bad'), changedColumns: ['name'] },
      { type: 'insert', row: row(2, 'again') },
    ])
    expect(error.details.conflictingCommits).toEqual([again, mend].map(positionOf))
    for (const commit of [...error.details.conflictingCommits, positionOf(bad)])
      await table.revert(commit, { on: ['id'] })
    expect(await rowsOf(table)).toEqual([...rows(4), row(8)])
  })
})

describe.each(FORMATS)('on %s', (_, properties) => {
  test('an append is undone without writing a data file, and only once', async () => {
    const { table } = await tableWith({ schema, properties })
    const first = await table.append(rows(150))
    await table.append([row(200)])
    const { summary } = await table.revert(positionOf(first))
    expect(summary['added-data-files']).toBeUndefined()
    expect(await idsOf(table)).toEqual([200])
    const again = await table.revert(positionOf(first), { dryRun: true })
    expect([again.conflicts.length, again.conflictCount]).toEqual([100, 150])
  })

  test('of two reverts of one delete at once, one brings the rows back', async () => {
    const lax = { 'write.delete.isolation-level': 'snapshot' }
    const { table } = await tableWith({ schema, properties: { ...properties, ...lax } }, rows(3))
    const bad = await table.delete('id = 1')
    const outcomes = await Promise.allSettled(times(2, () => table.revert(positionOf(bad))))
    expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual(['REVERT_CONFLICT', undefined])
    expect(await idsOf(table)).toEqual([0, 1, 2])
  })

  test('a job that was reverted and run again keeps its rows', async () => {
    const { table } = await tableWith({ schema, properties })
    const first = positionOf(await table.append(rows(2)))
    await table.revert(first)
    await expect(table.revert(first)).rejects.toThrow('undone already')
    const again = positionOf(await table.append(rows(2)))
    await expect(table.revert(first)).rejects.toMatchObject(
      naming('REVERT_CONFLICT', `First revert ${again},`),
    )
  })

  test('a row that came back and was then updated does not come back twice', async () => {
    const { table } = await tableWith({ schema, properties }, rows(2))
    const bad = positionOf(await table.delete('id = 0'))
    await (table.format === 'delta' ? table.restore({ version: bad - 1 }) : table.revert(bad))
    await table.update({ set: { name: 'new' }, where: 'id = 0' })
    await expect(table.revert(bad)).rejects.toMatchObject({ code: 'REVERT_CONFLICT' })
  })

  test("a transaction's own write is never taken for the commit before it", async () => {
    const { table } = await tableWith({ schema, properties }, rows(2))
    await table
      .transaction(async (draft) => draft.revert(positionOf(await draft.append([row(2)]))))
      .catch((error) => expect([table.format, error.code]).toEqual(['delta', 'INVALID_ARGUMENT']))
    expect(await idsOf(table)).toEqual([0, 1])
  })

  test('a compaction has nothing to undo', async () => {
    const { table } = await tableWith({ schema, properties }, [row(1)], [row(2)])
    await table.optimize({ minInputFiles: 2 })
    const result = await table.revert(positionOf((await table.history()).at(-1)))
    expect(result).toMatchObject({ ...counts({}), committed: false })
  })

  test('a transaction undoes several commits at once', async () => {
    const { table } = await tableWith({ schema, properties }, rows(3))
    const commits = [await table.update({ set: { name: 'a' } }), await table.delete('id = 0')]
    await table.transaction(async (draft) => {
      for (const commit of commits.toReversed()) await draft.revert(positionOf(commit))
    })
    expect(await rowsOf(table)).toEqual(rows(3))
  })

  test('rows are not cut to the columns of a replacement', async () => {
    const { table, catalog } = await tableWith({ schema, properties }, rows(3))
    const bad = await table.delete('id = 0')
    const definition = inFormat({ schema: { ...schema, other: 'int' }, properties })
    const next = await catalog.createTable('db.t', { ...definition, replace: true })
    const replacement = (await next.history()).at(-1)
    for (const commit of [bad, replacement])
      await expect(next.revert(positionOf(commit))).rejects.toThrow(/replaced/)
  })

  test('bad arguments name the cause', async () => {
    const { table } = await tableWith({ schema, properties })
    const commit = positionOf(await table.append(rows(1)))
    for (const [given, error] of [
      [[], naming('INVALID_ARGUMENT', "table's history")],
      [[{ ref: 'main' }], naming('INVALID_ARGUMENT', 'no option "ref"')],
      [[12345], { code: 'SNAPSHOT_NOT_FOUND' }],
      [[commit, { dryrun: true }], naming('INVALID_ARGUMENT', 'dryRun')],
      [[commit, { on: ['key'] }], naming('UNKNOWN_COLUMN', 'db.t')],
    ])
      await expect(table.revert(...given)).rejects.toMatchObject(error)
    expect(await idsOf(table)).toEqual([0])
  })
})

test.each(EVOLVING_FORMATS)("on %s, rows come back in today's columns", async (_, properties) => {
  const { table } = await tableWith(
    { schema: { ...schema, old: 'int' }, properties },
    times(3, (id) => ({ ...row(id), old: 1 })),
  )
  const bad = await table.overwrite([{ ...row(0, 'bad'), old: 2 }], { where: 'id < 2' })
  await table.renameColumn('name', 'title')
  await table.dropColumn('old')
  await table.widenColumn('id', 'long')
  await table.addColumn('added', 'int')
  await table.optimize({ minInputFiles: 1 })
  await table.revert(positionOf(bad))
  expect(await rowsOf(table)).toEqual(
    times(3, (id) => ({ id: BigInt(id), title: `name ${id}`, added: null })),
  )
})

describe('on Iceberg', () => {
  test("it undoes a branch's commit on that branch alone", async () => {
    const { table } = await tableWith({ schema }, rows(2))
    await table.createBranch('audit')
    const { snapshotId } = await table.delete('id = 0', { branch: 'audit' })
    await expect(table.revert(snapshotId)).rejects.toMatchObject(naming('NOT_AN_ANCESTOR', 'another branch'))
    await table.revert(snapshotId, { branch: 'audit' })
    expect([await idsOf(table), await idsOf(table, { ref: 'audit' })]).toEqual([
      [0, 1],
      [0, 1],
    ])
  })

  test('it refuses a commit whose parent has expired', async () => {
    const { table } = await tableWith({ schema }, rows(2))
    const { snapshotId } = await table.delete('id = 0')
    await table.expireSnapshots({ olderThan: new Date(Date.now() + 1000), force: true })
    await expect(table.revert(snapshotId)).rejects.toMatchObject(naming('SNAPSHOT_EXPIRED', 'just before it'))
  })

  test('it refuses a replacement whose predecessor has expired', async () => {
    const { catalog } = await tableWith({ schema }, rows(2))
    const table = await catalog.createTable('db.t', { schema, replace: true, data: [row(5)] })
    await table.expireSnapshots({ olderThan: new Date(Date.now() + 1000), force: true })
    const [{ snapshotId }] = await table.history()
    await expect(table.revert(snapshotId)).rejects.toMatchObject({ code: 'SNAPSHOT_EXPIRED' })
  })

  test("it undoes a writer's upsert, which left equality deletes", async () => {
    const { table } = await tableWith({ schema }, rows(3))
    const writer = table.writer({ on: ['id'] })
    await writer.write([row(1, 'bad'), row(5)])
    await writer.close()
    const [, upsert] = await table.history()
    expect(await table.revert(upsert.snapshotId, { on: ['id'] })).toMatchObject(
      counts({ updated: 1, deleted: 1 }),
    )
    expect(await rowsOf(table)).toEqual(rows(3))
  })
})

describe('a dry run raises what the revert would', () => {
  async function refuses(table, commit, code, options = {}) {
    const attempt = (dryRun) =>
      table.revert(positionOf(commit), { ...options, dryRun }).catch((error) => error)
    const [dry, real] = [await attempt(true), await attempt(false)]
    expect([dry.code, real.code]).toEqual([code, code])
    expect(dry.message).toBe(real.message)
  }

  test('on an append-only Delta table, unless rows only come back', async () => {
    const { table } = await tableWith({ schema, properties: DELTA }, rows(2))
    const [deleted, appended] = [await table.delete('id = 0'), await table.append([row(5)])]
    await table.updateProperties({ set: { 'delta.appendOnly': 'true' } })
    await refuses(table, appended, 'APPEND_ONLY')
    for (const dryRun of [true, false])
      expect(await table.revert(positionOf(deleted), { dryRun })).toMatchObject({ insertedRows: 1 })
  })

  test('on a tag', async () => {
    const { table } = await tableWith({ schema })
    const commit = await table.append(rows(1))
    await table.createTag('v1')
    await refuses(table, commit, 'INVALID_ARGUMENT', { branch: 'v1' })
  })

  test.each(FORMATS)('on %s, through a handle that only reads', async (_, properties) => {
    const { table, catalog } = await tableWith({ schema, properties })
    const commit = await table.append(rows(1))
    const [view] = await catalog.readView(['db.t'])
    await refuses(view, commit, 'READ_ONLY')
  })

  test('for a row that the table can no longer hold', async () => {
    const { table } = await tableWith({ schema: { id: 'decimal(2,1)' } }, [{ id: '-9.9' }])
    const commit = await table.delete('true')
    await table.addPartitionField('truncate(10, id)')
    await refuses(table, commit, 'VALUE_OUT_OF_RANGE')
  })
})

test.each(FORMATS)('on %s, a map in another order is no conflict', async (_, properties) => {
  const { table } = await tableWith({ schema: { id: 'int', tags: { map: ['string', 'int'] } }, properties })
  const tagged = (...keys) => ({ id: 1, tags: new Map(keys.map((key) => [key, key.length])) })
  await table.append([tagged('a', 'bb')])
  const bad = await table.overwrite([tagged('a', 'ccc')])
  await table.overwrite([tagged('ccc', 'a')])
  const options = { on: ['id'], dryRun: true }
  expect(await table.revert(positionOf(bad), options)).toMatchObject({ conflictCount: 0 })
  await table.revert(positionOf(bad))
  expect(await rowsOf(table)).toEqual([tagged('a', 'bb')])
})
