import { memoryHistory, type TableHistory, type TableState } from '@firnlake/format/metadata/history'
import {
  type MetadataFile,
  type ParsedMetadata,
  parseMetadataFile,
} from '@firnlake/format/metadata/metadata-file'
import { readTableMetadata } from '@firnlake/format/metadata/metadata-json'
import { approximateSize, readMetadataSections } from '@firnlake/format/metadata/metadata-sections'
import type { TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import { JsonReader, parseVerbatimJson } from '@firnlake/model/json'
import type { Runtime } from '@firnlake/model/runtime'
import type { Storage } from '@firnlake/model/storage/storage'
import { LRUCache } from 'lru-cache'
import { formatTableName } from '../../api/names.js'
import type { SqlDatabase } from '../database/database.js'
import type { TableKey } from '../database/table-key.js'
import {
  dropUnusedIndexes,
  type IndexEntry,
  type IndexVersion,
  readIndexEntry,
  rebuildIndex,
} from '../snapshot-index/index-rows.js'
import { indexedHistory } from '../snapshot-index/indexed-history.js'
import { outlastedHistory } from './outlasted-history.js'
import type { TablePointers } from './table-pointers.js'

const CACHE_BYTES = 64 * 1024 * 1024
const REBUILD_PATIENCE_MS = 100
/** Reading more refs than this with every load would slow the commits of a table that has many. */
const FEW_REFS = 100

/** A table's version, with what a commit on top of it needs. */
export interface LoadedTable extends TableState {
  /** Absent if the index could not be brought up to date. */
  readonly index: IndexVersion | undefined
  /** Set if this load brought the index up to date, as after another engine's change. */
  readonly isReindexed?: boolean
  readonly fileBytes: number
  readFile(): Promise<MetadataFile>
}

/** A metadata file that we committed. */
interface Written {
  readonly location: string
  readonly file: MetadataFile
  /** The id of the index at that commit. While the id stays the same, later files only append to this file's lists. */
  readonly indexId: bigint | undefined
}

/** Finds a table's latest version: from the index if that is current, and otherwise from the file. */
export class TableLoader {
  readonly #database: SqlDatabase
  readonly #pointers: TablePointers
  readonly #storage: Storage
  readonly #runtime: Runtime
  /** The last file that we committed to each table, so that a writer reads back only what others have added. */
  readonly #written = new LRUCache<string, Written>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ file }) => approximateSize(file),
  })

  constructor(database: SqlDatabase, pointers: TablePointers, storage: Storage, runtime: Runtime) {
    this.#runtime = runtime
    this.#database = database
    this.#pointers = pointers
    this.#storage = storage
  }

  remember(base: LoadedTable, location: string, file: MetadataFile): void {
    this.#written.set(base.name, { location, file, indexId: base.index?.id })
  }

  /** The tables as they all were at one instant. Up to `maxRefs` refs of each stay readable however far it moves on. */
  async load(keys: readonly TableKey[], maxRefs: number = FEW_REFS): Promise<LoadedTable[]> {
    for (let vanished: string | undefined; ; ) {
      const rows = await this.#database.read(async (sql) => {
        const found = []
        for (const key of keys)
          found.push([
            key,
            await this.#pointers.location(sql, key),
            await readIndexEntry(sql, key, maxRefs),
          ] as const)
        return found
      })
      const tables: LoadedTable[] = []
      try {
        for (const row of rows) tables.push(await this.#loadAt(...row))
        return tables
      } catch (error) {
        // Old metadata files get deleted, so a missing file is only an error if the pointer has not moved.
        if (!hasCode(error, 'FILE_NOT_FOUND')) throw error
        const [key, location] = rows[tables.length]!
        if (location === vanished) throw missingMetadata(key, location, error)
        vanished = location
      }
    }
  }

  async #loadAt(key: TableKey, location: string, entry: IndexEntry | undefined): Promise<LoadedTable> {
    const identity = { name: formatTableName(key), metadataLocation: location }
    const stamp = entry?.stamp.metadataLocation === location ? entry.stamp : undefined
    // In an object store `stat` costs a round trip, and nobody edits an object in place as they might a local file.
    const status = stamp && this.#storage.objectStore?.(location) ? stamp : await this.#storage.stat(location)

    if (entry && stamp?.size === status.size && stamp.modifiedMs === status.modifiedMs) {
      const last = this.#written.get(identity.name)
      const written = last?.location === location ? last.file : undefined
      const metadata =
        written?.metadata ?? readTableMetadata(new JsonReader(parseVerbatimJson(entry.metadataJson), 'index'))
      return {
        ...identity,
        metadata,
        history: this.#history(key, entry, metadata),
        index: entry.version,
        fileBytes: status.size,
        readFile: async () => written ?? this.#readFile(entry, last),
      }
    }

    const parsed = await this.#parse(location)
    this.#written.delete(identity.name)
    const rebuilding = this.#database.write(
      async (sql) => {
        if (parsed.metadata.newerFormatVersion || (await this.#pointers.location(sql, key)) !== location)
          return undefined
        const fresh = { ...status, metadataLocation: location }
        await rebuildIndex(sql, this.#runtime, key, fresh, parsed.metadata, parsed.history)
        await dropUnusedIndexes(sql)
        return (await readIndexEntry(sql, key))?.version
      },
      { advisory: true, patienceMs: REBUILD_PATIENCE_MS, tables: [key] },
    )
    // The file has answered already, so a catalog that is locked or full only makes the next load slow.
    const index = await rebuilding.catch(() => undefined)
    return {
      ...identity,
      metadata: parsed.metadata,
      history: memoryHistory(parsed.history),
      index,
      fileBytes: status.size,
      isReindexed: index !== undefined,
      readFile: async () => parsed.toFile(),
    }
  }

  /** A read view or transaction can outlast both its index, which an expiry rebuilds, and its metadata file. */
  #history(key: TableKey, entry: IndexEntry, metadata: TableMetadata): TableHistory {
    const file = entry.stamp.metadataLocation
    let fromFile: Promise<TableHistory> | undefined
    return indexedHistory(this.#database, entry, () => {
      fromFile ??= this.#parse(file).then(
        (parsed) => memoryHistory(parsed.history),
        async (error: unknown) => {
          if (!hasCode(error, 'FILE_NOT_FOUND')) throw error
          const [latest] = await this.load([key])
          return outlastedHistory(metadata, latest!, outlasted(key, file, error))
        },
      )
      return fromFile
    })
  }

  async #parse(location: string): Promise<ParsedMetadata> {
    return parseMetadataFile(await this.#storage.read(location), location, { showNewer: true })
  }

  async #readFile({ stamp, version }: IndexEntry, last: Written | undefined): Promise<MetadataFile> {
    const { metadataLocation, sections } = stamp
    if (!sections) return (await this.#parse(metadataLocation)).toFile()
    const earlier = last?.indexId === version.id ? last.file : undefined
    return readMetadataSections(this.#storage, metadataLocation, sections, earlier)
  }
}

function missingMetadata(key: TableKey, file: string, cause: unknown): FirnlakeError {
  const table = formatTableName(key)
  return new FirnlakeError(
    'FILE_NOT_FOUND',
    `The metadata file of ${table}, ${file}, does not exist. Restore it, or drop the table and register an earlier metadata file.`,
    { table, file, cause },
  )
}

function outlasted(key: TableKey, file: string, cause: unknown): FirnlakeError {
  const table = formatTableName(key)
  return new FirnlakeError(
    'FILE_NOT_FOUND',
    `Table ${table} has moved on, and ${file}, the metadata file of the version being read, has been deleted. Start the read view or transaction again, or raise write.metadata.previous-versions-max.`,
    { table, file, cause },
  )
}
