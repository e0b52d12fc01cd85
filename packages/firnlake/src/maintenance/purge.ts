import type { Catalog } from '@firnlake/catalog'
import {
  canonicalLocation,
  isWithin,
  joinLocation,
  mapConcurrently,
  parseMetadataFile,
  requireKnownVersion,
  statisticsFiles,
} from '@firnlake/format'
import { reachableFiles } from '@firnlake/planner'
import { Territory } from './territory.js'

/** Drops a table and deletes its files: those that it lists, and any others in its own `data` and `metadata` folders. */
export async function purgeTable(catalog: Catalog, name: string): Promise<void> {
  const { storage } = catalog
  catalog.requireWritable()
  const loaded = await catalog.loadTable(name)
  requireKnownVersion(loaded)
  await (await Territory.of(catalog, loaded)).list(storage)

  // What counts is the version that was dropped, which may be later, or even of another table.
  const location = await catalog.dropTable(name)
  const { metadata, history, toFile } = parseMetadataFile(await storage.read(location), location)
  const territory = await Territory.of(catalog, { name: loaded.name, metadata }, null)
  const found = await territory.list(storage)
  const paths = await reachableFiles(storage, metadata, history.snapshots, { onError: () => undefined })
  const file = toFile()
  const inOwnFolders = found.filter((each) =>
    ['data', 'metadata'].some((folder) => isWithin(each.location, joinLocation(metadata.location, folder))),
  )
  for (const path of [
    ...statisticsFiles(file),
    ...[...file.metadataLog, ...inOwnFolders].map((each) => each.location),
  ])
    paths.add(canonicalLocation(path))
  paths.delete(canonicalLocation(location))

  // The current metadata file goes last, so that an interrupted purge can be registered and run again.
  await mapConcurrently(
    [...paths].filter((path) => territory.owns(path)),
    8,
    (path) => storage.delete(path),
  )
  if (territory.owns(location)) await storage.delete(location)
  await storage.deleteEmptyFolders(metadata.location)
}
