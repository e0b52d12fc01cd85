import type { Catalog } from '@firnlake/catalog/api/catalog'
import { forgetName, icebergIdentity } from '@firnlake/catalog/folders/name-records'
import { requireKnownVersion, type TableState } from '@firnlake/format/metadata/history'
import { statisticsFiles } from '@firnlake/format/metadata/statistics-files'
import { dataFolder, metadataFolder } from '@firnlake/format/metadata/table-metadata'
import { reachableFiles } from '@firnlake/format/snapshot/reachable-files'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { canonicalLocation } from '@firnlake/model/storage/location'
import { requireGcEnabled } from '@firnlake/planner/expiry/expire-snapshots'
import { upkeepFolder } from '../adapter/history-upkeep.js'
import { deletionStages } from '../clean-up/delete-unneeded-files.js'
import { type CleanUpCatalog, DeletionScope, type TableFolders } from '../clean-up/deletion-scope.js'
import { formerFiles } from './former-files.js'
import { traceLineage, unknownCommitsError } from './metadata-lineage.js'
import { readWholeFile, type Version } from './needed-files.js'

/** The folders that an Iceberg table keeps its files in. */
export function foldersOf({ name, metadata }: Pick<TableState, 'name' | 'metadata'>): TableFolders {
  const { location, properties } = metadata
  return {
    name,
    uuid: metadata.tableUuid,
    location,
    properties,
    dataFolder: dataFolder(metadata),
    metadataFolder: metadataFolder(metadata),
  }
}

/** Drops a table and deletes its files. */
export async function purgeTable(
  catalog: CleanUpCatalog & Pick<Catalog, 'requireWritable' | 'loadTable' | 'purgeTable' | 'dropTable'>,
  name: string,
): Promise<void> {
  const { storage } = catalog
  catalog.requireWritable()
  const loaded = await catalog.loadTable(name)
  requireKnownVersion(loaded)
  requireGcEnabled(loaded.name, loaded.metadata.properties)
  if (catalog.purgeTable) return catalog.purgeTable(name)
  await DeletionScope.requireDeletable(catalog, foldersOf(loaded))
  const readLatest = async (): Promise<Version> =>
    readWholeFile(storage, (await catalog.loadTable(name)).metadataLocation)
  const before = await traceLineage(catalog, loaded, readLatest)
  if (before.doubtful.length > 0) throw unknownCommitsError(loaded.name, before, 'may have')

  // What counts is the version that was dropped, which may be later, or even of another table.
  const dropped = await readWholeFile(storage, await catalog.dropTable(name))
  const { metadata, history, file } = dropped
  const state = { name: loaded.name, metadata, metadataLocation: dropped.location }
  const scope = await DeletionScope.of(catalog, foldersOf(state), { isDropped: true })
  const found = scope.found.map(({ location }) => canonicalLocation(location))
  const lineage = await traceLineage(catalog, state, async () => dropped)
  const listed = await reachableFiles(storage, metadata, history.snapshots, { onError: () => undefined })
  const unlisted = found.filter((location) => !listed.has(location))
  for (const path of [
    ...statisticsFiles(file),
    ...file.metadataLog.locations(),
    ...(await formerFiles(storage, lineage, unlisted, listed, (location) => scope.wrote(location))),
  ])
    listed.add(canonicalLocation(path))
  const { deletable } = await scope.selectDeletable(
    Array.from(new Set([...listed, ...found]), (location) => ({ location })),
    (location) => listed.has(location),
  )

  // The current metadata file goes last, so that an interrupted purge can be registered and run again.
  const [current, locations] = [
    canonicalLocation(dropped.location),
    deletable.map(({ location }) => location),
  ]
  const records = (await storage.walk(upkeepFolder(metadata.location))).map(({ location }) => location)
  const others = [
    ...locations.filter((location) => location !== current),
    ...lineage.markers.keys(),
    ...records,
  ]
  for (const stage of deletionStages(others)) await inDeleteBatches(storage, stage)
  if (locations.includes(current)) await storage.delete(current)
  await forgetName(storage, icebergIdentity(metadata.location, metadata.tableUuid))
  await storage.deleteEmptyFolders(metadata.location)
}
