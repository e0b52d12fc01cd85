import { filterInSteps, mapInSteps } from '@firnlake/model/concurrency'
import { unlessMissing } from '@firnlake/model/errors'
import { bearsMark } from '@firnlake/model/storage/file-marks'
import { canonicalLocation, fileNameOf, folderOf, isWithin } from '@firnlake/model/storage/location'
import type { FoundFile, Storage } from '@firnlake/model/storage/storage'
import { type TableFolders, withoutHiddenAndNested } from './deletion-scope.js'

/** The bytes in a table's folders. Each file counts once, so the kinds add up to `total`. */
export interface TableBytes {
  /** The data files of the current version. */
  readonly data: number
  /** Its delete files and deletion vectors. */
  readonly deletes: number
  /** Data and delete files that only other versions, tags and branches need. */
  readonly history: number
  /** Metadata files, manifests and statistics, or the Delta log. */
  readonly metadata: number
  /** Files of thinned commits that wait out the grace period. */
  readonly thinned: number
  /** Table files that no version lists, such as those of a crashed or running write. */
  readonly orphans: number
  /** Hidden files, nested tables, and whatever else is there. */
  readonly other: number
  readonly total: number
}

/** What a file is there for. */
export type FileKind = Exclude<keyof TableBytes, 'total'>

/** The files in a table's folders at one time. */
export class FolderListing {
  readonly #storage: Storage
  readonly #table: TableFolders
  readonly #files: ReadonlyMap<string, FoundFile>

  /** Lists the table's location, and its folders for data and metadata if those are elsewhere. */
  static async of(storage: Storage, table: TableFolders): Promise<FolderListing> {
    const files = new Map<string, FoundFile>()
    const elsewhere = [table.dataFolder, table.metadataFolder].filter(
      (each) => !isWithin(each, table.location),
    )
    for (const folder of new Set([table.location, ...elsewhere].map(canonicalLocation))) {
      const found = await storage.walk(folder)
      const real = realRoot(folder, found, fileNameOf(table.metadataFolder))
      await mapInSteps(found, (file) => {
        const location = folder + canonicalLocation(file.location).slice(real.length)
        files.set(location, { ...file, location })
      })
    }
    return new FolderListing(storage, table, files)
  }

  private constructor(storage: Storage, table: TableFolders, files: ReadonlyMap<string, FoundFile>) {
    this.#storage = storage
    this.#table = table
    this.#files = files
  }

  /** `undefined` if the file does not exist. Storage is asked for one that lies elsewhere, or is newer than the listing. */
  async sizeOf(location: string): Promise<number | undefined> {
    const listed = this.#files.get(canonicalLocation(location))
    return (listed ?? (await this.#storage.stat(location).catch(unlessMissing)))?.size
  }

  /** Adds the files up. `kindOf` knows those that the table lists. An unlisted one that is later than `asOfMs` is no orphan. */
  async bytes(kindOf: (location: string) => FileKind | undefined, asOfMs = Infinity): Promise<TableBytes> {
    const { location: root, uuid } = this.#table
    const bytes = { data: 0, deletes: 0, history: 0, metadata: 0, thinned: 0, orphans: 0, other: 0, total: 0 }
    const all = [...this.#files.values()]
    const inRoot = await filterInSteps(all, ({ location }) => isWithin(location, root))
    const visible = new Set(await withoutHiddenAndNested(this.#table, inRoot))
    await mapInSteps(all, (file) => {
      const { location, size, modifiedMs } = file
      const [known, isInRoot] = [kindOf(location), isWithin(location, root)]
      // Several tables may share a `write.data.path`.
      if (!known && !isInRoot && !bearsMark(fileNameOf(location), uuid)) return
      const isTableFile =
        (visible.has(file) || !isInRoot) && /\.(parquet|orc|avro|puffin|bin)$/.test(location)
      bytes[known ?? (isTableFile && modifiedMs <= asOfMs ? 'orphans' : 'other')] += size
      bytes.total += size
    })
    return bytes
  }
}

/** Where a folder's files really are. For a table that was opened with `relocate`, its folder of metadata shows that. */
function realRoot(folder: string, found: readonly FoundFile[], metadataName: string): string {
  if (found.length === 0 || isWithin(found[0]!.location, folder)) return folder
  const shared = found
    .map(({ location }) => folderOf(canonicalLocation(location)))
    .reduce((common, each) => {
      while (!isWithin(each, common) && common !== '') common = folderOf(common)
      return common
    })
  return fileNameOf(shared) === metadataName ? folderOf(shared) : shared
}
