import type { Catalog } from '@firnlake/catalog/api/catalog'
import { deltaIdentity, forgetName } from '@firnlake/catalog/sql/name-records'
import type { DeltaLog } from '@firnlake/delta/log/delta-log'
import { isLogFile, logPath } from '@firnlake/delta/protocol/log-files'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { joinLocation } from '@firnlake/model/storage/location'
import { DeletionScope } from '../clean-up/deletion-scope.js'
import { groundsOf, listedFiles, wasListedTest } from './vacuum.js'

/** Drops a table and deletes its files. */
export async function purgeDeltaTable(catalog: Catalog, log: DeltaLog): Promise<void> {
  const { storage } = catalog
  catalog.requireWritable()
  const grounds = groundsOf(log, await log.latest())
  await (await DeletionScope.of(catalog, grounds)).list()
  // Another table may have taken the name meanwhile. Its folder has not been checked, so its files stay.
  if ((await catalog.dropTable(log.name)) !== log.location) return

  const scope = await DeletionScope.of(catalog, grounds, null)
  const [found, latest] = [await scope.list(), await log.latest()]
  const { live, tombstones } = latest.files()
  const listed = listedFiles(log, [...live.values(), ...tombstones.values()])
  const { doomed } = await scope.judge(found, await wasListedTest(log, scope, listed, found))
  // The protocol keeps this folder for the change data feed, whose files only `cdc` actions list. Writers name them by UUIDs.
  const changes = await storage.walk(joinLocation(log.location, '_change_data'))
  await inDeleteBatches(
    storage,
    [
      ...doomed,
      ...changes.filter(({ location }) => /[0-9a-f]{8}-[0-9a-f]{4}-[^/]*\.parquet$/.test(location)),
    ].map(({ location }) => location),
  )

  // The log goes last and newest first, so that an interrupted purge can be registered and run again.
  const ofLog = (await storage.walk(logPath(log))).map(({ location }) => location).filter(isLogFile)
  await inDeleteBatches(storage, ofLog.sort().reverse(), { atOnce: 1 })
  await forgetName(storage, deltaIdentity(log.location))
  await storage.deleteEmptyFolders(log.location)
}
