import { DEFAULT_NAMESPACE, parseNamespace } from '@firnlake/catalog/api/names'
import type { Batch } from '@firnlake/data/arrow/column'
import { invalidArgument, throwIfAborted } from '@firnlake/model/errors'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { type CommitNote, checkNote, noteOf } from '@firnlake/table/adapter/commit-note'
import { checkSqlSettings, type SqlSettings } from '@firnlake/table/arguments/sql-settings'
import {
  type Catalog,
  type SqlOptions,
  setSqlSettings,
  shareCore,
  sqlSettingsOf,
} from '@firnlake/table/catalog'
import { type Rows, type SqlParams, SqlResult } from '@firnlake/table/scan/sql-result'
import { Scratch } from '@firnlake/table/storage/scratch'
import { adapterOf } from '@firnlake/table/table'
import type { Context } from './execution/context.js'
import { requireReadOnly } from './execution/read-only.js'
import { check, execute } from './statements/execute.js'
import { type Effect, effectOf } from './syntax/effects.js'
import { parseScript } from './syntax/parse-script.js'
import { invalidStatement } from './syntax/tokens.js'

/** Runs statements one after another, and remembers the namespace that `USE` chose. */
export class SqlSession {
  namespace: string
  /** What `SET message` and `SET author` chose. */
  note: CommitNote = {}
  readonly #catalog: Catalog

  /** `settings` is for a stand-in of a catalog that is yet to be opened. */
  constructor(catalog: Catalog, namespace: string = DEFAULT_NAMESPACE, settings?: SqlSettings) {
    if (settings) {
      checkSqlSettings(settings)
      setSqlSettings(catalog, settings)
    }
    this.#catalog = catalog
    this.namespace = parseNamespace(namespace)
  }

  /** Tells a session on a stand-in that its catalog has been opened. */
  attach(opened: Catalog): void {
    shareCore(opened, this.#catalog)
  }

  /**
   * Runs each statement of some SQL, each as its own commit, and hands its rows to `onRows`. None runs unless all
   * parse, and an error stops the rest.
   */
  async run(
    source: Filter,
    params: SqlParams | undefined,
    options: Omit<SqlOptions, 'namespace'>,
    onRows: (rows: Rows) => Promise<void>,
  ): Promise<void> {
    checkNote(options)
    const statements = parseScript(source, params)
    const context = this.#contextFor(options)
    const { readOnly = sqlSettingsOf(this.#catalog).readOnly } = options
    if (readOnly) requireReadOnly(statements, this.#catalog)
    // A lone query is parsed as its first step anyway.
    if (statements.length > 1 || statements[0]?.kind !== 'query')
      for (const statement of statements) await check(statement, context)
    for (const statement of statements) {
      throwIfAborted(options.signal)
      // Another call may have dropped a temporary view, which leaves its name to a stored one.
      if (readOnly) requireReadOnly([statement], this.#catalog)
      const scratch = new Scratch(sqlSettingsOf(this.#catalog).spillFolder)
      try {
        await onRows(
          await execute(statement, { ...context, scratch, note: noteOf({ ...options, ...this.note }) }),
        )
      } finally {
        scratch.remove()
      }
    }
  }

  /** The rows of one statement that changes nothing. It runs while they are taken. */
  async *stream(
    source: Filter,
    params: SqlParams | undefined,
    options: Omit<SqlOptions, 'namespace'>,
  ): AsyncGenerator<Batch> {
    const [statement, ...more] = parseScript(source, params)
    if (!statement || more.length > 0 || effectOf(statement) !== 'query')
      throw invalidStatement(
        'query() takes one query, SHOW, DESCRIBE or EXPLAIN. Run a script or any other statement with sql()',
      )
    const scratch = new Scratch(sqlSettingsOf(this.#catalog).spillFolder)
    try {
      yield* (await execute(statement, { ...this.#contextFor(options), scratch })).batches
    } finally {
      scratch.remove()
    }
  }

  #contextFor({
    tables = {},
    signal,
    onProgress,
    allowFiles,
  }: Omit<SqlOptions, 'namespace'>): Omit<Context, 'scratch'> {
    if (!Object.values(tables).every((table) => adapterOf(table)))
      throw invalidArgument('tables takes an object of tables, such as { events: await openTable(folder) }.')
    return {
      catalog: this.#catalog,
      session: this,
      tables,
      allowFiles: allowFiles ?? sqlSettingsOf(this.#catalog).allowFiles ?? false,
      signal,
      onProgress,
    }
  }
}

/** What each statement of some SQL would do. */
export function statementKinds(text: string, params?: SqlParams): Effect[] {
  return parseScript(text, params).map(effectOf)
}

/** Implements `catalog.sql`: runs every statement, and gives the rows of the last. */
export async function runSql<Row extends object>(
  catalog: Catalog,
  source: Filter,
  params: SqlParams | undefined,
  options: SqlOptions,
): Promise<SqlResult<Row>> {
  let last: SqlResult<Row> | undefined
  await new SqlSession(catalog, options.namespace).run(source, params, options, async (rows) => {
    last = await SqlResult.of(rows)
  })
  if (!last) throw invalidStatement('there is no statement in it')
  return last
}
