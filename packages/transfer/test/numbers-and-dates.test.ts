import { importFiles } from '@firnlake/firnlake'
import { importing } from '@firnlake/testkit/fixtures/import-files'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'

const load = async (content, options) => (await importing()).load(content, { name: 'in.txt', ...options })

sampled(test, { oneIn: 3 }).each([
  ['id,v\n1,1.250\n2,2.375\n3,"4,5"', undefined, 'comma', 1250],
  ['id,v\n1,"4,5"\n2,1.250', undefined, 'comma', 4.5],
  ['id\tv\ttags\n1\t48.137\t1,2\n2\t52.520\t3,4', undefined, 'point', 48.137],
  ['id;v;price\n1;48.137;3,50', undefined, 'point', 48.137],
  ['id;v;price\n1;48,137;3.50', undefined, 'comma', 48.137],
  ['{"v":"1.234","b":"1,5"}', { v: 'decimal(9,3)', b: 'decimal(9,3)' }, 'comma', '1234.000'],
  ['id\tv\n1\t1.000\n2\t25.000\n3\t999', { id: 'int', v: 'long' }, 'comma', 1000n],
  ['id,v\n1,1.000\n2,25.000\n3,999', { id: 'int', v: 'int' }, 'point', 1],
])('%j could be out by a thousand, and needs --decimal', async (content, schema, decimal, v) => {
  await expect(load(content, { schema })).rejects.toThrow(/column "v".*--decimal point.*--decimal comma/)
  const { rows, notes } = await load(content, { schema, decimal })
  expect(rows[0].v).toBe(v)
  expect(notes).not.toContain('--decimal')
})

sampled(test, { oneIn: 3 }).each([
  ['id;v\n1;1.250\n2;4,5', 1250, /^$/],
  ['id\tv\n1\t1.250\n2\t1.234,5', 1250, /^$/],
  ['id,v\n1,25/03/2024\n2,03/04/2024', '2024-03-25', /^$/],
  ['id,v\n1,03.04.2024\n2,25.04.2024', '2024-04-03', /^$/],
  ['v\tw\n1.250\t1.234,5', 1250n, /"1.250", on line 2, was read as 1250.*--decimal/],
  ['v,w\n"1,250",0.5', 1250n, /read as 1250.*--decimal/],
  ['id,v\n1,1.250', 1.25, /read as 1.250.*--decimal/],
  ['id,v\n1,"1,2"\n2,"3,4"', 1.2, /"1,2", on line 2, was read as 1.2.*--types/],
  ['id,v\n1,1.23457E+18', 1.23457e18, /may have lost digits/],
  ['v,w\n03/04/2024,25/12/2024', '2024-04-03', /"v".*read as 2024-04-03.*--date-order/],
  ['id,v\n1,03.04.2024', '2024-04-03', /read as 2024-04-03.*--date-order/],
  ['id,v\n1,14/03/24\n2,25/03/24', '2024-03-14', /--date-order.*\n.*1969 to 2068/],
  ['id,v\n1,20-11-45', '2045-11-20', /"20-11-45" is no date.*--types/],
  ['id,v\n1,10.11.12', '2012-11-10', /"10.11.12" is no date.*--types/],
  ['id,v\n1,""\n2,5\n3,NA\n4,-', null, /"NA", first on line 4.*\n.*"-", first on line 5/],
  ['{"v":{"z":1}}\n{"v":{"z":"none"}}', { z: 1n }, /"v.z": "none", first on line 2, was read as null/],
  ['{"v":[1,"NA"]}', [1n, null], /"v.element": "NA"/],
])('%j has a note of just what was assumed', async (content, v, words) => {
  const { rows, notes } = await load(content)
  expect(rows[0].v).toEqual(v)
  expect(notes).toMatch(words)
})

test('a word for null in JSON within a cell has a note', async () => {
  const { rows, notes } = await load('id,v\n1,"[1,""NA""]"', { schema: { id: 'int', v: { list: 'int' } } })
  expect(rows).toEqual([{ id: 1, v: [1, null] }])
  expect(notes).toContain('"v.element": "NA", first on line 2, was read as null')
})

test('a column of dates takes spellings that could otherwise be numbers or codes', async () => {
  const spellings = [
    '20240301',
    '01/Mar/2024',
    '2024-Mar-01',
    '01MAR2024',
    '01MAR24',
    'Mar-01-2024',
    '1.3.24',
  ]
  const { rows } = await load(`v\n${spellings.join('\n')}`, { schema: { v: 'date' } })
  expect(rows).toEqual(spellings.map(() => ({ v: '2024-03-01' })))
  expect((await load('a,b,c,d\n20240301,01MAR24,1.3.24,01/Mar/2024:10:00:00 +0100')).types).toEqual({
    a: 'long',
    b: 'string',
    c: 'string',
    d: 'timestamptz',
  })
})

sampled(test, { oneIn: 3 }).each([
  [
    ['2024.1.10', '2024.10.12'],
    ['2024-01-10', '2024-10-12'],
  ],
  [
    ['1.3.24', '10.11.24'],
    ['2024-03-01', '2024-11-10'],
  ],
  [
    ['$1,200.50', '-$6.48', '($7.00)', '$ 8'],
    [1200.5, -6.48, -7, 8],
  ],
  [
    ['1.200,50 €', '-6,48 €'],
    [1200.5, -6.48],
  ],
  [
    ['12.5%', '7 %'],
    [12.5, 7],
  ],
  [
    ['CHF 1’200.50', 'CHF -3'],
    [1200.5, -3],
  ],
  [
    ['12E3', '45E6'],
    [12e3, 45e6],
  ],
  [
    ['1e40', '0.1234567890123456789012'],
    [1e40, 0.12345678901234568],
  ],
])('%j stay text, and the --types of the note converts them', async (cells, values) => {
  const content = `id;v\n${cells.map((cell) => `x;${cell}`).join('\n')}`
  const { rows, notes } = await load(content)
  expect(rows.map(({ v }) => v)).toEqual(cells)
  const [, type] = /--types "v=(.+)"/.exec(notes)
  const converted = (await load(content, { types: { v: type } })).rows
  expect(converted.map(({ v }) => (type === 'date' ? v : Number(v)))).toEqual(values)
})

test('a release number within JSON can be made a date by its path', async () => {
  const { rows } = await load('{"a":{"v":"2024.1.10","n":"12"}}', { types: { 'a.v': 'date', 'a.n': 'int' } })
  expect(rows).toEqual([{ a: { v: '2024-01-10', n: 12 } }])
})

test("a table's column takes amounts of one currency, and no other unit", async () => {
  const schema = { v: 'decimal(9,2)' }
  expect(await load('v\n"$1,200.50"\n3', { schema })).toMatchObject({
    rows: [{ v: '1200.50' }, { v: '3.00' }],
    notes: expect.stringContaining('without their "$"'),
  })
  await expect(load('v\n$1\n2 €', { schema })).rejects.toThrow(/line 3.*another unit than "\$1"/)
  await expect(load('v\n5%', { schema })).rejects.toThrow(/line 2.*has a unit/)
})

test('the files of one import have one currency', async () => {
  const { catalog, file } = await importing()
  await catalog.createTable('db.t', { schema: { v: 'decimal(9,2)' } })
  const files = [file('v\n$1.50\n', 'us.csv'), file('v\n€2.50\n', 'eu.csv')]
  await expect(importFiles(catalog, 'db.t', files)).rejects.toThrow(/eu\.csv.*another unit than.*us\.csv/)
})

test('an exponent moves the point before a decimal has to fit', async () => {
  const { rows } = await load('a,b\n15e-4,0.001e9\n-1E-04,9.007199254740993e15', {
    schema: { a: 'decimal(4,4)', b: 'long' },
  })
  expect(rows).toEqual([
    { a: '0.0015', b: 1_000_000n },
    { a: '-0.0001', b: 9_007_199_254_740_993n },
  ])
})
