import { datumFromBytes, datumToBytes, parsePrimitiveType } from '@firnlake/format'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compareDatums } from '../src/values/datum.js'
import { truncateUpperBound, truncateValue } from '../src/values/truncate.js'

const hex = (text) => Buffer.from(text, 'hex')
const utf8Order = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))
const awkwardText = fc.string({
  unit: fc.constantFrom('a', 'b', '\x7f', '\ud7ff', '\ue000', '\uffff', '💰', '💱', '\u{10ffff}'),
  maxLength: 5,
})

test.each([
  ['boolean', true, '01'],
  ['int', -2, 'feffffff'],
  ['date', 17486, '4e440000'],
  ['long', 2n ** 63n - 1n, 'ffffffffffffff7f'],
  ['timestamptz', 1n, '0100000000000000'],
  ['float', 1, '0000803f'],
  ['double', -0, '0000000000000080'],
  ['decimal(9,2)', 0n, '00'],
  ['decimal(9,2)', 128n, '0080'],
  ['decimal(9,2)', -128n, '80'],
  ['decimal(9,2)', -129n, 'ff7f'],
  ['string', '\ufeffé💰', 'efbbbfc3a9f09f92b0'],
])('the binary form of %s %s', (name, value, bytes) => {
  const type = parsePrimitiveType(name)
  expect(Buffer.from(datumToBytes(type, value)).toString('hex')).toBe(bytes)
  expect(datumFromBytes(type, hex(bytes))).toBe(value)
})

test.each([
  ['a widened int', 'long', 'feffffff', -2n],
  ['a widened float', 'double', '0000c03f', 1.5],
  ['text cut inside a character', 'string', '61f09f', undefined],
  ['the wrong width', 'int', '0100', undefined],
])('a bound of %s', (_, type, bytes, expected) => {
  expect(datumFromBytes(parsePrimitiveType(type), hex(bytes))).toBe(expected)
})

test('a binary bound does not change with the buffer that it came from', () => {
  const reused = Buffer.of(1, 2, 3)
  const bound = datumToBytes({ kind: 'binary' }, reused.subarray(0, 2))
  reused.fill(9)
  expect([...bound]).toEqual([1, 2])
})

test.each([
  ['ab', 'ab'],
  ['abc', 'ac'],
  ['💰💰', '💰💰'],
  ['a💰c', 'a💱'],
  ['a\ud7ffc', 'a\ue000'],
  ['a\uffffc', 'a\u{10000}'],
  ['a\u{10ffff}c', 'b'],
  ['\u{10ffff}\u{10ffff}c', undefined],
  [Uint8Array.of(1, 2, 3), Uint8Array.of(1, 3)],
  [Uint8Array.of(1, 255, 3), Uint8Array.of(2)],
  [Uint8Array.of(255, 255, 3), undefined],
])('the upper bound of %j in two units', (value, expected) => {
  expect(truncateUpperBound(value, 2)).toEqual(expected)
})

test('text is ordered by its UTF-8 bytes', () => {
  const agrees = (a, b) => expect(Math.sign(compareDatums(a, b))).toBe(utf8Order(a, b))
  fc.assert(
    fc.property(awkwardText, awkwardText, (a, b) => void agrees(a, b)),
    { seed: 1, numRuns: 500 },
  )
})

test('cut bounds are valid text, and still enclose the value', () => {
  const encloses = (text, length) => {
    const [lower, upper = text] = [truncateValue(text, length), truncateUpperBound(text, length)]
    expect([lower.isWellFormed(), upper.isWellFormed()]).toEqual([true, true])
    expect(utf8Order(lower, text)).toBeLessThanOrEqual(0)
    expect(utf8Order(upper, text)).toBeGreaterThanOrEqual(0)
  }
  fc.assert(fc.property(awkwardText, fc.integer({ min: 1, max: 4 }), encloses), { seed: 2, numRuns: 500 })
})
