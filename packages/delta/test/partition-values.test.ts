// The spellings are from https://github.com/delta-io/delta/blob/master/PROTOCOL.md#partition-value-serialization

import { expect, test } from 'vitest'
import { MisfitPartition, partitionReader, partitionValues } from '../src/files/partition-values.js'
import { definitionOf } from '../src/table/definition.js'

const MAPPED = { 'delta.columnMapping.id': 1, 'delta.columnMapping.physicalName': 'col-1' }

/** A table that is partitioned by `p`, which has the physical name `col-1` if its columns are mapped. */
function partitionedBy(type, mode = 'none') {
  const fields = [{ name: 'p', type, nullable: true, metadata: MAPPED }]
  return definitionOf(
    { name: 't', location: '/t' },
    {
      protocol: { minReaderVersion: 2, minWriterVersion: 5 },
      metadata: {
        format: { provider: 'parquet' },
        schemaString: JSON.stringify({ type: 'struct', fields }),
        partitionColumns: ['p'],
        configuration: { 'delta.columnMapping.mode': mode },
      },
    },
  )
}
const read = (type, text) => partitionReader(partitionedBy(type))({ p: text })[0]

// Dates are held as days, timestamps as microseconds, and decimals as units of their last digit.
const BOTH_WAYS = [
  ['string', ' a/b=%20 ', ' a/b=%20 '],
  ['byte', '-128', -128],
  ['integer', '2147483647', 2147483647],
  ['long', '-9223372036854775808', -(2n ** 63n)],
  ['double', '1.5', 1.5],
  ['decimal(5,2)', '-123.40', -12340n],
  ['boolean', 'true', true],
  ['boolean', 'false', false],
  ['date', '1970-01-01', 0],
  ['date', '1969-12-31', -1],
  ['timestamp', '1970-01-01T00:00:00.123456Z', 123456n],
  ['timestamp_ntz', '1970-01-01 00:00:00.123456', 123456n],
  ['binary', '\u0001\u0002\u0003', Buffer.of(1, 2, 3)],
]

test.each(BOTH_WAYS)('the %s %j is read and written', (type, text, value) => {
  const found = read(type, text)
  expect(found instanceof Uint8Array ? Buffer.from(found) : found).toEqual(value)
  expect(partitionValues(partitionedBy(type), [value])).toEqual({ p: text })
})

test.each([
  ['timestamp', '1970-01-01 00:00:00', 0n],
  ['timestamp', '1970-01-01 00:00:00.123456', 123456n],
  ['timestamp_ntz', '1970-01-01 00:00:00', 0n],
])('the %s %j is read too', (type, text, value) => {
  expect(read(type, text)).toBe(value)
})

test('an empty string is null, for any type', () => {
  for (const [type] of BOTH_WAYS) expect([type, read(type, ''), read(type, null)]).toEqual([type, null, null])
})

test.each([
  ['integer', '2147483648'],
  ['date', '1970-02-30'],
  ['long', 'one'],
])('the %s %j is refused', (type, text) => {
  expect(() => read(type, text)).toThrow(MisfitPartition)
})

test.each(['name', 'id'])('under column mapping by %s, values go by the physical name', (mode) => {
  const definition = partitionedBy('integer', mode)
  expect(partitionReader(definition)({ p: '1', 'col-1': '2' })).toEqual([2])
  expect(partitionValues(definition, [null])).toEqual({ 'col-1': null })
})
