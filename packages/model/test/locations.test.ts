import { partitioningOf } from '@firnlake/format'
import { newTable, thrownBy } from '@firnlake/testkit/fixtures/metadata'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { partitionFolders } from '../src/partition/partition-path.js'
import { canonicalLocation, escapeSegment, localPath, toLocation } from '../src/storage/location.js'

test.each(['/w/t', 'file:/w/t', 'file:///w/t/', 'FILE://localhost/w/t'])('%s is /w/t', (location) => {
  expect(canonicalLocation(location)).toBe('/w/t')
})

test.each([
  ['/w/a b/100%25', 'file:///w/a b/100%25'],
  ['/w/a#b', '/w/a#b'],
  ['/w/a?b', '/w/a?b'],
])('%s is recorded as %s, and found again', (path, location) => {
  expect(toLocation(path)).toBe(location)
  expect(localPath(location)).toBe(path)
})

test('a relative path is recorded whole', () => {
  expect(toLocation('./w/../t/')).toBe(`file://${process.cwd()}/t`)
})

test('remote storage is refused by name', () => {
  expect(thrownBy(() => localPath('s3://bucket/t'))).toMatchObject({
    code: 'UNSUPPORTED_FEATURE',
    message: expect.stringContaining('s3://'),
  })
})

test.each([
  ['a/b', 'a%2Fb'],
  ['a\\b', 'a%5Cb'],
  ['..', '%2E%2E'],
  ['5%', '5%25'],
  ['a\0', 'a%00'],
  ['1.5', '1.5'],
  ['abcdefg/', 'abcdefg'],
])('%j is escaped as %s', (text, expected) => {
  expect(escapeSegment(text, 9)).toBe(expected)
})

test('any text becomes one short, plain folder name', () => {
  const text = fc.string({
    unit: fc.constantFrom('.', '/', '%', 'a', '💰', '\ud800', '\0', '*'),
    minLength: 1,
  })
  const isPlain = (value, length) => {
    const name = escapeSegment(value, length)
    expect(name).toMatch(/^(?!\.)([\w.-]|%[0-9A-F]{2})+$/)
    expect(name.length).toBeLessThanOrEqual(length)
  }
  fc.assert(fc.property(text, fc.integer({ min: 3, max: 12 }), isPlain), { seed: 4, numRuns: 500 })
})

test.each([
  ['year(ts)', -1, 'ts_year=1969'],
  ['month(ts)', -1, 'ts_month=1969-12'],
  ['day(ts)', 17486, 'ts_day=2017-11-16'],
  ['hour(ts)', -1, 'ts_hour=1969-12-31-23'],
  ['day(ts)', null, 'ts_day=null'],
  ['../s', '../..', '%2E.%2Fs=%2E.%2F.%2E'],
])('the folder of %s %s', (term, value, folder) => {
  const { metadata } = newTable({ ts: 'timestamptz', '../s': 'string' }, { partitionBy: [term] })
  expect(partitionFolders(partitioningOf(metadata), [value])).toEqual([folder])
})
