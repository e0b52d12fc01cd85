import { dataFile, newTable } from '@firnlake/testkit/fixtures/metadata'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { SWEEP } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import {
  LocalStorage,
  memoryHistory,
  partitioningOf,
  prepareSnapshot,
  readManifest,
  readManifestList,
  StagedFiles,
  systemRuntime,
  TableDraft,
} from '../src/index.js'

const storage = new LocalStorage({ durable: false })
const MERGE_AT_5 = { 'commit.manifest.min-count-to-merge': '5' }
const upTo = (count) => Array.from({ length: count }, (_, i) => i)

/** Appends one file of three rows at a time, and reads back every snapshot's manifest list. */
async function appendMany(count, properties) {
  const { metadata } = newTable({ p: 'int' }, { location: tempFolder(), partitionBy: ['p'], properties })
  const history = memoryHistory({ snapshots: [], log: [], refs: new Map() })
  let draft = TableDraft.of({ name: 't', metadataLocation: '/none', metadata, history }, 2000)
  for (const i of upTo(count)) {
    const files = new StagedFiles(storage)
    const file = dataFile(`/f${i}`, { partition: [i] })
    const append = await prepareSnapshot(draft, [file], { files, runtime: systemRuntime })
    draft = await draft.apply(await append.plan(draft, { timestampMs: 2000, files }))
  }
  const snapshots = draft.addedSnapshots
  const lists = await Promise.all(snapshots.map((snapshot) => readManifestList(storage, snapshot)))
  const read = lists.at(-1).map((manifest) => readManifest(storage, manifest, partitioningOf(metadata)))
  const entries = (await Promise.all(read)).flat().sort((a, b) => a.file.partition[0] - b.file.partition[0])
  return { snapshots, lists, entries }
}

test.each(['1', '2', '3'])('merging in version %s keeps what each file was added with', async (version) => {
  const { snapshots, lists, entries } = await appendMany(30, { ...MERGE_AT_5, 'format-version': version })
  expect(lists.at(-1).length).toBeLessThanOrEqual(5)
  expect(entries).toMatchObject(
    upTo(30).map((i) => ({
      status: i === 29 ? 'added' : expect.any(String),
      snapshotId: snapshots[i].snapshotId,
      sequenceNumber: version === '1' ? 0 : i + 1,
      fileSequenceNumber: version === '1' ? 0 : i + 1,
      file: { path: `/f${i}`, firstRowId: version === '3' ? snapshots[i].firstRowId : undefined },
    })),
  )
  expect(Math.min(...lists.at(-1).map((each) => each.minSequenceNumber))).toBe(version === '1' ? 0 : 1)
  expect(snapshots.at(-1).summary).toMatchObject({ 'total-data-files': '30', 'total-records': '90' })
})

test("Iceberg's threshold, once set, overrides the one that new tables get", async () => {
  const { lists } = await appendMany(31, { 'commit.manifest.min-count-to-merge': '30' })
  expect(Math.max(...lists.map((list) => list.length))).toBe(29)
})

test('the list stays short, without rewriting every file at each merge', SWEEP, async () => {
  const { lists, entries } = await appendMany(300)
  expect(entries).toHaveLength(300)
  expect(Math.max(...lists.map((list) => list.length))).toBeLessThanOrEqual(20)
  const written = new Map(lists.flat().map(({ path, counts }) => [path, counts.existingFiles]))
  // Merging everything each time would rewrite about 2,400 entries.
  expect([...written.values()].reduce((sum, count) => sum + count)).toBeLessThan(1200)
})

test.each([
  ['merging is off', { 'commit.manifest-merge.enabled': 'false' }],
  ['manifests are at their target size', { 'commit.manifest.target-size-bytes': '1000' }],
])('nothing is merged when %s', async (_, properties) => {
  const { lists } = await appendMany(12, { ...MERGE_AT_5, ...properties })
  expect(lists.at(-1)).toHaveLength(12)
})
