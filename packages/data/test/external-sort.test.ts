import { randomUUID } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { currentSchema, LocalStorage, StagedFiles } from '@firnlake/format'
import { parseSortField } from '@firnlake/model/partition/sort-terms'
import { newTable } from '@firnlake/testkit/fixtures/metadata'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { fieldsOf } from '../src/arrow/arrow-types.js'
import { toRowObjects } from '../src/arrow/row-reader.js'
import { sortRows } from '../src/compute/external-sort.js'
import { inputBatches } from '../src/write/input.js'
import { times } from './support/files.js'

const list = { type: 'list', 'element-id': 9, element: 'int', 'element-required': false }
const schema = currentSchema(newTable({ id: 'int', key: 'int', text: 'string', x: 'double', list }).metadata)
const TEXTS = ['', 'a', 'b', '\uffff', '\u{1f4b0}']
const DOUBLES = [Number.NEGATIVE_INFINITY, -0, 0, 1.5, Number.NaN]
const ROWS = times(400, (id) => ({
  id,
  key: id % 11 === 0 ? null : (id * 37) % 7,
  text: TEXTS[(id * 3) % 5],
  x: DOUBLES[(id * id + (id >> 2)) % 5],
  list: id % 3 === 0 ? null : [id, null],
}))
// With batches of 25 rows, each is a run of its own.
const TINY = { runBytes: 1, pieceBytes: 400, fanIn: 3 }

function sorter(keys, limits, { rows = ROWS, signal, afterInput } = {}) {
  const folder = tempFolder()
  const seen = { spills: 0, folder }
  async function* input() {
    for (let start = 0; start < rows.length; start += 25)
      yield* inputBatches(rows.slice(start, start + 25), schema.fields, 't')
    afterInput?.()
  }
  const order = { orderId: 1, fields: keys.map((key) => parseSortField(key, schema)) }
  const files = new StagedFiles(new LocalStorage({ durable: false }))
  const newFileName = () => `${seen.spills++}-${randomUUID()}`
  return Object.assign(seen, {
    batches: sortRows(input(), order, { files, folder, newFileName, signal }, limits),
  })
}

async function rowsOf({ batches }) {
  const rows = []
  for await (const batch of batches) rows.push(...toRowObjects(batch, fieldsOf(batch), 'string'))
  return rows
}

sampled(test, ['several passes']).each([
  ['no spill', { ...TINY, runBytes: 1e9 }, 0],
  ['one merge', { ...TINY, fanIn: 16 }, 16],
  ['several passes', TINY, 16 + 6 + 2],
  ['pieces of one row', { runBytes: 1, pieceBytes: 1, fanIn: 16 }, 16],
])('with %s, rows that tie keep their order, and no file stays', async (_, limits, spills) => {
  const sort = sorter(['key'], limits)
  expect(await rowsOf(sort)).toEqual(ROWS.toSorted((a, b) => (a.key ?? -1) - (b.key ?? -1)))
  expect([sort.spills, readdirSync(sort.folder)]).toEqual([spills, []])
})

sampled(test, { oneIn: 3 }).each([
  [['key desc nulls first'], ({ key }) => -(key ?? 9)],
  [['key asc nulls last', 'id desc'], ({ key, id }) => (key ?? 9) * 1000 - id],
  [['text'], ({ text }) => TEXTS.indexOf(text)],
  [['x'], ({ x }) => DOUBLES.findIndex((each) => Object.is(each, x))],
  [['truncate(100, id) desc'], ({ id }) => -Math.floor(id / 100)],
  [['id'], ({ id }) => id],
])('a spilled sort by %j', async (keys, rank) => {
  expect(await rowsOf(sorter(keys, TINY))).toEqual(ROWS.toSorted((a, b) => rank(a) - rank(b)))
})

test('no rows give no batch', async () => {
  expect(await rowsOf(sorter(['key'], TINY, { rows: [] }))).toEqual([])
})

test('a reader that stops early leaves no file', async () => {
  const { batches, folder } = sorter(['key'], TINY)
  await batches.next()
  expect(readdirSync(folder)).toHaveLength(2)
  await batches.return()
  expect(readdirSync(folder)).toEqual([])
})

test('an abort, or an input that fails, leaves no file', async () => {
  const controller = new AbortController()
  const aborted = sorter(['key'], TINY, { signal: controller.signal, afterInput: () => controller.abort() })
  await expect(rowsOf(aborted)).rejects.toMatchObject({ code: 'ABORTED' })
  const failed = sorter(['key'], TINY, { rows: [...ROWS, { id: 'text' }] })
  await expect(rowsOf(failed)).rejects.toThrow('"id"')
  expect([aborted, failed].map(({ folder }) => readdirSync(folder))).toEqual([[], []])
})
