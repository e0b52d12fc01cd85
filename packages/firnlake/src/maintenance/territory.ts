import type { Catalog } from '@firnlake/catalog'
import type { Storage } from '@firnlake/format'
import {
  canonicalLocation,
  dataFolder,
  FirnlakeError,
  type FoundFile,
  folderOf,
  isSamePlace,
  isWithin,
  metadataFolder,
  type TableState,
} from '@firnlake/format'
import { requireGcEnabled } from '@firnlake/planner'
/** Which files a table's clean-up may delete: those in its own folders that nobody else has a claim to. */
export class Territory {
  readonly #folders: readonly string[]
  readonly #foreign: string[]

  /** Raises an error if the table's files may not be deleted at all. */
  static async of(
    catalog: Pick<Catalog, 'claimsOfOthers'>,
    table: Pick<TableState, 'name' | 'metadata'>,
    claimant: string | null = table.name,
  ): Promise<Territory> {
    requireGcEnabled(table)
    const { location } = table.metadata
    const claims = await catalog.claimsOfOthers(claimant)
    const rival = claims.find(
      (claim) =>
        isSamePlace(claim.location, location) || (claim.isExclusive && isWithin(location, claim.location)),
    )
    if (rival) {
      throw new FirnlakeError(
        'LOCATION_SHARED',
        `Table ${table.name} shares ${location} with ${rival.owner}, which may need any file there, so none can be deleted. Drop one of the two, without purging it.`,
        { table: table.name, file: location },
      )
    }
    const folders = [location, dataFolder(table.metadata), metadataFolder(table.metadata)]
    const nested = claims.filter((claim) => folders.some((folder) => isWithin(claim.location, folder)))
    return new Territory(
      folders,
      nested.map((claim) => claim.location),
    )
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
    const found = await storage.walk(this.#folders[0]!)
    for (const path of found.map(({ location }) => canonicalLocation(location))) {
      // A table that is in another catalog, or in none, shows only by its log.
      const home = /^(.*)\/(?:metadata\/[^/]*\.metadata\.json(?:\.gz)?|_delta_log\/.*)$/.exec(path)?.[1]
      if (home === root && path.startsWith(`${root}/_delta_log/`)) {
        throw new FirnlakeError(
          'LOCATION_SHARED',
          `${root} also holds a Delta Lake table, which may need any file there, so none can be deleted. Move one of the two.`,
          { file: root },
        )
      }
      if (home && home !== root && folderOf(path) !== ownMetadata && !this.#foreign.includes(home))
        this.#foreign.push(home)
    }
    const isHidden = (name: string): boolean =>
      (/^[._]/.test(name) && !name.includes('=')) || name === 'version-hint.text'
    return found.filter(
      ({ location }) =>
        this.owns(location) && !canonicalLocation(location).slice(root.length).split('/').some(isHidden),
    )
  }
}
