import type { TableState } from '@firnlake/format/metadata/history'
import { dataFolder } from '@firnlake/format/metadata/table-metadata'
import { folderOf } from '@firnlake/model/storage/location'
import type { Claim } from './catalog.js'

/** The folders of an Iceberg table. For a view, or a table that cannot be loaded, they are guessed from the pointer. */
export function claimsOf(
  name: string,
  metadataLocation: string,
  table: TableState | 'unreadable' | undefined,
): Claim[] {
  const [owner, metadata] = [`table ${name}`, table === 'unreadable' ? undefined : table?.metadata]
  return [
    { owner, location: folderOf(metadataLocation), isExclusive: true },
    {
      owner,
      name,
      location: metadata?.location ?? folderOf(folderOf(metadataLocation)),
      isExclusive: false,
      table,
    },
    ...(metadata ? [{ owner, location: dataFolder(metadata), isExclusive: true }] : []),
  ]
}
