import { diskFull, once } from '@firnlake/testkit/faults/watched-storage'
import { codeOf } from '@firnlake/testkit/fixtures/core-catalog'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { abortedAt, filesIn, keptTable, retained } from '@firnlake/testkit/fixtures/upkeep'
import { describe, expect, test } from 'vitest'

/** Snapshot `first` has row 1, in a file that nothing else needs. The head has row 2. */
async function overwritten() {
  const kept = await keptTable()
  const { snapshotId: first } = await kept.table.append([row(1)])
  await kept.table.overwrite([row(2)])
  /** Has `action` run just before we first read a file whose path holds the text. */
  function beforeReading(text, action) {
    const act = once(action)
    kept.storage.before = ({ method, target }) => method === 'read' && target.includes(text) && act()
  }
  return { ...kept, first, beforeReading }
}

describe.each([
  ['a tag', (table, snapshotId) => table.createTag('r', { snapshotId })],
  ['a branch', (table, snapshotId) => table.createBranch('r', { snapshotId })],
  ['a rollback', (table, snapshotId) => table.rollbackToSnapshot(snapshotId)],
  ['setCurrentSnapshot', (table, snapshotId) => table.setCurrentSnapshot(snapshotId)],
  [
    'a tag in a transaction',
    (table, snapshotId) => table.transaction((t) => t.createTag('r', { snapshotId })),
  ],
])('%s', (_, pin) => {
  test('that lands before the expiry keeps its snapshot whole', async () => {
    const { table, rival, first, interpose, everything } = await overwritten()
    interpose(() => pin(rival, first))
    expect((await table.vacuum(everything())).expiredSnapshots).not.toContain(first)
    expect([await idsOf(table, { snapshotId: first }), (await table.verify()).problems]).toEqual([[1], []])
  })

  test('that lands after the expiry fails, and changes nothing', async () => {
    const { table, rival, first, interpose, everything } = await overwritten()
    interpose(() => rival.expireSnapshots(everything()))
    expect(await codeOf(pin(table, first))).toBe('SNAPSHOT_NOT_FOUND')
    expect(await table.inspect.refs()).toMatchObject([{ name: 'main' }])
    expect([await idsOf(table), (await table.verify()).problems]).toEqual([[2], []])
  })
})

test('a cherry-pick that lands first keeps the files that it took', async () => {
  const { table, rival, first, interpose, everything } = await overwritten()
  await table.createBranch('side')
  const { snapshotId } = await table.append([row(3)], { branch: 'side' })
  await table.dropBranch('side')
  await table.append([row(4)])
  interpose(() => rival.cherryPick(snapshotId))
  expect((await table.vacuum(everything())).expiredSnapshots).toEqual(
    expect.arrayContaining([first, snapshotId]),
  )
  expect(await idsOf(table)).toEqual([2, 3, 4])
})

test('of two expiries the later finds nothing left', async () => {
  const { table, rival, interpose, everything, strays } = await overwritten()
  interpose(() => rival.expireSnapshots(everything()))
  expect(await table.expireSnapshots(everything())).toMatchObject({ expiredSnapshots: [], deletedFiles: [] })
  expect([await idsOf(table), await strays()]).toEqual([[2], []])
})

test.each([
  ['vacuum', (table, options) => table.vacuum(options)],
  ['verify', async (table) => expect((await table.verify()).problems).toEqual([])],
  ['an append', (table) => table.append([row(4)])],
])('%s goes on if the snapshot that it is about to read expires', async (_, call) => {
  const { table, rival, beforeReading, everything } = await overwritten()
  const { snapshotId: head } = await rival.append([row(2)])
  beforeReading(`snap-${head}`, async () => {
    await rival.overwrite([row(3)])
    await rival.expireSnapshots(everything())
  })
  await call(table, everything())
  expect([await idsOf(table, { where: 'id < 4' }), (await table.verify()).problems]).toEqual([[3], []])
})

test('files that are committed while orphans are being sought are kept', async () => {
  const { table, rival, beforeReading, everything } = await overwritten()
  beforeReading('snap-', () => rival.append([row(3)]))
  expect((await table.removeOrphanFiles(everything())).deletedFiles).toEqual([])
  expect(await idsOf(table)).toEqual([2, 3])
})

test('gc.enabled=false that lands first stops the expiry', async () => {
  const { table, rival, first, interpose, everything } = await overwritten()
  interpose(() => rival.updateProperties({ set: { 'gc.enabled': 'false' } }))
  expect(await codeOf(table.vacuum(everything()))).toBe('GC_DISABLED')
  expect(await idsOf(table, { snapshotId: first })).toEqual([1])
})

test('an expiry that cannot commit deletes nothing', async () => {
  const { table, home, interpose, everything } = await overwritten()
  const before = filesIn(home)
  interpose(() => Promise.reject(diskFull()))
  expect(await codeOf(table.vacuum(everything()))).toBe('STORAGE_FAILED')
  expect([filesIn(home), (await retained(table)).length]).toEqual([before, 2])
})

test('what an aborted expiry leaves is an orphan for the next vacuum', async () => {
  const { table, everything, strays } = await overwritten()
  const aborted = table.expireSnapshots({ ...everything(), ...abortedAt(1, 'reading snapshots') })
  expect(await codeOf(aborted)).toBe('ABORTED')
  expect([(await table.verify()).problems, (await strays()).length]).toEqual([[], 3])
  expect((await table.vacuum(everything())).deletedFiles).toHaveLength(3)
})
