import { readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { localPath } from '@firnlake/model/storage/location'
import {
  append,
  codeOf,
  commitAsAnotherEngine,
  connect,
  labels,
  NAME,
  onDisk,
  pointer,
  stageAppend,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { expect, test } from 'vitest'

test.each([
  ['cut short', 'CORRUPT_METADATA', (path, bytes) => writeFileSync(path, bytes.subarray(0, -10))],
  ['emptied', 'CORRUPT_METADATA', (path) => writeFileSync(path, '')],
  ['replaced by other JSON', 'CORRUPT_METADATA', (path) => writeFileSync(path, '{"a":1}')],
  ['deleted', 'FILE_NOT_FOUND', (path) => rmSync(path)],
])('a metadata file that was %s gives %s on read and write, until restored', async (_, code, damage) => {
  const { catalog, rival, folder } = await withTable()
  await append(catalog, 'a')
  const file = pointer(folder)
  const bytes = readFileSync(localPath(file))
  // One connection wrote the file and remembers it; the other has only the index.
  const writers = [
    [catalog, await stageAppend(catalog, 'b')],
    [rival, await stageAppend(rival, 'c')],
  ]
  damage(localPath(file), bytes)
  for (const [writer, operation] of writers) {
    await expect(writer.loadTable(NAME)).rejects.toMatchObject({ code, details: { file } })
    await expect(writer.commit(NAME, operation)).rejects.toMatchObject({ code, details: { file } })
  }
  expect(pointer(folder)).toBe(file)

  writeFileSync(localPath(file), bytes)
  await append(catalog, 'd')
  expect(await labels(folder)).toEqual(['a', 'd'])
  expect(await strayFiles(folder)).toEqual([])
})

test('damage that keeps the size, the time and the syntax is not copied forward', async () => {
  const { catalog, folder } = await withTable()
  await append(catalog, 'a')
  const path = localPath(pointer(folder))
  const seconds = (Math.floor(statSync(path).mtimeMs) + 0.5) / 1000
  writeFileSync(path, readFileSync(path, 'utf8').replace('"added-records":"1"', '"added-records":"9"'))
  utimesSync(path, seconds, seconds)

  expect(await codeOf(append((await connect(folder)).catalog, 'b'))).toBe('CORRUPT_METADATA')
  expect(localPath(pointer(folder))).toBe(path)
  expect(await strayFiles(folder)).toEqual([])
})

test.each([
  ['lacks its current snapshot', 'CORRUPT_METADATA', (json) => json.snapshots.pop()],
  ['has main elsewhere', 'CORRUPT_METADATA', (json) => Object.assign(json.refs.main, { 'snapshot-id': 1 })],
])("another engine's file that %s gives %s, not the indexed version", async (_, code, edit) => {
  const { catalog, folder } = await withTable()
  await append(catalog, 'a')
  const operation = await stageAppend(catalog, 'b')
  const file = commitAsAnotherEngine(folder, edit)
  expect(await codeOf(catalog.loadTable(NAME))).toBe(code)
  expect(await codeOf(catalog.commit(NAME, operation))).toBe(code)
  expect(pointer(folder)).toBe(file)
})

test('a damaged table can be dropped, and its previous file registered', async () => {
  const { catalog, folder } = await withTable()
  for (const label of ['a', 'b']) await append(catalog, label)
  const { location, metadataLog } = onDisk(folder)
  writeFileSync(localPath(location), 'damaged')
  await catalog.dropTable(NAME)
  await catalog.registerTable(NAME, metadataLog.at(-1).location)
  await append(catalog, 'c')
  expect(await labels(folder)).toEqual(['a', 'c'])
})

test('a table that another engine took to a later format loads, but is never written', async () => {
  const { catalog, folder } = await withTable()
  await append(catalog, 'a')
  const operation = await stageAppend(catalog, 'b')
  const file = commitAsAnotherEngine(folder, (json) => Object.assign(json, { 'format-version': 9 }))
  for (const _load of ['first', 'second'])
    expect((await catalog.loadTable(NAME)).metadata.newerFormatVersion).toBe(9)
  expect(await codeOf(catalog.commit(NAME, operation))).toBe('UNSUPPORTED_FEATURE')
  expect(pointer(folder)).toBe(file)
})
