import type { Catalog } from '@firnlake/catalog'
import { dataFolder, metadataFolder, parseMetadataFile, type TableState } from '@firnlake/format'
import {
  canonicalLocation,
  inDeleteBatches,
  isWithin,
  joinLocation,
  requireKnownVersion,
  statisticsFiles,
} from '@firnlake/format/internal'
import { reachableFiles, requireGcEnabled } from '@firnlake/planner/internal'
import { type Grounds, Territory } from '../maintenance/territory.js'

/** The folders that an Iceberg table keeps its files in. */
export function groundsOf({ name, metadata }: Pick<TableState, 'name' | 'metadata'>): Grounds {
  const { location, properties } = metadata
  return {
    name,
    location,
    properties,
    dataFolder: dataFolder(metadata),
    metadataFolder: metadataFolder(metadata),
  }
}

/** Drops a table and deletes its files: those that it lists, and any others in its own `data` and `metadata` folders. */
export async function purgeTable(
  catalog: Pick<
    Catalog,
    'storage' | 'requireWritable' | 'loadTable' | 'purgeTable' | 'dropTable' | 'claimsOfOthers'
  >,
  name: string,
): Promise<void> {
  const { storage } = catalog
  catalog.requireWritable()
  const loaded = await catalog.loadTable(name)
  requireKnownVersion(loaded)
  requireGcEnabled(loaded)
  if (catalog.purgeTable) return catalog.purgeTable(name)
  await (await Territory.of(catalog, groundsOf(loaded))).list(storage)

  // What counts is the version that was dropped, which may be later, or even of another table.
  const location = await catalog.dropTable(name)
  const { metadata, history, toFile } = parseMetadataFile(await storage.read(location), location)
  const territory = await Territory.of(catalog, groundsOf({ name: loaded.name, metadata }), null)
  const found = await territory.list(storage)
  const paths = await reachableFiles(storage, metadata, history.snapshots, { onError: () => undefined })
  const file = toFile()
  const inOwnFolders = found.filter((each) =>
    ['data', 'metadata'].some((folder) => isWithin(each.location, joinLocation(metadata.location, folder))),
  )
  for (const path of [
    ...statisticsFiles(file),
    ...file.metadataLog.locations(),
    ...inOwnFolders.map((each) => each.location),
  ])
    paths.add(canonicalLocation(path))
  paths.delete(canonicalLocation(location))

  // The current metadata file goes last, so that an interrupted purge can be registered and run again.
  await inDeleteBatches(
    storage,
    [...paths].filter((path) => territory.owns(path)),
  )
  if (territory.owns(location)) await storage.delete(location)
  await storage.deleteEmptyFolders(metadata.location)
}
