import { readFileSync } from 'node:fs'
import { localPath } from '@firnlake/model/storage/location'
import { append, ids, NAME, onDisk, pointer, query, withTable } from '@firnlake/testkit/fixtures/core-catalog'
import { expect, test, vi } from 'vitest'

const INDEX_TABLES = ['firnlake_index', 'firnlake_snapshots', 'firnlake_snapshot_log', 'firnlake_refs']

async function appendEach(catalog, prefix, count) {
  const made = []
  for (let index = 0; index < count; index++) made.push(await append(catalog, prefix + index))
  return made
}

function expectHistory(folder, made) {
  const { snapshots, log } = onDisk(folder)
  expect([ids(snapshots), ids(log)]).toEqual([made, made])
}

test("of a rival's metadata file, a writer reads the head and the snapshots that it has not seen", async () => {
  const { catalog, rival, folder, storage } = await withTable()
  const own = await appendEach(catalog, 'a', 30)
  const theirs = await appendEach(rival, 'b', 2)
  const [file, read] = [pointer(folder), vi.spyOn(storage, 'read')]
  const last = await append(catalog, 'c')

  const pieces = read.mock.results.filter((_, index) => read.mock.calls[index][0] === file)
  const text = String(Buffer.concat(await Promise.all(pieces.map(({ value }) => value))))
  expect([...own, ...theirs].filter((id) => text.includes(`/snap-${id}-`))).toEqual(theirs)
  expectHistory(folder, [...own, ...theirs, last])
})

test('writers that take turns lose nothing of the history or the metadata log', async () => {
  const { catalog, rival, folder } = await withTable({ 'write.metadata.previous-versions-max': '7' })
  const [made, files] = [[], []]
  for (let round = 0; round < 60; round++) {
    files.push(pointer(folder))
    made.push(await append(round % 5 < 2 ? catalog : rival, `r${round}`))
  }
  expectHistory(folder, made)
  const log = JSON.parse(readFileSync(localPath(pointer(folder)), 'utf8'))['metadata-log']
  expect(log.map((entry) => entry['metadata-file'])).toEqual(files.slice(-7))
})

test('snapshots that a rival removed do not come back', async () => {
  const { catalog, rival, folder } = await withTable()
  const [first, second] = await appendEach(catalog, 'a', 2)
  await rival.commit(NAME, {
    plan: async () => ({ updates: [{ action: 'remove-snapshots', snapshotIds: [first] }], requirements: [] }),
  })
  const theirs = await appendEach(rival, 'b', 3)
  expectHistory(folder, [second, ...theirs, await append(catalog, 'c')])
})

test.each([0, 3])('nor do those that a restored catalog lacks, %i commits later', async (count) => {
  const { catalog, rival, folder } = await withTable()
  const first = await append(catalog, 'a')
  const saved = ['iceberg_tables', ...INDEX_TABLES]
  for (const name of saved) query(folder, `CREATE TABLE saved_${name} AS SELECT * FROM ${name}`)
  await append(catalog, 'lost')
  for (const name of saved) {
    query(folder, `DELETE FROM ${name}`)
    query(folder, `INSERT INTO ${name} SELECT * FROM saved_${name}`)
  }
  const theirs = await appendEach(rival, 'b', count)
  expectHistory(folder, [first, ...theirs, await append(catalog, 'c')])
})
