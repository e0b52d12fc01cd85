import { createHash } from 'node:crypto'
import { holdsTable } from '@firnlake/catalog/folders/table-folders'
import { newFilePath, type WriteTarget } from '@firnlake/data/write/write-target'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { hasCode } from '@firnlake/model/errors'
import type { ContentFile } from '@firnlake/model/files/content-file'
import { markIn } from '@firnlake/model/storage/file-marks'
import {
  canonicalLocation,
  fileNameOf,
  folderOf,
  isWithin,
  joinLocation,
  realLocation,
  schemeOf,
} from '@firnlake/model/storage/location'
import { copyFile } from '../warehouse/move-tables.js'

/** What the name of a held file says of the file that it came from, given that one's `realLocation`. */
export function originFor(location: string): string {
  return createHash('sha256').update(location).digest('hex').slice(0, 16)
}

/** The origin in a held file's name. */
export function originOf(location: string): string | undefined {
  return /-from-([0-9a-f]{16})\.parquet$/.exec(location)?.[1]
}

/**
 * Makes existing files safe to list. One in a table's folder gets a second name of its own: another table's
 * clean-up could delete it from under this one, and this one's could delete the user's original.
 */
export function holdFiles(files: readonly ContentFile[], target: WriteTarget): Promise<ContentFile[]> {
  const { storage } = target.files
  const ownFolder = realLocation(target.folder)
  const answers = new Map<string, Promise<boolean>>()
  const ask = async (folder: string): Promise<boolean> =>
    (await isInTable(folderOf(folder))) ||
    // A folder above the file need not be ours to list.
    holdsTable(storage, folder, joinLocation(folder, 'metadata')).catch(() => false)
  const isInTable = async (folder: string): Promise<boolean> => {
    if (folder === '' || folder === `${schemeOf(folder)}:/`) return false
    if (!answers.has(folder)) answers.set(folder, ask(folder))
    return answers.get(folder)!
  }
  // A table's `write.data.path` shows only by the names of the files there.
  const isAtRisk = async (path: string): Promise<boolean> =>
    isWithin(path, ownFolder) ||
    (/-\d{5,}\.parquet$/.test(path) && markIn(fileNameOf(path)) !== undefined) ||
    isInTable(folderOf(path))

  return mapConcurrently(files, 4, async (file) => {
    const real = realLocation(file.path)
    if (!(await isAtRisk(real)) && !(await isAtRisk(canonicalLocation(file.path)))) {
      target.files.borrow(file.path)
      return file
    }
    const path = newFilePath(target, target.partitioning, file.partition, `-from-${originFor(real)}.parquet`)
    await target.files.link(file.path, path).catch((error) => {
      // No link reaches another disk or store.
      if (!hasCode(error, 'STORAGE_FAILED', 'UNSUPPORTED_FEATURE')) throw error
      return copyFile(storage, file.path, () => target.files.create(path), target.signal)
    })
    return { ...file, path }
  })
}
