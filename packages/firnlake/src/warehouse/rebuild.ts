import {
  type CatalogEntry,
  formatTableName,
  nameOfFolder,
  type TableName,
  withWholeCatalog,
} from '@firnlake/catalog'
import { checkContentFile } from '@firnlake/data'
import type { Storage } from '@firnlake/format'
import {
  canonicalLocation,
  compareDatums,
  FirnlakeError,
  type FoundFile,
  fileNameOf,
  folderOf,
  groupBy,
  hasCode,
  isSamePlace,
  joinLocation,
  LocalStorage,
  type Moves,
  parseMetadataFile,
  pathMover,
  realLocation,
  relocatedStorage,
  StagedFiles,
  type TableMetadata,
  toLocation,
} from '@firnlake/format'
import { walkSnapshots } from '@firnlake/planner'
import { checkOptions, checkText } from '../arguments.js'
import { metadataVersion } from '../iceberg/find-metadata.js'
import { MAINTENANCE_OPTIONS, type MaintenanceOptions, ticker } from '../maintenance/progress.js'
import { staging, writeMovedTable } from './move-tables.js'
/** How to rebuild a catalog. */
export interface RebuildOptions extends MaintenanceOptions {
  /** Reports what would be registered, and changes nothing. */
  readonly dryRun?: boolean
}

/** A table that was found in a warehouse. */
export interface FoundTable {
  readonly name: string
  /** `null` if none of its metadata files leads to a whole snapshot. It is then not registered. */
  readonly metadataLocation: string | null
  /** Why the choice may be wrong. */
  readonly doubts: readonly string[]
}

/**
 * Makes a new catalog file for a warehouse folder that has lost its own. Only the catalog knew which commits
 * won, and of renames and drops: each table gets its newest whole version, under the name of its folder.
 */
export async function rebuildCatalog(folder: string, options: RebuildOptions = {}): Promise<FoundTable[]> {
  checkOptions('rebuildCatalog', options, ['dryRun', ...MAINTENANCE_OPTIONS])
  checkText('rebuildCatalog', folder)
  const storage = new LocalStorage()
  const root = toLocation(realLocation(folder))
  const catalogFile = joinLocation(root, 'catalog.db')
  const everything = await storage.walk(root)
  // Opening the warehouse after the loss will have made an empty catalog.
  if (
    everything.some(({ location }) => location === catalogFile) &&
    (await withWholeCatalog(catalogFile, false, (catalog) => catalog.read())).entries.length > 0
  ) {
    throw new FirnlakeError(
      'INVALID_ARGUMENT',
      `${catalogFile} has tables in it. To rebuild it, move it away first; to add one table, register that.`,
      { file: catalogFile },
    )
  }
  const candidates = everything.flatMap((file) => {
    const version = folderOf(file.location).endsWith('/metadata')
      ? metadataVersion(fileNameOf(file.location))
      : undefined
    return version === undefined ? [] : { ...file, version }
  })
  const byFolder = groupBy(candidates, ({ location }) => folderOf(folderOf(location)))
  if (byFolder.size === 0)
    throw new FirnlakeError(
      'TABLE_NOT_FOUND',
      `There is no Iceberg table in ${folder}. Pass the warehouse's folder.`,
      { file: root },
    )

  const tick = ticker(options, 'checking', byFolder.size)
  const chosen: Choice[] = []
  for (const [home, files] of byFolder) {
    chosen.push(await chooseVersion(storage, home, files, options.signal))
    tick()
  }
  const named = nameTables(root, chosen)
  if (options.dryRun)
    return named.map(({ name, doubts, version }) => ({
      name: formatTableName(name),
      metadataLocation: version?.location ?? null,
      doubts,
    }))

  return staging(storage, async (files) => {
    const found: FoundTable[] = []
    const entries: CatalogEntry[] = []
    for (const { name, doubts, version } of named) {
      let metadataLocation = version?.location ?? null
      if (version?.moves) {
        const request = {
          ...options,
          files,
          source: relocatedStorage(storage, version.moves),
          pathsFor: () => pathMover(version.moves!),
          copies: false,
        }
        metadataLocation = await writeMovedTable(
          version.location,
          await storage.read(version.location),
          request,
        )
      }
      if (metadataLocation) entries.push({ catalog: 'default', ...name, metadataLocation, isView: false })
      found.push({ name: formatTableName(name), metadataLocation, doubts })
    }
    await StagedFiles.flush([files])
    const properties = [...new Set(entries.map(({ namespace }) => namespace))].map((namespace) => ({
      catalog: 'default',
      namespace,
      key: 'exists',
      value: 'true',
    }))
    await withWholeCatalog(catalogFile, true, async (catalog) =>
      catalog.replace({ ...(await catalog.read()), entries: [] }, { entries, properties }),
    )
    return found
  })
}

/** The version to register for one folder. */
interface Choice {
  readonly folder: string
  readonly doubts: string[]
  /** `moves` is set if the table's paths point to where it used to be. */
  readonly version?: {
    readonly location: string
    readonly metadata: TableMetadata
    readonly moves: Moves | undefined
  }
}

async function chooseVersion(
  storage: Storage,
  folder: string,
  files: readonly (FoundFile & { readonly version: number })[],
  signal: AbortSignal | undefined,
): Promise<Choice> {
  const doubts: string[] = []
  // Of two writers with one version number, the first to write its file has most likely won.
  for (const { location, version } of files.toSorted(
    (a, b) => b.version - a.version || a.modifiedMs - b.modifiedMs,
  )) {
    try {
      const { metadata, history } = parseMetadataFile(await storage.read(location), location)
      const moves = isSamePlace(metadata.location, folder) ? undefined : { [metadata.location]: folder }
      const source = relocatedStorage(storage, moves ?? {})
      const heads = history.snapshots.filter(({ snapshotId }) =>
        [...history.refs.values()].some((ref) => ref.snapshotId === snapshotId),
      )
      await walkSnapshots(source, metadata, heads, {
        signal,
        async onManifest(_, entries) {
          for (const { status, file } of entries)
            if (status !== 'deleted') await checkContentFile(source, file, false)
        },
      })
      const rivals = files
        .filter((other) => other.version === version && other.location !== location)
        .map((other) => fileNameOf(other.location))
      if (rivals.length > 0)
        doubts.push(
          `${fileNameOf(location)} raced with ${rivals.join(', ')}, and either may have won. To take another, drop the table and register that.`,
        )
      return { folder, doubts, version: { location, metadata, moves } }
    } catch (error) {
      if (
        !hasCode(
          error,
          'FILE_NOT_FOUND',
          'CORRUPT_METADATA',
          'CORRUPT_MANIFEST',
          'CORRUPT_DATA_FILE',
          'UNSUPPORTED_FEATURE',
        )
      )
        throw error
      doubts.push(`${fileNameOf(location)} was passed over. ${error.message}`)
    }
  }
  return { folder, doubts }
}

/** Of folders that ask for one name, the table that changed last gets it. */
function nameTables(root: string, choices: readonly Choice[]): (Choice & { readonly name: TableName })[] {
  const taken = new Set<string>()
  const byRecency = choices.toSorted(
    (a, b) => (b.version?.metadata.lastUpdatedMs ?? 0) - (a.version?.metadata.lastUpdatedMs ?? 0),
  )
  const named = byRecency.map((choice) => {
    const wanted = nameOfFolder(
      canonicalLocation(choice.folder).slice(canonicalLocation(root).length) || fileNameOf(root),
    )
    let name = wanted
    for (let count = 2; taken.has(formatTableName(name)); count++)
      name = { ...wanted, table: `${wanted.table}_${count}` }
    taken.add(formatTableName(name))
    const doubt = `Another table was also created as ${formatTableName(wanted)}, so one of them had been renamed or dropped. Check which is which.`
    return { ...choice, name, doubts: name === wanted ? choice.doubts : [...choice.doubts, doubt] }
  })
  return named.sort((a, b) => compareDatums(formatTableName(a.name), formatTableName(b.name)))
}
