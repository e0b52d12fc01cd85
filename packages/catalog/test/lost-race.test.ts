import { beforeSwap } from '@firnlake/testkit/faults/watched-storage'
import {
  allFiles,
  append,
  codeOf,
  ids,
  labels,
  NAME,
  onDisk,
  query,
  schema,
  stageAppend,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { expect, test } from 'vitest'

/** Has the rival win the next races. It ignores turns, as another engine would. */
function loseRaces({ storage, rival, folder }, times, also = undefined) {
  const winners = []
  const win = async () => {
    query(folder, 'DELETE FROM firnlake_turns')
    winners.push(await append(rival, `rival${winners.length}`))
    also?.()
  }
  beforeSwap(storage, win, times)
  return winners
}

test('a retry keeps its snapshot id, data file and manifest, and deletes what the lost attempts wrote', async () => {
  const setup = await withTable()
  const { catalog, folder, storage } = setup
  const operation = await stageAppend(catalog, 'a')
  const staged = storage.targets('write')
  storage.calls.length = 0
  const winners = loseRaces(setup, 2)
  await catalog.commit(NAME, operation)

  const written = storage.targets('write')
  const attempt = [
    expect.stringContaining(`/snap-${operation.snapshotId}-`),
    expect.stringMatching(/\.json$/),
  ]
  expect(staged).toHaveLength(2)
  expect(written).toEqual([...attempt, ...attempt, ...attempt])
  expect(storage.targets('delete').sort()).toEqual(written.slice(0, 4).sort())

  const { snapshots } = onDisk(folder)
  expect(ids(snapshots)).toEqual([...winners, operation.snapshotId])
  expect(snapshots[2]).toMatchObject({
    parentId: winners[1],
    sequenceNumber: 3,
    summary: { 'total-records': '3' },
  })
  expect(await labels(folder)).toEqual(['a', 'rival0', 'rival1'])
  expect(await strayFiles(folder)).toEqual([])
})

test('manifests merged by a lost attempt are deleted, and those that they came from are not', async () => {
  const setup = await withTable({ 'commit.manifest.min-count-to-merge': '3' })
  const { catalog, folder, storage } = setup
  for (const label of ['a', 'b']) await append(catalog, label)
  loseRaces(setup, 1)
  await append(catalog, 'c')
  expect(storage.targets('delete')).toContainEqual(expect.stringMatching(/-m1\.avro$/))
  expect(await labels(folder)).toEqual(['a', 'b', 'c', 'rival0'])
  expect(await strayFiles(folder)).toEqual([])
})

test('by default no count of lost races ends a commit', async () => {
  const setup = await withTable()
  loseRaces(setup, 20)
  await append(setup.catalog, 'a')
  expect(await labels(setup.folder)).toHaveLength(21)
})

test.each([
  [0, 1, 'COMMIT_RETRIES_EXHAUSTED'],
  [2, 2, undefined],
  [2, 3, 'COMMIT_RETRIES_EXHAUSTED'],
])('commit.retry.num-retries=%i with %i lost races ends in %s', async (retries, losses, code) => {
  const setup = await withTable({ 'commit.retry.num-retries': String(retries) })
  const { catalog, folder } = setup
  loseRaces(setup, losses)
  expect(await codeOf(append(catalog, 'a'))).toBe(code)
  expect((await labels(folder)).includes('a')).toBe(code === undefined)
  expect(await strayFiles(folder)).toEqual([])
  expect(query(folder, 'SELECT * FROM firnlake_turns')).toEqual([])
})

test('retries end at commit.retry.total-timeout-ms', async () => {
  const setup = await withTable({ 'commit.retry.total-timeout-ms': '25000' })
  const winners = loseRaces(setup, 10, () => {
    setup.clock.time += 10_000
  })
  await expect(append(setup.catalog, 'a')).rejects.toMatchObject({
    code: 'COMMIT_RETRIES_EXHAUSTED',
    message: expect.stringContaining('total-timeout-ms'),
  })
  expect(winners).toHaveLength(3)
})

test('an abort between attempts ends the commit and deletes its files', async () => {
  const setup = await withTable()
  const { catalog, folder } = setup
  const controller = new AbortController()
  loseRaces(setup, 1, () => controller.abort())
  const commit = catalog.commit(NAME, await stageAppend(catalog, 'a'), { signal: controller.signal })
  expect(await codeOf(commit)).toBe('ABORTED')
  expect(await labels(folder)).toEqual(['rival0'])
  expect(await strayFiles(folder)).toEqual([])
})

test('a true conflict is final, and deletes the files', async () => {
  const setup = await withTable()
  const { catalog, folder } = setup
  const start = await append(catalog, 'a')
  const inner = await stageAppend(catalog, 'b')
  let plans = 0
  const plan = async (table, attempt) => {
    plans++
    const { updates } = await inner.plan(table, attempt)
    return { updates, requirements: [{ type: 'assert-ref-snapshot-id', ref: 'main', snapshotId: start }] }
  }
  loseRaces(setup, 1)
  expect(await codeOf(catalog.commit(NAME, { files: inner.files, plan }))).toBe('COMMIT_CONFLICT')
  expect(plans).toBe(2)
  expect(await labels(folder)).toEqual(['a', 'rival0'])
  expect(await strayFiles(folder)).toEqual([])
})

test('a retry never lands in another table that has taken the name', async () => {
  const { catalog, rival, folder, storage } = await withTable()
  beforeSwap(storage, async () => {
    await rival.dropTable(NAME)
    await rival.createTable(NAME, { schema })
  })
  expect(await codeOf(append(catalog, 'a'))).toBe('TABLE_REPLACED')
  expect(await labels(folder)).toEqual([])
  expect(allFiles(folder).filter((file) => !file.endsWith('.json'))).toEqual([])
})
