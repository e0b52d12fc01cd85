import { expect, test } from 'vitest'
import { readAhead } from '../src/read/read-ahead.js'

function reading(sizes: number[], failing?: number) {
  const begun: number[] = []
  const reads = readAhead(
    [...sizes.keys()],
    (file) => sizes[file],
    async function* (file) {
      begun.push(file)
      if (file === failing) throw new Error(`file ${file}`)
      yield* [`${file}a`, `${file}b`]
    },
  )
  return { begun, reads }
}

test('small files are begun early, as far as the first large one, and all come in order', async () => {
  const { begun, reads } = reading([1, 1, 1, Infinity, 2 ** 24, 1])
  const [pieces, begunBefore] = [[], []]
  for (const read of reads) {
    begunBefore.push(begun.length)
    for await (const piece of read) pieces.push(piece)
  }
  expect(pieces.join('')).toBe('0a0b1a1b2a2b3a3b4a4b5a5b')
  expect(begunBefore).toEqual([2, 3, 3, 4, 6, 6])
})

test('a failure waits for its turn, and no more than 16 files are ahead', async () => {
  const { begun, reads } = reading(Array(40).fill(1), 1)
  expect((await reads.next().value.next()).value).toBe('0a')
  expect(begun).toHaveLength(17)
  await expect(reads.next().value.next()).rejects.toThrow('file 1')
})
