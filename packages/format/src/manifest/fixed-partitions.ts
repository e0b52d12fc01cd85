import type { AvroFile } from '@firnlake/model/avro/container'
import { bestEffort } from '@firnlake/model/errors'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import { EntryDecoder } from './entry-decoder.js'
import type { ManifestFile } from './manifest-file.js'
import { decoderFor, entrySlots } from './record-codecs.js'

// Iceberg Java 1.12 declares a `fixed[N]` partition value as Avro's `fixed`, as the specification says, but writes and
// reads it as `bytes`, with its length before it. We declare `bytes` and write `bytes`, which is valid Avro and has
// Java's layout. https://iceberg.apache.org/spec/#avro

/** Whether a spec has `fixed[N]` values. */
export function hasFixedValues({ spec, fields }: Partitioning): boolean {
  return fields.some(
    ({ type }, index) => type.kind === 'fixed' && spec.fields[index]!.transform.kind !== 'void',
  )
}

/** Whether the header declares `fixed` for a value that Java would read as `bytes`. */
export function declaresFixed({ schema }: AvroFile, { fields }: Partitioning): boolean {
  return !decoderFor(schema, fields, true).equals(decoderFor(schema, fields, false))
}

/**
 * Whether a manifest's `fixed` values have lengths before them. Nothing in the header says so, as older releases of
 * Java wrote them properly. A wrong guess can decode without an error, but it shifts each file's count of rows.
 */
export async function hasPrefixedValues(
  file: AvroFile,
  manifest: ManifestFile,
  partitioning: Partitioning,
): Promise<boolean> {
  const isFromJava = file.metadata('iceberg.schema') !== undefined
  if (!isFromJava || !hasFixedValues(partitioning)) return false
  const { fields } = partitioning
  const decoder = new EntryDecoder(entrySlots(file.schema, fields, true), manifest, partitioning)
  const nextRowCount = (): number | undefined => {
    const { partition, recordCount } = decoder.next()
    const fits = fields.every(({ type }, index) => {
      const value = partition[index] as Uint8Array | null
      return type.kind !== 'fixed' || value === null || value.length === type.length
    })
    return fits ? recordCount : undefined
  }
  let rows = 0
  for await (const { count, bytes } of file.blocks()) {
    decoder.open(bytes)
    for (let left = count; left > 0; left--) {
      const rowCount = bestEffort(nextRowCount)
      if (rowCount === undefined) return false
      rows += rowCount
    }
    if (decoder.position !== bytes.length) return false
  }
  const { addedRows, existingRows = 0, deletedRows = 0 } = manifest.counts
  return addedRows === undefined || rows === addedRows + existingRows + deletedRows
}
