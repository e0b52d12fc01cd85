import { beforeSwap } from '@firnlake/testkit/faults/watched-storage'
import { expect, test } from 'vitest'
import { listenTo, writtenTable } from '../support/writers.js'

const durationMs = expect.any(Number)

test("an Iceberg commit's retries, waits and landing are published", async () => {
  const { table, storage, rival } = await writtenTable({}, { data: [{ id: 0 }] })
  const other = await rival()
  const [commits, retries, waits] = ['commit', 'retry', 'wait'].map((name) => listenTo(`firnlake:${name}`))
  beforeSwap(storage, () => other.append({ id: 0 }))
  const { snapshotId } = await table.delete('id = 0')
  await table.addColumn('n', 'int')
  await table.delete('id = 5')
  expect(commits.slice(1)).toEqual([
    { table: 'db.t', snapshotId, operation: 'delete', attempts: 3, durationMs },
    { table: 'db.t', operation: null, attempts: 1, durationMs },
  ])
  expect(retries).toEqual([
    { table: 'db.t', reason: 'lost-race', failedAttempts: 1 },
    { table: 'db.t', reason: 'conflict', failedAttempts: 2 },
  ])
  expect(waits).toContainEqual({ table: 'db.t', reason: 'turn', durationMs })
})

test('appends that share a swap each publish their own snapshot', async () => {
  const { table } = await writtenTable({})
  const commits = listenTo('firnlake:commit')
  const results = await Promise.all([0, 1, 2, 3].map((id) => table.append({ id })))
  const idsOf = (each) => each.map(({ snapshotId }) => snapshotId).sort()
  expect(idsOf(commits)).toEqual(idsOf(results))
})
