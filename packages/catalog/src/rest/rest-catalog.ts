import type { TableState } from '@firnlake/format/metadata/history'
import { mapConcurrently } from '@firnlake/model/concurrency'
import { FirnlakeError, hasCode } from '@firnlake/model/errors'
import { type Runtime, systemRuntime } from '@firnlake/model/runtime'
import { LocalStorage } from '@firnlake/model/storage/local-storage'
import { toLocation } from '@firnlake/model/storage/location'
import type { Storage } from '@firnlake/model/storage/storage'
import { compareDatums } from '@firnlake/model/values/datum'
import type { Catalog, Claim, DeltaNames, NewTable, Properties, PropertyChanges } from '../api/catalog.js'
import { catalogClosed, namespaceNotFound, tableNotFound } from '../api/errors.js'
import { claimsOf } from '../api/location-claims.js'
import {
  formatLevels,
  formatTableName,
  parseNamespace,
  parseTableName,
  type TableName,
} from '../api/names.js'
import type { Views } from '../api/views.js'
import { BaseCatalog } from '../commit/base-catalog.js'
import type { CommitTarget } from '../commit/commit-target.js'
import { addTable, definitionToJson, fillStagedTable, taken } from './create-table.js'
import { RestClient } from './rest-client.js'
import { REPLACES_PROPERTY, RestCommitTarget, type RestContext } from './rest-commit-target.js'
import { type Levels, noneIfDropped, RestNamespaces } from './rest-namespaces.js'
import { RestTables } from './rest-tables.js'
import { RestViews } from './rest-views.js'
import { identifierOf, levelsOf } from './routes.js'
import { type OpenStorage, VendedStorage } from './vended-storage.js'

/** How to open a REST catalog. */
export interface RestCatalogOptions {
  /** The warehouse to ask the server for. */
  readonly warehouse?: string
  /** Iceberg's catalog properties, such as `token`, `credential` and `header.NAME`. */
  readonly properties?: Properties
  /** By default only local files can be reached. */
  readonly openStorage?: OpenStorage
  readonly runtime?: Runtime
}

/** Opens a catalog that speaks the Iceberg REST protocol, by its address without `/v1`. */
export async function openRestCatalog(url: string, options: RestCatalogOptions = {}): Promise<Catalog> {
  const { warehouse, properties, openStorage = () => new LocalStorage(), runtime = systemRuntime } = options
  const client = await RestClient.connect(url, { ...properties, ...(warehouse && { warehouse }) }, runtime)
  const vended = new VendedStorage(client.properties, openStorage)
  return new RestCatalog({ client, tables: new RestTables(client, vended), storage: vended.storage, runtime })
}

/** https://github.com/apache/iceberg/blob/main/open-api/rest-catalog-open-api.yaml */
class RestCatalog extends BaseCatalog implements Catalog {
  readonly storage: Storage
  readonly runtime: Runtime
  readonly delta: DeltaNames = {
    locate: async () => undefined,
    findPlace: refuseDelta,
    register: refuseDelta,
  }
  readonly views: Views
  readonly replacesSnapshots: boolean
  readonly #context: RestContext
  readonly #namespaces: RestNamespaces
  #isClosed = false

  constructor(context: RestContext) {
    super()
    this.storage = context.storage
    this.runtime = context.runtime
    this.replacesSnapshots = context.client.properties[REPLACES_PROPERTY] === 'true'
    this.#context = context
    this.#namespaces = new RestNamespaces(context.client)
    this.views = new RestViews(context.client, this.#namespaces, () => this.#requireOpen())
  }

  async createNamespace(namespace: string, properties: Properties = {}): Promise<void> {
    await this.#namespaces.create(this.#levels(namespace), properties)
  }

  async listNamespaces(parent?: string): Promise<string[]> {
    return (await this.#namespaces.children(this.#levels(parent))).map(formatLevels).sort()
  }

  async namespaceProperties(namespace: string): Promise<Properties> {
    return this.#namespaces.properties(this.#levels(namespace))
  }

  async updateNamespaceProperties(namespace: string, changes: PropertyChanges): Promise<void> {
    await this.#namespaces.update(this.#levels(namespace), changes)
  }

  async dropNamespace(namespace: string): Promise<void> {
    await this.#namespaces.drop(this.#levels(namespace))
  }

  async createTable(name: string, table: NewTable): Promise<TableState> {
    const key = this.#key(name)
    const body = definitionToJson(key, table)
    const empty = await this.#within(key, () => addTable(this.#context, key, 'tables', body))
    return table.fill ? fillStagedTable(this.#context, key, empty, table.fill) : empty
  }

  async registerTable(name: string, metadataLocation: string): Promise<TableState> {
    const key = this.#key(name)
    const body = { name: identifierOf(key).name, 'metadata-location': toLocation(metadataLocation) }
    return this.#within(key, () => addTable(this.#context, key, 'register', body))
  }

  async listTables(namespace?: string): Promise<string[]> {
    return (await this.#tablesIn(this.#levels(namespace))).map(formatLevels)
  }

  async loadTable(name: string): Promise<TableState> {
    return this.#context.tables.load(this.#key(name))
  }

  async loadTables(names: readonly string[]): Promise<TableState[]> {
    return this.#context.tables.loadTogether(names.map((name) => this.#key(name)))
  }

  async renameTable(fromName: string, toName: string): Promise<void> {
    const { client } = this.#context
    const [from, to] = [this.#key(fromName), this.#key(toName)]
    // With the source known to exist, a missing namespace is the destination's.
    await this.#context.tables.load(from)
    await this.#within(to, () =>
      client.send({
        method: 'POST',
        path: client.routes.at('tables/rename'),
        body: { source: identifierOf(from), destination: identifierOf(to) },
        meanings: {
          404: (type) => (/namespace/i.test(type) ? namespaceNotFound(to.namespace) : tableNotFound(from)),
          ...taken(to),
        },
      }),
    )
  }

  async dropTable(name: string): Promise<string> {
    const { metadataLocation } = await this.loadTable(name)
    await this.#drop(this.#key(name), false)
    return metadataLocation
  }

  async purgeTable(name: string): Promise<void> {
    await this.#drop(this.#key(name), true)
  }

  /** Covers only the tables that these credentials may load. A clean-up recognises the others by their files. */
  async claimsOfOthers(name: string | null): Promise<Claim[]> {
    const own = name && formatTableName(this.#key(name))
    const others = (await this.#tablesIn([])).map(formatLevels).filter((other) => other !== own)
    const claims = await mapConcurrently(others, 8, async (other) => {
      const table = await this.loadTable(other).catch((error) => {
        if (hasCode(error, 'CATALOG_FAILED')) throw error
      })
      return table ? claimsOf(other, table.metadataLocation, table) : []
    })
    return claims.flat()
  }

  protected commitTarget(tables: readonly TableName[]): CommitTarget {
    return new RestCommitTarget(this.#context, tables)
  }

  protected async release(): Promise<void> {
    this.#isClosed = true
  }

  /** The tables of a namespace, or with no levels of every namespace. Each is its namespace's levels and then its name. */
  async #tablesIn(namespace: Levels): Promise<Levels[]> {
    const isAll = namespace.length === 0
    const namespaces = isAll ? await this.#namespaces.descendants() : [namespace]
    const inOrder = namespaces.toSorted((a, b) => compareDatums(a.join('.'), b.join('.')))
    const found = await mapConcurrently(inOrder, 4, async (levels) => {
      const names = await this.#namespaces.names(levels, 'tables').catch(isAll ? noneIfDropped : undefined)
      return names.sort(compareDatums).map((name) => [...levels, name])
    })
    return found.flat()
  }

  async #drop(key: TableName, purge: boolean): Promise<void> {
    const { client } = this.#context
    await client.send({
      method: 'DELETE',
      path: client.routes.table(key),
      query: { purgeRequested: String(purge) },
      meanings: { 404: () => tableNotFound(key) },
    })
  }

  #within<Result>({ namespace }: TableName, call: () => Promise<Result>): Promise<Result> {
    return this.#namespaces.within(levelsOf(namespace), call)
  }

  #requireOpen(): void {
    if (this.#isClosed) throw catalogClosed()
  }

  #key(name: string): TableName {
    this.#requireOpen()
    return parseTableName(name)
  }

  #levels(namespace: string | undefined): Levels {
    this.#requireOpen()
    return namespace === undefined ? [] : levelsOf(parseNamespace(namespace))
  }
}

async function refuseDelta(name: string): Promise<never> {
  throw new FirnlakeError(
    'UNSUPPORTED_FEATURE',
    `A REST catalog holds only Iceberg tables, so ${name} cannot be a Delta Lake table. Use a SQLite or PostgreSQL catalog, or open its folder with openTable.`,
    { table: name },
  )
}
