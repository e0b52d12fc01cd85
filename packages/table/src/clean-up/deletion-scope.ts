import type { Catalog } from '@firnlake/catalog/api/catalog'
import { CATALOG_FILE } from '@firnlake/catalog/sqlite/catalog-file'
import { isTraceOfMetadataFile } from '@firnlake/format/metadata/file-names'
import { getOrCreate } from '@firnlake/model/collections'
import { filterInSteps, mapInSteps } from '@firnlake/model/concurrency'
import { FirnlakeError } from '@firnlake/model/errors'
import { bearsMark } from '@firnlake/model/storage/file-marks'
import {
  canonicalLocation,
  fileNameOf,
  folderOf,
  isWithin,
  realLocation,
} from '@firnlake/model/storage/location'
import type { FoundFile } from '@firnlake/model/storage/storage'
import { requireGcEnabled } from '@firnlake/planner/expiry/expire-snapshots'
import type { KeptFile } from './delete-unneeded-files.js'
import type { Answer } from './other-tables.js'
import { askOtherTables } from './shared-surveys.js'

/** Where a table keeps its files. */
export interface TableFolders {
  readonly name: string
  readonly uuid: string | undefined
  readonly location: string
  readonly dataFolder: string
  /** Iceberg's folder of metadata, or Delta's log. */
  readonly metadataFolder: string
  readonly properties: Readonly<Record<string, string>>
}

/** What clean-up needs of a catalog. */
export type CleanUpCatalog = Pick<Catalog, 'id' | 'storage' | 'runtime' | 'claimsOfOthers'>

/** How to work out a scope. */
interface ScopeOptions {
  /** False if the caller will only delete files that the table has listed, and so has no use for `found`. */
  readonly searchesFolder?: boolean
  /** The table has left the catalog, so any table that has its name now is another table. */
  readonly isDropped?: boolean
}

/**
 * Decides whether a file may be deleted. Expiry, vacuum and purge follow this one rule: a file is deleted only if it
 * lies in the table's folders, the table wrote it or once listed it, and no other table in the catalog needs it.
 */
export class DeletionScope {
  /** The files in the table's location when the scope was made, without hidden files and those of nested tables. */
  readonly found: readonly FoundFile[]
  readonly #catalog: CleanUpCatalog
  readonly #table: TableFolders
  readonly #isDropped: boolean
  /** Whether we write to each folder that has been asked about. */
  readonly #writtenFolders = new Map<string, boolean>()

  /**
   * Raises an error if none of the table's files may be deleted: `gc.enabled` is off, or its folder has a table of the
   * other format. The catalog's other tables are read only once there is something to delete.
   */
  static async of(
    catalog: CleanUpCatalog,
    table: TableFolders,
    { searchesFolder = true, isDropped = false }: ScopeOptions = {},
  ): Promise<DeletionScope> {
    requireGcEnabled(table.name, table.properties)
    const everything = searchesFolder ? await catalog.storage.walk(table.location) : []
    await requireNoOtherFormat(table, everything)
    return new DeletionScope(catalog, table, isDropped, await withoutHiddenAndNested(table, everything))
  }

  /** Raises the errors of `of` and `requireUnshared`, so that a purge can fail before it drops the table. */
  static async requireDeletable(catalog: CleanUpCatalog, table: TableFolders): Promise<void> {
    await (await DeletionScope.of(catalog, table)).requireUnshared()
  }

  private constructor(
    catalog: CleanUpCatalog,
    table: TableFolders,
    isDropped: boolean,
    found: readonly FoundFile[],
  ) {
    this.found = found
    this.#catalog = catalog
    this.#table = table
    this.#isDropped = isDropped
  }

  /** Raises `LOCATION_SHARED` as `selectDeletable` would, so that a clean-up can stop before it commits. */
  async requireUnshared(): Promise<void> {
    await this.#askAbout([])
  }

  /** Whether we wrote a file for this table. A copy that keeps the name, in a folder of the user's, is not ours. */
  wrote(location: string): boolean {
    const { uuid, dataFolder, metadataFolder } = this.#table
    if (!bearsMark(fileNameOf(location), uuid)) return false
    return getOrCreate(this.#writtenFolders, folderOf(location), () => {
      const folder = canonicalLocation(folderOf(location))
      if (folder === canonicalLocation(metadataFolder)) return true
      const partitions = folder.slice(canonicalLocation(dataFolder).length).split('/').slice(1)
      return isWithin(folder, dataFolder) && partitions.every((name) => name.includes('='))
    })
  }

  /**
   * Sorts files that the table itself does not need into those that may be deleted and those that must be kept.
   * `wasListed` says whether some version of the table listed a file. `doubts` gives, by file, further reasons to keep it.
   * Raises `LOCATION_SHARED` if any would go, and another table has the same location.
   */
  async selectDeletable<File extends { readonly location: string }>(
    spare: readonly File[],
    wasListed: (location: string) => boolean,
    doubts: ReadonlyMap<string, string> = new Map(),
  ): Promise<{ deletable: File[]; kept: KeptFile[] }> {
    const { uuid, location: root, dataFolder, metadataFolder } = this.#table
    const folders = [root, dataFolder, metadataFolder]
    const realFolders = folders.map(realLocation)
    const [own, kept]: [File[], KeptFile[]] = [[], []]
    const keep = ({ location }: File, reason: string): void =>
      void kept.push({ file: canonicalLocation(location), reason })
    const insides = new Map<string, boolean>()
    // A symbolic link inside the table's folders may lead anywhere, so the real path must be inside too.
    const isInside = (folder: string): boolean =>
      getOrCreate(insides, folder, () => {
        const real = realLocation(folder)
        return (
          folders.some((each) => isWithin(folder, each)) && realFolders.some((each) => isWithin(real, each))
        )
      })
    const holdsRows = (location: string): boolean =>
      !isWithin(location, metadataFolder) || location.endsWith('.parquet')
    const withRows: string[] = []
    await mapInSteps(spare, (file) => {
      const { location } = file
      if (!isInside(folderOf(location))) {
        if (bearsMark(fileNameOf(location), uuid)) keep(file, "it is outside the table's present folders")
      } else if (doubts.has(location)) keep(file, doubts.get(location)!)
      else if (wasListed(location) || this.wrote(location)) {
        own.push(file)
        if (holdsRows(location)) withRows.push(location)
      } else keep(file, 'the table neither wrote nor listed it')
    })
    if (own.length === 0) return { deletable: [], kept }

    const { users, unreadable } = await this.#askAbout(withRows)
    const deletable: File[] = []
    await mapInSteps(own, (file) => {
      const user = users.get(file.location)
      if (user) keep(file, `${user} uses it`)
      // Files that we wrote for this table are exempt, or one broken table would stop all others from freeing space.
      else if (unreadable && holdsRows(file.location) && !this.wrote(file.location))
        keep(file, `${unreadable} cannot be read, and may use it`)
      else deletable.push(file)
    })
    return { deletable, kept }
  }

  async #askAbout(files: readonly string[]): Promise<Answer> {
    const { name, location } = this.#table
    const question = { name: this.#isDropped ? null : name, location, files }
    const answer = await askOtherTables(this.#catalog, question, this.found.length + files.length)
    if (!answer.twin) return answer
    throw new FirnlakeError(
      'LOCATION_SHARED',
      `Table ${name} shares ${location} with ${answer.twin}, which may need any file there, so none can be deleted. Drop one of the two, without purging it.`,
      { table: name, file: location },
    )
  }
}

async function requireNoOtherFormat(
  { location, metadataFolder }: TableFolders,
  everything: readonly FoundFile[],
): Promise<void> {
  const root = canonicalLocation(location)
  const isDelta = canonicalLocation(metadataFolder) === `${root}/_delta_log`
  const isOtherFormat = (path: string): boolean =>
    tableRevealedBy(path) === root && path.startsWith(`${root}/_delta_log/`) !== isDelta
  const [sign] = await filterInSteps(everything, (file) => isOtherFormat(canonicalLocation(file.location)))
  if (!sign) return
  throw new FirnlakeError(
    'LOCATION_SHARED',
    `${root} also holds ${isDelta ? 'an Iceberg' : 'a Delta Lake'} table, which may need any file there, so none can be deleted. Move one of the two, or if ${sign.location} is only a stray file, move that.`,
    { file: root },
  )
}

/** The files of a table's folder, without hidden files and those of tables nested in it. */
export async function withoutHiddenAndNested(
  { location, metadataFolder }: TableFolders,
  everything: readonly FoundFile[],
): Promise<FoundFile[]> {
  const [root, ownMetadata] = [canonicalLocation(location), canonicalLocation(metadataFolder)]
  const nested = new Set<string | undefined>()
  await mapInSteps(everything, (file) => {
    const path = canonicalLocation(file.location)
    if (folderOf(path) === ownMetadata) return
    nested.add(tableRevealedBy(path))
    if (fileNameOf(path) === CATALOG_FILE) nested.add(folderOf(path))
  })
  const isOurs = (path: string): boolean =>
    path.length <= root.length || (!isHidden(fileNameOf(path)) && !nested.has(path) && isOurs(folderOf(path)))
  return filterInSteps(everything, (file) => isOurs(canonicalLocation(file.location)))
}

/** The location of the table whose metadata or Delta log a file is part of. Nothing else reveals a table of another catalog. */
function tableRevealedBy(path: string): string | undefined {
  const folder = folderOf(path)
  if (fileNameOf(folder) === 'metadata' && isTraceOfMetadataFile(fileNameOf(path))) return folderOf(folder)
  return /^(.*)\/_delta_log\//s.exec(path)?.[1]
}

function isHidden(name: string): boolean {
  return (/^[._]/.test(name) && !name.includes('=')) || /^(version-hint\.text$|catalog\.db)/.test(name)
}
