import { encodeAvroFile } from '@firnlake/model/avro/container'
import { getOrCreate } from '@firnlake/model/collections'
import { mapInSteps } from '@firnlake/model/concurrency'
import type { ManifestEntry } from '@firnlake/model/files/manifest-entry'
import { stringifyJson } from '@firnlake/model/json'
import { type Partitioning, partitionSpecToJson } from '@firnlake/model/partition/partition-spec'
import { schemaToJson } from '@firnlake/model/schema/schema-json'
import type { PrimitiveType, Schema } from '@firnlake/model/schema/types'
import { datumToBytes } from '@firnlake/model/values/binary-value'
import { compareBounds, type Datum } from '@firnlake/model/values/datum'
import { entryEncoder } from './entry-encoder.js'
import type { ManifestCounts, ManifestFile, PartitionSummary } from './manifest-file.js'
import { manifestCodec } from './record-codecs.js'
import { summariesMisleadJava } from './uuid-summaries.js'

/** An entry to write. An added file leaves its sequence numbers out, so that retries can reuse the manifest. */
export type NewEntry = Pick<ManifestEntry, 'status' | 'snapshotId' | 'file'> & Partial<ManifestEntry>

/** A manifest that has no place in a snapshot yet. Its `minSequenceNumber` covers only the entries that state a number. */
export type NewManifest = Omit<ManifestFile, 'sequenceNumber'>

/** Everything about a manifest but its entries. */
interface ManifestHeader {
  readonly path: string
  readonly formatVersion: number
  readonly schema: Schema
  readonly partitioning: Partitioning
  readonly content: ManifestFile['content']
  readonly snapshotId: bigint
  /** Avro's sync marker: 16 random bytes. */
  readonly sync: Uint8Array
}

/** The bytes of a manifest, and its description for a manifest list: https://iceberg.apache.org/spec/#manifests */
export async function encodeManifest(
  header: ManifestHeader,
  entries: readonly NewEntry[],
): Promise<{ bytes: Uint8Array; manifest: NewManifest }> {
  const { formatVersion, schema, partitioning, content } = header
  const codec = manifestCodec(formatVersion, partitioning.fields)
  const bytes = await encodeAvroFile({
    schema: codec.schema,
    metadata: {
      schema: schemaText(schema),
      'schema-id': String(schema.schemaId),
      'partition-spec': stringifyJson(partitionSpecToJson(partitioning.spec).fields),
      'partition-spec-id': String(partitioning.spec.specId),
      'format-version': String(formatVersion),
      ...(formatVersion > 1 && { content }),
    },
    records: await mapInSteps(entries, entryEncoder(formatVersion, codec.type, partitioning)),
    sync: header.sync,
  })

  const minSequenceNumber = entries.reduce(
    (least, { status, sequenceNumber = least }) =>
      status === 'deleted' ? least : Math.min(least, sequenceNumber),
    Infinity,
  )
  const partitions = entries.map(({ file }) => file.partition)
  const summaries = partitioning.fields.map(({ type }, index) =>
    summarize(
      type,
      partitions.map((partition) => partition[index] ?? null),
    ),
  )
  const manifest: NewManifest = {
    path: header.path,
    length: bytes.length,
    specId: partitioning.spec.specId,
    content,
    minSequenceNumber,
    addedSnapshotId: header.snapshotId,
    counts: countEntries(entries),
    partitions: summariesMisleadJava(summaries, partitioning, partitions) ? undefined : summaries,
  }
  return { bytes, manifest }
}

/** The manifest as part of the snapshot with that sequence number. */
export function atSequenceNumber(manifest: NewManifest, sequenceNumber: number): ManifestFile {
  return {
    ...manifest,
    sequenceNumber,
    minSequenceNumber: Math.min(manifest.minSequenceNumber, sequenceNumber),
  }
}

/** Files and rows by status. */
export function countEntries(entries: readonly NewEntry[]): ManifestCounts {
  const counts = {
    addedFiles: 0,
    existingFiles: 0,
    deletedFiles: 0,
    addedRows: 0,
    existingRows: 0,
    deletedRows: 0,
  }
  for (const { status, file } of entries) {
    counts[`${status}Files`]++
    counts[`${status}Rows`] += file.recordCount
  }
  return counts
}

function summarize(type: PrimitiveType, values: readonly (Datum | null)[]): PartitionSummary {
  let lower: Datum | undefined
  let upper: Datum | undefined
  for (const value of values) {
    if (value === null || Number.isNaN(value)) continue
    if (lower === undefined || compareBounds(value, lower) < 0) lower = value
    if (upper === undefined || compareBounds(value, upper) > 0) upper = value
  }
  return {
    containsNull: values.includes(null),
    containsNaN: values.includes(Number.NaN),
    lowerBound: lower === undefined ? undefined : datumToBytes(type, lower),
    upperBound: upper === undefined ? undefined : datumToBytes(type, upper),
  }
}

// Every manifest's header holds the schema, and with a thousand columns that is most of a small manifest.
const schemaTexts = new WeakMap<Schema, string>()

function schemaText(schema: Schema): string {
  return getOrCreate(schemaTexts, schema, () => stringifyJson(schemaToJson(schema)))
}
