import type { Catalog, Claim } from '@firnlake/catalog/api/catalog'
import { CATALOG_FILE } from '@firnlake/catalog/sqlite/catalog-file'
import { isTraceOfMetadataFile } from '@firnlake/format/metadata/file-names'
import { groupBy } from '@firnlake/model/collections'
import { FirnlakeError } from '@firnlake/model/errors'
import { bearsMark } from '@firnlake/model/storage/file-marks'
import {
  canonicalLocation,
  fileNameOf,
  folderOf,
  isSamePlace,
  isWithin,
  realLocation,
} from '@firnlake/model/storage/location'
import type { FoundFile } from '@firnlake/model/storage/storage'
import { requireGcEnabled } from '@firnlake/planner/expiry/expire-snapshots'
import type { KeptFile } from './delete-unneeded-files.js'
import { usersOf } from './other-tables.js'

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
  readonly #others: readonly Claim[]

  /** Raises an error if none of the table's files may be deleted: `gc.enabled` is off, or its location is shared. */
  static async of(
    catalog: CleanUpCatalog,
    table: TableFolders,
    { searchesFolder = true, isDropped = false }: ScopeOptions = {},
  ): Promise<DeletionScope> {
    requireGcEnabled(table.name, table.properties)
    const others = await catalog.claimsOfOthers(isDropped ? null : table.name)
    requireNoTableAtSameLocation(table, others)
    const everything = searchesFolder ? await catalog.storage.walk(table.location) : []
    requireNoOtherFormat(table, everything)
    return new DeletionScope(catalog, table, others, withoutHiddenAndNested(table, everything))
  }

  /** Raises the errors of `of`, so that a purge can fail before it drops the table. */
  static async requireDeletable(catalog: CleanUpCatalog, table: TableFolders): Promise<void> {
    await DeletionScope.of(catalog, table)
  }

  private constructor(
    catalog: CleanUpCatalog,
    table: TableFolders,
    others: readonly Claim[],
    found: readonly FoundFile[],
  ) {
    this.found = found
    this.#catalog = catalog
    this.#table = table
    this.#others = others
  }

  /** Whether we wrote a file for this table. A copy that keeps the name, in a folder of the user's, is not ours. */
  wrote(location: string): boolean {
    const { uuid, dataFolder, metadataFolder } = this.#table
    if (!bearsMark(fileNameOf(location), uuid)) return false
    const folder = canonicalLocation(folderOf(location))
    if (folder === canonicalLocation(metadataFolder)) return true
    const partitions = folder.slice(canonicalLocation(dataFolder).length).split('/').slice(1)
    return isWithin(folder, dataFolder) && partitions.every((name) => name.includes('='))
  }

  /**
   * Sorts files that the table itself does not need into those that may be deleted and those that must be kept.
   * `wasListed` says whether some version of the table listed a file. `doubts` gives, by file, further reasons to keep it.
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
    for (const [folder, files] of groupBy(spare, ({ location }) => folderOf(location))) {
      // A symbolic link inside the table's folders may lead anywhere, so the real path must be inside too.
      const real = realLocation(folder)
      const isInside =
        folders.some((each) => isWithin(folder, each)) && realFolders.some((each) => isWithin(real, each))
      for (const file of files) {
        const { location } = file
        if (!isInside) {
          if (bearsMark(fileNameOf(location), uuid)) keep(file, "it is outside the table's present folders")
        } else if (doubts.has(location)) keep(file, doubts.get(location)!)
        else if (wasListed(location) || this.wrote(location)) own.push(file)
        else keep(file, 'the table neither wrote nor listed it')
      }
    }

    const holdsRows = (location: string): boolean =>
      !isWithin(location, metadataFolder) || location.endsWith('.parquet')
    const { users, unreadable } = await usersOf(
      this.#catalog,
      this.#others,
      own.map(({ location }) => location).filter(holdsRows),
    )
    const deletable: File[] = []
    for (const file of own) {
      const user = users.get(file.location)
      if (user) keep(file, `${user} uses it`)
      // Files that we wrote for this table are exempt, or one broken table would stop all others from freeing space.
      else if (unreadable && holdsRows(file.location) && !this.wrote(file.location))
        keep(file, `${unreadable} cannot be read, and may use it`)
      else deletable.push(file)
    }
    return { deletable, kept }
  }
}

function requireNoTableAtSameLocation({ name, location }: TableFolders, others: readonly Claim[]): void {
  const twin = others.find(
    (claim) => !claim.isExclusive && isSamePlace(realLocation(claim.location), realLocation(location)),
  )
  if (!twin) return
  throw new FirnlakeError(
    'LOCATION_SHARED',
    `Table ${name} shares ${location} with ${twin.owner}, which may need any file there, so none can be deleted. Drop one of the two, without purging it.`,
    { table: name, file: location },
  )
}

function requireNoOtherFormat(
  { location, metadataFolder }: TableFolders,
  everything: readonly FoundFile[],
): void {
  const root = canonicalLocation(location)
  const isDelta = canonicalLocation(metadataFolder) === `${root}/_delta_log`
  const isOtherFormat = (path: string): boolean =>
    tableRevealedBy(path) === root && path.startsWith(`${root}/_delta_log/`) !== isDelta
  const sign = everything.find((file) => isOtherFormat(canonicalLocation(file.location)))
  if (!sign) return
  throw new FirnlakeError(
    'LOCATION_SHARED',
    `${root} also holds ${isDelta ? 'an Iceberg' : 'a Delta Lake'} table, which may need any file there, so none can be deleted. Move one of the two, or if ${sign.location} is only a stray file, move that.`,
    { file: root },
  )
}

function withoutHiddenAndNested(
  { location, metadataFolder }: TableFolders,
  everything: readonly FoundFile[],
): FoundFile[] {
  const [root, ownMetadata] = [canonicalLocation(location), canonicalLocation(metadataFolder)]
  const nested = new Set(
    everything
      .map((file) => canonicalLocation(file.location))
      .filter((path) => folderOf(path) !== ownMetadata)
      .flatMap((path) => [tableRevealedBy(path), fileNameOf(path) === CATALOG_FILE && folderOf(path)]),
  )
  const isOurs = (path: string): boolean =>
    path.length <= root.length || (!isHidden(fileNameOf(path)) && !nested.has(path) && isOurs(folderOf(path)))
  return everything.filter((file) => isOurs(canonicalLocation(file.location)))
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
