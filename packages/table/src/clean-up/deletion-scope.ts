import type { Catalog, Claim } from '@firnlake/catalog/api/catalog'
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
import type { KeptFile } from './delete-files.js'
import { usersOf } from './other-tables.js'

/** A table that is in another catalog, or in none, shows only by its log, and a warehouse by its catalog. */
const SIGN_OF_TABLE = /^(.*)\/(?:metadata\/[^/]*\.metadata\.json(?:\.gz)?|_delta_log\/.*|catalog\.db)$/s

/** Where a table keeps its files. */
export interface Grounds {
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

/**
 * The one rule of every clean-up and purge: a file is deleted only if it lies in the table's folders, the table
 * wrote it or once listed it, and no table in the catalog still needs it.
 */
export class DeletionScope {
  readonly #catalog: CleanUpCatalog
  readonly #table: Grounds
  readonly #others: readonly Claim[]

  /** Raises an error if the table's files may not be deleted at all. `claimant` is its name in the catalog, if it has one. */
  static async of(
    catalog: CleanUpCatalog,
    table: Grounds,
    claimant: string | null = table.name,
  ): Promise<DeletionScope> {
    requireGcEnabled({ name: table.name, metadata: table })
    const others = await catalog.claimsOfOthers(claimant)
    const twin = others.find(
      (claim) =>
        !claim.isExclusive && isSamePlace(realLocation(claim.location), realLocation(table.location)),
    )
    if (twin) {
      throw new FirnlakeError(
        'LOCATION_SHARED',
        `Table ${table.name} shares ${table.location} with ${twin.owner}, which may need any file there, so none can be deleted. Drop one of the two, without purging it.`,
        { table: table.name, file: table.location },
      )
    }
    return new DeletionScope(catalog, table, others)
  }

  private constructor(catalog: CleanUpCatalog, table: Grounds, others: readonly Claim[]) {
    this.#catalog = catalog
    this.#table = table
    this.#others = others
  }

  /** The files in the table's location, without hidden ones and those of any table that is nested there. */
  async list(): Promise<FoundFile[]> {
    const { location, metadataFolder } = this.#table
    const [root, ownMetadata] = [canonicalLocation(location), canonicalLocation(metadataFolder)]
    const isDelta = ownMetadata === `${root}/_delta_log`
    const found = await this.#catalog.storage.walk(location)
    const nested = new Set<string>()
    for (const path of found.map((file) => canonicalLocation(file.location))) {
      const home = SIGN_OF_TABLE.exec(path)?.[1]
      const isOtherFormat =
        path.startsWith(`${root}/_delta_log/`) !== isDelta && !path.endsWith('/catalog.db')
      if (home === root && isOtherFormat) {
        throw new FirnlakeError(
          'LOCATION_SHARED',
          `${root} also holds ${isDelta ? 'an Iceberg' : 'a Delta Lake'} table, which may need any file there, so none can be deleted. Move one of the two.`,
          { file: root },
        )
      }
      if (home && home !== root && folderOf(path) !== ownMetadata) nested.add(home)
    }
    const isOurs = (path: string): boolean =>
      path.length <= root.length ||
      (!isHidden(fileNameOf(path)) && !nested.has(path) && isOurs(folderOf(path)))
    return found.filter((file) => isOurs(canonicalLocation(file.location)))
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

  /** Applies the rule to files that the table itself does not need. `doubts` are reasons to keep some of them. */
  async judge<File extends { readonly location: string }>(
    spare: readonly File[],
    wasListed: (location: string) => boolean,
    doubts: ReadonlyMap<string, string> = new Map(),
  ): Promise<{ doomed: File[]; kept: KeptFile[] }> {
    const { uuid, location: root, dataFolder, metadataFolder } = this.#table
    const folders = [root, dataFolder, metadataFolder]
    const realFolders = folders.map(realLocation)
    const [own, kept]: [File[], KeptFile[]] = [[], []]
    const keep = ({ location }: File, reason: string): void =>
      void kept.push({ file: canonicalLocation(location), reason })
    for (const [folder, files] of groupBy(spare, ({ location }) => folderOf(location))) {
      // A link in one of them may lead anywhere.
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
    const doomed: File[] = []
    for (const file of own) {
      const user = users.get(file.location)
      if (user) keep(file, `${user} uses it`)
      // Not our own files as well, or one broken table would stop all others from freeing space.
      else if (unreadable && holdsRows(file.location) && !this.wrote(file.location))
        keep(file, `${unreadable} cannot be read, and may use it`)
      else doomed.push(file)
    }
    return { doomed, kept }
  }
}

function isHidden(name: string): boolean {
  return (/^[._]/.test(name) && !name.includes('=')) || /^(version-hint\.text$|catalog\.db)/.test(name)
}
