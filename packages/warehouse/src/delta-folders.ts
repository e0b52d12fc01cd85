import { formatTableName } from '@firnlake/catalog/api/names'
import { isNameRecord } from '@firnlake/catalog/folders/name-records'
import type { DeltaEntry } from '@firnlake/catalog/sql/contents'
import { pathsOf } from '@firnlake/delta/commit/retention'
import { isAbsolutePath } from '@firnlake/delta/files/paths'
import { DeltaLog } from '@firnlake/delta/log/delta-log'
import { erasureId, isErasing } from '@firnlake/delta/log/erasure-id'
import {
  historyFiles,
  historyFolder,
  historyId,
  historyPath,
  thinnedBefore,
} from '@firnlake/delta/log/kept-history'
import { SAVED_TIMES_FILE } from '@firnlake/delta/log/saved-times'
import { LOG_FOLDER, logPath, versionInName, versionPath } from '@firnlake/delta/protocol/log-files'
import { ticker } from '@firnlake/model/arguments/progress'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, hasCode, unlessMissing } from '@firnlake/model/errors'
import { systemRuntime } from '@firnlake/model/runtime'
import { copyFile } from '@firnlake/model/storage/copy-file'
import {
  canonicalLocation,
  fileNameOf,
  folderOf,
  isWithin,
  joinLocation,
} from '@firnlake/model/storage/location'
import type { FoundFile, Storage } from '@firnlake/model/storage/storage'
import { upkeepFolder } from '@firnlake/table/adapter/history-upkeep'
import type { MoveRequest } from './move-tables.js'

// A Delta log's paths are relative, so its folder can be copied or moved as it is.

/** The folders, among some files, that hold a Delta table, each with the time of its newest log file. */
export function findDeltaFolders(files: readonly FoundFile[]): Map<string, number> {
  const folders = new Map<string, number>()
  for (const { location, modifiedMs } of files) {
    if (fileNameOf(folderOf(location)) !== LOG_FOLDER || versionInName(fileNameOf(location)) === undefined)
      continue
    const folder = folderOf(folderOf(location))
    folders.set(folder, Math.max(modifiedMs, folders.get(folder) ?? 0))
  }
  return folders
}

/** Copies a table as of its latest version. `FILE_NOT_FOUND` may mean that a clean-up overtook the copy. */
export async function copyDeltaFolder(
  entry: DeltaEntry,
  destination: string,
  request: Pick<MoveRequest, 'source' | 'files' | 'signal' | 'onProgress'>,
  isElsewhere: (path: string) => boolean,
): Promise<void> {
  const { source, files, signal } = request
  const [name, location] = [formatTableName(entry), entry.location]
  const log = new DeltaLog({ name, location, storage: source, runtime: systemRuntime })
  const latest = await log.latest()
  const live = [...latest.files().live.values()]
  const absolute = live.find(
    ({ path, deletionVector }) => isAbsolutePath(path) || deletionVector?.storageType === 'p',
  )
  if (absolute) {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Cannot back up ${name}: its log names ${absolute.path} by an absolute path, as a shallow clone does, so a copy would not have its own files. Rewrite them first, as optimize({ sortBy }) does.`,
      { table: name },
    )
  }

  const history = await log.kept.historyAt(latest)
  const found = await source.walk(location)
  // In a warehouse that has moved, the files are found at other paths than the recorded ones.
  const root = [...findDeltaFolders(found).keys()].sort((a, b) => a.length - b.length)[0]!
  const within = (path: string): string => canonicalLocation(path).slice(canonicalLocation(root).length + 1)
  const needed = new Set(live.flatMap((add) => pathsOf({ ...log, location: root }, add)).map(within))
  // A writer's upkeep soon deletes the oldest part of the log and the index of kept versions, so those are copied first.
  const isRecord = ({ location: path }: FoundFile): boolean =>
    isWithin(path, logPath({ location: root })) || isWithin(path, historyFolder({ location: root }))
  const others = found.filter((file) => !isRecord(file) && !isWithin(file.location, upkeepFolder(root)))
  const inOrder = [...found.filter(isRecord), ...others]
  const tick = ticker(request, 'copying', inOrder.length)
  for (const { location: path, modifiedMs } of inOrder) {
    const [inner, base] = [within(path), fileNameOf(path)]
    const isOfLog = isWithin(path, logPath({ location: root }))
    // Notes such as `_last_checkpoint` may speak of a version that came after the copy began.
    const isLeftOut = isOfLog
      ? (/^[._]/.test(base) && base !== SAVED_TIMES_FILE) || (versionInName(base) ?? 0) > latest.version
      : !needed.has(inner) && (isNameRecord(path) || isElsewhere(joinLocation(location, inner)))
    tick()
    if (isLeftOut) continue
    const copy = joinLocation(destination, inner)
    try {
      await copyFile(source, path, () => files.create(copy), signal)
      // Time travel goes by the times of the log's files.
      if (isOfLog) await files.storage.publish(copy, copy, { replace: true, modifiedMs })
      needed.delete(inner)
    } catch (error) {
      if (isOfLog || !hasCode(error, 'FILE_NOT_FOUND')) throw error
    }
  }
  for (const inner of needed) await files.storage.stat(joinLocation(destination, inner))
  // The copy would have part of its log from before the erasure, and part from after.
  const isRewritten = isErasing(latest) && (await hasChanged(source, found.filter(isRecord)))
  if (isRewritten || erasureId(await log.latest()) !== erasureId(latest))
    throw new FirnlakeError(
      'FILE_NOT_FOUND',
      `An erasure replaced files of ${name} while it was copied. Back it up again.`,
      { table: name },
    )
  // A thinning since `latest` was read has deleted the index that it names, and perhaps segments.
  const id = historyId(latest)
  if (id !== undefined && historyId(await log.latest()) !== id) {
    const copy = { ...log, location: destination }
    for (const file of history ? historyFiles(copy, id, history) : [historyPath(copy, id, 'index')])
      await files.storage.stat(file)
    await files.storage.stat(versionPath(copy, thinnedBefore(latest)))
  }
  // A clean-up during the listing may have taken commits, and left a checkpoint that is too new to be copied.
  await new DeltaLog({ ...log, location: destination, storage: files.storage })
    .at(latest.version)
    .catch(async (error) => {
      await source.stat(versionPath(log, latest.version))
      throw error
    })
}

/** An erasure keeps the time of a file that it rewrites, so this goes by sizes. */
async function hasChanged(storage: Storage, files: readonly FoundFile[]): Promise<boolean> {
  const lasting = files.filter(({ location }) => !/^[._]/.test(fileNameOf(location)))
  const now = await mapConcurrently(lasting, 8, ({ location }) => storage.stat(location).catch(unlessMissing))
  return lasting.some(({ size }, index) => now[index]?.size !== size)
}
