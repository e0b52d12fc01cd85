import { beforeSwap } from '@firnlake/testkit/faults/watched-storage'
import {
  append,
  commitAsAnotherEngine,
  moveTo,
  NAME,
  onDisk,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { expect, test } from 'vitest'

const times = (items) => items.map(({ timestampMs }) => timestampMs)
const ascending = (numbers) => numbers.toSorted((a, b) => a - b)

test('timestamps never decrease when the clock goes back', async () => {
  const { catalog, rival, folder, clock } = await withTable()
  const a = await append(catalog, 'a')
  clock.time -= 3_600_000
  const b = await append(rival, 'b')
  clock.time -= 3_600_000
  await catalog.commit(NAME, moveTo(a))
  await catalog.commit(NAME, moveTo(b))

  const { snapshots, log, metadataLog, metadata } = onDisk(folder)
  expect(log).toHaveLength(4)
  for (const list of [times(snapshots), times(log), [...times(metadataLog), metadata.lastUpdatedMs]])
    expect(list).toEqual(ascending(list))
  const { history } = await catalog.loadTable(NAME)
  expect((await history.logEntryAt(metadata.lastUpdatedMs)).entry.snapshotId).toBe(b)
})

test("a commit is never logged before another engine's entry from a clock that runs ahead", async () => {
  const { catalog, folder, clock } = await withTable()
  await append(catalog, 'a')
  const ahead = clock.time + 30_000
  commitAsAnotherEngine(folder, (json) => {
    json['snapshot-log'][0]['timestamp-ms'] = ahead
  })
  await append(catalog, 'b')
  expect(onDisk(folder).log[1].timestampMs).toBeGreaterThanOrEqual(ahead)
})

test('a commit lies strictly between the times read before and after it', async () => {
  const { catalog, folder, clock } = await withTable()
  for (const label of ['a', 'b']) {
    const before = clock.now()
    await append(catalog, label)
    const { timestampMs } = onDisk(folder).log.at(-1)
    expect(timestampMs).toBeGreaterThan(before)
    expect(timestampMs).toBeLessThan(clock.now())
  }
})

test('a retry bears the time of the attempt that landed', async () => {
  const { catalog, rival, folder, storage, clock } = await withTable()
  const start = clock.time
  beforeSwap(storage, async () => {
    await append(rival, 'b')
    clock.time += 60_000
  })
  await append(catalog, 'a')
  expect(onDisk(folder).snapshots[1].timestampMs).toBeGreaterThanOrEqual(start + 60_000)
})
