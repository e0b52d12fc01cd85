import { join } from 'node:path'
import { exportTable, importFiles } from '@firnlake/firnlake'
import { importing, rowsOf } from '@firnlake/testkit/fixtures/import-files'
import { expect, test } from 'vitest'

const PAIR = { name: 'string', value: 'string' }

test.each([
  ['Population,,\ncountry,2022,2023\nA,1,2\nB,3,4', 'country,2022,2023', 2],
  ['Customers,\nname,city\nAnn,Rome', 'name,city', 1],
  [',Staff list,,\na,b,c,d\nw,x,y,z', 'a,b,c,d', 1],
  ['Report:,Staff,,\na,b,c,d\nw,x,y,z', 'a,b,c,d', 1],
  ['Sales;;\nRegion;01.01.2024;01.02.2024\nN;1;2', 'Region,01.01.2024,01.02.2024', 1],
  ['Report,,\n,name,amt\n0,a,1', 'column_1,name,amt', 1],
  ['Sales, March\n\nname,amt\nAnn,1', 'name,amt', 1],
])('the title of %j is skipped, with a note', async (content, names, count) => {
  const { types, rows, notes } = await (await importing()).load(content)
  expect(Object.keys(types).sort()).toEqual(names.split(',').sort())
  expect(rows).toHaveLength(count)
  expect(notes).toContain('--header-row')
})

test.each([
  ['"","score"\n"Ann",NA\n"Bob",5\n"Cy",6', 3],
  [',score\nAnn,NaN\nBob,5\nCy,6', 3],
  [',name,city\n\nx,Ann,Rome\ny,Bob,Oslo', 2],
  [',,a,b\nx,y,1,2', 1],
  ['a,b,\n1,2,x\n3,4,y', 2],
])('the first row of %j is the header', async (content, count) => {
  expect((await (await importing()).load(content)).rows).toHaveLength(count)
})

test.each([
  ['Feld,Wert\nfoo,1\nname,value\nbar,2', PAIR],
  ['id,,\n1,2,3\n4,5,6', undefined],
  [',score\nAnn,absent\nBob,5', undefined],
  ['Sales, March\n\nname,city\nAnn,Rome', undefined],
])('the header of %j is in doubt', async (content, schema) => {
  await expect((await importing()).load(content, { schema })).rejects.toThrow(
    /--header-row 1 or --header-row/,
  )
})

test.each([
  ['id\tname\n1\t"Big screen\n2\tcable\n3\tTV 55"\n4\tz', undefined, ['"Big screen', 'cable', 'TV 55"', 'z']],
  ['id\tname\n1\t"Weird Al" Yankovic', undefined, ['"Weird Al" Yankovic']],
  ['id\tname\n1\t"a\nb"\n2\t"c ""d"""', undefined, ['a\nb', 'c "d"']],
  ['id\tname\n1\t"a\n2\tb"', 'double', ['a\n2\tb']],
  ['id,name\n1,"a"\n2,""', 'none', ['"a"', '""']],
  ['id,name\r\n1,"a \\"b\\", c"\r\n2,"C:\\temp\\\\"\r\n3,""', 'backslash', ['a "b", c', 'C:\\temp\\', '']],
])('the quotes of %j, with --quote %s', async (content, quote, names) => {
  const { rows, notes } = await (await importing()).load(content, { quote })
  expect(rows.map(({ name }) => name)).toEqual(names)
  expect(notes.includes('--quote')).toBe(!quote && names[0].startsWith('"'))
})

test('quotes with backslashes are refused, naming the flag', async () => {
  await expect((await importing()).load('id,name\n1,"a \\"b\\" c"\n')).rejects.toThrow('--quote')
})

test('one column may have decimal commas', async () => {
  const { rows } = await (await importing()).load('price\n1,5\n2,25')
  expect(rows).toEqual([{ price: 1.5 }, { price: 2.25 }])
})

test('a last row is a total only if it adds up', async () => {
  const { load } = await importing()
  const { rows, notes } = await load('a,n\nx,1\nTotal,2')
  expect(rows).toHaveLength(2)
  expect(notes).toContain('--skip-footer')
  const summed = 'a;n\nx;1,25\ny;2,5\nSumme;3,75'
  await expect(load(summed)).rejects.toThrow('looks like a total')
  expect((await load(summed, { skipFooter: 0 })).rows).toHaveLength(3)
})

test('an export of one column with other delimiters imports again', async () => {
  const { catalog, folder } = await importing()
  const rows = [{ 'a;b': 'x;y' }, { 'a;b': 'p|q' }]
  const table = await catalog.createTable('db.from', { schema: { 'a;b': 'string' } })
  await table.append(rows)
  const path = join(folder, 'out.csv')
  await exportTable(table, path)
  expect(await rowsOf((await importFiles(catalog, 'db.to', [path])).table)).toEqual(rows)
})
