// The rules are from https://github.com/delta-io/delta/blob/master/PROTOCOL.md#table-features

import { describe, expect, test } from 'vitest'
import {
  featuresOf,
  mapsColumns,
  requireReadable,
  requireWriterProtocol,
  withFeatures,
} from '../src/table/table-features.js'
import { isWidening } from '../src/table/type-widening.js'

const protocol = (minReaderVersion, minWriterVersion, readerFeatures, writerFeatures) => ({
  minReaderVersion,
  minWriterVersion,
  readerFeatures,
  writerFeatures,
})
const UP_TO_2 = ['appendOnly', 'invariants']
const UP_TO_4 = [...UP_TO_2, 'checkConstraints', 'changeDataFeed', 'generatedColumns']

test.each([
  [1, []],
  [2, UP_TO_2],
  [3, [...UP_TO_2, 'checkConstraints']],
  [4, UP_TO_4],
  [5, [...UP_TO_4, 'columnMapping']],
  [6, [...UP_TO_4, 'columnMapping', 'identityColumns']],
  [7, []],
])('writer version %i implies %j', (version, features) => {
  expect(featuresOf(protocol(1, version))).toEqual(features)
})

describe('adding a feature', () => {
  test.each(['deletionVectors', 'timestampNtz', 'typeWidening', 'v2Checkpoint', 'vacuumProtocolCheck'])(
    'lists %s for readers and writers',
    (name) =>
      expect(withFeatures(protocol(1, 2), [name])).toEqual(protocol(3, 7, [name], [...UP_TO_2, name])),
  )

  test.each(['domainMetadata', 'inCommitTimestamp'])('lists %s for writers only', (name) => {
    expect(withFeatures(protocol(1, 2), [name])).toEqual(protocol(1, 7, undefined, [...UP_TO_2, name]))
  })

  test('raises only the versions if those can express it', () => {
    expect(withFeatures(protocol(1, 2), ['columnMapping'])).toEqual(protocol(2, 5))
    expect(withFeatures(protocol(1, 1), ['appendOnly'])).toEqual(protocol(1, 2))
  })

  test('assumes that every feature of the former versions was used', () => {
    const both = ['columnMapping', 'deletionVectors']
    expect(withFeatures(protocol(2, 5), ['deletionVectors'])).toEqual(
      protocol(3, 7, both, [...UP_TO_4, ...both]),
    )
  })

  test('keeps the list of reader features, even an empty one, at reader version 3', () => {
    expect(withFeatures(protocol(3, 7, [], []), ['appendOnly'])).toEqual(protocol(3, 7, [], ['appendOnly']))
  })

  test('changes nothing if the table has it', () => {
    const before = protocol(2, 5)
    expect(withFeatures(before, ['appendOnly', 'columnMapping'])).toBe(before)
  })
})

test.each([
  [protocol(1, 2), false],
  [protocol(2, 5), true],
  [protocol(2, 7, undefined, ['columnMapping']), true],
  [protocol(3, 7, ['columnMapping'], ['columnMapping']), true],
  [protocol(3, 7, ['timestampNtz'], ['timestampNtz']), false],
])('under %j, heeding the column mapping mode is %s', (given, expected) => {
  expect(mapsColumns(given)).toBe(expected)
})

test.each([
  ['reader version 4', protocol(4, 7, [], [])],
  ['reader feature catalogManaged', protocol(3, 7, ['catalogManaged'], ['catalogManaged'])],
])('%s stops readers, and so writers too', (what, given) => {
  for (const check of [requireReadable, requireWriterProtocol]) expect(() => check('t', given)).toThrow(what)
})

test.each([
  ['writer version 8', protocol(1, 8)],
  ['writer feature rowTracking', protocol(1, 7, undefined, ['domainMetadata', 'rowTracking'])],
])('%s stops only writers', (what, given) => {
  expect(() => requireReadable('t', given)).not.toThrow()
  expect(() => requireWriterProtocol('t', given)).toThrow(what)
})

// https://github.com/delta-io/delta/blob/master/PROTOCOL.md#type-widening
test.each([
  ['byte', ['short', 'integer', 'long', 'double', 'decimal(4,1)'], ['float', 'string', 'decimal(3,1)']],
  ['varchar(3)', ['varchar(5)', 'string'], ['binary']],
  ['integer', ['long', 'double', 'decimal(10,0)', 'decimal(12,2)'], ['short', 'float', 'decimal(11,2)']],
  ['long', ['decimal(20,0)', 'decimal(22,2)'], ['integer', 'double', 'decimal(18,0)']],
  ['float', ['double'], ['long', 'decimal(38,10)']],
  ['date', ['timestamp_ntz'], ['timestamp']],
  ['decimal(6,2)', ['decimal(7,2)', 'decimal(8,4)'], ['decimal(7,4)', 'decimal(8,1)', 'double']],
  ['void', ['string', 'long'], []],
])('%s widens to %j, and not to %j', (fromType, wider, others) => {
  expect([...wider, ...others].filter((toType) => isWidening({ fromType, toType }))).toEqual(wider)
})
