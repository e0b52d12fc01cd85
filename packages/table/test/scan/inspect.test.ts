import { statSync } from 'node:fs'
import { localPath } from '@firnlake/model/storage/location'
import { sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const sizeOf = (path) => statSync(localPath(path)).size

/** Two appends of two partitions each, and then a delete file for row 1. */
async function filled(version = 2) {
  const shared = await sharedTable(
    { id: 'long', kind: 'string', geo: { struct: { x: 'double' } } },
    { version, partitionBy: ['kind'], properties: { 'write.delete.mode': 'merge-on-read' } },
  )
  const { table, storage } = shared
  const commits = [
    await table.append([
      { id: 1, kind: 'a', geo: { x: Number.NaN } },
      { id: 2, kind: 'a', geo: { x: -1.5 } },
      { id: 3, kind: 'a' },
      { id: 4, kind: 'b' },
    ]),
    await table.append([{ id: 5, kind: 'b' }, { id: 6 }]),
    await table.delete('id = 1'),
  ]
  storage.calls.length = 0
  const opened = () =>
    new Set(storage.targets('read').filter((path) => /\.(parquet|puffin)$/.test(path))).size
  return { table, opened, ids: commits.map(({ snapshotId }) => snapshotId) }
}

test('an empty table has nothing to list', async () => {
  const { table } = await sharedTable({ id: 'int' })
  for (const call of ['snapshots', 'history', 'refs', 'manifests', 'files', 'partitions'])
    expect(await table.inspect[call](), call).toEqual([])
  expect(await table.scan().explain()).toMatchObject({ snapshotId: null, filesToRead: 0, filesSkipped: 0 })
})

test('snapshots list each commit once, and history each time that one became current', async () => {
  const { table, ids } = await filled()
  await table.rollbackToSnapshot(ids[1])
  const snapshots = await table.inspect.snapshots()
  expect(snapshots).toMatchObject([
    { snapshotId: ids[0], parentId: null, sequenceNumber: 1, operation: 'append', isCurrent: false },
    { snapshotId: ids[1], parentId: ids[0], schemaId: 0, summary: { 'total-records': '6' }, isCurrent: true },
    { snapshotId: ids[2], operation: 'delete', manifestList: expect.stringContaining(`snap-${ids[2]}`) },
  ])
  const history = await table.inspect.history()
  expect(history.map(({ snapshotId, isCurrentAncestor }) => [snapshotId, isCurrentAncestor])).toEqual([
    [ids[0], true],
    [ids[1], true],
    [ids[2], false],
    [ids[1], true],
  ])
  expect(history[0].madeCurrentAt).toEqual(snapshots[0].timestamp)
})

test('manifests have their counts and partition ranges', async () => {
  const { table, ids } = await filled()
  const manifests = await table.inspect.manifests()
  const manifest = (index, content, addedFiles, kind) => ({
    path: manifests[index].path,
    sizeInBytes: sizeOf(manifests[index].path),
    ...{ content, specId: 0, addedSnapshotId: ids[2 - index], sequenceNumber: 3 - index },
    ...{ addedFiles, existingFiles: 0, deletedFiles: 0, partitions: { kind } },
  })
  expect(manifests).toEqual([
    manifest(0, 'deletes', 1, { lower: 'a', upper: 'a', containsNull: false }),
    manifest(1, 'data', 2, { lower: 'b', upper: 'b', containsNull: true }),
    manifest(2, 'data', 2, { lower: 'a', upper: 'b', containsNull: false }),
  ])
})

test.each([2, 3])('files of format version %d have their metrics, and none is opened', async (version) => {
  const { table, opened, ids } = await filled(version)
  const files = await table.inspect.files()
  expect(files).toHaveLength(5)
  expect(files[0]).toMatchObject({
    ...{ content: 'data', format: 'parquet', partition: { kind: 'a' }, recordCount: 3, snapshotId: ids[0] },
    sizeInBytes: sizeOf(files[0].path),
    firstRowId: version === 3 ? 0n : null,
    columns: {
      id: { valueCount: 3, nullCount: 0, nanCount: null, lower: 1n, upper: 3n },
      'geo.x': { valueCount: 3, nullCount: 1, nanCount: 1, lower: -1.5, upper: -1.5 },
    },
  })
  expect(files[4]).toMatchObject({
    content: 'position-deletes',
    format: version === 3 ? 'puffin' : 'parquet',
    referencedDataFile: files[0].path,
    sequenceNumber: 3,
  })
  expect(opened()).toBe(0)
})

test('partitions sum up their live files, now or in the past', async () => {
  const { table, ids } = await filled()
  await table.delete('kind IS NULL')
  const summed = async (at) =>
    (await table.inspect.partitions(at)).map((each) => [
      each.partition.kind,
      [each.recordCount, each.fileCount, each.deleteRecordCount, each.deleteFileCount].join(' '),
    ])
  expect(Object.fromEntries(await summed())).toEqual({ a: '3 1 1 1', b: '2 2 0 0' })
  expect(await summed({ snapshotId: ids[1] })).toEqual([
    ['a', '3 1 0 0'],
    ['b', '2 2 0 0'],
    [null, '1 1 0 0'],
  ])
  await expect(summed({ snapshotID: ids[1] })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
})

test("metrics go by the names in the snapshot's schema", async () => {
  const { table, ids } = await filled()
  await table.renameColumn('id', 'key')
  await table.dropColumn('geo')
  const names = async (at) => Object.keys((await table.inspect.files(at))[0].columns)
  expect(await names()).toEqual(['key', 'kind'])
  expect(await names({ snapshotId: ids[0] })).toEqual(['id', 'kind', 'geo.x'])
})

describe('count', () => {
  sampled(test, { oneIn: 3 }).each([
    [2, "kind = 'b'", 2, 0],
    [2, 'kind IS NULL OR id >= 4', 3, 0],
    [2, 'id > 100', 0, 0],
    [2, undefined, 5, 2],
    [3, undefined, 5, 0],
    [3, 'id >= 3', 4, 2],
  ])('in version %d, where %s, is %d from %d opened files', async (version, where, count, files) => {
    const { table, opened } = await filled(version)
    expect([await table.scan({ where }).count(), opened()]).toEqual([count, files])
  })
})

test.each([
  [undefined, { manifestsRead: 3, manifestsSkipped: 0, filesSkipped: 0, filesToRead: 4, rowsInFiles: 6 }],
  [
    "kind = 'a'",
    { manifestsSkipped: 1, filesInSkippedManifests: 2, filesSkippedByPartition: 1, deleteFilesToRead: 1 },
  ],
  ['id = 5', { manifestsSkipped: 0, filesSkippedByBounds: 3, filesToRead: 1, deleteFilesToRead: 0 }],
  ["kind = 'z'", { manifestsRead: 0, manifestsSkipped: 3, filesSkipped: 4, bytesInFiles: 0 }],
])('explain says what a scan where %s skips, and opens no file', async (where, expected) => {
  const { table, opened, ids } = await filled()
  const explanation = await table.scan({ where }).explain()
  expect(explanation).toMatchObject({ snapshotId: ids[2], ...expected })
  expect([explanation.filesToRead + explanation.filesSkipped, opened()]).toEqual([4, 0])
})
