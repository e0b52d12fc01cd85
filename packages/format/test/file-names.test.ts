import { bearsMark } from '@firnlake/model/storage/file-marks'
import { expect, test } from 'vitest'
import {
  isTraceOfMetadataFile,
  newMetadataLocation,
  parseMetadataFileName,
} from '../src/metadata/file-names.js'
import { newTableMetadata } from '../src/metadata/new-table.js'

const UUID = '9c12d441-03fe-4693-9a96-a0705ddf69c1'
const { metadata } = newTableMetadata(
  { schema: { schemaId: 0, fields: [{ id: 1, name: 'id', required: true, type: { kind: 'long' } }] } },
  { tableUuid: UUID, location: 'file:///lake/t', timestampMs: 0 },
)

test.each([
  [`00001-${UUID}`, '.metadata.json', 1],
  [`123456-${UUID}`, '.gz.metadata.json', 123456],
  [`00000-${UUID}`, '.metadata.json.gz', 0],
  ['v1', '.metadata.json', 1],
  ['v12', '.gz.metadata.json', 12],
  ['v12', '.metadata.json.gz', 12],
  ['7', '.metadata.json', 7],
  [UUID, '.metadata.json', -1],
  ['copy', '.metadata.json', -1],
  ['2024.01.02', '.metadata.json', -1],
])('%s%s is version %i', (stem, ending, version) => {
  expect(parseMetadataFileName(stem + ending)).toEqual({ stem, ending, version })
  expect(isTraceOfMetadataFile(stem + ending)).toBe(true)
})

test.each([
  '.metadata.json',
  '._v1.metadata.json',
  '.v1.metadata.json.crc',
  'v1.metadata.json.bak',
  `.00001-${UUID}.metadata.json.0123456789ab.pending`,
])('%s is only a trace of a metadata file', (name) => {
  expect(parseMetadataFileName(name)).toBeUndefined()
  expect(isTraceOfMetadataFile(name)).toBe(true)
})

test.each(['', 'metadata.json', 'v1.json', 'version-hint.text', `snap-1-1-${UUID}.avro`])(
  '"%s" has nothing to do with metadata files',
  (name) => {
    expect(parseMetadataFileName(name)).toBeUndefined()
    expect(isTraceOfMetadataFile(name)).toBe(false)
  },
)

test.each([
  [undefined, '00000'],
  [`00041-${UUID}.metadata.json`, '00042'],
  [`99999-${UUID}.gz.metadata.json`, '100000'],
  ['v3.metadata.json.gz', '00004'],
  [`00003-${UUID}.json`, '00004'],
  ['copy.metadata.json', '00000'],
  ['v1718000000000000000.metadata.json', '00000'],
])('the version after %s is %s', (previous, number) => {
  const name = `${number}-${UUID}.metadata.json`
  expect(newMetadataLocation(metadata, UUID, previous && `file:///9.old/${previous}`)).toBe(
    `file:///lake/t/metadata/${name}`,
  )
  expect(parseMetadataFileName(name)?.version).toBe(Number(number))
  expect(bearsMark(name, UUID)).toBe(true)
})
