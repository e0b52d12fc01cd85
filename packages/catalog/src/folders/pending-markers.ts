import { METADATA_ENDING, parseMetadataFileName } from '@firnlake/format/metadata/file-names'
import { fileNameOf, folderOf, joinLocation } from '@firnlake/model/storage/location'

// A metadata file that the catalog does not know has two possible origins. A crash may have cut its commit off before
// the swap, which makes it garbage. Or it landed in another catalog, or in a newer copy of this one, and is somebody's
// table. To tell the two apart, an empty hidden marker is written before each metadata file, and deleted once it lands.

const MARKER = /^\.(.+)\.([0-9a-f]+)\.pending$/

/** A metadata file whose commit has not been acknowledged. */
interface PendingMarker {
  readonly metadataName: string
  /** The `id` of the catalog whose commit it is. */
  readonly catalogId: string
}

/** Where the marker for a metadata file goes. */
export function markerLocation(metadataLocation: string, catalogId: string): string {
  return joinLocation(folderOf(metadataLocation), `.${fileNameOf(metadataLocation)}.${catalogId}.pending`)
}

/** What a file's name says, if it is a marker's. */
export function parseMarker(fileName: string): PendingMarker | undefined {
  const [, metadataName, catalogId] = MARKER.exec(fileName) ?? []
  if (!metadataName || !catalogId) return undefined
  // Markers get deleted, so only a name that firnlake could have given counts as one.
  return parseMetadataFileName(metadataName)?.ending === METADATA_ENDING
    ? { metadataName, catalogId }
    : undefined
}
