import { type AvroBlock, openAvroFile } from '@firnlake/model/avro/container'
import { sharingThread } from '@firnlake/model/concurrency'
import { encrypted } from '@firnlake/model/errors'
import type { EntryOutline, ManifestEntry } from '@firnlake/model/files/manifest-entry'
import type { Partitioning } from '@firnlake/model/partition/partition-spec'
import type { Storage } from '@firnlake/model/storage/storage'
import { EncodedMetrics } from './encoded-metrics.js'
import { EntryDecoder } from './entry-decoder.js'
import { hasPrefixedValues } from './fixed-partitions.js'
import type { ManifestFile } from './manifest-file.js'
import { decoding, entrySlots } from './record-codecs.js'

/** How much to decode before other work gets the thread: some hundreds of entries, and a millisecond or two. */
const BYTES_PER_STEP = 128 * 1024

/** Which entries to keep. `byOutline` is asked first, before an entry's path and lesser fields are decoded. */
export interface EntryFilter {
  readonly byOutline?: (outline: EntryOutline) => boolean
  readonly byEntry?: (entry: ManifestEntry) => boolean
  /** Whether `byOutline` needs the file's split offsets. */
  readonly outlinesSplits?: boolean
}

/** Reads the entries of a manifest of any format version, deleted ones included. https://iceberg.apache.org/spec/#manifests */
export async function readManifest(
  storage: Storage,
  manifest: ManifestFile,
  partitioning: Partitioning,
  filter: EntryFilter = {},
): Promise<ManifestEntry[]> {
  const { path } = manifest
  if (manifest.keyMetadata?.length) throw encrypted(path)
  const bytes = await storage.read(path)
  return decoding(path, async () => {
    const file = await openAvroFile(bytes, path)
    const slots = entrySlots(
      file.schema,
      partitioning.fields,
      await hasPrefixedValues(file, manifest, partitioning),
    )
    const decoder = new EntryDecoder(slots, manifest, partitioning)
    const kept: ManifestEntry[] = []
    let count = 0
    for await (const block of file.blocks()) {
      for (const entry of await readBlock(block, decoder, filter, count > 0)) kept.push(entry)
      count += Math.max(0, block.count)
    }
    requireComplete(manifest, count, bytes.length)
    return kept
  })
}

async function readBlock(
  { count, bytes }: AvroBlock,
  decoder: EntryDecoder,
  { byOutline, byEntry, outlinesSplits }: EntryFilter,
  followsAnother: boolean,
): Promise<ManifestEntry[]> {
  decoder.open(bytes)
  const kept: ManifestEntry[] = []
  let left = count
  const step = (): void => {
    for (const end = decoder.position + BYTES_PER_STEP; left > 0 && decoder.position < end; left--) {
      const outline = decoder.next(outlinesSplits)
      if (byOutline && !byOutline(outline)) continue
      const entry = decoder.complete(outline)
      if (!byEntry || byEntry(entry)) kept.push(entry)
    }
  }
  if (!followsAnother && bytes.length <= BYTES_PER_STEP) step()
  while (left > 0) await sharingThread(step)
  if (decoder.position !== bytes.length) throw new Error('a block does not match its record count')
  // A few entries must not keep their whole block in memory.
  if (kept.length <= count / 4)
    for (const { file } of kept) if (file.metrics instanceof EncodedMetrics) file.metrics.detach()
  return kept
}

/** A file cut at the end of a block is still valid Avro. Writers misreport lengths, so the count of entries must be short too. */
function requireComplete({ counts, length }: ManifestFile, entries: number, size: number): void {
  const listed = (counts.addedFiles ?? Infinity) + (counts.existingFiles ?? 0) + (counts.deletedFiles ?? 0)
  if (size < length && entries < listed) {
    throw new Error(`it has ${size} of its ${length} bytes, and only ${entries} entries`)
  }
}
