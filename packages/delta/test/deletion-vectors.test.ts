// The examples are from https://github.com/delta-io/delta/blob/master/PROTOCOL.md#deletion-vector-descriptor-schema

import { describe, expect, test } from 'vitest'
import { describeVector, vectorAsDeleteFile, vectorPath } from '../src/files/deletion-vectors.js'
import { withWideBounds } from '../src/files/write-stats.js'
import { decodeZ85, encodeZ85 } from '../src/files/z85.js'

const TABLE = 's3://mytable'
const NAME = 'deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin'
const UUID_IN_Z85 = '^-aqEH.-t@S}K{vb[*k^'
const DATA_FILE = { path: `${TABLE}/a.parquet`, specId: 0, partition: [] }
const descriptor = (storageType, pathOrInlineDv, offset) => ({
  storageType,
  pathOrInlineDv,
  offset,
  sizeInBytes: 40,
  cardinality: 6,
})

describe('Z85', () => {
  test.each([
    ['d2c639aa8816431aaaf6d3fe2512ff61', UUID_IN_Z85],
    ['0000000000000054', '000000000#'],
    ['', ''],
  ])('spells %j as %j', (hex, text) => {
    expect([encodeZ85(Buffer.from(hex, 'hex')), decodeZ85(text).toString('hex')]).toEqual([text, hex])
  })

  test.each([
    ['a partial group', '000000'],
    ['a character outside the alphabet', '0000~'],
    ['a group beyond 32 bits', '%%%%%'],
  ])('refuses %s', (_fault, text) => {
    expect(() => decodeZ85(text)).toThrow('not valid Z85')
  })
})

test.each([
  ['a UUID with a prefix', descriptor('u', `ab${UUID_IN_Z85}`), `${TABLE}/ab/${NAME}`],
  ['a UUID alone', descriptor('u', UUID_IN_Z85), `${TABLE}/${NAME}`],
  ['an absolute path', descriptor('p', `s3://other/${NAME}`), `s3://other/${NAME}`],
  ['an absolute path, which is a URI', descriptor('p', `s3://other/a%20b/${NAME}`), `s3://other/a b/${NAME}`],
])("a vector's file is found from %s", (_kind, vector, path) => {
  expect(vectorPath(TABLE, vector)).toBe(path)
})

test('a stored vector spans its size field, its data and its checksum, from an offset that defaults to 0', () => {
  const stored = (offset) => vectorAsDeleteFile(TABLE, descriptor('u', UUID_IN_Z85, offset), DATA_FILE)
  expect(stored(4)).toMatchObject({
    path: `${TABLE}/${NAME}`,
    referencedDataFile: DATA_FILE.path,
    recordCount: 6,
    contentOffset: 4,
    contentSizeInBytes: 4 + 40 + 4,
  })
  expect(stored(undefined).contentOffset).toBe(0)
})

test('a vector that was written is described by its UUID, and by the size of its data alone', () => {
  const written = {
    path: `${TABLE}/${NAME}`,
    contentOffset: 4,
    contentSizeInBytes: 4 + 40 + 4,
    recordCount: 6,
  }
  expect(describeVector(written)).toEqual(descriptor('u', UUID_IN_Z85, 4))
})

test('an inline vector has no file, and ends in its row indexes', () => {
  const inline = descriptor('i', 'wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L')
  const { inlineVector } = vectorAsDeleteFile(TABLE, inline, DATA_FILE)
  expect([vectorPath(TABLE, inline), inlineVector.length]).toEqual([undefined, 40])
  // A Roaring bitmap stores a few values as an array of 16-bit integers.
  expect([28, 30, 32, 34, 36, 38].map((at) => inlineVector.readUInt16LE(at))).toEqual([3, 4, 7, 11, 18, 29])
})

test.each([
  [undefined, '{"numRecords":9,"tightBounds":false}'],
  ['{"numRec', '{"numRecords":9,"tightBounds":false}'],
  [
    '{"numRecords":9,"minValues":{"id":9007199254740993},"tightBounds":true}',
    '{"numRecords":9,"minValues":{"id":9007199254740993},"tightBounds":false}',
  ],
])('a file with the statistics %s gets numRecords and wide bounds with its vector', (stats, expected) => {
  expect(withWideBounds({ stats }, 9)).toBe(expected)
})
