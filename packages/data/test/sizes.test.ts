import * as arrow from 'apache-arrow'
import { expect, test } from 'vitest'
import { ChunkedRows } from '../src/arrow/chunked-rows.js'
import { toRowObjects } from '../src/arrow/row-reader.js'
import { STEP_BYTES, slicesWithin, stepsOver } from '../src/arrow/sizes.js'
import { inputBatches } from '../src/write/input.js'

const text = { id: 1, name: 's', required: false, type: { kind: 'string' } }
const list = { id: 2, name: 'l', required: false, type: { kind: 'list', element: { ...text, id: 3 } } }

async function batchesOf(input, fields = [text, list]) {
  const batches = []
  for await (const batch of inputBatches(input, fields, 'db.t')) batches.push(batch)
  return batches
}

test('rows are picked across chunks in any order, with repeats and nulls', async () => {
  const rows = Array.from({ length: 7 }, (_, n) => ({
    s: n === 4 ? null : 's'.repeat(n),
    l: Array(n).fill(`${n}`),
  }))
  const parts = await Promise.all(
    [rows.slice(0, 3), rows.slice(3, 4), rows.slice(4)].map((part) => batchesOf(part)),
  )
  const chunked = new ChunkedRows(parts.flat())
  for (const picks of [[], [-1], [5, 4], [0, 3, 6], [6, 0, 3, -1, 2, 6, 4]]) {
    const taken = toRowObjects(chunked.take(Int32Array.from(picks)), [text, list], 'string')
    expect(taken).toEqual(picks.map((row) => rows[row] ?? { s: null, l: null }))
  }
  expect([-1, 0, 3, 6].map((row) => chunked.bytesOf(row))).toEqual([0, 8, 26, 44])
})

test('steps stay within their bytes, but for an item that is larger alone', () => {
  const steps = (shares) => [...stepsOver(shares.length, (index) => shares[index] * STEP_BYTES)].join(' ')
  expect(steps([])).toBe('0,0')
  expect(steps([3, 0.5, 0.5, 0.25, 2, 0.25])).toBe('0,1 1,3 3,4 4,5 5,6')
})

test('slices follow the sizes of the rows, however uneven', async () => {
  const rows = [1, 1, 1, 1, 500, 1, 1, 1].map((length) => ({ s: 'x'.repeat(length) }))
  const slices = [...slicesWithin((await batchesOf(rows, [text]))[0], 100)]
  expect(slices.map(({ length }) => length)).toEqual([4, 1, 1, 2])
  expect(slices.flatMap((slice) => toRowObjects(slice, [text], 'string'))).toEqual(rows)
})

test('a batch of row objects ends with the first large row', async () => {
  const large = { s: 'x'.repeat(9 << 20) }
  expect((await batchesOf([{ s: '' }, large, large], [text])).map(({ length }) => length)).toEqual([2, 1])
})

// The system gives untouched memory for free, so these buffers of 2 GiB cost nothing.

test('64-bit offsets beyond 2 GiB do not wrap', async () => {
  const data = new Uint8Array(2 ** 31 + 8)
  data.set(Buffer.from('abcde'), 2 ** 31)
  const valueOffsets = BigInt64Array.from([0, 2, 5], (offset) => BigInt(2 ** 31 + offset))
  const s = arrow.makeVector(arrow.makeData({ type: new arrow.LargeUtf8(), length: 2, valueOffsets, data }))
  const [batch] = await batchesOf(new arrow.Table({ s }), [text])
  expect(toRowObjects(batch, [text], 'string')).toEqual([{ s: 'ab' }, { s: 'cde' }])
})

test('a value of 2 GiB is refused', async () => {
  await expect(
    batchesOf([{ s: new Uint8Array(2 ** 31) }], [{ ...text, type: { kind: 'binary' } }]),
  ).rejects.toMatchObject({
    code: 'VALUE_OUT_OF_RANGE',
    message: expect.stringContaining('more than 2 GiB'),
  })
})

const DICTIONARY = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32())

test.each([
  ['a dictionary', DICTIONARY, (text) => text],
  ['a dictionary in a list', new arrow.List(new arrow.Field('item', DICTIONARY)), (text) => [text]],
  ['views', new arrow.Utf8View(), (text) => text],
])('rows are sliced by the size of the values behind %s', (_, type, toValue) => {
  const texts = Array.from({ length: 64 }, (_, row) => (row < 32 ? 'x' : 'x'.repeat(1000)))
  const [column] = arrow.vectorFromArray(texts.map(toValue), type).data
  expect(Array.from(slicesWithin(column, 9000), ({ length }) => length)).toEqual([32, 8, 8, 8, 8])
})
