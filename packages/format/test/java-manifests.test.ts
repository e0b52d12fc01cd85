import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { avroRecord } from '@firnlake/model/avro/avro-schema'
import { encodeAvroFile } from '@firnlake/model/avro/container'
import { stringifyJson } from '@firnlake/model/json'
import { fakeClock } from '@firnlake/testkit/faults/watched-storage'
import { dataFile, newTable } from '@firnlake/testkit/fixtures/metadata'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { expect, test } from 'vitest'
import { LocalStorage, partitioningOf, readManifest, StagedFiles } from '../src/index.js'
import { entryEncoder } from '../src/manifest/entry-encoder.js'
import { manifestEntryFields } from '../src/manifest/manifest-schemas.js'
import { atSequenceNumber } from '../src/manifest/manifest-writer.js'
import { decoderFor } from '../src/manifest/record-codecs.js'
import { repairManifests } from '../src/snapshot/repair-manifests.js'
import { SnapshotProducer } from '../src/snapshot/snapshot-producer.js'

const storage = new LocalStorage({ durable: false })

function partitionedBy(type, values) {
  const { metadata } = newTable({ p: type }, { partitionBy: ['p'], location: tempFolder() })
  const [producer, files] = [new SnapshotProducer(fakeClock()), new StagedFiles(storage)]
  const partitioning = partitioningOf(metadata)
  const entries = values.map((value, index) => ({
    status: 'added',
    snapshotId: 1n,
    file: dataFile(`/f${index}`, { partition: [value], recordCount: 100 }),
  }))
  return {
    partitioning,
    entries,
    write: async () => atSequenceNumber(await producer.writeManifest(metadata, entries, files), 1),
    repair: async (...manifests) =>
      (await repairManifests(metadata, manifests, producer, files)).repaired.map((each) =>
        atSequenceNumber(each, 2),
      ),
    valuesIn: async (manifest) =>
      (await readManifest(storage, manifest, partitioning)).map(({ file }) => file.partition[0]),
  }
}

// With a first byte of 4, which is how Avro writes the length 2, both layouts decode without an error.
test.each([
  ['Java 1.12', { 'iceberg.schema': '{}' }, true],
  ['older Java', { 'iceberg.schema': '{}' }, false],
  ['another writer', {}, false],
])(
  'fixed partition values of %s are read, and rewritten if Java could not',
  async (_, metadata, isPrefixed) => {
    const values = [Buffer.of(4, 1), Buffer.of(4, 200)]
    const { partitioning, entries, write, repair, valuesIn } = partitionedBy('fixed[2]', values)
    const schema = stringifyJson(avroRecord('manifest_entry', manifestEntryFields(2, partitioning.fields)))
    const records = entries.map(
      entryEncoder(2, decoderFor(schema, partitioning.fields, isPrefixed), partitioning),
    )
    const manifest = { ...(await write()), path: join(tempFolder(), 'm.avro') }
    writeFileSync(
      manifest.path,
      await encodeAvroFile({ schema, metadata, records, sync: Buffer.alloc(16, 7) }),
    )
    expect(await valuesIn(manifest)).toEqual(values)

    const repaired = await repair(manifest)
    expect(await Promise.all(repaired.map(valuesIn))).toEqual(isPrefixed ? [] : [values])
    expect(await repair(...repaired)).toEqual([])
  },
)

test('a manifest whose UUID summary Java would take for empty is split in two', async () => {
  const [low, high] = [0x10, 0x90].map((byte) => Buffer.alloc(16, byte))
  const { write, repair, valuesIn } = partitionedBy('uuid', [low, high])
  const manifest = await write()
  expect(manifest.partitions).toBeUndefined()

  const repaired = await repair({
    ...manifest,
    partitions: [{ containsNull: false, lowerBound: low, upperBound: high }],
  })
  expect(await Promise.all(repaired.map(valuesIn))).toEqual([[low], [high]])
  expect(repaired.map(({ partitions }) => partitions[0].upperBound)).toEqual([low, high])
  expect(await repair(...repaired)).toEqual([])
})
