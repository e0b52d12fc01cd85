import type { Catalog } from '@firnlake/catalog'
import { FirnlakeError, type FoundFile, type Storage } from '@firnlake/format'
import { canonicalLocation, folderOf, isSamePlace, isWithin, realLocation } from '@firnlake/format/internal'
import { requireGcEnabled } from '@firnlake/planner/internal'

/** A table that is in another catalog, or in none, shows only by its log, and a warehouse by its catalog. */
const SIGN_OF_OTHERS = /^(.*)\/(?:metadata\/[^/]*\.metadata\.json(?:\.gz)?|_delta_log\/.*|catalog\.db)$/s

/** Where a table keeps its files. */
export interface Grounds {
  readonly name: string
  readonly location: string
  readonly dataFolder: string
  /** Iceberg's folder of metadata, or Delta's log. */
  readonly metadataFolder: string
  readonly properties: Readonly<Record<string, string>>
}

/** Which files a table's clean-up may delete: those in its own folders that nobody else has a claim to. */
export class Territory {
  readonly #folders: readonly string[]
  readonly #foreign: string[]

  /** Raises an error if the table's files may not be deleted at all. */
  static async of(
    catalog: Pick<Catalog, 'claimsOfOthers'> | undefined,
    table: Grounds,
    claimant: string | null = table.name,
  ): Promise<Territory> {
    requireGcEnabled({ name: table.name, metadata: table })
    const { location } = table
    // Links are resolved on both sides, since two tables may reach one folder by different ways.
    const claims = ((await catalog?.claimsOfOthers(claimant)) ?? []).flatMap((claim) => [
      claim,
      { ...claim, location: realLocation(claim.location) },
    ])
    const rival = claims.find(
      (claim) =>
        isSamePlace(claim.location, location) ||
        (claim.isExclusive &&
          [location, realLocation(location)].some((each) => isWithin(each, claim.location))),
    )
    if (rival) {
      throw new FirnlakeError(
        'LOCATION_SHARED',
        `Table ${table.name} shares ${location} with ${rival.owner}, which may need any file there, so none can be deleted. Drop one of the two, without purging it.`,
        { table: table.name, file: location },
      )
    }
    const folders = [location, table.dataFolder, table.metadataFolder]
    // What is claimed within our folders, as we spell them.
    const nested = folders.flatMap((folder) =>
      [canonicalLocation(folder), realLocation(folder)].flatMap((spelling) =>
        claims
          .filter((claim) => isWithin(claim.location, spelling))
          .map(
            (claim) => canonicalLocation(folder) + canonicalLocation(claim.location).slice(spelling.length),
          ),
      ),
    )
    return new Territory(folders, [...new Set(nested)])
  }

  private constructor(folders: readonly string[], foreign: string[]) {
    this.#folders = folders
    this.#foreign = foreign
  }

  owns(location: string): boolean {
    const isIn = (folder: string): boolean => isWithin(location, folder)
    return this.#folders.some(isIn) && !this.#foreign.some(isIn)
  }

  /** The files in the table's location, without hidden ones and those of any table that is nested there. */
  async list(storage: Storage): Promise<FoundFile[]> {
    const [root = '', , ownMetadata = ''] = this.#folders.map(canonicalLocation)
    const isDelta = ownMetadata === `${root}/_delta_log`
    const found = await storage.walk(this.#folders[0]!)
    for (const path of found.map(({ location }) => canonicalLocation(location))) {
      const home = SIGN_OF_OTHERS.exec(path)?.[1]
      const isOtherFormat =
        path.startsWith(`${root}/_delta_log/`) !== isDelta && !path.endsWith('/catalog.db')
      if (home === root && isOtherFormat) {
        throw new FirnlakeError(
          'LOCATION_SHARED',
          `${root} also holds ${isDelta ? 'an Iceberg' : 'a Delta Lake'} table, which may need any file there, so none can be deleted. Move one of the two.`,
          { file: root },
        )
      }
      if (home && home !== root && folderOf(path) !== ownMetadata && !this.#foreign.includes(home))
        this.#foreign.push(home)
    }
    const isHidden = (name: string): boolean =>
      (/^[._]/.test(name) && !name.includes('=')) || /^(version-hint\.text$|catalog\.db)/.test(name)
    return found.filter(
      ({ location }) =>
        this.owns(location) && !canonicalLocation(location).slice(root.length).split('/').some(isHidden),
    )
  }
}
