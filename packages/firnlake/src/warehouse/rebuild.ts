import { existsSync } from 'node:fs'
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
  dataFolder,
  FirnlakeError,
  fileNameOf,
  folderOf,
  groupBy,
  hasCode,
  isWithin,
  joinLocation,
  LocalStorage,
  parseMetadataFile,
  pathMover,
  realLocation,
  relocatedStorage,
  StagedFiles,
  type TableMetadata,
  throwIfAborted,
  toLocation,
} from '@firnlake/format'
import { walkSnapshots } from '@firnlake/planner'
import { checkOptions, checkText } from '../arguments.js'
import { MAINTENANCE_OPTIONS, type MaintenanceOptions, ticker } from '../maintenance/progress.js'
import { findTables, movesOf, type TableFiles } from './find-tables.js'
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
  const tables = await findTables(storage, root, everything, options.signal)
  if (tables.length === 0)
    throw new FirnlakeError(
      'TABLE_NOT_FOUND',
      `There is no Iceberg table in ${folder}. Pass the warehouse's folder.`,
      { file: root },
    )

  const tick = ticker(options, 'checking', tables.length)
  const chosen: Choice[] = []
  for (const table of tables) {
    chosen.push(await chooseVersion(storage, root, table, options.signal))
    tick()
    throwIfAborted(options.signal)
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
      if (version?.move) {
        const { move } = version
        const request = {
          ...options,
          files,
          source: relocatedStorage(storage, move),
          pathsFor: () => move,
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
  /** `move` is set if the table's paths point to where it used to be. */
  readonly version?: {
    readonly location: string
    readonly metadata: TableMetadata
    readonly move: ((recorded: string) => string) | undefined
  }
}

async function chooseVersion(
  storage: Storage,
  root: string,
  { folder, files }: TableFiles,
  signal: AbortSignal | undefined,
): Promise<Choice> {
  const doubts: string[] = []
  for (const { location, version } of files) {
    try {
      const { metadata, history } = parseMetadataFile(await storage.read(location), location)
      const moves = movesOf(metadata, folderOf(location), root) ?? { [metadata.location]: toLocation(folder) }
      const move = Object.keys(moves).length > 0 ? pathMover(moves) : undefined
      const isCopy = move && existsSync(canonicalLocation(metadata.location))
      const shared =
        isCopy &&
        [metadata.location, dataFolder(metadata)].find(
          (each) => realLocation(each) === realLocation(move(each)),
        )
      if (shared) {
        const doubt = `It is a copy of ${metadata.location}, and each would delete the other's files in ${shared}. Take a backup of the original instead.`
        return { folder, doubts: [...doubts, doubt] }
      }
      const source = move ? relocatedStorage(storage, move) : storage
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
      return { folder, doubts, version: { location, metadata, move } }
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
  const wantedBy = ({ folder }: Choice): TableName =>
    nameOfFolder(
      (isWithin(folder, root) && folder.slice(canonicalLocation(root).length)) || fileNameOf(folder),
    )
  const byRecency = choices.toSorted(
    (a, b) => (b.version?.metadata.lastUpdatedMs ?? 0) - (a.version?.metadata.lastUpdatedMs ?? 0),
  )
  const claims = groupBy(byRecency, (choice) => formatTableName(wantedBy(choice)))
  const taken = new Set(claims.keys())
  const named = [...claims].flatMap(([claimed, rivals]) =>
    rivals.map((choice, rank) => {
      const wanted = wantedBy(choice)
      let name = wanted
      for (let count = 2; rank > 0 && taken.has(formatTableName(name)); count++)
        name = { ...wanted, table: `${wanted.table}_${count}` }
      taken.add(formatTableName(name))
      const doubt = `Another table was also created as ${claimed}, so one of them had been renamed or dropped. Check which is which.`
      return { ...choice, name, doubts: rivals.length > 1 ? [...choice.doubts, doubt] : choice.doubts }
    }),
  )
  return named.sort((a, b) => compareDatums(formatTableName(a.name), formatTableName(b.name)))
}
