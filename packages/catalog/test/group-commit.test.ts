import { beforeSwap, diskFull } from '@firnlake/testkit/faults/watched-storage'
import {
  append,
  codeOf,
  ids,
  labels,
  moveTo,
  NAME,
  onDisk,
  stageAppend,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { SWEEP } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'

const stageAll = (catalog, names) => Promise.all(names.map((label) => stageAppend(catalog, label)))
const commitAll = (catalog, operations) => operations.map((operation) => catalog.commit(NAME, operation))

test('concurrent appends share one swap, each with its own snapshot, and the log gets the last', async () => {
  const { catalog, folder } = await withTable()
  const operations = await stageAll(catalog, ['a', 'b', 'c'])
  const results = await Promise.all(commitAll(catalog, operations))
  const [a, b, c] = ids(operations)

  const { snapshots, log, metadataLog, metadata } = onDisk(folder)
  expect(metadataLog).toHaveLength(1)
  expect(snapshots.map((each) => [each.snapshotId, each.parentId, each.sequenceNumber])).toEqual([
    [a, undefined, 1],
    [b, a, 2],
    [c, b, 3],
  ])
  expect(snapshots.map(({ summary }) => summary['total-records'])).toEqual(['1', '2', '3'])
  expect(metadata.lastSequenceNumber).toBe(3)
  expect(ids(log)).toEqual([c])
  expect(results.map(({ after }) => after.metadata.currentSnapshotId)).toEqual([a, b, c])
  expect(await (await catalog.loadTable(NAME)).history.snapshots()).toEqual(snapshots)
  expect(await labels(folder)).toEqual(['a', 'b', 'c'])
})

test("one member's failure to write is its own", async () => {
  const { catalog, folder, storage } = await withTable()
  const operations = await stageAll(catalog, ['a', 'b', 'c'])
  storage.before = ({ method, target }) => {
    if (method === 'write' && target.includes(`snap-${operations[1].snapshotId}`)) throw diskFull()
  }
  const codes = await Promise.all(commitAll(catalog, operations).map(codeOf))
  expect(codes).toEqual([undefined, 'STORAGE_FAILED', undefined])
  expect(await labels(folder)).toEqual(['a', 'c'])
  expect(await strayFiles(folder)).toEqual([])
})

test('a failed flush fails the group, since a second one would prove nothing', async () => {
  const { catalog, folder, storage } = await withTable()
  const operations = await stageAll(catalog, ['a', 'b', 'c'])
  storage.before = ({ method, target }) => {
    if (method === 'flush' && target.some((file) => file.endsWith('/b.parquet'))) throw diskFull()
  }
  const codes = await Promise.all(commitAll(catalog, operations).map(codeOf))
  expect(codes).toEqual(Array(3).fill('STORAGE_FAILED'))
  expect(await labels(folder)).toEqual([])
  expect(await strayFiles(folder)).toEqual([])
})

test("one member's abort is its own", async () => {
  const { catalog, folder } = await withTable()
  const operations = await stageAll(catalog, ['a', 'b', 'c'])
  const controllers = operations.map(() => new AbortController())
  const commits = operations.map((each, at) => catalog.commit(NAME, each, { signal: controllers[at].signal }))
  controllers[0].abort()
  expect(await Promise.all(commits.map(codeOf))).toEqual(['ABORTED', undefined, undefined])
  expect(await labels(folder)).toEqual(['b', 'c'])
  expect(await strayFiles(folder)).toEqual([])
})

test('an abort that comes once the swap has landed deletes nothing', async () => {
  const { catalog, folder, database } = await withTable()
  const controller = new AbortController()
  database.afterCommit = () => controller.abort()
  await catalog.commit(NAME, await stageAppend(catalog, 'a'), { signal: controller.signal })
  expect(await labels(folder)).toEqual(['a'])
})

test('a group that loses a race keeps its order, ahead of those that came later', async () => {
  const { catalog, rival, folder, storage } = await withTable()
  const [a, b, late] = await stageAll(catalog, ['a', 'b', 'late'])
  const others = {}
  beforeSwap(storage, async () => {
    others.late = catalog.commit(NAME, late)
    others.winner = await append(rival, 'rival')
  })
  await Promise.all(commitAll(catalog, [a, b]))
  await others.late
  expect(ids(onDisk(folder).snapshots)).toEqual([others.winner, ...ids([a, b, late])])
  expect(await labels(folder)).toEqual(['a', 'b', 'late', 'rival'])
  expect(await strayFiles(folder)).toEqual([])
})

test('a rollback among appends keeps its place, and has a swap and a log entry of its own', async () => {
  const { catalog, folder } = await withTable()
  const first = await append(catalog, 'first')
  const [a, b, c] = await stageAll(catalog, ['a', 'b', 'c'])
  await Promise.all(commitAll(catalog, [a, b, moveTo(first), c]))
  expect(ids(onDisk(folder).log)).toEqual([first, b.snapshotId, first, c.snapshotId])
  expect(await labels(folder)).toEqual(['c', 'first'])
})

test('a burst too large for one swap lands whole, through manifest merges', SWEEP, async () => {
  const { catalog, folder } = await withTable()
  const names = Array.from({ length: 270 }, (_, at) => String(1000 + at))
  const operations = await stageAll(catalog, names)
  await Promise.all(commitAll(catalog, operations))
  expect(ids(onDisk(folder).snapshots)).toEqual(ids(operations))
  expect(onDisk(folder).log).toHaveLength(2)
  expect(await labels(folder)).toEqual(names)
})
