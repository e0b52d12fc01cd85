import { sizeBuckets } from '@firnlake/table/health/live-files'
import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { drawHistogram } from '../src/output/histogram.js'
import { toJson } from '../src/output/json.js'
import { tableRenderer } from '../src/output/table-layout.js'

const linesOf = (rows, screen) => tableRenderer(Object.keys(rows[0]), screen)(rows).trimEnd().split('\n')

test('wide and combining characters line up', () => {
  const rows = ['日本語', 'e\u0301', '👩‍👩‍👧', 'a\tb'].map((名前, n) => ({ 名前, n }))
  expect(linesOf(rows, 80)).toEqual([
    '名前    n',
    '------  -',
    '日本語  0',
    'e\u0301       1',
    '👩‍👩‍👧      2',
    'a\\tb    3',
  ])
})

test('on a screen decimals line up', () => {
  expect(linesOf([{ d: '1.50' }, { d: '-100.25' }], 80).slice(2)).toEqual(['   1.50', '-100.25'])
})

test('on a screen long text is cut between characters, a path at its start, and a number never', () => {
  const row = { id: 2n ** 63n - 1n, text: '👩‍👩‍👧'.repeat(90), path: `/${'a'.repeat(200)}/end.parquet` }
  const lines = linesOf([row, row], 100)
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(100)
  expect(lines[2]).toMatch(/^9223372036854775807 {2}(👩‍👩‍👧)+… +…a+\/end\.parquet$/u)
  expect(linesOf([row, row], Infinity)[2]).toBe(`${row.id}  ${row.text}  ${row.path}`)
})

test('a long cell after the first chunk is cut too, and the header comes once', () => {
  const render = tableRenderer(['a'], 40)
  expect(render([{ a: 'x' }, { a: 'y' }]) + render([{ a: 'z'.repeat(99) }])).toBe(
    `a\n-\nx\ny\n${'z'.repeat(35)}…\n`,
  )
})

test('a lone row that is too wide, or rows with too many columns, are set out as whole records', () => {
  const text = 'x'.repeat(99)
  expect(linesOf([{ id: 1, note: `${text}\n\x1b[2J` }], 80)).toEqual([
    '-- row 1 --',
    'id    1',
    `note  ${text}`,
    '      \\u001b[2J',
  ])
  const row = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`column${at}`, at]))
  expect(linesOf([row, row], 80).filter((line) => line.startsWith('--'))).toEqual([
    '-- row 1 --',
    '-- row 2 --',
  ])
})

test('JSON keeps 64-bit integers and control characters from being misread', () => {
  const text = toJson({ id: 2n ** 63n - 1n, nested: [new Map([['k', 1n]])], n: 1, text: '\x9b\u202e' })
  expect(text).toBe('{"id":"9223372036854775807","nested":[{"k":"1"}],"n":1,"text":"\\u009b\\u202e"}')
})

test('the histogram spans the sizes that there are, and no file is too rare to show', () => {
  expect(sizeBuckets([])).toEqual([])
  expect(drawHistogram(sizeBuckets([...Array(1000).fill(4096), 65_536]))).toEqual([
    `  4 KiB to 16 KiB  1,000  ${'█'.repeat(32)}`,
    ' 16 KiB to 64 KiB      0',
    '64 KiB to 256 KiB      1  █',
  ])
})
