import { createHash } from 'node:crypto'
import { newMetadataLocation } from '@firnlake/format/metadata/file-names'
import type { TableState } from '@firnlake/format/metadata/history'
import { parseMetadataFile } from '@firnlake/format/metadata/metadata-file'
import { newTableMetadata } from '@firnlake/format/metadata/new-table'
import { metadataFolder } from '@firnlake/format/metadata/table-metadata'
import { type FirnlakeError, hasCode } from '@firnlake/model/errors'
import { newUuid, type Runtime } from '@firnlake/model/runtime'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { folderOf, toLocation } from '@firnlake/model/storage/location'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import type { Storage } from '@firnlake/model/storage/storage'
import pLimit from 'p-limit'
import type { Catalog, Claim, DeltaNames, NewTable, Properties, PropertyChanges } from '../api/catalog.js'
import { claimsOf, claimsOfView } from '../api/location-claims.js'
import {
  formatNamespace,
  formatTableName,
  parseNamespace,
  parseTableName,
  type TableName,
} from '../api/names.js'
import type { Views } from '../api/views.js'
import { BaseCatalog } from '../commit/base-catalog.js'
import type { CommitTarget } from '../commit/commit-target.js'
import { firstVersion } from '../commit/first-version.js'
import { withStagedFiles } from '../commit/with-staged-files.js'
import { deltaIdentity, icebergIdentity, type TableIdentity } from '../folders/name-records.js'
import { freshTableFolder, requireInPlace, requireUnusedFolder } from '../folders/table-folders.js'
import { SqlCommitTarget, type SqlContext, writeMetadataFile } from './commit/sql-commit-target.js'
import { readContents } from './contents.js'
import type { SqlDatabase, SqlTransaction } from './database/database.js'
import { writeCertainly } from './database/receipts.js'
import { keyText, type TableKey } from './database/table-key.js'
import { NameRecorder, type Pointer, pointerOf } from './name-recorder.js'
import { Namespaces } from './namespaces.js'
import { dropUnusedIndexes, rebuildIndex, renameIndex } from './snapshot-index/index-rows.js'
import { readView, SqlViews } from './sql-views.js'
import { deltaLocation, insertDeltaName, removeDeltaName, requireOneOwner } from './tables/delta-names.js'
import { TableLoader } from './tables/table-loader.js'
import { TablePointers } from './tables/table-pointers.js'

/** What a SQL catalog is made of. The database must have its tables already. */
export interface SqlCatalogParts {
  readonly database: SqlDatabase
  /** The database's path, or its URL without secrets. */
  readonly location: string
  readonly hasTypeColumn: boolean
  /** The value of `catalog_name` in our rows. */
  readonly name: string
  /** The folder that new tables go in. */
  readonly warehouse: string | undefined
  /** Asked if there is no `warehouse`, since another process may have set one after this catalog was opened. */
  readonly findWarehouse?: () => Promise<string | undefined>
  /** The database's own files, which no clean-up may take for orphans. */
  readonly files: readonly string[]
  readonly storage: Storage
  readonly runtime: Runtime
  readonly reserve?: Catalog['reserve']
  readonly scrub?: Catalog['scrub']
  /** Makes the error for every write, if the catalog may only be read. */
  readonly refusal?: () => FirnlakeError
}

/** A catalog in the tables that PyIceberg and Iceberg Java use, with our index beside them. */
export class SqlCatalog extends BaseCatalog implements Catalog {
  readonly id: string
  readonly name: string
  readonly storage: Storage
  readonly runtime: Runtime
  readonly home: Catalog['home']
  readonly reserve: Catalog['reserve']
  readonly replacesSnapshots = true
  readonly scrub: Catalog['scrub']
  readonly delta: DeltaNames = {
    locate: async (name) => {
      const key = this.#key(name)
      return this.#read(async (sql) => {
        const location = await deltaLocation(sql, key)
        if (location === undefined) return undefined
        await requireOneOwner(sql, key)
        return { name: formatTableName(key), location }
      })
    },
    findPlace: async (name, wanted) => {
      const key = this.#key(name)
      const location = await this.#newFolder(key, newUuid(this.runtime), wanted)
      await this.#requireUnused(key, location)
      return { name: formatTableName(key), location }
    },
    register: async (name, location) => {
      const key = this.#key(name)
      await this.#addName(deltaIdentity(location), key, async (sql) => {
        await this.#context.pointers.requireFree(sql, key)
        await insertDeltaName(sql, key, location)
        await this.#namespaces.ensure(sql, key.namespace)
      })
      return { name: formatTableName(key), location }
    },
  }
  readonly views: Views
  readonly #parts: SqlCatalogParts
  readonly #context: SqlContext
  readonly #namespaces: Namespaces
  readonly #recorder: NameRecorder
  readonly #deletions = pLimit(1)

  constructor(parts: SqlCatalogParts) {
    super()
    const { database, storage, runtime } = parts
    const pointers = new TablePointers(parts.hasTypeColumn)
    const loader = new TableLoader(database, pointers, storage, runtime)
    const deleteInBackground = (locations: readonly string[]): void => {
      if (locations.length > 0) void this.#deletions(() => deleteQuietly(storage, locations))
    }
    this.id = createHash('sha256').update(parts.location).digest('hex').slice(0, 12)
    this.name = parts.name
    this.storage = storage
    this.runtime = runtime
    this.home = parts.warehouse === undefined ? undefined : { warehouse: parts.warehouse, files: parts.files }
    this.reserve = parts.reserve
    this.scrub = parts.scrub
    this.#parts = parts
    this.#context = { catalogId: this.id, database, pointers, loader, storage, runtime, deleteInBackground }
    this.#namespaces = new Namespaces(parts.name)
    this.#recorder = new NameRecorder(this.#context, parts.name, [
      ...(parts.warehouse === undefined ? [] : [parts.warehouse]),
      ...parts.files.slice(0, 1).map((file) => folderOf(toLocation(file))),
    ])
    this.views = new SqlViews({
      ...this.#context,
      catalog: parts.name,
      namespaces: this.#namespaces,
      recorder: this.#recorder,
      requireWritable: () => this.requireWritable(),
      write: (work) => this.#write(work),
      newFolder: (...request) => this.#newFolder(...request),
      requireUnused: (...request) => this.#requireUnused(...request),
    })
  }

  async createNamespace(namespace: string, properties: Properties = {}): Promise<void> {
    await this.#write((sql) => this.#namespaces.create(sql, parseNamespace(namespace), properties))
  }

  async listNamespaces(parent?: string): Promise<string[]> {
    const within = parent === undefined ? undefined : parseNamespace(parent)
    return (await this.#read((sql) => this.#namespaces.children(sql, within))).map(formatNamespace)
  }

  async namespaceProperties(name: string): Promise<Properties> {
    const namespace = parseNamespace(name)
    return this.#read(async (sql) => {
      await this.#namespaces.require(sql, namespace)
      return this.#namespaces.properties(sql, namespace)
    })
  }

  async updateNamespaceProperties(namespace: string, changes: PropertyChanges): Promise<void> {
    await this.#write((sql) => this.#namespaces.update(sql, parseNamespace(namespace), changes))
  }

  async dropNamespace(namespace: string): Promise<void> {
    await this.#write((sql) => this.#namespaces.drop(sql, parseNamespace(namespace)))
  }

  async createTable(name: string, table: NewTable): Promise<TableState> {
    const key = this.#key(name)
    const tableUuid = newUuid(this.runtime)
    const folder = await this.#newFolder(key, tableUuid, table.location)
    const empty =
      table.staged ??
      newTableMetadata(table, { tableUuid, location: folder, timestampMs: this.runtime.now() })
    if (!table.staged) await this.#requireUnused(key, folder, metadataFolder(empty.metadata))

    const location = newMetadataLocation(empty.metadata, newUuid(this.runtime))
    await withStagedFiles(this.storage, async (staged) => {
      const state = { name: formatTableName(key), metadataLocation: location }
      const { file, history } = await firstVersion(state, empty, table.fill, staged, this.runtime)
      const stamp = await writeMetadataFile(location, file, staged)
      await StagedFiles.flush([staged])
      const { metadata } = file
      await this.#addName(icebergIdentity(metadata.location, metadata.tableUuid), key, async (sql) => {
        await this.#context.pointers.insert(sql, key, location)
        await this.#namespaces.ensure(sql, key.namespace)
        await rebuildIndex(sql, this.runtime, key, stamp, metadata, history)
      })
    })
    return this.loadTable(name)
  }

  async registerTable(name: string, metadataLocation: string): Promise<TableState> {
    this.requireWritable()
    const key = this.#key(name)
    const location = toLocation(metadataLocation)
    const { metadata } = parseMetadataFile(await this.storage.read(location), location, { showNewer: true })
    requireInPlace(location, metadata)
    await this.#addName(icebergIdentity(metadata.location, metadata.tableUuid), key, async (sql) => {
      await this.#context.pointers.insert(sql, key, location)
      await this.#namespaces.ensure(sql, key.namespace)
    })
    return this.loadTable(name)
  }

  async listTables(within?: string): Promise<string[]> {
    const namespace = within === undefined ? undefined : parseNamespace(within)
    const names = await this.#read(async (sql) => {
      if (namespace !== undefined) await this.#namespaces.require(sql, namespace)
      return this.#context.pointers.list(sql, this.#parts.name, namespace)
    })
    return names.map(formatTableName)
  }

  async loadTable(name: string): Promise<TableState> {
    return (await this.#load([this.#key(name)]))[0]!
  }

  async loadTables(names: readonly string[]): Promise<TableState[]> {
    // A read view may be held for long, and must keep all its refs.
    return this.#load(
      names.map((name) => this.#key(name)),
      Number.MAX_SAFE_INTEGER,
    )
  }

  async renameTable(fromName: string, toName: string): Promise<void> {
    const [from, to] = [this.#key(fromName), this.#key(toName)]
    await this.#changeName(from, to, async (sql, { location, kind }) => {
      if (kind !== 'delta') {
        await this.#context.pointers.rename(sql, from, to)
        await renameIndex(sql, from, to)
      } else {
        await this.#context.pointers.requireFree(sql, to)
        await removeDeltaName(sql, from)
        await insertDeltaName(sql, to, location)
      }
      await this.#namespaces.ensure(sql, to.namespace)
    })
  }

  async dropTable(name: string): Promise<string> {
    const key = this.#key(name)
    const { location } = await this.#changeName(key, null, async (sql, { kind }) => {
      if (kind === 'delta') {
        await removeDeltaName(sql, key)
        return requireOneOwner(sql, key)
      }
      await this.#context.pointers.remove(sql, key)
      await dropUnusedIndexes(sql)
    })
    return location
  }

  async claimsOfOthers(name: string | null): Promise<Claim[]> {
    const own = name && keyText(this.#key(name))
    const claims: Claim[] = this.#parts.files.map((location) => ({
      owner: 'the catalog',
      location,
      isExclusive: true,
    }))
    const { entries, deltaTables } = await this.#read((sql) => readContents(sql, this.#parts.hasTypeColumn))
    const nameOf = (key: TableKey): string | undefined =>
      key.catalog === this.#parts.name ? formatTableName(key) : undefined
    for (const entry of deltaTables.filter((each) => keyText(each) !== own))
      claims.push({
        owner: `table ${formatTableName(entry)}`,
        name: nameOf(entry),
        location: entry.location,
        isExclusive: false,
        table: 'delta',
      })
    for (const entry of entries) {
      if (keyText(entry) === own) continue
      const { isView, metadataLocation } = entry
      const tolerateDamage = (error: unknown): undefined => {
        // A damaged table must not stop every clean-up, but a server that is away says nothing of the table.
        const isStoreAway = hasCode(error, 'STORAGE_FAILED') && this.storage.objectStore?.(metadataLocation)
        if (isStoreAway || hasCode(error, 'CATALOG_FAILED')) throw error
      }
      const name = formatTableName(entry)
      const found = isView
        ? claimsOfView(
            name,
            metadataLocation,
            await readView(this.storage, name, metadataLocation).catch(tolerateDamage),
          )
        : claimsOf(
            name,
            metadataLocation,
            (await this.#load([entry]).catch(tolerateDamage))?.[0] ?? 'unreadable',
          )
      claims.push(...found.map((claim) => ({ ...claim, name: nameOf(entry) })))
    }
    return claims
  }

  override requireWritable(): void {
    super.requireWritable()
    if (this.#parts.refusal) throw this.#parts.refusal()
  }

  protected commitTarget(tables: readonly TableName[]): CommitTarget {
    const keys = tables.map((table) => ({ catalog: this.#parts.name, ...table }))
    return new SqlCommitTarget(this.#context, keys)
  }

  protected async release(): Promise<void> {
    await this.#deletions(() => undefined)
    await this.#parts.database.close()
  }

  /** The folder for a new table. Raises `TABLE_EXISTS` if its name is taken. */
  async #newFolder(key: TableKey, uuid: string, wanted: string | undefined): Promise<string> {
    this.requireWritable()
    const { location: namespaceLocation } = await this.#read(async (sql) => {
      await this.#context.pointers.requireFree(sql, key)
      return this.#namespaces.properties(sql, key.namespace)
    })
    if (wanted !== undefined) return toLocation(wanted)
    const warehouse = this.#parts.warehouse ?? (await this.#parts.findWarehouse?.())
    return toLocation(freshTableFolder(key, uuid, { warehouse, namespaceLocation }))
  }

  async #requireUnused(key: TableKey, folder: string, forMetadata?: string): Promise<void> {
    await requireUnusedFolder(this.storage, folder, this.#parts.files, forMetadata).catch(async (error) => {
      // If another process has just created this very table in the folder, `TABLE_EXISTS` is the better error.
      await this.#read((sql) => this.#context.pointers.requireFree(sql, key))
      throw error
    })
  }

  async #load(keys: readonly TableKey[], maxRefs?: number): Promise<TableState[]> {
    const tables = await this.#context.loader.load(keys, maxRefs)
    for (const [index, { isReindexed, metadata }] of tables.entries()) {
      const key = keys[index]!
      if (!isReindexed || this.#parts.refusal || key.catalog !== this.#parts.name) continue
      // Only `rebuildCatalog` needs name records, so a read must not fail over one.
      await this.#recorder
        .catchUp(icebergIdentity(metadata.location, metadata.tableUuid), key)
        .catch(() => undefined)
    }
    return tables
  }

  /** A write that gives a table its first name in this catalog. */
  async #addName(
    table: TableIdentity,
    key: TableKey,
    work: (sql: SqlTransaction) => Promise<void>,
  ): Promise<void> {
    this.requireWritable()
    await this.#recorder.naming(table, key, () => this.#write(work))
  }

  /** A write that renames a table, or with `null` drops it. */
  async #changeName(
    from: TableKey,
    to: TableKey | null,
    work: (sql: SqlTransaction, pointer: Pointer) => Promise<void>,
  ): Promise<Pointer> {
    this.requireWritable()
    const expected = await this.#read((sql) => pointerOf(sql, this.#context.pointers, from))
    return this.#recorder.renaming(from, expected, to, async () => {
      let pointer: Pointer | undefined
      await this.#write(async (sql) => {
        pointer = await pointerOf(sql, this.#context.pointers, from)
        await work(sql, pointer)
      })
      return pointer!
    })
  }

  #key(name: string): TableKey {
    return { catalog: this.#parts.name, ...parseTableName(name) }
  }

  #read<Result>(work: (sql: SqlTransaction) => Promise<Result>): Promise<Result> {
    return this.#parts.database.read(work)
  }

  async #write(work: (sql: SqlTransaction) => Promise<void>): Promise<void> {
    this.requireWritable()
    await writeCertainly(this.#context, work)
  }
}
