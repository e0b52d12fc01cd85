import { readFileSync, writeFileSync } from 'node:fs'
import { openTable } from '@firnlake/firnlake'
import { encodeMetadataFile, newTableMetadata, parseMetadataFile } from '@firnlake/format'
import { parseJson, stringifyJson } from '@firnlake/model/json'
import { localPath } from '@firnlake/model/storage/location'
import { fuzz, mutateBytes, mutateTree } from '@firnlake/testkit/faults/fuzz'
import { avroParts, mutateAvro } from '@firnlake/testkit/fixtures/avro-files'
import { sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { describe, expect } from 'vitest'
import { toSchema } from '../src/arguments/schema-input.js'

const SCHEMA = {
  id: 'int not null',
  ts: 'timestamptz',
  amount: 'decimal(9,2)',
  note: 'string',
  key: 'uuid',
  s: { struct: { tags: { list: 'fixed[1]' }, attrs: { map: ['string', 'long'] } } },
}
const ROW = {
  ts: '2024-03-10T10:00:00Z',
  amount: '9.99',
  note: 'hi',
  key: 'f79c3e09-677c-4bbd-a479-3f349cb785e7',
  s: { tags: [Uint8Array.of(1)], attrs: { a: 1n } },
}
const WHERE = `id > 0 AND ts < '2030-01-01' AND amount != 1 AND note LIKE 'h%' AND key = '${ROW.key}'`
const TYPES = [
  'int',
  'long',
  'string',
  'uuid',
  'date',
  'unknown',
  'variant',
  'fixed[0]',
  'fixed[2000000000]',
].concat([
  'decimal(0,0)',
  'decimal(999999999,2)',
  'decimal(9,999999999)',
  'bucket[0]',
  'hour',
  'void',
  'identity',
])
const codes = [
  ...['CORRUPT_METADATA', 'CORRUPT_MANIFEST', 'CORRUPT_DATA_FILE', 'UNSUPPORTED_FEATURE'],
  // Damage can also make a path or a column into another one.
  ...['FILE_NOT_FOUND', 'STORAGE_FAILED', 'INVALID_ARGUMENT', 'UNKNOWN_COLUMN', 'INVALID_FILTER'],
]

async function tableWithHistory(version) {
  const { table } = await sharedTable(SCHEMA, {
    version,
    partitionBy: ['day(ts)', 'truncate(1, note)', 'amount', 'key', 'bucket(1, id)'],
    sortBy: ['id desc'],
    properties: { 'write.delete.mode': 'merge-on-read' },
  })
  await table.append([1, 2].map((id) => ({ id, ...ROW })))
  await table.addColumn('added', 'long', version === 3 ? { default: 7n } : {})
  await table.delete('id = 1')
  return { table, location: (await table.describe()).metadataLocation }
}

/** Only reads, since a damaged path could lead anywhere. */
async function readEveryWay(random, location) {
  const table = await openTable(location)
  await random.pick([
    () => table.scan().toArray(),
    () => table.scan({ where: WHERE }).toArray(),
    () => table.scan({ where: 'id > 0' }).count(),
    () => table.inspect.files(),
    () => table.inspect.partitions(),
    () => table.inspect.manifests(),
    async () => [await table.describe(), await table.history(), await table.inspect.snapshots()],
  ])()
}

describe.each([1, 2, 3])('a table of version %d is read or refused, with any damage to', (version) => {
  fuzz('its metadata file', { cases: 200, codes }, async () => {
    const { location } = await tableWithHistory(version)
    const bytes = readFileSync(localPath(location))
    const json = parseJson(String(bytes))
    return (random) => {
      const damaged = random.oneIn(5)
        ? mutateBytes(random, bytes)
        : Buffer.from(stringifyJson(mutateTree(random, json, TYPES) ?? null))
      encodeMetadataFile(parseMetadataFile(damaged, location).toFile())
      writeFileSync(localPath(location), damaged)
      return readEveryWay(random, location)
    }
  })

  fuzz('its manifests and manifest list', { cases: 200, codes }, async () => {
    const { table, location } = await tableWithHistory(version)
    const manifests = (await table.inspect.manifests()).map(({ path }) => path)
    const paths = [(await table.inspect.snapshots()).at(-1).manifestList, ...manifests].map(localPath)
    return async (random) => {
      const path = random.pick(paths)
      const whole = readFileSync(path)
      writeFileSync(path, mutateAvro(random, avroParts(whole)))
      await readEveryWay(random, location).finally(() => writeFileSync(path, whole))
    }
  })
})

fuzz(
  'a schema in the short form or in JSON is refused, or reads back',
  { cases: 2000, codes: ['INVALID_SCHEMA'] },
  async () => {
    const forms = [SCHEMA, await (await tableWithHistory(3)).table.schema()]
    return (random) => {
      const schema = toSchema(mutateTree(random, random.pick(forms), TYPES))
      const file = newTableMetadata({ schema }, { tableUuid: 'u', location: '/t', timestampMs: 1 })
      const { metadata } = parseMetadataFile(Buffer.concat(encodeMetadataFile(file).chunks), '/t/v1.json')
      expect(metadata.schemas[0].fields.map(({ name }) => name)).toEqual(
        schema.fields.map(({ name }) => name),
      )
    }
  },
)
