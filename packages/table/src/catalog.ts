/// <reference lib="esnext.disposable" preserve="true" />

import { resolve } from 'node:path'
import type { Catalog as CatalogCore, Properties, PropertyChanges } from '@firnlake/catalog/api/catalog'
import type { Batch } from '@firnlake/data/arrow/column'
import { isRepeatable } from '@firnlake/data/write/input'
import { hasDeltaLog } from '@firnlake/delta/protocol/log-files'
import { checkFunction, checkOptions, checkText, detachOptions } from '@firnlake/model/arguments/checks'
import { MAINTENANCE_OPTIONS, type MaintenanceOptions } from '@firnlake/model/arguments/progress'
import { getOrCreate } from '@firnlake/model/collections'
import { hasCode, ignoring, invalidArgument, show } from '@firnlake/model/errors'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { requireNoForeignProperties } from '@firnlake/model/properties/foreign-properties'
import { toLocation } from '@firnlake/model/storage/location'
import { copyValue } from '@firnlake/model/values/copy-value'
import { type CommitNote, NOTE_OPTIONS, noteOf } from './adapter/commit-note.js'
import type { Format, TableAdapter } from './adapter/table-adapter.js'
import { type TransactionOptions, withReserve } from './adapter/table-operations.js'
import { checkPropertyChanges } from './arguments/property-changes.js'
import type { AnyRow, RowOf } from './arguments/row-types.js'
import type { SchemaInput } from './arguments/schema-input.js'
import type { SqlSettings } from './arguments/sql-settings.js'
import { type ConvertOptions, planConversion } from './convert/convert-table.js'
import {
  type CreateTableOptions,
  checkFormat,
  replaceTable,
  type TableRequest,
  tableRequest,
} from './create-table.js'
import { DeltaTables, type NewDeltaTable } from './delta/delta-tables.js'
import { purgeDeltaTable } from './delta/purge.js'
import { createIcebergTable } from './iceberg/create.js'
import { IcebergAdapter } from './iceberg/iceberg-adapter.js'
import { purgeTable } from './iceberg/purge.js'
import {
  type MaintainCatalogOptions,
  type MaintainCatalogResult,
  maintainCatalog,
} from './maintenance/maintain-catalog.js'
import { QueryStream } from './scan/query-stream.js'
import type { SqlParams, SqlResult } from './scan/sql-result.js'
import { readTogether, transactTogether } from './several-tables.js'
import { givenLocation, withGivenLocations } from './storage/file-urls.js'
import { adapterOf, Table } from './table.js'
import { writesInFlight } from './transaction/in-flight.js'
import { openWriters } from './writer/open-writers.js'

/** A table, or its name. */
export type TableRef = string | Pick<Table, 'name' | 'inspect'>

/** A handle for each of some tables, with its row type if that is known. */
export type Handles<Tables extends readonly TableRef[]> = {
  -readonly [Index in keyof Tables]: Tables[Index] extends string ? Table : Tables[Index]
}

/** Tables as of one instant. With `await using`, their handles refuse reads once the block has ended. */
export type ReadView<Tables extends readonly TableRef[]> = Handles<Tables> & AsyncDisposable

/** How to run SQL. */
export interface SqlOptions extends MaintenanceOptions, CommitNote {
  /** The namespace of a table that is named without one. Default `default`. */
  readonly namespace?: string
  /** Further tables by name, such as those from `openTable` or a transaction. */
  readonly tables?: Readonly<Record<string, Table>>
  /** Whether queries may read any file that the process can, as with `read_csv`. Default: the catalog's setting. */
  readonly allowFiles?: boolean
  /** Refuses a script that would change anything stored, before any of it runs. Default: the catalog's setting. */
  readonly readOnly?: boolean
}

/** How to stream a query. */
export interface QueryOptions extends Omit<SqlOptions, 'onProgress' | keyof CommitNote> {
  /** How `rows()` gives timestamps. Default `date`. */
  readonly timestamps?: 'date' | 'string'
}

/** What a conversion came to. */
export interface ConvertResult<Row extends object = AnyRow> {
  readonly table: Table<Row>
  /** The data files that both tables now have: hard links on a disk, and copies on S3. */
  readonly sharedFiles: number
  readonly sharedBytes: number
  /** Settings of the source that the other format has no place for, such as a sort order. None affects the rows. */
  readonly leftBehind: readonly string[]
}

type SqlCall = [catalog: Catalog, text: Filter, params: SqlParams | undefined, options: SqlOptions]

/** Runs `catalog.sql` and `catalog.query`. SQL is built on tables, so whoever opens a catalog hands it in. */
export interface SqlEngine {
  run<Row extends object>(...call: SqlCall): Promise<SqlResult<Row>>
  stream(...call: SqlCall): AsyncIterable<Batch>
}

const cores = new WeakMap<object, CatalogCore>()

/** The core catalog behind a user's `Catalog`, or `undefined` for any other object. */
export function coreOf(catalog: object): CatalogCore | undefined {
  return cores.get(catalog)
}

/** Gives the stand-in of a catalog, which passes every call on, the core of that catalog. */
export function shareCore(catalog: Catalog, standIn: Catalog): void {
  cores.set(standIn, cores.get(catalog)!)
}

const sqlSettings = new WeakMap<Catalog, SqlSettings>()

/** The `sql` option that a catalog was opened with. */
export function sqlSettingsOf(catalog: Catalog): SqlSettings {
  return sqlSettings.get(catalog)!
}

/** Gives a catalog its `sql` option. A relative folder is taken from the working folder as it is now. */
export function setSqlSettings(catalog: Catalog, settings: SqlSettings): void {
  sqlSettings.set(catalog, {
    ...settings,
    spillFolder: settings.spillFolder && resolve(settings.spillFolder),
  })
}

const closers = new WeakMap<Catalog, Set<() => Promise<void>>>()

/** What closing a catalog has to end, such as the queries that are streaming. */
export function closersOf(catalog: Catalog): Set<() => Promise<void>> {
  return getOrCreate(closers, catalog, () => new Set())
}

/** Namespaces and tables by name. Any number of processes may have one catalog open. */
export class Catalog {
  readonly #core: CatalogCore
  readonly #delta: DeltaTables
  readonly #engine: SqlEngine

  /** Use `openCatalog`. */
  constructor(core: CatalogCore, engine: SqlEngine, settings: SqlSettings = {}) {
    setSqlSettings(this, settings)
    this.#engine = engine
    this.#core = core
    cores.set(this, core)
    this.#delta = new DeltaTables(core)
  }

  /** Creates a table such as `db.events`, and its namespace if need be. */
  async createTable<const Schema extends SchemaInput>(
    name: string,
    options: CreateTableOptions<Schema>,
  ): Promise<Table<RowOf<Schema>>> {
    const request = tableRequest(options)
    const { format = 'iceberg', ...definition } = request
    const [{ ifNotExists, replace, data }, { location }] = [options, request]
    const note = noteOf(options)
    const existing = replace ? await this.#load(name).catch(ignoring('TABLE_NOT_FOUND')) : undefined
    if (existing) return this.#replace(existing, request, note)
    requireNoForeignProperties(name, format, definition.properties)
    try {
      return new Table(await this.#create(name, format, definition))
    } catch (error) {
      if (ifNotExists && hasCode(error, 'TABLE_EXISTS')) return this.loadTable(name)
      if (replace && hasCode(error, 'TABLE_EXISTS') && (data === undefined || isRepeatable(data)))
        return this.#replace(await this.#load(name), request, note)
      // Another process may have created the log in this folder, and not yet registered the name.
      const isTaken =
        format === 'delta' &&
        location !== undefined &&
        hasCode(error, 'INVALID_ARGUMENT') &&
        error.details.file !== undefined
      if (!ifNotExists || !isTaken || !(await hasDeltaLog(this.#core.storage, location))) throw error
      await this.#delta.register(name, toLocation(location)).catch(ignoring('TABLE_EXISTS'))
      return this.loadTable(name)
    }
  }

  /** An existing table. `Row` is the type that you say its rows have. */
  async loadTable<Row extends object = AnyRow>(name: string): Promise<Table<Row>> {
    return new Table(await this.#load(name))
  }

  /** Gives a name to an existing table: an Iceberg one by its current metadata file, or a Delta one by its folder. Only one catalog may write to an Iceberg table. */
  async registerTable<Row extends object = AnyRow>(name: string, location: string): Promise<Table<Row>> {
    if (typeof location !== 'string') {
      throw invalidArgument(
        `registerTable takes the path of a metadata file or of a Delta Lake folder, but got ${show(location)}.`,
      )
    }
    const given = givenLocation(location)
    return new Table(
      (await this.#delta.register(name, toLocation(given))) ??
        IcebergAdapter.in(this.#core, await this.#core.registerTable(name, given)),
    )
  }

  /**
   * Makes a table of the other format, named `to`, from the latest version of `from`. On a disk the two share
   * their files as hard links, and on S3 those are copied. They then change apart, and neither's vacuum can harm the other.
   */
  async convertTable<Row extends object = AnyRow>(
    from: string,
    to: string,
    options: ConvertOptions = {},
  ): Promise<ConvertResult<Row>> {
    checkOptions('convertTable', options, ['format', 'location', 'signal'])
    const [source] = await this.#pin('convertTable', [from])
    const { format = source!.format === 'delta' ? 'iceberg' : 'delta' } = options
    checkFormat(format)
    if (format === source!.format)
      throw invalidArgument(`Table ${source!.name} is in the format ${show(format)} already.`)
    const { definition, ...result } = await planConversion(source!, {
      ...options,
      location: givenLocation(options.location),
    })
    return { table: new Table(await this.#create(to, format, definition)), ...result }
  }

  /** The full names of the tables directly in a namespace, or of all tables. */
  listTables(namespace?: string): Promise<string[]> {
    return this.#core.listTables(namespace)
  }

  /** The full names of the stored views directly in a namespace, or of all. SQL creates, queries and drops them. */
  listViews(namespace?: string): Promise<string[]> {
    return this.#core.views.list(namespace)
  }

  /** Gives a name to a view by one of its metadata files, which brings back a view that was dropped or replaced. */
  async registerView(name: string, metadataLocation: string): Promise<void> {
    checkText('registerView', metadataLocation)
    await this.#core.views.register(name, givenLocation(metadataLocation))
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
    const purge = async (): Promise<void> => {
      const delta = await this.#delta.load(name)
      return delta ? purgeDeltaTable(this.#core, delta.log) : purgeTable(this.#core, name)
    }
    await (options.purge ? withReserve({ catalog: this.#core }, purge) : this.#core.dropTable(name)).catch(
      options.ifExists ? ignoring('TABLE_NOT_FOUND') : undefined,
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
    const own = detachOptions(options)
    const handles = (drafts: TableAdapter[]): Handles<Tables> =>
      drafts.map((draft) => new Table(draft)) as Handles<Tables>
    return transactTogether(
      this.#core,
      await this.#find('transaction', tables),
      (drafts) => body(...handles(drafts)),
      own,
    )
  }

  /** The tables as they all are at this instant, for reading. Later commits never show in them. Delta tables are pinned just after the rest. */
  async readView<const Tables extends readonly TableRef[]>(tables: Tables): Promise<ReadView<Tables>> {
    const ending = new AbortController()
    const pinned = await this.#pin('readView', tables, ending.signal)
    const handles = pinned.map((table) => new Table(table)) as Handles<Tables>
    return Object.defineProperty(handles, Symbol.asyncDispose, {
      value: async () => ending.abort(),
    }) as ReadView<Tables>
  }

  /**
   * Runs SQL, and resolves to the rows of its last statement. Values go in as parameters, or through the `sql` template.
   *
   * @example (await catalog.sql('SELECT count(*) AS n FROM db.events WHERE amount > ?', [5])).toArray()
   */
  async sql<Row extends object = AnyRow>(
    text: Filter,
    params?: SqlParams,
    options: SqlOptions = {},
  ): Promise<SqlResult<Row>> {
    checkOptions('sql', options, [
      'namespace',
      'tables',
      'allowFiles',
      'readOnly',
      ...NOTE_OPTIONS,
      ...MAINTENANCE_OPTIONS,
    ])
    // Not `detachOptions`: a copy of a table's handle is no handle.
    const { namespace, tables, signal, onProgress, allowFiles, readOnly, message, author } = options
    const own = {
      namespace,
      tables: { ...tables },
      signal,
      onProgress,
      allowFiles,
      readOnly,
      message,
      author,
    }
    return this.#engine.run(this, text, copyValue(params), own)
  }

  /**
   * Streams the rows of one query, in little memory however many they are. Leaving the loop ends the query.
   *
   * @example for await (const batch of catalog.query('SELECT * FROM db.events')) console.log(batch.numRows)
   */
  query<Row extends object = AnyRow>(
    text: Filter,
    params?: SqlParams,
    options: QueryOptions = {},
  ): QueryStream<Row> {
    checkOptions('query', options, ['namespace', 'tables', 'allowFiles', 'readOnly', 'signal', 'timestamps'])
    const [own, values] = [{ ...options, tables: { ...options.tables } }, copyValue(params)]
    return new QueryStream(() => this.#engine.stream(this, text, values, own), options.timestamps)
  }

  /** Maintains every table that needs it, and goes on past one that fails. With `watch` it keeps going until its signal fires. */
  maintain(options: MaintainCatalogOptions = {}): Promise<MaintainCatalogResult> {
    return maintainCatalog(this.#core, (name) => this.#load(name), options)
  }

  /** Creates a namespace. Its `location` property, if any, is the folder for its new tables; a relative one is taken from the warehouse. */
  async createNamespace(
    namespace: string,
    options: { readonly properties?: Properties; readonly ifNotExists?: boolean } = {},
  ): Promise<void> {
    checkOptions('createNamespace', options, ['properties', 'ifNotExists'])
    await this.#core
      .createNamespace(namespace, withGivenLocations(options.properties, ['location']))
      .catch(options.ifNotExists ? ignoring('NAMESPACE_EXISTS') : undefined)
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
    await this.#core.updateNamespaceProperties(namespace, {
      ...changes,
      set: withGivenLocations(changes.set, ['location']),
    })
  }

  /** Drops a namespace that holds no table, view or other namespace. */
  async dropNamespace(namespace: string, options: { readonly ifExists?: boolean } = {}): Promise<void> {
    checkOptions('dropNamespace', options, ['ifExists'])
    await this.#core
      .dropNamespace(namespace)
      .catch(options.ifExists ? ignoring('NAMESPACE_NOT_FOUND') : undefined)
  }

  /** Closes the open writers, waits for other writes unless they are still reading a stream, ends streaming queries, then closes the catalog file. */
  async close(): Promise<void> {
    const writers = openWriters(this.#core)
    while (writers.size > 0) await Promise.all(Array.from(writers, (writer) => writer.close()))
    const pending = writesInFlight(this.#core)
    if (pending.size > 0) await Promise.allSettled(pending)
    await Promise.all(Array.from(closersOf(this), (end) => end()))
    closers.delete(this)
    return this.#core.close()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  async #load(name: string): Promise<TableAdapter> {
    return (await this.#delta.load(name)) ?? IcebergAdapter.in(this.#core, await this.#core.loadTable(name))
  }

  async #replace<Row extends object>(
    table: TableAdapter,
    request: TableRequest,
    note: CommitNote,
  ): Promise<Table<Row>> {
    await table.transaction((draft) => replaceTable(draft, request), note)
    return new Table(table)
  }

  #create(name: string, format: Format, definition: NewDeltaTable): Promise<TableAdapter> {
    return format === 'delta'
      ? this.#delta.create(name, definition)
      : createIcebergTable(this.#core, name, definition)
  }

  /** The adapter of each table, or the name of one that may be an Iceberg table and has yet to be loaded. */
  async #find(call: string, tables: readonly TableRef[]): Promise<(TableAdapter | string)[]> {
    const isOurs = (table: TableRef): boolean =>
      typeof table === 'string' || adapterOf(table)?.operations.catalog === this.#core
    if (!Array.isArray(tables) || tables.length === 0 || !tables.every((table) => isOurs(table))) {
      throw invalidArgument(`${call} takes an array of table names, or of tables loaded from this catalog.`)
    }
    const found: (TableAdapter | string)[] = []
    for (const table of tables)
      found.push(typeof table === 'string' ? ((await this.#delta.load(table)) ?? table) : adapterOf(table)!)
    return found
  }

  async #pin(call: string, tables: readonly TableRef[], ended?: AbortSignal): Promise<TableAdapter[]> {
    return readTogether(this.#core, await this.#find(call, tables), ended)
  }
}
