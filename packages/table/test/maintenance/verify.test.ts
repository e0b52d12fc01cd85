import { appendFileSync, copyFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { localPath } from '@firnlake/model/storage/location'
import { once } from '@firnlake/testkit/faults/watched-storage'
import { codeOf, commitAsAnotherEngine, query } from '@firnlake/testkit/fixtures/core-catalog'
import { row } from '@firnlake/testkit/fixtures/rivals'
import {
  abortedAt,
  addStatistics,
  appendEach,
  dataPaths,
  fingerprint,
  keptTable,
  MERGE_ON_READ,
  range,
  tableIn,
} from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'

/** Three snapshots. Only the first needs the file `old`; the head has `data` and a deletion vector. */
async function sound() {
  const kept = await keptTable({ properties: { 'format-version': '3', ...MERGE_ON_READ } })
  const { table } = kept
  const { snapshotId: first } = await table.append([row(1)])
  const [old] = await dataPaths(table)
  await table.overwrite(range(500).map((id) => row(id, id)))
  const { snapshotId: head } = await table.delete('id = 3')
  const [{ path, deletes }] = await table.scan().plan()
  const files = {
    old,
    data: localPath(path),
    vector: localPath(deletes[0].path),
    manifest: localPath((await table.inspect.manifests())[0].path),
    list: localPath((await table.inspect.snapshots()).at(-1).manifestList),
  }
  return { ...kept, files, first, head }
}

const overwriteAt = (offset) => (path) => {
  const bytes = readFileSync(path)
  const start = offset < 0 ? bytes.length + offset : offset
  writeFileSync(path, bytes.fill(0xff, start, start + 4))
}
const cut = (path) => truncateSync(path, 30)
const found = ({ problems }) => problems.map(({ file, snapshotId }) => [localPath(file), snapshotId])

test('a sound table has no problem, and stays as it is', async () => {
  const { table, home } = await sound()
  const [before, progress] = [fingerprint(home), []]
  expect(
    await table.verify({ deep: true, onProgress: ({ done, total }) => progress.push([done, total]) }),
  ).toEqual({
    ok: true,
    problems: [],
    checkedSnapshots: 3,
    checkedFiles: 7,
  })
  expect([fingerprint(home), progress.at(-1)]).toEqual([before, [3, 3]])
  expect(await codeOf(table.verify(abortedAt(1)))).toBe('ABORTED')
})

sampled(test, { oneIn: 3 }).each([
  ['data', 'is missing', rmSync],
  ['data', 'is cut short', cut],
  ['data', 'has grown', (path) => appendFileSync(path, 'x')],
  ['data', 'has a damaged footer', overwriteAt(-8)],
  ['old', 'is missing', rmSync],
  ['vector', 'is missing', rmSync],
  ['vector', 'has damaged bits', overwriteAt(30)],
  ['manifest', 'is missing', rmSync],
  ['manifest', 'is cut short', cut],
  ['list', 'is missing', rmSync],
  ['list', 'is damaged', overwriteAt(-8)],
])('the %s file %s', async (kind, _, damage) => {
  const { table, files, first, head } = await sound()
  damage(files[kind])
  const result = await table.verify()
  expect([result.ok, found(result)]).toEqual([false, [[files[kind], kind === 'old' ? first : head]]])
})

test('every problem is reported, not only the first', async () => {
  const { table, files, folder, home, head } = await sound()
  const statistics = join(home, 'metadata', 'a.stats')
  addStatistics(folder, [[head, statistics]])
  const gone = [files.data, files.old, statistics]
  for (const path of gone) rmSync(path)
  expect(found(await table.verify()).map(([path]) => path)).toEqual(gone)
})

test('statistics that expire during the check are no problem', async () => {
  const { table, rival, storage, folder, home, first, everything } = await sound()
  addStatistics(folder, [[first, join(home, 'metadata', 'a.stats')]])
  const expire = once(() => rival.expireSnapshots(everything()))
  storage.before = ({ target }) => target.includes('snap-') && expire()
  expect((await table.verify()).problems).toEqual([])
})

test('only a deep check finds a damaged page', async () => {
  const { table, files, head } = await sound()
  overwriteAt(4)(files.data)
  expect([found(await table.verify()), found(await table.verify({ deep: true }))]).toEqual([
    [],
    [[files.data, head]],
  ])
})

test('a manifest with other counts than its list records', async () => {
  const { table } = await keptTable()
  await table.append([row(1)])
  await table.append([row(2), row(3)])
  const [newer, older] = (await table.inspect.manifests()).map(({ path }) => localPath(path))
  copyFileSync(newer, older)
  expect((await table.verify()).problems).toMatchObject([{ message: expect.stringContaining('addedRows') }])
})

test.each([
  ['total-records of 9', ({ snapshots }) => Object.assign(snapshots[0].summary, { 'total-records': '9' })],
  [
    'total-delete-files of 2',
    ({ snapshots }) => Object.assign(snapshots[0].summary, { 'total-delete-files': '2' }),
  ],
  [
    '"lost" points at snapshot 1',
    ({ refs }) => Object.assign(refs, { lost: { 'snapshot-id': 1, type: 'tag' } }),
  ],
])('metadata that has %s', async (words, edit) => {
  const { table, folder } = await keptTable()
  await table.append([row(1)])
  commitAsAnotherEngine(folder, edit)
  expect((await table.verify()).problems).toMatchObject([{ message: expect.stringContaining(words) }])
})

sampled(test, { oneIn: 3 }).each([
  'DELETE FROM firnlake_snapshots WHERE position = 0',
  "UPDATE firnlake_snapshots SET snapshot = replace(snapshot, 'append', 'delete')",
  "UPDATE firnlake_snapshots SET snapshot = '{' WHERE position = 0",
  'UPDATE firnlake_snapshots SET parent_id = NULL',
  'UPDATE firnlake_snapshots SET timestamp_ms = 1',
  'UPDATE firnlake_snapshot_log SET timestamp_ms = 1 WHERE position = 0',
  "DELETE FROM firnlake_refs WHERE name = 'r'",
  `UPDATE firnlake_index SET metadata = replace(metadata, '"part"', '"trap"')`,
])('the index disagrees after %s, and the remedy works', async (statement) => {
  const { table, folder, close } = await keptTable()
  await appendEach(table, [1, 2])
  await table.createTag('r')
  await close()
  query(folder, statement)
  const { problems } = await (await tableIn(folder)).verify()
  expect(problems).toMatchObject([{ message: expect.stringContaining('DROP TABLE firnlake_index') }])
  query(folder, 'DROP TABLE firnlake_index')
  expect((await (await tableIn(folder)).verify()).problems).toEqual([])
})
