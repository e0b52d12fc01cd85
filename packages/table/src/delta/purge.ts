import type { Catalog } from '@firnlake/catalog/api/catalog'
import { deltaIdentity, forgetName } from '@firnlake/catalog/folders/name-records'
import { filesOfKeptVersions } from '@firnlake/delta/commit/retention'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import { isLogFile, logPath } from '@firnlake/delta/protocol/log-files'
import { ignoring } from '@firnlake/model/errors'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { joinLocation } from '@firnlake/model/storage/location'
import { upkeepFolder } from '../adapter/history-upkeep.js'
import { DeletionScope } from '../clean-up/deletion-scope.js'
import { foldersOf, listedFiles, wasListedTest } from './vacuum.js'

/** Drops a table and deletes its files. */
export async function purgeDeltaTable(catalog: Catalog, log: DeltaLog): Promise<void> {
  const { storage } = catalog
  catalog.requireWritable()
  const folders = foldersOf(log, await log.latest())
  await DeletionScope.requireDeletable(catalog, folders)
  // Another table may have taken the name meanwhile. Its folder has not been checked, so its files stay.
  if ((await catalog.dropTable(log.name)) !== log.location) return

  const scope = await DeletionScope.of(catalog, folders, { isDropped: true })
  const { live, tombstones } = (await log.latest()).files()
  const listed = new Set([
    ...(await listedFiles(log, [...live.values(), ...tombstones.values()])),
    ...((await filesOfKeptVersions(log).catch(ignoring('CORRUPT_LOG'))) ?? []),
  ])
  const { deletable } = await scope.selectDeletable(
    scope.found,
    await wasListedTest(log, scope, listed, scope.found),
  )
  // The protocol keeps this folder for the change data feed, whose files only `cdc` actions list. Writers name them by UUIDs.
  // https://github.com/delta-io/delta/blob/master/PROTOCOL.md#change-data-files
  const changes = await storage.walk(joinLocation(log.location, '_change_data'))
  await inDeleteBatches(
    storage,
    [
      ...deletable,
      ...changes.filter(({ location }) => /[0-9a-f]{8}-[0-9a-f]{4}-[^/]*\.parquet$/.test(location)),
    ].map(({ location }) => location),
  )

  const ofUpkeep = (await storage.walk(upkeepFolder(log.location))).map(({ location }) => location)
  await inDeleteBatches(storage, ofUpkeep)

  // The log goes last and newest first, so that an interrupted purge can be registered and run again.
  const ofLog = (await storage.walk(logPath(log))).map(({ location }) => location).filter(isLogFile)
  await inDeleteBatches(storage, ofLog.sort().reverse(), { atOnce: 1 })
  await forgetName(storage, deltaIdentity(log.location))
  await storage.deleteEmptyFolders(log.location)
}
