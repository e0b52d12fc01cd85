import { unescape as unescapePath } from 'node:querystring'
import {
  canonicalLocation,
  FirnlakeError,
  fileNameOf,
  groupBy,
  hasCode,
  isOtherFile,
  isSamePlace,
  type MetadataFile,
  type ParsedMetadata,
  parseMetadataFile,
  type Snapshot,
  statisticsFiles,
  type TableState,
} from '@firnlake/format'
import { reachableFiles } from '@firnlake/planner'
import type { IcebergTable } from '../iceberg/iceberg-table.js'
import { type MaintenanceOptions, ticker } from './progress.js'
/** A version of a table, read from its metadata file and not from the index. */
export interface WholeTable extends ParsedMetadata {
  readonly state: TableState
  readonly file: MetadataFile
}

/** Reads the latest metadata file whole. */
export async function readWholeTable(table: IcebergTable): Promise<WholeTable> {
  for (let vanished: string | undefined; ; ) {
    const state = await table.load()
    try {
      const parsed = parseMetadataFile(
        await table.home.storage.read(state.metadataLocation),
        state.metadataLocation,
      )
      return { ...parsed, state, file: parsed.toFile() }
    } catch (error) {
      if (!hasCode(error, 'FILE_NOT_FOUND') || vanished === state.metadataLocation) throw error
      vanished = state.metadataLocation
    }
  }
}

/**
 * Every file that the latest version needs, by `canonicalLocation`. A file that cannot be read is an error,
 * since what it lists would look unneeded, unless another process has just expired its snapshot.
 */
export async function neededFiles(
  table: IcebergTable,
  options: MaintenanceOptions,
  ignored: readonly Snapshot[] = [],
): Promise<Set<string>> {
  const ignoredIds = new Set(ignored.map(({ snapshotId }) => snapshotId))
  for (;;) {
    const { state, metadata, history, file } = await readWholeTable(table)
    const snapshots = history.snapshots.filter(({ snapshotId }) => !ignoredIds.has(snapshotId))
    let failed: Snapshot | undefined
    try {
      const needed = await reachableFiles(table.home.storage, metadata, snapshots, {
        signal: options.signal,
        onSnapshot: ticker(options, 'reading snapshots', snapshots.length),
        onError(error, snapshot) {
          failed = snapshot
          throw error
        },
      })
      for (const path of [
        state.metadataLocation,
        ...file.metadataLog.map(({ location }) => location),
        ...statisticsFiles(file),
      ]) {
        needed.add(canonicalLocation(path))
      }
      return needed
    } catch (error) {
      if (!failed || (await (await table.load()).history.snapshot(failed.snapshotId))) throw error
    }
  }
}

/** The candidates that are certainly not needed. One with a needed file's name may be that file by another path. */
export function unneeded<File extends { readonly location: string }>(
  candidates: readonly File[],
  needed: ReadonlySet<string>,
  present: ReadonlySet<string> = new Set(),
): File[] {
  const spare = candidates.filter(({ location }) => !needed.has(canonicalLocation(location)))
  const byName = groupBy(spare, ({ location }) => fileNameOf(location))
  const aliases = new Set<File>()
  for (const path of needed) {
    for (const file of present.has(path)
      ? []
      : (byName.get(fileNameOf(path)) ?? byName.get(unescapePath(fileNameOf(path))) ?? [])) {
      if (isSamePlace(path, file.location)) aliases.add(file)
      else if (!isOtherFile(path, file.location)) {
        throw new FirnlakeError(
          'CORRUPT_METADATA',
          `The table needs ${path}, which may or may not be the file ${file.location}, so nothing was deleted. Verify the table, and move that file away if it is not needed.`,
          { file: file.location },
        )
      }
    }
  }
  return spare.filter((file) => !aliases.has(file))
}
