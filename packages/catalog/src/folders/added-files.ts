import { reachableFiles } from '@firnlake/format/snapshot/reachable-files'
import type { Operation } from '@firnlake/format/update/operation'
import { TableDraft } from '@firnlake/format/update/table-draft'
import { invalidArgument } from '@firnlake/model/errors'
import { markIn } from '@firnlake/model/storage/file-marks'
import { fileNameOf, isWithin } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import { writtenFolders } from './table-folders.js'

/**
 * Makes an operation fail if it gives the table a folder that `addFiles` took files from. Once those files lie in the
 * table's folders, clean-up would delete them as its own.
 */
export function sparingAddedFiles(storage: Storage, operation: Operation): Operation {
  const isInAny = (location: string, folders: readonly string[]): boolean =>
    folders.some((folder) => isWithin(location, folder))
  return {
    async plan(table, attempt) {
      const change = await operation.plan(table, attempt)
      const { metadata } = await TableDraft.of(table, attempt.timestampMs).apply(change)
      const gained = writtenFolders(metadata).filter(
        (folder) => !isInAny(folder, writtenFolders(table.metadata)),
      )
      if (gained.length === 0) return change
      const listed = await reachableFiles(storage, metadata, await table.history.snapshots())
      const file = [...listed].find(
        (path) =>
          isInAny(path, gained) &&
          !isInAny(path, writtenFolders(table.metadata)) &&
          !markIn(fileNameOf(path)),
      )
      if (file === undefined) return change
      throw invalidArgument(
        `Table ${table.name} lists ${file}, which firnlake did not write, and its clean-up would delete that once the folder is the table's. Choose another folder.`,
        { table: table.name, file },
      )
    },
  }
}
