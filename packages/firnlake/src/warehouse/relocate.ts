import { type CatalogEntry, formatTableName, withWholeCatalog } from '@firnlake/catalog'
import type { Storage } from '@firnlake/format'
import {
  canonicalLocation,
  dataFolder,
  deleteQuietly,
  FirnlakeError,
  folderOf,
  isOtherFile,
  isSamePlace,
  isWithin,
  LocalStorage,
  type ParsedMetadata,
  parseMetadataFile,
  pathMover,
  realLocation,
  relocatedStorage,
  StagedFiles,
  toLocation,
} from '@firnlake/format'
import { walkSnapshots } from '@firnlake/planner'
import { checkOptions, checkText, toMoves } from '../arguments.js'
import { MAINTENANCE_OPTIONS, type MaintenanceOptions } from '../maintenance/progress.js'
import { staging, withMovedNamespaces, writeMovedTable } from './move-tables.js'
/** How to relocate a warehouse. */
export interface RelocateOptions extends MaintenanceOptions {
  /** For tables outside the warehouse folder that were moved or copied too: from their old folders to their new ones. */
  readonly relocate?: Readonly<Record<string, string>>
}

/** What relocating came to. */
export interface RelocateResult {
  /** The folder that the warehouse's paths pointed into. */
  readonly from: string
  /** The tables that got new paths. None, if the warehouse was in its place already. */
  readonly tables: readonly string[]
}

/**
 * Makes a warehouse that was moved, copied or restored writable where it is now. It rewrites the metadata
 * and position deletes, and switches all tables over at once. The original is neither read nor changed.
 */
export async function relocateWarehouse(
  location: string,
  options: RelocateOptions = {},
): Promise<RelocateResult> {
  checkOptions('relocateWarehouse', options, ['relocate', ...MAINTENANCE_OPTIONS])
  checkText('relocateWarehouse', location)
  const storage = new LocalStorage()
  return withWholeCatalog(location, false, async (catalog) => {
    const [home, here] = [folderOf(toLocation(catalog.home)), folderOf(toLocation(catalog.path))]
    const hasMoved = !isSamePlace(catalog.home, catalog.path)
    const moves = { ...(hasMoved && { [home]: here }), ...toMoves(options.relocate) }
    const [path, source] = [pathMover(moves), relocatedStorage(storage, moves)]
    const isMoved = (recorded: string): boolean =>
      canonicalLocation(path(recorded)) !== canonicalLocation(recorded)
    const hasOriginal = hasMoved && isOtherFile(catalog.home, catalog.path)

    const contents = await catalog.read()
    const moved = new Map<CatalogEntry, string>()
    const superseded: string[][] = []
    await staging(storage, async (files) => {
      for (const entry of contents.entries) {
        const from = entry.metadataLocation
        const requireMoved = (recorded: string): void => {
          if (hasOriginal && !isMoved(recorded))
            throw sharedWithOriginal(formatTableName(entry), recorded, catalog.home)
        }
        requireMoved(from)
        if (!isMoved(from)) continue
        if (entry.isView) {
          moved.set(entry, path(from))
          continue
        }
        const bytes = await source.read(from)
        const parsed = parseMetadataFile(bytes, from)
        for (const folder of [parsed.metadata.location, dataFolder(parsed.metadata)]) requireMoved(folder)
        moved.set(
          entry,
          await writeMovedTable(from, bytes, {
            ...options,
            source,
            files,
            pathsFor: () => path,
            copies: false,
          }),
        )
        superseded.push((await filesWithOldPaths(source, parsed, from)).filter(isMoved).map(path))
      }
      if (!hasMoved && moved.size === 0) return
      await StagedFiles.flush([files])
      await catalog.replace(contents, {
        entries: contents.entries.map((entry) => ({
          ...entry,
          metadataLocation: moved.get(entry) ?? entry.metadataLocation,
        })),
        properties: withMovedNamespaces(contents.properties, (folder) =>
          isMoved(folder) || !hasOriginal ? path(folder) : undefined,
        ),
      })
    })
    // A folder that is only a link to the original's must not be emptied.
    await deleteQuietly(
      storage,
      superseded
        .flat()
        .filter((file) => realLocation(file) === canonicalLocation(file) && isWithin(file, here)),
    )
    return { from: canonicalLocation(home), tables: [...moved.keys()].map(formatTableName) }
  })
}

function sharedWithOriginal(table: string, folder: string, original: string): FirnlakeError {
  return new FirnlakeError(
    'LOCATION_SHARED',
    `Table ${table} uses ${folder}, outside the warehouse, and ${original} still writes there. Copy that folder too and name it in the relocate option (--map on the command line), or take a backup of the original instead.`,
    { table, file: folder },
  )
}

async function filesWithOldPaths(
  source: Storage,
  { metadata, history, toFile }: ParsedMetadata,
  location: string,
): Promise<string[]> {
  const paths = new Set([location, ...toFile().metadataLog.map((entry) => entry.location)])
  await walkSnapshots(source, metadata, history.snapshots, {
    onSnapshot: ({ manifestList }) => manifestList && paths.add(manifestList),
    onManifest(manifest, entries) {
      paths.add(manifest.path)
      for (const { file } of entries) if (file.content === 'position-deletes') paths.add(file.path)
    },
  })
  return [...paths]
}
