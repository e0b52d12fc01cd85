import { join } from 'node:path'
import { exportTable, importFiles } from '@firnlake/firnlake'
import { importing, rowsOf } from '@firnlake/testkit/fixtures/import-files'
import { sampled } from '@firnlake/testkit/sweep'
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
  ['Report\tQ1\nname\tn\tcity\nAnn\t1\tx\nBob\t2\ty', 'name,n,city', 2],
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
  ['name,type\nid,int\nname,string', 2],
  ['fund,1 Yr,25%\na,1.5,2.5', 1],
  [',0\n0,5\n1,7', 2],
  ['land,2022,2023\nDE,1999,2001', 1],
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

sampled(test, { oneIn: 3 }).each([
  ['2024-05-01,Rent,,800\n2024-05-02,Wage,2100,\n2024-05-03,Food,,35', 3],
  ['Ann,NA,5\nBob,1,6', 2],
  ['Ann,$3.20\nBob,$4.10', 2],
  ['Ann,true\nBob,false', 2],
  ['Ann,ann@example.org\nBob,bob@example.org', 2],
  ['Ann,Rome\nBob,Oslo\nCy,Rome', 3],
  ['AB-1042,bolt\nXY-2210,nut', 2],
  ['Ann,2019,2021\nBob,2020,2024', 2],
  ['Ann,7', 1],
  ['0,Ann,1\n1,Bob,0', 2],
  ['Ann,2024-01-01,?\nBob,2024-01-02,5', 2],
  ['Ann,NA\nBob,3', 2],
  ['2020,Ann,2001\n2021,Bob,2005', 2],
  ['10.0.0.1,GET\n10.0.0.2,POST', 2],
])('the first row of %j is data, and is not taken for names', async (content, count) => {
  const { load } = await importing()
  await expect(load(content)).rejects.toThrow(/--header-row 0/)
  expect((await load(content, { headerRow: 0 })).rows).toHaveLength(count)
})

sampled(test, { oneIn: 2 }).each([
  'page,views,rate\na,400,0.5\nb,60,0.25\nc,20,0.3\n,480,0.35',
  'page;cost\na;1.000,50\nb;20,25\n;1.020,75',
  'in,out\n5,1\n7,2\n9,4\n21,7',
  'page,unit,n\na,EUR,10\nb,EUR,20\nc,EUR,40\nNA,EUR,70',
  'page,of,n\na,x,10\nb,y,25\nAll,2 pages,35',
  'n,page\n5,a\n7,b\n9,c\n21,',
  'page,cost\na,$5\nb,$7\nTotal (2 pages),$12',
])('the last row of %j is a total', async (content) => {
  const { load } = await importing()
  await expect(load(content)).rejects.toThrow('--skip-footer 1')
  expect((await load(content, { skipFooter: 1 })).rows).toHaveLength(content.split('\n').length - 2)
})

test('a blank line after the footer of one column is not counted', async () => {
  const { load } = await importing()
  expect((await load('n\n1\n\n2\nTotal 3\n\n', { skipFooter: 1 })).rows).toEqual([
    { n: 1n },
    { n: null },
    { n: 2n },
  ])
})

test('a last row that adds up by chance is data', async () => {
  const { load } = await importing()
  for (const content of [
    'id,name\n0,a\n1,b\n2,c\n3,',
    'id,n,note\n1,5,a\n2,5,b\n3,10,',
    'day,n,memo\n2024-01-01,100,a\n2024-01-02,-30,b\n2024-01-03,70,',
  ])
    expect((await load(content)).notes).toBe('')
  expect((await load('name,n\na,1\nb,2\n,3')).notes).toContain('line 4 may be a total')
})

test('short rows end in nulls, unless they end the file as a remark or a broken download would', async () => {
  const { load } = await importing()
  const padded = await load('a,b,c\nx,1\ny,2,z\nw,3\n')
  expect(padded.rows.map(({ c }) => c)).toEqual([null, 'z', null])
  expect(padded.notes).toMatch(/2 rows, the first on line 2.*--short-rows/)
  await expect(load('a,b,c\nx,1\ny,2,z\n', { shortRows: 'refuse' })).rejects.toThrow('line 2')
  for (const end of ['w,3', 'Made by Ann\n', 'Made by X, Inc.\n']) {
    const content = `a,b,c\ny,2,z\n${end}`
    await expect(load(content)).rejects.toThrow(/line 3.*--short-rows pad.*--skip-footer/)
    expect((await load(content, { shortRows: 'pad' })).rows).toHaveLength(2)
    expect((await load(content, { skipFooter: 1 })).rows).toHaveLength(1)
  }
})

test.each([
  ['"n" "kind"\n"a" 12 "oak tree"\n"b" NA "elm"\n', undefined],
  ['"n","kind"\n"a",12,"oak tree"\n"b",NA,"elm"\n', undefined],
  ['n\tkind\na\t12\toak tree\nb\tNA\telm\n', undefined],
  ['n,kind\na,12,oak tree\nb,NA,elm\n', true],
])("R's row names in %j get a column", async (content, rowNames) => {
  const { load } = await importing()
  if (rowNames) await expect(load(content)).rejects.toThrow('--row-names')
  expect((await load(content, { rowNames })).rows).toEqual([
    { column_1: 'a', n: 12n, kind: 'oak tree' },
    { column_1: 'b', n: null, kind: 'elm' },
  ])
})

test('="…" is the text within, and the apostrophe of an export goes with a note', async () => {
  const { load } = await importing()
  const content = `zip,id,sum\n="00123","=""77""",'=1+1\n="90210",,=A1&"x"\n`
  expect(await load(content)).toMatchObject({
    rows: [
      { zip: '00123', id: '77', sum: '=1+1' },
      { zip: '90210', id: null, sum: '=A1&"x"' },
    ],
    notes: expect.stringContaining('--no-escape-formulas'),
  })
  expect((await load(content, { types: { id: 'int' } })).rows[0].id).toBe(77)
  expect((await load(content, { escapeFormulas: false })).rows[0]).toMatchObject({
    zip: '="00123"',
    sum: "'=1+1",
  })
})

test("the flags for a file's layout work whatever is in their way", async () => {
  const { load } = await importing()
  const rows = [{ a: 1n, b: 2n }]
  expect((await load(`${'"Big" title\n'.repeat(300)}a,b\n1,2`, { headerRow: 301 })).rows).toEqual(rows)
  expect((await load('a\x01b\n1\x012', { delimiter: '\x01' })).rows).toEqual(rows)
  expect((await load('sep=¦\na¦b\n1¦"2\u2003"')).rows).toEqual(rows)
  expect((await load('a,b\n1,"x"\n1.5,7', { nulls: ['3', 'x'] })).rows).toEqual([
    { a: 1, b: null },
    { a: 1.5, b: 7n },
  ])
})
