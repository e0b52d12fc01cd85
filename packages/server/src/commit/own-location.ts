import { METADATA_ENDING, parseMetadataFileName } from '@firnlake/format/metadata/file-names'
import { parseMetadataFile } from '@firnlake/format/metadata/metadata-file'
import { statisticsFiles } from '@firnlake/format/metadata/statistics-files'
import { reachableFiles } from '@firnlake/format/snapshot/reachable-files'
import type { Update } from '@firnlake/format/update/operation'
import type { TableDraft } from '@firnlake/format/update/table-draft'
import { fileNameOf, isSamePlace, realLocation } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import { type Confinement, liesIn } from '../access/confinement.js'
import { badRequest } from '../protocol/refusal.js'

/** The files that an update adds to a table's metadata. */
export function filesNamedBy(update: Update): string[] {
  if ('file' in update) return [String(update.file['statistics-path'])]
  const snapshots = 'snapshot' in update ? [update.snapshot] : 'snapshots' in update ? update.snapshots : []
  return snapshots.flatMap(({ manifestList }) => manifestList ?? [])
}

/** A vacuum takes every other file in a table's location for an orphan, so a table's new location must hold no such file. */
export async function requireOwnLocation(confinement: Confinement, draft: TableDraft): Promise<void> {
  const { location } = draft.metadata
  const former = draft.base.metadataLocation === '' ? undefined : draft.base.metadata.location
  // A folder that a staged creation got was empty then. Any stray files in it are from the client's own failed tasks.
  if (former === undefined ? confinement.wasGivenOut(location) : isSamePlace(location, former)) return
  const found = (await confinement.storage.walk(location))
    .map((file) => file.location)
    .filter((file) => !isExempt(fileNameOf(file)) && !(former && liesIn(file, [former])))
  if (found.length === 0) return
  const own = new Set((await filesOf(confinement.storage, draft)).map(realLocation))
  const foreign = found.find((file) => !own.has(realLocation(file)))
  if (foreign === undefined) return
  throw badRequest(
    `The folder ${location} is not empty, and another engine's vacuum of ${draft.name} could delete ${foreign}. Choose an empty folder.`,
  )
}

/** A location counts as empty despite hidden files, and metadata files whose names end in `.metadata.json`. */
function isExempt(name: string): boolean {
  return name.startsWith('.') || parseMetadataFileName(name)?.ending.endsWith(METADATA_ENDING) === true
}

/** The files that a table will list, as far as they can be read. */
async function filesOf(
  storage: Storage,
  { base, metadata, history, updates }: TableDraft,
): Promise<string[]> {
  const reachable = await reachableFiles(storage, metadata, await history.snapshots(), {
    onError: () => undefined,
  })
  const { metadataLocation } = base
  const before = metadataLocation
    ? parseMetadataFile(await storage.read(metadataLocation), metadataLocation)
    : undefined
  return [...reachable, ...(before ? statisticsFiles(before.toFile()) : []), ...updates.flatMap(filesNamedBy)]
}
