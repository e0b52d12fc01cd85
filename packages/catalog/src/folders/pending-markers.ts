import { METADATA_ENDING, parseMetadataFileName } from '@firnlake/format/metadata/file-names'
import { fileNameOf, folderOf, joinLocation } from '@firnlake/model/storage/location'

// A metadata file that the catalog does not know is either a commit that a crash cut off before its swap, or one
// that landed in another catalog or a newer copy of this one. The first is garbage and the second is somebody's
// table. So an empty hidden file stands beside each metadata file from before it is written until it has landed.

const MARKER = /^\.(.+)\.([0-9a-f]+)\.pending$/

/** A metadata file whose commit has not been acknowledged. */
export interface PendingMarker {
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
