import { parseMetadataFileName } from '@firnlake/format/metadata/file-names'
import { metadataFolder } from '@firnlake/format/metadata/table-metadata'
import { cutMetadataLog, isLogLeftToUs } from '@firnlake/format/update/next-metadata'
import type { MaintenanceOptions } from '@firnlake/model/arguments/progress'
import { settings } from '@firnlake/model/properties/table-properties'
import { bearsMark } from '@firnlake/model/storage/file-marks'
import { canonicalLocation, fileNameOf } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import { type Deleted, deleteFiles, NOTHING_DELETED } from '../clean-up/delete-unneeded-files.js'
import { DeletionScope } from '../clean-up/deletion-scope.js'
import type { IcebergAdapter } from './iceberg-adapter.js'
import type { Lineage } from './metadata-lineage.js'
import { readVersion, readWholeTable } from './needed-files.js'
import { foldersOf } from './purge.js'
import { lineageOf } from './vacuum.js'

/** With no more superseded metadata files than this, a table needs no commit to drop them. */
const FEW = 2
/** Another engine may have read the pointer to a file just before it was superseded, and have yet to open it. */
const OPENING_MS = 1000

/** Cuts the `metadata-log` down to the version before the latest, and deletes the files that it no longer names. */
export async function dropSupersededMetadata(
  table: IcebergAdapter,
  options: MaintenanceOptions,
): Promise<Deleted> {
  const catalog = table.catalog('maintain')
  const { storage, runtime } = catalog
  const names = await storage.list(metadataFolder((await table.load()).metadata))
  if (names.filter(parseMetadataFileName).length <= FEW + 1) return NOTHING_DELETED
  const lineage = await lineageOf('maintain', table)
  const { cutsLog, files } = await droppableMetadata(storage, lineage, names)
  if (files.length === 0) return NOTHING_DELETED

  const scope = await DeletionScope.of(catalog, foldersOf(lineage.latest.state), { searchesFolder: false })
  await scope.requireUnshared()
  if (cutsLog) await table.commit(cutMetadataLog, options.signal)
  const latest = await readWholeTable(table)
  const log = latest.file.metadataLog.entries()
  const logged = new Set([latest, ...log].map(({ location }) => canonicalLocation(location)))
  const { deletable } = await scope.selectDeletable(
    files.flatMap((location) => (logged.has(location) ? [] : { location })),
    () => true,
  )
  // The oldest version that stays is the one that superseded the newest that goes.
  const ageMs = runtime.now() - (log[0]?.timestampMs ?? latest.metadata.lastUpdatedMs)
  if (deletable.length > 0 && ageMs < OPENING_MS) await runtime.sleep(OPENING_MS - Math.max(0, ageMs))
  // While others commit, readers are likelier to lag, and those commits delete the files in their own time.
  const isQuiet = (await table.load()).metadataLocation === latest.location
  return isQuiet ? deleteFiles(storage, deletable, options) : NOTHING_DELETED
}

/** The metadata files that `maintain` would delete, and whether that takes a commit. `names` are those in their folder. */
export async function droppableMetadata(
  storage: Storage,
  lineage: Lineage,
  names: readonly string[],
): Promise<{ readonly cutsLog: boolean; readonly files: readonly string[] }> {
  const { latest, ancestors, doubtful } = lineage
  const { properties } = latest.metadata
  const log = latest.file.metadataLog.locations().map(canonicalLocation)
  const cutsLog = log.length > FEW && isLogLeftToUs(latest.file)
  const kept = new Set([canonicalLocation(latest.location), ...(cutsLog ? [] : log)])
  const files = ancestors.filter((location) => !kept.has(location))
  const isAllowed = settings.deleteOldMetadata(properties) && settings.gcEnabled(properties)
  // Old versions show where a doubtful one forked off.
  const mayGo = isAllowed && doubtful.length === 0 && !(await provesFormerFiles(storage, lineage, names))
  return mayGo ? { cutsLog, files } : { cutsLog: false, files: [] }
}

/** PyIceberg expires snapshots and deletes nothing. Only an old version can then show that their files are the table's. */
async function provesFormerFiles(
  storage: Storage,
  { latest, ancestors }: Lineage,
  names: readonly string[],
): Promise<boolean> {
  const lists = new Set(
    names.filter((name) => name.startsWith('snap-') && !bearsMark(name, latest.metadata.tableUuid)),
  )
  for (const { manifestList = '' } of latest.history.snapshots) lists.delete(fileNameOf(manifestList))
  for (const location of lists.size > 0 ? ancestors : []) {
    const version = await readVersion(storage, location)
    if (version?.history.snapshots.some(({ manifestList = '' }) => lists.has(fileNameOf(manifestList))))
      return true
  }
  return false
}
