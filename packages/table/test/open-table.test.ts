import { cpSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { openTable } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

/** A table of three commits, with the text of its metadata after each. Commit N adds row N. */
async function threeCommits(options = {}) {
  const { table } = await sharedTable({ id: 'int' }, options)
  const versions = []
  for (const id of [1, 2, 3]) {
    await table.append([{ id }])
    versions.push(readFileSync(localPath((await table.describe()).metadataLocation)))
  }
  return { table, versions, location: (await table.describe()).location }
}

/** Another folder, with those three versions under other names. */
async function folderOf(names, hint) {
  const [{ versions }, folder] = [await threeCommits(), tempFolder()]
  mkdirSync(`${folder}/metadata`)
  for (const [index, name] of names.entries())
    writeFileSync(
      `${folder}/metadata/${name}`,
      name.includes('.gz') ? gzipSync(versions[index]) : versions[index],
    )
  if (hint !== undefined) writeFileSync(`${folder}/metadata/version-hint.text`, hint)
  return folder
}

test('a folder follows later commits, and a metadata file stays as it was', async () => {
  const { table, location } = await threeCommits()
  const path = localPath(location)
  const folders = await Promise.all([location, `${path}/`, `${path}/metadata`].map((each) => openTable(each)))
  const file = await openTable((await table.describe()).metadataLocation)
  await table.append([{ id: 4 }])
  for (const opened of folders) expect(await idsOf(opened)).toEqual([1, 2, 3, 4])
  expect(await idsOf(file)).toEqual([1, 2, 3])
})

test.each([
  ['append', [{ id: 9 }]],
  ['delete', 'id = 1'],
  ['dropColumn', 'id'],
  ['createTag', 'v1'],
  ['addFiles', ['a.parquet']],
])('%s is refused without a catalog', async (call, argument) => {
  const opened = await openTable((await threeCommits()).location)
  await expect(opened[call](argument)).rejects.toMatchObject({ code: 'READ_ONLY' })
})

describe('the latest metadata of a folder', () => {
  const json = (...stems) => stems.map((stem) => `${stem}.metadata.json`)
  sampled(test, { oneIn: 3 }).each([
    ['goes by number, not by spelling', json('v8', 'v9', 'v10'), undefined, 3],
    ['may be gzipped', json('v1', 'v2', 'v3.gz'), '3\n', 3],
    ['may have the older gzip ending', ['v1.metadata.json', 'v2.metadata.json.gz'], undefined, 2],
    ['may be ahead of the hint', json('v1', 'v2', 'v3'), '1', 3],
    ['is the hinted one, where a later file may have lost its race', json('1-a', '2-b', '3-c'), '2-b', 2],
    ['is not the hinted one once a catalog has taken over', json('v1', 'v2', '00003-c'), '2', 3],
    ['is not the hinted one once that is two commits behind', json('1-a', '2-b', '3-c'), '1-a', 3],
    ['may be hinted by number alone', json('00001-a', '00002-b', '00003-c'), '2', 2],
    ['may be hinted by file name', json('1-a', '2-b', '2-c'), '2-c.metadata.json', 3],
    ['is found though the hint is empty', json('v1', 'v2'), '', 2],
    ['is found though the hinted file has been cleaned up', json('v5', 'v6'), '2', 2],
    ['is never a hidden file', json('v1', '.v2'), undefined, 1],
  ])('%s', async (_, names, hint, count) => {
    expect(await idsOf(await openTable(await folderOf(names, hint)))).toHaveLength(count)
  })

  test('is not guessed between two files of one version', async () => {
    await expect(openTable(await folderOf(json('1-a', '2-b', '2-c')))).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringMatching(/2-b.*2-c/),
    })
  })

  test.each(['3', '00003-c'])('is missing if the hint %s is ahead of every file', async (hint) => {
    await expect(openTable(await folderOf(json('v1', 'v2'), hint))).rejects.toMatchObject({
      code: 'FILE_NOT_FOUND',
      message: expect.stringContaining('version-hint.text'),
    })
  })

  test('is named if it is cut short, and the one before is not read instead', async () => {
    const folder = await folderOf(json('v1', 'v2.gz'))
    const path = `${folder}/metadata/v2.gz.metadata.json`
    writeFileSync(path, readFileSync(path).subarray(0, -9))
    await expect(openTable(folder)).rejects.toMatchObject({
      code: 'CORRUPT_METADATA',
      message: expect.stringContaining(path),
    })
  })
})

describe('relocate', () => {
  test('reads a moved table with its delete files and its past, and the error without it says how', async () => {
    const { table, location } = await threeCommits({ properties: { 'write.delete.mode': 'merge-on-read' } })
    const { snapshotId } = await table.append([{ id: 4 }, { id: 5 }])
    await table.delete('id = 4')
    const moved = `${tempFolder()}/moved`
    renameSync(localPath(location), moved)

    const relocate = { [location]: moved }
    await expect(idsOf(await openTable(moved))).rejects.toMatchObject({
      code: 'FILE_NOT_FOUND',
      message: expect.stringContaining(JSON.stringify(relocate)),
    })
    const opened = await openTable(moved, { relocate })
    expect(await idsOf(opened)).toEqual([1, 2, 3, 5])
    expect(await idsOf(opened, { snapshotId })).toEqual([1, 2, 3, 4, 5])
  })

  test('takes the longest prefix that ends at a folder, in any spelling', async () => {
    const path = localPath((await threeCommits()).location)
    const [copy, data] = [`${tempFolder()}/t`, `${tempFolder()}/data`]
    cpSync(path, copy, { recursive: true })
    renameSync(`${copy}/data`, data)
    renameSync(path, `${path}-gone`)
    const relocate = { [`${path}/`]: copy, [`file:${path}/data`]: data, [`${path}/meta`]: tempFolder() }
    expect(await idsOf(await openTable(copy, { relocate }))).toEqual([1, 2, 3])
  })
})

test('a place without a table is named', async () => {
  const folder = tempFolder()
  for (const location of [folder, `${folder}/v1.metadata.json`]) {
    await expect(openTable(location)).rejects.toMatchObject({
      code: 'TABLE_NOT_FOUND',
      message: expect.stringContaining(location),
    })
  }
})
