import { gzipSync } from 'node:zlib'
import { nameMappingOf } from '@firnlake/model/schema/name-mapping'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { newTable, thrownBy } from '@firnlake/testkit/fixtures/metadata'
import { SWEEP } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'
import { datumFromBytes, encodeMetadataFile, parseMetadataFile } from '../src/index.js'
import { EncodedList } from '../src/metadata/encoded-list.js'

const MIB = 2 ** 20
const table = newTable({ id: 'long', c: 'int' })
const text = String(Buffer.concat(encodeMetadataFile(table).chunks))
const parse = (bytes) => parseMetadataFile(Buffer.from(bytes), '/m.json')

describe("a metadata file's size", () => {
  const tooLarge = naming('UNSUPPORTED_FEATURE', 'limit of 500 MiB')
  const spaces = Buffer.alloc(MIB, ' ')

  test('may be 500 MiB and no more, when it is gzipped', SWEEP, () => {
    const members = [gzipSync(text.padEnd(MIB)), ...Array(499).fill(gzipSync(spaces))]
    expect(parse(Buffer.concat(members)).metadata.location).toBe('/t')
    expect(thrownBy(() => parse(Buffer.concat([...members, gzipSync(' ')])))).toMatchObject(tooLarge)
  })

  test('may be no more when it is plain', () => {
    expect(thrownBy(() => parseMetadataFile(Buffer.alloc(500 * MIB + 1), '/m.json'))).toMatchObject(tooLarge)
  })

  test('may be no more when we write it', () => {
    const encode = (excess) => {
      const chunks = [...Array(499).fill(spaces), spaces.subarray(text.length - excess)]
      return thrownBy(() => encodeMetadataFile({ ...table, snapshots: new EncodedList(chunks, 0, 0) }))
    }
    expect([encode(0), encode(1)]).toMatchObject([undefined, tooLarge])
  })
})

test.each([
  ['a member that we do not know', '"location"', 'later'],
  ['a default', '"name":"c"', 'write-default'],
])('%s may nest 200 levels and no more', (_, before, name) => {
  const nested = (levels) => text.replace(before, `"${name}":${'['.repeat(levels)}${']'.repeat(levels)},$&`)
  expect(String(Buffer.concat(encodeMetadataFile(parse(nested(200)).toFile()).chunks))).toContain(
    '['.repeat(200),
  )
  for (const levels of [201, 100_000])
    expect(thrownBy(() => parse(nested(levels)))).toMatchObject(
      naming('CORRUPT_METADATA', 'limit of 200 levels'),
    )
})

test('a name mapping may nest as deeply as a schema', () => {
  const read = (levels) =>
    nameMappingOf({
      'schema.name-mapping.default': `${'[{"fields":'.repeat(levels)}[]${'}]'.repeat(levels)}`,
    })
  expect(read(31)).toHaveLength(1)
  expect(thrownBy(() => read(32))).toMatchObject(naming('CORRUPT_METADATA', 'limit of 31 levels'))
})

test.each(['decimal(999999999,2)', 'decimal(9,999999999)', 'fixed[2000000000]'])(
  'a column of type %s is kept, but never interpreted',
  (name) => {
    const [{ fields }] = parse(text.replace('"int"', `"${name}"`)).metadata.schemas
    expect(fields[1].type).toEqual({ kind: 'opaque', name })
  },
)

test('two fields with one id are damage', () => {
  expect(thrownBy(() => parse(text.replace('"id":2', '"id":1')))).toMatchObject(
    naming('CORRUPT_METADATA', 'share an id'),
  )
})

test("a decimal's bound of a megabyte is unknown", () => {
  expect(datumFromBytes({ kind: 'decimal', precision: 9, scale: 2 }, Buffer.alloc(MIB, 1))).toBeUndefined()
})
