import {
  type AnyRow,
  type Catalog,
  type CatalogOptions,
  openCatalog,
  type SqlParams,
} from '@firnlake/firnlake'
import { ignoring, throwIfAborted } from '@firnlake/model/errors'
import type { Rows, Sql } from '../engine/internals.js'
import type { NoteFlags } from '../flags/note-flags.js'
import { type OutputStyle, printRows } from '../output/output.js'
import { clearProgress, countOf, isClosedPipe, remark, showProgress } from '../output/terminal.js'
import { withSuggestion } from './suggestions.js'

/** How to run some SQL and print its rows. */
interface RunOptions {
  readonly params?: SqlParams
  readonly style: OutputStyle
  readonly signal: AbortSignal
  /** The most rows to print of each statement. */
  readonly maxRows?: number
}

/** Runs SQL on a warehouse that need not exist. It is opened when a statement first needs it, and only CREATE makes it. */
export class SqlRunner {
  readonly sql: Sql
  readonly location: string
  readonly #options: CatalogOptions
  readonly #note: NoteFlags
  readonly #session: InstanceType<Sql['SqlSession']>
  /** Opens the real catalog on the first call of a method. This works because every method of `Catalog` is asynchronous. */
  readonly #catalog = new Proxy({} as Catalog, {
    get:
      (_, method: keyof Catalog) =>
      async (...args: unknown[]): Promise<unknown> => {
        const catalog = await this.#open()
        return Reflect.apply(catalog[method], catalog, args)
      },
  })
  #opened: Promise<Catalog> | undefined
  #mayCreate = false

  constructor(
    sql: Sql,
    location: string,
    options: CatalogOptions,
    { namespace, ...note }: NoteFlags & { readonly namespace?: string } = {},
  ) {
    this.#note = note
    this.sql = sql
    this.location = location
    this.#options = options
    this.#session = new sql.SqlSession(this.#catalog, namespace, options.sql ?? {})
  }

  /** The namespace of a table that is named without one. */
  get namespace(): string {
    return this.#session.namespace
  }

  /** Runs each statement, up to the first error, and resolves to how many of them gave rows to print. */
  async run(text: string, options: RunOptions): Promise<number> {
    const { params, signal } = options
    this.#mayCreate = this.sql.statementKinds(text, params).includes('create')
    let results = 0
    try {
      await this.#session.run(
        text,
        params,
        { ...this.#note, signal, onProgress: showProgress },
        async (rows) => {
          clearProgress()
          if (rows.fields.length === 0) return
          results++
          // The statements after this one still run, or `| head` would silently drop their writes.
          await printResult(this.sql, rows, options).catch(
            (error) => isClosedPipe(error) || Promise.reject(error),
          )
        },
      )
      return results
    } catch (error) {
      throw await withSuggestion(error, this.#catalog)
    } finally {
      this.#mayCreate = false
    }
  }

  /** As `tables`, with the stored views too. */
  async names(): Promise<string[] | undefined> {
    const tables = await this.tables()
    return tables && [...tables, ...(await this.#catalog.listViews().catch(() => []))]
  }

  /** The names of the tables, or `undefined` while there is no warehouse. */
  tables(): Promise<string[] | undefined> {
    return this.#catalog.listTables().catch(ignoring('CATALOG_NOT_FOUND'))
  }

  async close(): Promise<void> {
    await (await this.#opened)?.close()
  }

  #open(): Promise<Catalog> {
    this.#opened ??= openCatalog(this.location, { ...this.#options, create: this.#mayCreate }).then(
      (catalog) => {
        this.#session.attach(catalog)
        return catalog
      },
      (error) => {
        this.#opened = undefined
        throw error
      },
    )
    return this.#opened
  }
}

async function printResult(
  { toRowObjects }: Sql,
  { fields, batches }: Rows,
  { style, signal, maxRows = Infinity }: RunOptions,
): Promise<void> {
  let room = maxRows
  async function* rows(): AsyncGenerator<AnyRow> {
    for await (const batch of batches) {
      throwIfAborted(signal)
      const shown = batch.length > room ? batch.slice(0, room) : batch
      room -= batch.length
      yield* toRowObjects(shown, fields, 'string') as AnyRow[]
      if (room < 0) return
    }
  }
  await printRows(
    style,
    fields.map(({ name }) => name),
    rows(),
  )
  if (room < 0) remark(`There are more than the ${countOf(maxRows, 'row')} shown. To see all, use .limit off`)
}
