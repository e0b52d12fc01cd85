import { dirname, join } from 'node:path'
import {
  type CatalogContents,
  type CatalogEntry,
  type DeltaEntry,
  formatTableName,
  nameOfFolder,
  peekAtPointers,
  type TableName,
  withWholeCatalog,
} from '@firnlake/catalog/internal'
import { FirnlakeError, type FoundFile, LocalStorage, relocatedStorage, StagedFiles } from '@firnlake/format'
import {
  canonicalLocation,
  compareDatums,
  fileNameOf,
  groupBy,
  isWithin,
  joinLocation,
  localPath,
  realLocation,
  throwIfAborted,
  toLocation,
} from '@firnlake/format/internal'
import { checkOptions, checkText } from '../arguments.js'
import { givenLocation } from '../file-urls.js'
import { MAINTENANCE_OPTIONS, type MaintenanceOptions, ticker } from '../maintenance/progress.js'
import { requireFinishedBackup } from './backup.js'
import { type Choice, chooseVersion, isDamage } from './choose-version.js'
import { findDeltaFolders } from './delta-folders.js'
import { findTables, outsideOtherWarehouses, type TableFiles } from './find-tables.js'
import { requireCatalogFile } from './local-only.js'
import { staging, writeMovedTable } from './move-tables.js'

/** How to rebuild a catalog. */
export interface RebuildOptions extends MaintenanceOptions {
  /** Reports what would be registered, and changes nothing. */
  readonly dryRun?: boolean
}

/** A table that was found in a warehouse. */
export interface FoundTable {
  readonly name: string
  /** `null` if none of its metadata files can be used. It is then not registered. For a Delta Lake table, its folder. */
  readonly metadataLocation: string | null
  /** Why the choice may be wrong. */
  readonly doubts: readonly string[]
}

/**
 * Makes a new catalog file for a warehouse folder that has lost its own. Only the catalog knew which commits
 * won, and of renames and drops: each table gets its newest version, under the name of its folder.
 */
export async function rebuildCatalog(folder: string, options: RebuildOptions = {}): Promise<FoundTable[]> {
  checkOptions('rebuildCatalog', options, ['dryRun', ...MAINTENANCE_OPTIONS])
  checkText('rebuildCatalog', folder)
  requireCatalogFile('rebuilt', folder, "Give each table's newest metadata file to registerTable instead.")
  const storage = new LocalStorage()
  const root = toLocation(realLocation(givenLocation(folder)))
  const catalogFile = joinLocation(root, 'catalog.db')
  requireFinishedBackup(root)
  const everything = await storage.walk(root)
  // Opening the warehouse after the loss will have made an empty catalog.
  if (
    everything.some(({ location }) => location === catalogFile) &&
    (await withWholeCatalog(catalogFile, false, async (catalog) => hasTables(await catalog.read())))
  ) {
    throw new FirnlakeError(
      'INVALID_ARGUMENT',
      `${catalogFile} has tables in it. To rebuild it, move it away first; to add one table, register that.`,
      { file: catalogFile },
    )
  }
  const tables = await findTables(storage, root, everything, options.signal)
  const deltaFolders = findDeltaFolders(outsideOtherWarehouses(root, everything))
  if (tables.length + deltaFolders.size === 0)
    throw new FirnlakeError(
      'TABLE_NOT_FOUND',
      `There is no table in ${folder}. Pass the warehouse's folder.`,
      { file: root },
    )
  requireNoOtherCatalog(root, everything, tables)

  const tick = ticker(options, 'checking', tables.length)
  const chosen: Choice[] = []
  for (const table of tables) {
    chosen.push(await chooseVersion(storage, root, table, options.signal))
    tick()
    throwIfAborted(options.signal)
  }
  const named = nameTables(root, [
    ...chosen.map((choice) => ({ ...choice, changedMs: choice.version?.metadata.lastUpdatedMs ?? 0 })),
    ...Array.from(deltaFolders, ([log, { modifiedMs }]) => ({
      folder: canonicalLocation(log),
      deltaFolder: log,
      doubts: [],
      changedMs: modifiedMs,
    })),
  ])
  if (options.dryRun)
    return named.map(({ name, doubts, version, deltaFolder }) => ({
      name: formatTableName(name),
      metadataLocation: deltaFolder ?? version?.location ?? null,
      doubts,
    }))

  return staging(storage, async (files) => {
    const found: FoundTable[] = []
    const entries: CatalogEntry[] = []
    const deltaTables: DeltaEntry[] = []
    for (const { name, version, deltaFolder, ...choice } of named) {
      const doubts = [...choice.doubts]
      let metadataLocation = version?.location ?? null
      if (version?.move) {
        const { move } = version
        const request = {
          ...options,
          files,
          source: relocatedStorage(storage, move),
          pathsFor: () => move,
          dataFiles: 'trust' as const,
        }
        const bytes = await storage.read(version.location)
        metadataLocation = await writeMovedTable(version.location, bytes, request).catch((error) => {
          if (!isDamage(error)) throw error
          doubts.push(`It is too damaged to be given new paths. Rebuild it where it was. ${error.message}`)
          return null
        })
      }
      if (metadataLocation) entries.push({ catalog: 'default', ...name, metadataLocation, isView: false })
      if (deltaFolder) deltaTables.push({ catalog: 'default', ...name, location: deltaFolder })
      found.push({ name: formatTableName(name), metadataLocation: deltaFolder ?? metadataLocation, doubts })
    }
    await StagedFiles.flush([files])
    const properties = [...new Set([...entries, ...deltaTables].map(({ namespace }) => namespace))].map(
      (namespace) => ({
        catalog: 'default',
        namespace,
        key: 'exists',
        value: 'true',
      }),
    )
    await withWholeCatalog(catalogFile, true, async (catalog) =>
      catalog.replace(
        { ...(await catalog.read()), entries: [], deltaTables: [] },
        { entries, deltaTables, properties },
      ),
    )
    return found
  })
}

/** Two catalogs over one table would each take the other's commits for orphans. */
function requireNoOtherCatalog(
  root: string,
  everything: readonly FoundFile[],
  tables: readonly TableFiles[],
): void {
  const catalogs = everything.map(({ location }) => location).filter((path) => /\.(db|sqlite3?)$/.test(path))
  for (let folder = localPath(root); folder !== dirname(folder); folder = dirname(folder))
    catalogs.push(join(dirname(folder), 'catalog.db'))
  const ours = new Set(tables.flatMap(({ files }) => files.map(({ location }) => realLocation(location))))
  const file = catalogs
    .map(localPath)
    .find((path) => peekAtPointers(path).some((pointer) => ours.has(realLocation(pointer))))
  if (file === undefined) return
  throw new FirnlakeError(
    'LOCATION_SHARED',
    `The catalog ${file} has tables of this folder, and two catalogs would delete each other's files. Open that one, or move it away if it is out of use.`,
    { file },
  )
}

function hasTables({ entries, deltaTables }: CatalogContents): boolean {
  return entries.length + deltaTables.length > 0
}

/** A table of either format that is waiting for a name. */
interface Found extends Partial<Pick<Choice, 'version'>>, Pick<Choice, 'folder' | 'doubts'> {
  readonly deltaFolder?: string
  readonly changedMs: number
}

/** Of folders that ask for one name, the table that changed last gets it. */
function nameTables(root: string, choices: readonly Found[]): (Found & { readonly name: TableName })[] {
  const wantedBy = ({ folder }: Found): TableName =>
    nameOfFolder(
      (isWithin(folder, root) && folder.slice(canonicalLocation(root).length)) || fileNameOf(folder),
    )
  const byRecency = choices.toSorted((a, b) => b.changedMs - a.changedMs)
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
