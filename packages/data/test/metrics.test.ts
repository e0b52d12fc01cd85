import { expect, test } from 'vitest'
import { footerOf, writeFiles } from './support/files.js'

const TWO_ROW_GROUPS = { 'write.parquet.row-group-limit': '2' }
const hex = (text) => Buffer.from(text).toString('hex')

function metricsOf({ metrics }, id = 1) {
  const bound = (bounds) => bounds.get(id) && hex(bounds.get(id))
  return {
    values: metrics.valueCounts.get(id),
    nulls: metrics.nullCounts.get(id),
    nans: metrics.nanCounts.get(id),
    lower: bound(metrics.lowerBounds),
    upper: bound(metrics.upperBounds),
  }
}

async function measure(type, values, properties) {
  const rows = values.map((c) => ({ c }))
  return metricsOf((await writeFiles({ c: type }, rows, { properties })).file)
}

test.each([
  ['int', [5, 9, null, null, -1, 3, 4], 'ffffffff', '09000000'],
  ['long', [1n, 1n, -(2n ** 63n), null], '0000000000000080', '0100000000000000'],
  ['boolean', [true, true, false], '00', '01'],
  ['decimal(9,2)', ['0.01', '1.28', '-1.28'], '80', '0080'],
  ['decimal(38,0)', ['-1', '1', '-129'], 'ff7f', '01'],
  ['date', ['1970-01-02', null, '1969-12-31'], 'ffffffff', '01000000'],
  ['string', ['💰', '\uffff', ''], '', 'f09f92b0'],
  ['binary', [Uint8Array.of(255), Uint8Array.of(1), Uint8Array.of(128)], '01', 'ff'],
  ['uuid', [new Uint8Array(16).fill(255), new Uint8Array(16).fill(128)], '80'.repeat(16), 'ff'.repeat(16)],
  // Iceberg Java puts these two in the other order.
  ['uuid', [new Uint8Array(16).fill(255), new Uint8Array(16).fill(1)], undefined, undefined],
  ['int', [null, null, null], undefined, undefined],
])('the bounds of %s cover every row group (%#)', async (type, values, lower, upper) => {
  const nulls = values.filter((value) => value === null).length
  expect(await measure(type, values, TWO_ROW_GROUPS)).toEqual({ values: values.length, nulls, lower, upper })
})

test.each([
  [[3, Number.NaN, 3], 1, '00004040', '00004040'],
  [[Number.NaN, Number.NaN, 3], 2, '00004040', '00004040'],
  [[Number.NaN, null], 1, undefined, undefined],
  [[0, 0, -0], 0, '00000080', '00000000'],
  [[Infinity], 0, '0000807f', '0000807f'],
])('the bounds of floats leave NaN out, and count it (%#)', async (values, nans, lower, upper) => {
  expect(await measure('float', values, TWO_ROW_GROUPS)).toMatchObject({ nans, lower, upper })
})

test('a row group with a NaN has no bounds in the footer, which cannot count it', async () => {
  const { file } = await writeFiles({ c: 'double' }, [{ c: 3 }, { c: Number.NaN }])
  const { min_value, max_value } = footerOf(file).row_groups[0].columns[0].meta_data.statistics
  expect([min_value, max_value]).toEqual([undefined, undefined])
})

const LONG = 'a'.repeat(100)
test.each([
  ['the default', undefined, LONG, 'a'.repeat(16), `${'a'.repeat(15)}b`],
  ['truncate(2)', 'truncate(2)', '💰💰💰', '💰💰', '💰💱'],
  [
    'truncate(2) without a successor',
    'truncate(2)',
    '\u{10ffff}'.repeat(3),
    '\u{10ffff}'.repeat(2),
    undefined,
  ],
  ['the default, in wide characters', undefined, '💰'.repeat(20), '💰'.repeat(16), `${'💰'.repeat(15)}💱`],
  ['truncate(80)', 'truncate(80)', LONG, 'a'.repeat(80), `${'a'.repeat(79)}b`],
  ['full', 'full', LONG, LONG, LONG],
  ['counts', 'counts', 'a', undefined, undefined],
])('text bounds under %s', async (_, mode, value, lower, upper) => {
  const properties = mode && { 'write.metadata.metrics.default': mode }
  expect(await measure('string', [value], properties)).toEqual({
    values: 1,
    nulls: 0,
    lower: lower && hex(lower),
    upper: upper && hex(upper),
  })
})

test('the bounds of a wide fixed column are values of its type', async () => {
  const { lower, upper } = await measure('fixed[70]', [new Uint8Array(70).fill(1)])
  expect([lower, upper]).toEqual(['01'.repeat(70), '01'.repeat(70)])
})

test("a column's own mode overrides the default", async () => {
  const properties = { 'write.metadata.metrics.default': 'none', 'write.metadata.metrics.column.b': 'full' }
  const { file } = await writeFiles({ a: 'int', b: 'int' }, [{ a: 1, b: 2 }], { properties })
  expect(metricsOf(file, 1)).toEqual({})
  expect(metricsOf(file, 2)).toEqual({ values: 1, nulls: 0, lower: '02000000', upper: '02000000' })
})

test('a null struct counts as a null in its fields, and adds nothing to their bounds', async () => {
  const fields = ['int', 'float'].map((type, i) => ({ id: 5 + i, name: type, required: true, type }))
  const { file } = await writeFiles({ s: { type: 'struct', fields } }, [{ s: { int: 3, float: 3 } }, {}])
  expect(metricsOf(file, 2)).toEqual({ values: 2, nulls: 1, lower: '03000000', upper: '03000000' })
  expect(metricsOf(file, 3)).toEqual({ values: 2, nulls: 1, nans: 0, lower: '00004040', upper: '00004040' })
})
