import { existsSync, utimesSync } from 'node:fs'
import { localPath } from '@firnlake/model/storage/location'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { appendEach, DAY, keptTable, retained } from '@firnlake/testkit/fixtures/upkeep'
import { describe, expect, test } from 'vitest'

describe.each(['1', '2'])('on format version %s, a commit from a clock that ran ahead', (version) => {
  /** A table of ids 1, 2 and 3, the second of them dated a year on. */
  async function misdated() {
    const kept = await keptTable({ properties: { 'format-version': version } })
    const ids = await appendEach(kept.table, [1])
    kept.clock.time += 365 * DAY
    ids.push(...(await appendEach(kept.table, [2])))
    kept.clock.time -= 364 * DAY
    ids.push(...(await appendEach(kept.table, [3])))
    return { ...kept, ids }
  }

  test('keeps its place in the history', async () => {
    const { table, ids } = await misdated()
    expect((await table.history()).map(({ snapshotId }) => snapshotId)).toEqual(ids)
  })

  test('can be rolled back to, and the time before the rollback still reads', async () => {
    const { table, clock, ids } = await misdated()
    clock.time += 10 * DAY
    await table.expireSnapshots({ olderThan: new Date(clock.time), retainLast: 2, force: true })
    expect(await retained(table)).toEqual(ids.slice(1))
    await table.rollbackToSnapshot(ids[1])
    expect(await idsOf(table, { asOf: new Date(clock.time - DAY) })).toEqual([1, 2, 3])
  })
})

test('a metadata file that a wrong clock dated goes with the versions after it, and stops no later vacuum', async () => {
  const properties = {
    'write.metadata.previous-versions-max': '1',
    'write.metadata.delete-after-commit.enabled': 'false',
  }
  const { table, clock } = await keptTable({ properties })
  await appendEach(table, [1])
  clock.time += 30 * DAY
  await appendEach(table, [2])
  const misdated = localPath((await table.describe()).metadataLocation)
  utimesSync(misdated, new Date(clock.time), new Date(clock.time))
  clock.time -= 29 * DAY
  await appendEach(table, [3, 4, 5, 6])
  clock.time += 10 * DAY
  await table.vacuum()
  clock.time += 30 * DAY
  await table.vacuum()
  expect(existsSync(misdated)).toBe(false)
})
