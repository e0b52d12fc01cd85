import { DatabaseBusy } from '@firnlake/catalog/sql/database/database'
import { sqliteDriver } from '@firnlake/catalog/sqlite/driver'

/** The same in every run, since paths end up in files and change how well they compress. */
export const WAREHOUSE = '/simulated'
const DEFAULT_PATIENCE_MS = 60_000

/**
 * A catalog's tables in real SQLite, kept in memory, with a simulated write lock. It is emptied and used again by
 * later runs, since a file with a connection for each process took a third of a run's time.
 */
export class CatalogFile {
  static #spare = []
  /** Where the product is told that the file is. */
  location
  #sqlite = new (sqliteDriver())(':memory:').defaultSafeIntegers(true)
  #statements = new Map()
  #sql = {
    all: async (text, ...values) => this.#statement(text).all(...values),
    run: async (text, ...values) => this.#statement(text).run(...values).changes,
  }
  /** Transactions on the one connection must not interleave. */
  #previous = Promise.resolve()
  #isLocked = false

  /** `layout` is the SQL that makes a catalog's tables. */
  constructor(layout) {
    this.#sqlite.exec(layout)
  }

  /** An empty one. */
  static take(layout, name) {
    const file = CatalogFile.#spare.pop() ?? new CatalogFile(layout)
    file.location = `${WAREHOUSE}/${name}`
    return file
  }

  /** For when every process that used it is gone. */
  release() {
    for (const name of this.#tables()) this.#statement(`DELETE FROM ${name}`).run()
    CatalogFile.#spare.push(this)
  }

  /** Fills an empty catalog as a copy of the other's file would. */
  copyFrom(original) {
    for (const name of this.#tables().filter((each) => each !== 'sqlite_sequence')) {
      for (const values of original.#statement(`SELECT * FROM ${name}`).all().map(Object.values))
        this.#statement(`INSERT INTO ${name} VALUES (${values.map(() => '?')})`).run(...values)
    }
  }

  /** Never waits for a writer, as with a write-ahead log. */
  read(work) {
    const result = this.#previous.then(async () => {
      this.#statement('BEGIN').run()
      try {
        const value = await work(this.#sql)
        this.#statement('COMMIT').run()
        return value
      } finally {
        if (this.#sqlite.inTransaction) this.#statement('ROLLBACK').run()
      }
    })
    this.#previous = result.catch(() => undefined)
    return result
  }

  async write(process, work, { patienceMs = DEFAULT_PATIENCE_MS } = {}) {
    const { random, scheduler } = process.world
    for (const startMs = scheduler.elapsedMs; this.#isLocked; ) {
      const waitedMs = scheduler.elapsedMs - startMs
      if (waitedMs >= patienceMs) throw new DatabaseBusy(this.location)
      await process.sleep(1 + (random.fraction() * waitedMs) / 4)
    }
    this.#isLocked = true
    try {
      // Pausing with the lock held makes the others find the catalog busy.
      if (random.chance(0.1)) await process.pause()
      return await this.read(work)
    } finally {
      this.#isLocked = false
    }
  }

  #tables() {
    return this.#statement("SELECT name FROM sqlite_master WHERE type = 'table'").pluck().all()
  }

  #statement(text) {
    if (!this.#statements.has(text)) this.#statements.set(text, this.#sqlite.prepare(text))
    return this.#statements.get(text)
  }
}
