import { Int32, Table, vectorFromArray } from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { exactRowsOf, idsOf } from '../fixtures/rows.js'
import { expectRefused, plainParquet, sharedTable } from '../fixtures/shared-table.js'
import { tempFolder } from '../fixtures/temp-folder.js'
import { sampled } from '../sweep.js'

const AUDIT = { branch: 'audit' }

/** Row 1 on main, and row 2 only on the branch `audit`. */
async function staged(definition = {}, options = {}) {
  const shared = await sharedTable({ id: 'int' }, definition)
  const { snapshotId: base } = await shared.table.append([{ id: 1 }])
  await shared.table.createBranch('audit')
  const { snapshotId: picked } = await shared.table.append([{ id: 2 }], { ...AUDIT, ...options })
  return { ...shared, base, picked }
}

describe('a fast-forward', () => {
  test('publishes all the commits of a branch at one moment', async () => {
    const { table, base } = await staged()
    const { snapshotId } = await table.delete('id = 1', AUDIT)
    const result = await table.fastForward('main', 'audit')
    expect(result).toMatchObject({ committed: true, snapshotId, previousSnapshotId: base })
    expect(await idsOf(table)).toEqual([2])
    expect((await table.inspect.history()).map((entry) => entry.snapshotId)).toEqual([base, snapshotId])
    expect(await table.fastForward('main', 'audit')).toMatchObject({ committed: false, snapshotId })
  })

  test('never drops a commit of main, even one that races it', async () => {
    const { table, other, race } = await staged()
    race(() => other.append([{ id: 3 }]))
    await expect(table.fastForward('main', 'audit')).rejects.toMatchObject({ code: 'NOT_AN_ANCESTOR' })
    expect(await idsOf(table)).toEqual([1, 3])
  })

  test('does not go backwards', async () => {
    const shared = await staged()
    await expectRefused(shared, (table) => table.fastForward('audit', 'main'), 'NOT_AN_ANCESTOR', '"audit"')
  })
})

describe('a cherry-pick', () => {
  test('moves main if the snapshot follows its head', async () => {
    const { table, picked } = await staged()
    expect(await table.cherryPick(picked)).toMatchObject({ committed: true, snapshotId: picked })
    expect(await table.history()).toHaveLength(2)
  })

  sampled(test, { oneIn: 3 }).each([1, 2, 3])(
    'adds just the files of its snapshot, in format version %d',
    async (version) => {
      const properties = { 'commit.manifest.min-count-to-merge': '2' }
      const { table, other, race } = await staged({ version, properties })
      const summary = { 'wap.id': 'job-7' }
      const { snapshotId } = await table.append([{ id: 3 }], { ...AUDIT, summary })
      await table.append([{ id: 4 }], AUDIT)
      await table.addPartitionField('id')
      race(() => other.append([{ id: 5 }]))
      await table.cherryPick(snapshotId)
      expect(await idsOf(table)).toEqual([1, 3, 5])
      expect(await idsOf(table, { ref: 'audit' })).toEqual([1, 2, 3, 4])
      expect((await table.history()).find(({ isCurrent }) => isCurrent).summary).toMatchObject({
        operation: 'append',
        'source-snapshot-id': String(snapshotId),
        'published-wap-id': 'job-7',
        'total-records': '3',
      })
    },
  )

  test('gives its rows ids that no other row of main has', async () => {
    const { table, picked } = await staged({ version: 3 })
    await table.append([{ id: 3 }])
    await table.cherryPick(picked)
    expect((await exactRowsOf(table, { select: ['id', '_row_id'] })).map((row) => row._row_id)).toEqual([
      0n,
      3n,
      2n,
    ])
  })

  test('brings back a commit that was rolled back, on any branch', async () => {
    const { table, base } = await staged()
    const { snapshotId } = await table.append([{ id: 3 }])
    await table.rollbackToSnapshot(base)
    await table.cherryPick(snapshotId, AUDIT)
    expect([await idsOf(table), await idsOf(table, { ref: 'audit' })]).toEqual([[1], [1, 2, 3]])
  })

  test("carries its write's txn version, so that the write is not repeated on main", async () => {
    const txn = { appId: 'loader', version: 7 }
    const { table } = await staged({}, { txn: { appId: 'unpicked', version: 1 } })
    const { snapshotId } = await table.append([{ id: 3 }], { ...AUDIT, txn })
    await table.cherryPick(snapshotId)
    await table.append([{ id: 3 }], { txn })
    expect(await idsOf(table)).toEqual([1, 3])
    expect(await table.txnVersion('unpicked')).toBeNull()
  })

  test('lands once when two writers pick the same snapshot', async () => {
    const { table, other, race, picked } = await staged()
    await table.append([{ id: 3 }])
    race(() => other.cherryPick(picked))
    await expect(table.cherryPick(picked)).rejects.toMatchObject({ code: 'COMMIT_CONFLICT' })
    expect(await idsOf(table)).toEqual([1, 2, 3])
  })

  test('is refused for an ancestor, and for an audit id that has been published', async () => {
    const summary = { 'wap.id': 'job-7' }
    const shared = await staged({}, { summary })
    const { table, base, picked } = shared
    const { snapshotId: rerun } = await table.append([{ id: 2 }], { ...AUDIT, summary })
    await table.cherryPick(picked)
    for (const id of [base, picked, rerun])
      await expectRefused(shared, () => table.cherryPick(id), 'COMMIT_CONFLICT', 'already')
  })

  test('is refused for a file that main holds already', async () => {
    const shared = await staged()
    const { table } = shared
    const file = plainParquet(
      `${tempFolder()}/a.parquet`,
      new Table({ id: vectorFromArray([9], new Int32()) }),
    )
    const { snapshotId } = await table.addFiles([file], AUDIT)
    await table.addFiles([file])
    await expectRefused(shared, () => table.cherryPick(snapshotId), 'COMMIT_CONFLICT', file)
  })

  test('is refused for a delete once main has moved on', async () => {
    const shared = await staged()
    const { snapshotId } = await shared.table.delete('id = 1', AUDIT)
    await expectRefused(shared, (table) => table.cherryPick(snapshotId), 'UNSUPPORTED_FEATURE', 'a delete')
  })
})
