import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { LocalStorage } from '@firnlake/format'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { expect, test } from 'vitest'

const storage = new LocalStorage()
const chunks = (...texts) => texts.map((text) => Buffer.from(text))

test('a write makes its folders, under the very name given', async () => {
  const folder = tempFolder()
  const location = `file://${folder}/a b/p=%2F/f`
  await storage.write(location, chunks('ab', '', 'c'))
  await storage.flush([location])
  expect(readFileSync(`${folder}/a b/p=%2F/f`, 'utf8')).toBe('abc')
  expect((await storage.stat(location)).size).toBe(3)
})

test.each([
  [undefined, 'abcdef'],
  [{ offset: 1, length: 2 }, 'bc'],
  [{ offset: 4, length: 99 }, 'ef'],
  [{ offset: 99, length: 1 }, ''],
])('reads the range %j', async (range, expected) => {
  const path = `${tempFolder()}/f`
  await storage.write(path, chunks('abcdef'))
  expect(Buffer.from(await storage.read(path, range)).toString()).toBe(expected)
})

test('a file is written in pieces both small and large', async () => {
  const path = `${tempFolder()}/new/f`
  // More chunks than one system call takes.
  const pieces = [[randomBytes(5)], Array.from({ length: 2000 }, () => randomBytes(500)), [randomBytes(5)]]
  const writer = storage.create(path)
  for (const piece of pieces) await writer.append(piece)
  await writer.close()
  expect(Buffer.concat(pieces.flat()).equals(await storage.read(path))).toBe(true)
})

test('an existing file is never overwritten', async () => {
  const file = `${tempFolder()}/f`
  await storage.write(file, chunks('first'))
  const refusal = { code: 'STORAGE_FAILED', details: { file } }
  await expect(storage.write(file, chunks('second'))).rejects.toMatchObject(refusal)
  await expect(storage.create(file).append(chunks('third'))).rejects.toMatchObject(refusal)
  expect(readFileSync(file, 'utf8')).toBe('first')
})

test('a missing file is named, and cannot be flushed', async () => {
  const file = `${tempFolder()}/none`
  await expect(storage.read(file)).rejects.toMatchObject({ code: 'FILE_NOT_FOUND', details: { file } })
  await expect(storage.stat(file)).rejects.toMatchObject({ code: 'FILE_NOT_FOUND', details: { file } })
  await expect(storage.flush([file])).rejects.toMatchObject({ code: 'FILE_NOT_FOUND' })
})

test('a listing has only files, and deleting twice is no error', async () => {
  const folder = tempFolder()
  for (const name of ['a', 'b', 'inner/c']) await storage.write(`${folder}/${name}`, [])
  await storage.delete(`${folder}/a`)
  await storage.delete(`${folder}/a`)
  expect(await storage.list(folder)).toEqual(['b'])
  expect(await storage.list(`${folder}/none`)).toEqual([])
})
