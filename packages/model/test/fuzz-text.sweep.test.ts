import { currentSchema, datumFromBytes, parsePrimitiveType, typeName } from '@firnlake/format'
import { fuzz, mutateBytes, mutateText, mutateTree } from '@firnlake/testkit/faults/fuzz'
import { newTable, schemaOf } from '@firnlake/testkit/fixtures/metadata'
import { expect } from 'vitest'
import { stringifyJson } from '../src/json.js'
import { formatTerm, parseTerm } from '../src/partition/partition-terms.js'
import { formatSortField, parseSortField } from '../src/partition/sort-terms.js'
import { nameMappingOf, nameMappingToJson } from '../src/schema/name-mapping.js'
import { datumCoercer } from '../src/values/coerce.js'
import { datumFromJson, formatDatum } from '../src/values/json-value.js'

const schema = schemaOf({
  id: 'long',
  ts: 'timestamptz',
  'a b': 'string',
  desc: 'date',
  s: { type: 'struct', fields: [{ id: 10, name: 'x', required: false, type: 'decimal(9,2)' }] },
})
const TERMS = ['id', 'day(ts)', 'bucket(16, id)', 'truncate("a b", 4)', 'void(s.x)', 'years(`desc`)', 'a b']
const TERM_WORDS = ['id', 'ts', 'hour', '-1', '2147483648', ' desc', ' nulls first', 'identity', 'NULL']
const TERM_CODES = ['INVALID_PARTITION_SPEC', 'UNKNOWN_COLUMN']

fuzz('a partition term is refused, or reads back', { cases: 2000, codes: TERM_CODES }, () => (random) => {
  const term = parseTerm(mutateText(random, random.pick(TERMS), TERM_WORDS), schema)
  const text = formatTerm({ sourceId: term.column.field.id, transform: term.transform }, schema)
  expect(parseTerm(text, schema)).toEqual(term)
})

fuzz('a sort key is refused, or reads back', { cases: 2000, codes: TERM_CODES }, () => (random) => {
  const text = random.pick(TERMS) + random.pick(['', ' desc', ' ASC NULLS LAST'])
  const key = parseSortField(random.oneIn(50) ? null : mutateText(random, text, TERM_WORDS), schema)
  expect(parseSortField(formatSortField(key, schema), schema)).toEqual(key)
})

const VALUES = {
  date: ['2024-02-29', '-0001-12-31', '+5881580-07-11'],
  time: ['23:59:59.999999', '00:00'],
  timestamp: ['1969-12-31 23:59:59.5', '+294247-01-10T04:00:54.775807'],
  timestamptz: ['2024-03-10T10:00:00+05:45', '2024-03-10 10:00 UTC'],
  timestamp_ns: ['2262-04-11T23:47:16.854775807'],
  'decimal(9,2)': ['-9999999.99', '.5', '1e-2'],
  'decimal(38, 0)': ['9'.repeat(38), '1E+37'],
  uuid: ['f79c3e09-677c-4bbd-a479-3f349cb785e7'],
  'fixed[2]': ['00ff'],
}
const VALUE_CODES = ['INVALID_VALUE', 'VALUE_OUT_OF_RANGE']

fuzz('a type name is refused, or reads back', { cases: 2000, codes: ['INVALID_SCHEMA'] }, () => (random) => {
  const name = mutateText(random, random.pick(Object.keys(VALUES)), ['0', '38', '999999999', '_ns', 'tz'])
  const [{ type }] = currentSchema(
    newTable({ c: name }, { properties: { 'format-version': '3' } }).metadata,
  ).fields
  expect(parsePrimitiveType(typeName(type))).toEqual(type)
  expect(datumCoercer(type)).toBeTypeOf('function')
})

fuzz(
  'a time, decimal or UUID is refused, or reads back',
  { cases: 10_000, codes: VALUE_CODES },
  () => (random) => {
    const [name, texts] = random.pick(Object.entries(VALUES))
    const type = parsePrimitiveType(name)
    datumFromBytes(type, mutateBytes(random, Buffer.alloc(8)))
    const value = datumFromJson(
      type,
      mutateText(random, random.pick(texts), ['e999', 'e-999', 'Z', 'T', '60']),
    )
    expect(datumFromJson(type, formatDatum(type, value))).toEqual(value)
  },
)

const MAPPING = [
  { 'field-id': 1, names: ['id', 'key'] },
  { 'field-id': 2, names: ['s'], fields: [{ 'field-id': 3, names: ['x'] }, { names: [] }] },
]

fuzz(
  'a name mapping is refused, or reads back',
  { cases: 2000, codes: ['CORRUPT_METADATA'] },
  () => (random) => {
    const read = (text) => nameMappingOf({ 'schema.name-mapping.default': text })
    const mapping = read(
      random.oneIn(2)
        ? mutateText(random, JSON.stringify(MAPPING))
        : stringifyJson(mutateTree(random, MAPPING) ?? null),
    )
    expect(read(stringifyJson(nameMappingToJson(mapping)))).toEqual(mapping)
  },
)
