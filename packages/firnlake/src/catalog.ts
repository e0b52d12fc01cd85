import {
  type Catalog as CatalogCore,
  openSqliteCatalog,
  type Properties,
  type PropertyChanges,
} from '@firnlake/catalog'
import { FirnlakeError, hasCode, schemeOf, show, type TableState } from '@firnlake/format'
import {
  checkFunction,
  checkOptions,
  checkPropertyChanges,
  checkTextList,
  invalidArgument,
} from './arguments.js'
import { IcebergTable } from './iceberg/iceberg-table.js'
import { readOnlyHome, writesInFlight } from './iceberg/table-home.js'
import { runTransaction, type TransactionOptions } from './iceberg/transaction.js'
import { purgeTable } from './maintenance/purge.js'
import type { AnyRow, RowOf } from './row-types.js'
import { type SchemaInput, toSchema } from './schema-input.js'
import { formatOf, Table } from './table.js'

/** How to open a catalog. */
export interface CatalogOptions {
  /** Whether to create the catalog if there is none. Default true. */
  readonly create?: boolean
  /** The folder for new tables. Default: the folder of the catalog file. */
  readonly warehouse?: string
  /** The catalog's name within its file, as other engines configure it. Default `default`. */
  readonly name?: string
  /** False skips flushing to disk. Commits stay atomic if a process dies, but a power cut can damage tables. */
  readonly durable?: boolean
}

/** A table to create. */
export interface CreateTableOptions<Schema extends SchemaInput = SchemaInput> {
  /** The short form, an Arrow schema, or Iceberg schema JSON. */
  readonly schema: Schema
  /** Columns and transforms, such as `['day(ts)', 'bucket(16, id)']`. */
  readonly partitionBy?: readonly string[]
  /** The order of the rows in each file, such as `['country', 'ts desc']`. */
  readonly sortBy?: readonly string[]
  readonly properties?: Properties
  /** The table's folder. By default it gets a fresh one in the warehouse. */
  readonly location?: string
  /** If the name is taken, returns that table as it is. Safe when several processes race to create it. */
  readonly ifNotExists?: boolean
  readonly format?: 'iceberg'
}

/** A table, or its name. */
export type TableRef = string | Pick<Table, 'name' | 'inspect'>

/** A handle for each of some tables, with its row type if that is known. */
export type Handles<Tables extends readonly TableRef[]> = {
  -readonly [Index in keyof Tables]: Tables[Index] extends string ? Table : Tables[Index]
}

/** Opens a warehouse folder, whose catalog is its `catalog.db`, or a SQLite catalog file. */
export async function openCatalog(location: string, options: CatalogOptions = {}): Promise<Catalog> {
  checkOptions('openCatalog', options, ['create', 'warehouse', 'name', 'durable'])
  if (typeof location !== 'string' || location === '') {
    throw invalidArgument(`openCatalog takes the path of a folder or SQLite file, but got ${show(location)}.`)
  }
  if (location === ':memory:')
    throw invalidArgument('Tables live in files, so a catalog cannot be in memory. Pass a temporary folder.')
  const scheme = schemeOf(location)
  if (scheme !== undefined && scheme !== 'file' && scheme !== 'sqlite') {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `Catalogs at ${scheme}:// are not supported. Pass the path of a folder or SQLite file.`,
    )
  }
  return new Catalog(await openSqliteCatalog(location, options))
}

/** Namespaces and tables by name. Any number of processes may have one catalog open. */
export class Catalog {
  readonly #core: CatalogCore

  /** Use `openCatalog`. */
  constructor(core: CatalogCore) {
    this.#core = core
  }

  /** Creates a table such as `db.events`, and its namespace if need be. */
  async createTable<const Schema extends SchemaInput>(
    name: string,
    options: CreateTableOptions<Schema>,
  ): Promise<Table<RowOf<Schema>>> {
    checkOptions('createTable', options, [
      'schema',
      'partitionBy',
      'sortBy',
      'properties',
      'location',
      'ifNotExists',
      'format',
    ])
    const { schema, partitionBy, sortBy, properties, location, ifNotExists, format = 'iceberg' } = options
    checkTextList('partitionBy', partitionBy, "['day(ts)']")
    checkTextList('sortBy', sortBy, "['ts desc']")
    if (format !== 'iceberg') {
      throw new FirnlakeError(
        'UNSUPPORTED_FEATURE',
        `Tables of format ${show(format)} are not supported. Use 'iceberg'.`,
      )
    }
    const definition = { schema: toSchema(schema), partitionBy, sortBy, properties, location }
    try {
      return this.#table(await this.#core.createTable(name, definition))
    } catch (error) {
      if (ifNotExists && hasCode(error, 'TABLE_EXISTS')) return this.loadTable(name)
      throw error
    }
  }

  /** An existing table. `Row` is the type that you say its rows have. */
  async loadTable<Row extends object = AnyRow>(name: string): Promise<Table<Row>> {
    return this.#table(await this.#core.loadTable(name))
  }

  /** Gives a name to an existing table, by its current metadata file. Only one catalog may write to a table. */
  async registerTable<Row extends object = AnyRow>(
    name: string,
    metadataLocation: string,
  ): Promise<Table<Row>> {
    if (typeof metadataLocation !== 'string') {
      throw invalidArgument(
        `registerTable takes the path of a metadata file, but got ${show(metadataLocation)}.`,
      )
    }
    return this.#table(await this.#core.registerTable(name, metadataLocation))
  }

  /** The full names of the tables directly in a namespace, or of all tables. */
  listTables(namespace?: string): Promise<string[]> {
    return this.#core.listTables(namespace)
  }

  /** Changes a table's name. Its files stay where they are, and it must be loaded again by the new name. */
  renameTable(from: string, to: string): Promise<void> {
    return this.#core.renameTable(from, to)
  }

  /** Removes a table's name. Without `purge` its files stay on disk, so `registerTable` can bring it back. */
  async dropTable(
    name: string,
    options: { readonly ifExists?: boolean; readonly purge?: boolean } = {},
  ): Promise<void> {
    checkOptions('dropTable', options, ['ifExists', 'purge'])
    await (options.purge ? purgeTable(this.#core, name) : this.#core.dropTable(name)).catch(
      ignoring(options.ifExists, 'TABLE_NOT_FOUND'),
    )
  }

  /**
   * Commits all that `body` does to the tables, or nothing. It sees them all as of one instant, and is
   * called again if another commit changes what it read or wrote.
   *
   * @example await catalog.transaction([orders, 'db.stock'], async (orders, stock) => { … })
   */
  async transaction<const Tables extends readonly TableRef[], Result>(
    tables: Tables,
    body: (...tables: Handles<Tables>) => Result | Promise<Result>,
    options: TransactionOptions = {},
  ): Promise<Result> {
    checkFunction('transaction', body)
    const states = await this.#loadTogether('transaction', tables)
    const repeated = states.find(
      ({ name }, index) => states.findIndex((other) => other.name === name) < index,
    )
    if (repeated) throw invalidArgument(`The transaction lists ${repeated.name} twice. List each table once.`)
    const live = states.map((state) => new IcebergTable(this.#core, state))
    return runTransaction(
      live,
      states,
      (drafts) => body(...(drafts.map((draft) => new Table(draft)) as Handles<Tables>)),
      options,
    )
  }

  /** The tables as they all are at this instant, for reading. Later commits never show in them. */
  async readView<const Tables extends readonly TableRef[]>(tables: Tables): Promise<Handles<Tables>> {
    const { storage, runtime } = this.#core
    return (await this.#loadTogether('readView', tables)).map((state) => {
      const reason = `This handle on ${state.name} is from a read view, which cannot change. To write, use one from loadTable.`
      return new Table(
        new IcebergTable(
          readOnlyHome({ storage, runtime, loadTable: async () => state }, state.name, reason),
          state,
        ),
      )
    }) as Handles<Tables>
  }

  /** Creates a namespace. Its `location` property, if any, is the folder for its new tables. */
  async createNamespace(
    namespace: string,
    options: { readonly properties?: Properties; readonly ifNotExists?: boolean } = {},
  ): Promise<void> {
    checkOptions('createNamespace', options, ['properties', 'ifNotExists'])
    await this.#core
      .createNamespace(namespace, options.properties)
      .catch(ignoring(options.ifNotExists, 'NAMESPACE_EXISTS'))
  }

  /** The namespaces directly inside `parent`, or the top-level ones. */
  listNamespaces(parent?: string): Promise<string[]> {
    return this.#core.listNamespaces(parent)
  }

  /** A namespace's properties. */
  namespaceProperties(namespace: string): Promise<Properties> {
    return this.#core.namespaceProperties(namespace)
  }

  /** Sets and removes a namespace's properties, all at once. */
  async updateNamespaceProperties(namespace: string, changes: PropertyChanges): Promise<void> {
    checkPropertyChanges('updateNamespaceProperties', changes)
    await this.#core.updateNamespaceProperties(namespace, changes)
  }

  /** Drops a namespace that holds no table and no other namespace. */
  async dropNamespace(namespace: string, options: { readonly ifExists?: boolean } = {}): Promise<void> {
    checkOptions('dropNamespace', options, ['ifExists'])
    await this.#core.dropNamespace(namespace).catch(ignoring(options.ifExists, 'NAMESPACE_NOT_FOUND'))
  }

  /** Waits for writes that have been called, unless they are still reading a stream, then closes the catalog file. */
  async close(): Promise<void> {
    const pending = writesInFlight(this.#core)
    if (pending.size > 0) await Promise.allSettled(pending)
    return this.#core.close()
  }

  async #loadTogether(call: string, tables: readonly TableRef[]): Promise<TableState[]> {
    const isOurs = (table: TableRef): boolean =>
      typeof table === 'string' || formatOf(table)?.home === this.#core
    if (!Array.isArray(tables) || tables.length === 0 || !tables.every(isOurs)) {
      throw invalidArgument(`${call} takes an array of table names, or of tables loaded from this catalog.`)
    }
    const states = await this.#core.loadTables(
      tables.map((table) => (typeof table === 'string' ? table : table.name)),
    )
    return states.map((state, index) => formatOf(tables[index])?.requireSame(state) ?? state)
  }

  #table<Row extends object>(loaded: TableState): Table<Row> {
    return new Table(new IcebergTable(this.#core, loaded))
  }
}

function ignoring(wanted: boolean | undefined, code: FirnlakeError['code']): (error: unknown) => void {
  return (error) => {
    if (!wanted || !hasCode(error, code)) throw error
  }
}
