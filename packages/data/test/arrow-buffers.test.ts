import * as arrow from 'apache-arrow'
import { expect, test } from 'vitest'
import { footerOf, times, writeFiles } from './support/files.js'

// Arrow data is written from the caller's own buffers, whose sizes Arrow never checks.

const tableOf = (data) => new arrow.Table({ c: arrow.makeVector(arrow.makeData(data)) })
const element = new arrow.Field('e', new arrow.Int32(), false)
const LIST = { type: 'list', 'element-id': 8, element: 'int', 'element-required': true }
const STRUCT = { type: 'struct', fields: [{ id: 9, name: 'e', required: true, type: 'int' }] }

test.each([
  ['int', 'int', new arrow.Int32(), 7],
  ['boolean', 'boolean', new arrow.Bool(), true],
  ['string', 'string', new arrow.Utf8(), 'x'],
  ['list', LIST, new arrow.List(element), [7]],
  ['struct', STRUCT, new arrow.Struct([element]), { e: 7 }],
])(
  'a short %s column, which Arrow lengthens with nulls, keeps its values',
  async (_, type, arrowType, value) => {
    const id = Int32Array.from(times(600, (i) => i))
    const table = new arrow.Table({ id: arrow.makeVector(id), c: arrow.vectorFromArray([value], arrowType) })
    const rows = times(600, (i) => ({ id: i, c: i === 0 ? value : null }))
    const { read } = await writeFiles({ id: 'int', c: type }, [table, table])
    expect((await read()).rows).toEqual([...rows, ...rows])
  },
)

const binary = (...offsets) => ({
  type: new arrow.Binary(),
  valueOffsets: Int32Array.from(offsets),
  data: new Uint8Array(4),
})

test.each([
  ['too few values', 'int', { type: new arrow.Int32(), data: Int32Array.of(1) }],
  ['too few offsets', 'binary', binary(0, 1)],
  ['offsets past its bytes', 'binary', binary(0, 1, 200)],
  ['offsets that fall', 'binary', binary(0, 3, 1)],
])('a column with %s is refused', async (_, type, data) => {
  await expect(writeFiles({ c: type }, tableOf({ ...data, length: 2 }))).rejects.toMatchObject({
    code: 'INVALID_VALUE',
    message: expect.stringContaining('do not hold its value'),
  })
})

test('a few rows in a large buffer count only as themselves', async () => {
  const table = tableOf({ type: new arrow.Int32(), length: 10, data: new Int32Array(10_000_000) })
  const { file } = await writeFiles({ c: 'int' }, [table, table, table])
  expect(footerOf(file).row_groups.length).toBe(1)
})
