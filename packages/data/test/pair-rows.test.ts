import { seededRandom } from '@firnlake/testkit/fixtures/random'
import { times } from '@firnlake/testkit/fixtures/rows'
import { expect, test } from 'vitest'
import { project } from '../src/arrow/kernels.js'
import { commonPrefix } from '../src/arrow/row-identity.js'
import { toRowObjects } from '../src/arrow/row-reader.js'
import { outOfStep } from '../src/compute/pair-in-step.js'
import { pairRows, selected } from '../src/compute/pair-rows.js'
import { inputBatches } from '../src/write/input.js'

const fields = ['key', 'n'].map((name, id) => ({ id, name, required: false, type: { kind: 'int' } }))

async function* batchesOf(rows, size = 20) {
  for (let start = 0; start < rows.length; start += size)
    yield* inputBatches(rows.slice(start, start + size), fields, 'db.t')
}

test.each([
  ['all rows', Infinity, false],
  ['a few batches', 3000, true],
  ['one batch, which one key outgrows', 1, true],
])('rows pair off in their order when memory holds %s', async (_, heldBytes, spills) => {
  const random = seededRandom('pairs')
  const side = (length) => times(length, (n) => ({ key: random.chance(0.3) ? null : random.below(150), n }))
  const [left, right] = [side(400), side(300)]
  const waiting = [...left]
  const expected = right.map(({ key, n }) => {
    const at = waiting.findIndex((row) => row.key === key)
    return `${at < 0 ? '' : waiting.splice(at, 1)[0].n}-${n}`
  })
  expected.push(...waiting.map(({ n }) => `${n}-`))

  let spilled = 0
  const found = []
  for await (const pairing of pairRows(batchesOf(left), batchesOf(right), {
    heldBytes,
    keysOf: (batch) => project(batch, fields, fields.slice(0, 1)),
    async spill(batch) {
      spilled++
      return async () => batch
    },
  })) {
    const [ours, theirs] = [pairing.left, pairing.right].map(
      (each) => each && toRowObjects(selected(each), fields, 'date'),
    )
    found.push(...(ours ?? theirs).map((_, at) => `${ours?.[at].n ?? ''}-${theirs?.[at].n ?? ''}`))
  }
  expect(found.sort()).toEqual(expected.sort())
  expect(spilled > 0).toBe(spills)
})

test('sides in one order pair off in step, across single changes and whole blocks', async () => {
  const before = times(30_000, (n) => ({ key: 0, n }))
  const isDeleted = ({ n }) => n === 5 || (n >= 2000 && n < 12_000) || n === 29_999
  const after = before.filter((row) => !isDeleted(row)).map(({ n }) => ({ key: n % 3001 === 0 ? 1 : 0, n }))
  after.splice(9000, 0, ...times(3000, (n) => ({ key: 2, n })))
  const found = { left: [], right: [] }
  for await (const pairing of outOfStep(batchesOf(before, 7000), batchesOf(after, 900), (batch) => batch))
    for (const [side, rows] of Object.entries(pairing))
      found[side].push(...toRowObjects(selected(rows), fields, 'date'))
  expect(found.left).toEqual(before.filter((row) => isDeleted(row) || row.n % 3001 === 0))
  expect(found.right).toEqual(after.filter(({ key }) => key > 0))
})

test.each([
  ['string', ['x', 'ab', 'c'], ['x', 'a', 'bc']],
  ['string', ['x', '', 'c'], ['x', null, 'c']],
  ['long', [1n, 0n, 2n], [1n, null, 2n]],
  ['double', [null, 1.5, 2], [null, 2.5, 2]],
  ['boolean', [true, false, true], [true, true, true]],
])('a common prefix ends where %s values differ, also in a slice: %o', async (kind, ...sides) => {
  const own = [{ id: 1, name: 'v', required: false, type: { kind } }]
  const batches = []
  for (const [skipped, values] of sides.entries()) {
    const rows = [...times(skipped, () => values[2]), ...values].map((v) => ({ v }))
    for await (const batch of inputBatches(rows, own, 'db.t')) batches.push(batch.slice(skipped, 3))
  }
  expect([commonPrefix(...batches), commonPrefix(batches[1], batches[1])]).toEqual([1, 3])
})
