import { parsePrimitiveType, transformer } from '@firnlake/format'
import { describe, expect, test } from 'vitest'
import { hasher, parseTransform, transformName } from '../src/partition/transform.js'
import { datumCoercer } from '../src/values/coerce.js'

const datum = (type, value) => datumCoercer(parsePrimitiveType(type))(value)
const apply = (name, type, value) =>
  transformer(parseTransform(name), parsePrimitiveType(type))(datum(type, value))

describe("the spec's hash vectors", () => {
  test.each([
    ['int', 34, 2017239379],
    ['long', 34n, 2017239379],
    ['decimal(9,2)', '14.20', -500754589],
    ['date', '2017-11-16', -653330422],
    ['time', '22:31:08', -662762989],
    ['timestamp', '2017-11-16T22:31:08', -2047944441],
    ['timestamp', '2017-11-16T22:31:08.000001', -1207196810],
    ['timestamptz', '2017-11-16T14:31:08-08:00', -2047944441],
    ['timestamptz', '2017-11-16T14:31:08.000001-08:00', -1207196810],
    ['timestamp_ns', '2017-11-16T22:31:08', -2047944441],
    ['timestamp_ns', '2017-11-16T22:31:08.000001001', -1207196810],
    ['timestamptz_ns', '2017-11-16T14:31:08.000001001-08:00', -1207196810],
    ['string', 'iceberg', 1210000089],
    ['string', '34', -427558391],
    ['uuid', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', 1488055340],
    ['fixed[4]', Uint8Array.of(0, 1, 2, 3), -188683207],
    ['binary', Uint8Array.of(0, 1, 2, 3), -188683207],
  ])('%s %s', (type, value, hash) => {
    expect(hasher(parsePrimitiveType(type))(datum(type, value))).toBe(hash)
  })

  test.each([-1, -34, -(2 ** 31), 2 ** 31 - 1])('int %d hashes as its 8 little-endian bytes', (value) => {
    const bytes = Buffer.alloc(8)
    bytes.writeBigInt64LE(BigInt(value))
    const expected = hasher({ kind: 'binary' })(bytes)
    expect(hasher({ kind: 'int' })(value)).toBe(expected)
    expect(hasher({ kind: 'long' })(BigInt(value))).toBe(expected)
  })
})

test.each([
  ['bucket[16]', 'decimal(5,2)', '-1.28', 13],
  ['bucket[100]', 'string', 'a\u{1F4B0}', 22],
  // The hash is negative, and loses its sign bit; its absolute value would give 89.
  ['bucket[100]', 'decimal(9,2)', '14.20', 59],
  ['truncate[10]', 'int', 1, 0],
  ['truncate[10]', 'int', -1, -10],
  ['truncate[10]', 'long', 1n, 0n],
  ['truncate[10]', 'long', -1n, -10n],
  ['truncate[10]', 'long', 2n ** 63n - 1n, 9223372036854775800n],
  ['truncate[50]', 'decimal(9,2)', '10.65', 1050n],
  ['truncate[50]', 'decimal(9,2)', '-0.01', -50n],
  ['truncate[3]', 'string', 'iceberg', 'ice'],
  ['truncate[2]', 'string', '💰💰💰', '💰💰'],
  ['truncate[3]', 'binary', Uint8Array.of(1, 2, 3, 4, 5), Uint8Array.of(1, 2, 3)],
  ['void', 'int', 7, null],
  ['year', 'date', '2017-11-16', 47],
  ['month', 'date', '2017-11-16', 574],
  ['day', 'date', '2017-11-16', 17486],
  ['month', 'date', '1968-12-31', -13],
  ['year', 'date', '0001-01-01', -1969],
])('%s of %s %s', (name, type, value, expected) => {
  expect(apply(name, type, value)).toEqual(expected)
})

describe.each(['timestamp', 'timestamptz', 'timestamp_ns', 'timestamptz_ns'])('periods of %s', (type) => {
  test.each([
    ['1969-12-31T23:59:59', [-1, -1, -1, -1]],
    ['1969-12-31T23:59:59.999999', [-1, -1, -1, -1]],
    ['1969-12-31T00:00:00', [-1, -1, -1, -24]],
    ['1970-01-01T00:00:00', [0, 0, 0, 0]],
    // Already the next year in the zone that the tests run in.
    ['2017-12-31T22:31:08', [47, 575, 17531, 420766]],
  ])('%s', (value, expected) => {
    expect(['year', 'month', 'day', 'hour'].map((name) => apply(name, type, value))).toEqual(expected)
  })
})

test.each(['zorder', 'bucket[0]', 'truncate[2147483648]'])('%s is unknown, and keeps its name', (name) => {
  expect(parseTransform(name).kind).toBe('unknown')
  expect(transformName(parseTransform(name))).toBe(name)
})
