import { expect, test } from 'vitest'
import { keepRows } from '../src/arrow/kernels.js'
import { toRowObjects } from '../src/arrow/row-reader.js'
import { unpairedRows } from '../src/compute/cancel-pairs.js'
import { inputBatches } from '../src/write/input.js'

const fields = [{ id: 1, name: 'n', required: false, type: { kind: 'int' } }]
const range = (start, end) => Array.from({ length: end - start }, (_, index) => start + index)

/** A source with one batch for each list of values. */
function sourceOf(lists) {
  return async function* () {
    for (const values of lists)
      yield* inputBatches(
        values.map((n) => ({ n })),
        fields,
        'db.t',
      )
  }
}

test.each([
  [1, Infinity],
  [2, Infinity],
  [7, Infinity],
  [1, 1],
  [2, 1],
])('the same rows are left over in %i passes that hold %d bytes', async (passes, maxHeldBytes) => {
  const sources = [
    sourceOf([range(0, 50), [null, 7, null], range(50, 100)]),
    sourceOf([range(60, 102), [null], [...range(2, 60), 99]]),
  ]
  const masks = await unpairedRows(...sources, passes, maxHeldBytes)
  const left = [[], []]
  for (const [side, source] of sources.entries()) {
    for await (const batch of source())
      left[side].push(...toRowObjects(keepRows(batch, masks[side].shift()), fields, 'date').map(({ n }) => n))
  }
  expect(left.map((values) => values.sort())).toEqual([
    [0, 1, 7, null],
    [100, 101, 99],
  ])
})
