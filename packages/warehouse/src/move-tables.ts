import type { NamespaceProperty } from '@firnlake/catalog/sql/namespaces'
import { moveDeletes } from '@firnlake/data/write/move-deletes'
import { parseMetadataFile } from '@firnlake/format/metadata/metadata-file'
import { dataFolder, type TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { rewriteTablePath } from '@firnlake/format/relocation/rewrite-table-path'
import { type MaintenanceOptions, ticker } from '@firnlake/model/arguments/progress'
import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import { newUuid, systemRuntime } from '@firnlake/model/runtime'
import { copyFile } from '@firnlake/model/storage/copy-file'
import type { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'

/** How a table gets its new paths. */
export interface MoveRequest extends MaintenanceOptions {
  /** Reads files by their recorded paths. */
  readonly source: Storage
  readonly files: StagedFiles
  /** The function from recorded paths to new ones. */
  pathsFor(metadata: TableMetadata): (recorded: string) => string
  /** Data files are copied to their new paths, checked to be there already, or trusted to be. */
  readonly dataFiles: 'copy' | 'check' | 'trust'
}

/** Writes a table's metadata, and its position deletes, under new paths. Returns the new metadata file. */
export async function writeMovedTable(
  location: string,
  bytes: Uint8Array,
  request: MoveRequest,
): Promise<string> {
  const { source, files, signal, dataFiles } = request
  const parsed = parseMetadataFile(bytes, location)
  const { metadata } = parsed
  const [path, runtime] = [request.pathsFor(metadata), systemRuntime]
  return rewriteTablePath(parsed, location, {
    source,
    files,
    runtime,
    signal,
    path,
    async carry(recorded) {
      if (dataFiles === 'copy') return copyFile(source, recorded, () => files.create(path(recorded)), signal)
      if (dataFiles === 'trust') return
      await source.stat(recorded).catch((cause) => {
        if (!hasCode(cause, 'FILE_NOT_FOUND')) throw cause
        const file = path(recorded)
        throw new FirnlakeError(
          'FILE_NOT_FOUND',
          `${file} is missing, so nothing was relocated. Finish the copy or, if the file is lost, pass allowMissing (--allow-missing on the command line).`,
          { file, cause },
        )
      })
    },
    rewriteDeletes(file, partitioning) {
      const target = {
        files,
        partitioning,
        folder: path(dataFolder(metadata)),
        newFileName: () => newUuid(runtime),
        properties: metadata.properties,
      }
      return moveDeletes(source, file, path, target)
    },
    onSnapshot: ticker(
      request,
      dataFiles === 'copy' ? 'copying' : 'rewriting',
      parsed.history.snapshots.length,
    ),
  })
}

/** Namespaces' properties, with their `location` changed. A location that `move` gives no place for becomes `former-location`. */
export function withMovedNamespaces(
  properties: readonly NamespaceProperty[],
  move: (location: string) => string | undefined,
): readonly NamespaceProperty[] {
  return properties.map((row) => {
    const value = row.key === 'location' ? move(row.value) : row.value
    // The row is renamed and not dropped, since it may be all that records the namespace.
    return value === undefined ? { ...row, key: 'former-location' } : { ...row, value }
  })
}
