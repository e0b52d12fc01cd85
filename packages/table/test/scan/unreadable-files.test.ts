import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { openTable } from '@firnlake/firnlake'
import { prepareSnapshot, StagedFiles } from '@firnlake/format'
import { encodeManifestList, readManifestList } from '@firnlake/format/manifest/manifest-list'
import { localPath } from '@firnlake/model/storage/location'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { dataFile } from '@firnlake/testkit/fixtures/metadata'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

/** Where the header and each block of an Avro file end. A file cut there is still valid Avro. */
function blockEnds(bytes) {
  const [sync, ends] = [bytes.subarray(-16), []]
  for (let at = bytes.indexOf(sync); at >= 0; at = bytes.indexOf(sync, at + 1)) ends.push(at + 16)
  return ends
}

async function withDeletes(version) {
  const properties = { 'write.delete.mode': 'merge-on-read' }
  const shared = await sharedTable({ id: 'int' }, { version, properties })
  await shared.table.append([{ id: 1 }, { id: 2 }])
  await shared.table.append([{ id: 3 }])
  await shared.table.delete('id = 1')
  return shared
}

describe.each([1, 2, 3])('in format version %d', (version) => {
  const paths = (files) => files.map(({ path }) => path)
  sampled(test, { oneIn: 3 }).each([
    [
      'manifest list',
      async ({ inspect }) => [(await inspect.snapshots()).at(-1).manifestList],
      'CORRUPT_MANIFEST',
    ],
    [
      'manifest',
      async ({ inspect }) => paths((await inspect.manifests()).filter((m) => m.addedFiles)),
      'CORRUPT_MANIFEST',
    ],
    ['data or delete file', async ({ inspect }) => paths(await inspect.files()), 'CORRUPT_DATA_FILE'],
  ])('a %s that is cut short or missing is named', async (_, find, code) => {
    const { table, other } = await withDeletes(version)
    for (const file of await find(table)) {
      const path = localPath(file)
      const whole = readFileSync(path)
      // A deletion vector is read by its range, so the footer after it is never missed.
      const lengths = file.endsWith('.puffin') ? [0, 10] : [0, 10, whole.length >> 1, whole.length - 1]
      for (const length of file.endsWith('.avro') ? [...lengths, blockEnds(whole)[0]] : lengths) {
        writeFileSync(path, whole.subarray(0, length))
        await expect(idsOf(other, { select: ['id'] }), `${length} bytes`).rejects.toMatchObject(
          naming(code, file),
        )
      }
      rmSync(path)
      await expect(idsOf(other, { select: ['id'] })).rejects.toMatchObject(naming('FILE_NOT_FOUND', file))
      writeFileSync(path, whole)
    }
    expect(await idsOf(other)).toEqual([2, 3])
  })
})

test('a long manifest list that is cut between two blocks is named', async () => {
  const { table, other, storage } = await sharedTable({ id: 'int' })
  await table.append([{ id: 1 }])
  const [snapshot] = await table.inspect.snapshots()
  const [manifest] = await readManifestList(storage, snapshot)
  // One manifest, listed often enough to fill two blocks.
  const padded = { ...manifest, partitions: [{ containsNull: false, lowerBound: new Uint8Array(600_000) }] }
  const header = { ...snapshot, formatVersion: 2, sync: Buffer.from('sixteen sync byt') }
  const list = Buffer.from(await encodeManifestList(header, [padded, padded, padded]))
  writeFileSync(localPath(snapshot.manifestList), list)
  const opened = await edited(other, (text) => text.replace(/("total-(data-files|records)"):"1"/g, '$1:"3"'))
  expect(await opened.scan().count()).toBe(3)
  truncateSync(localPath(snapshot.manifestList), blockEnds(list)[1])
  await expect(opened.scan().count()).rejects.toMatchObject(naming('CORRUPT_MANIFEST', snapshot.manifestList))
})

test("a short manifest list is believed over its snapshot's totals, which writers get wrong", async () => {
  const { table } = await withDeletes(2)
  const opened = await edited(table, (text) => text.replace(/("total-[a-z-]+"):"\d+"/g, '$1:"99"'))
  expect(await idsOf(opened)).toEqual([2, 3])
})

test('no commit builds on a manifest list that is cut short', async () => {
  const { table, other } = await withDeletes(2)
  const { manifestList } = (await table.inspect.snapshots()).at(-1)
  truncateSync(localPath(manifestList), blockEnds(readFileSync(localPath(manifestList)))[0])
  await expect(other.append([{ id: 4 }])).rejects.toMatchObject(naming('CORRUPT_MANIFEST', manifestList))
  expect(await other.history()).toHaveLength(3)
})

/** The table as another engine might have left it. */
async function edited(table, edit) {
  const path = `${tempFolder()}/v1.metadata.json`
  writeFileSync(path, edit(readFileSync(localPath((await table.describe()).metadataLocation), 'utf8')))
  return openTable(path)
}

describe('a feature that we lack is refused by name, only when a scan needs it', () => {
  const unsupported = (words) => naming('UNSUPPORTED_FEATURE', words)
  async function twoCommits() {
    const { table, core } = await sharedTable({ id: 'int', v: 'binary' }, { version: 3 })
    const { snapshotId } = await table.append([{ id: 1, v: Uint8Array.of(1) }])
    await table.append([{ id: 2 }])
    return { table, core, snapshotId }
  }

  test.each(['variant', 'geometry', 'geography(srid:4326, spherical)'])('a %s column', async (type) => {
    const opened = await edited((await twoCommits()).table, (text) => text.replace('"binary"', `"${type}"`))
    expect((await opened.schema()).fields[1].type).toBe(type)
    expect((await opened.inspect.files())[0].columns.v).toMatchObject({ valueCount: 1, lower: null })
    expect(await idsOf(opened, { select: ['id'] })).toEqual([1, 2])
    await expect(opened.scan().toArray()).rejects.toMatchObject(unsupported(type))
  })

  test('an ORC file', async () => {
    const { table, core } = await twoCommits()
    const orc = dataFile('/t/a.orc', {
      format: 'orc',
      metrics: { lowerBounds: { 1: Uint8Array.of(9, 0, 0, 0) } },
    })
    const context = { files: new StagedFiles(core.storage), runtime: core.runtime }
    await core.commit('db.t', await prepareSnapshot(await core.loadTable('db.t'), [orc], context))
    expect((await table.inspect.files()).map(({ format }) => format)).toEqual(['parquet', 'parquet', 'orc'])
    expect([await idsOf(table, { where: 'id = 1' }), await table.scan().count()]).toEqual([[1], 5])
    await expect(idsOf(table, { select: ['id'] })).rejects.toMatchObject(unsupported('ORC'))
  })

  test('an encrypted snapshot', async () => {
    const { table, snapshotId } = await twoCommits()
    const opened = await edited(table, (text) => text.replace('"parent-snapshot-id"', '"key-id":"k",$&'))
    expect(await opened.history()).toHaveLength(2)
    expect(await idsOf(opened, { snapshotId })).toEqual([1])
    await expect(opened.scan().count()).rejects.toMatchObject(unsupported('encryption'))
  })

  test('format version 4', async () => {
    const { table } = await twoCommits()
    const opened = await edited(table, (text) => text.replace('"format-version":3', '"format-version":4'))
    expect(await opened.describe()).toMatchObject({ formatVersion: 4, schema: await table.schema() })
    expect(await opened.history()).toEqual(await table.history())
    await expect(opened.scan().count()).rejects.toMatchObject(unsupported('version 4'))
    await expect(opened.inspect.files()).rejects.toMatchObject(unsupported('version 4'))
    await expect(edited(table, () => '{"format-version":4}')).rejects.toMatchObject(unsupported('version 4'))
  })
})
