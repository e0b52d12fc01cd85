import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { sqliteDriver } from '@firnlake/catalog/sqlite/driver'
import { localPath } from '@firnlake/model/storage/location'

const POINTERS = '(SELECT json_group_object(table_name, metadata_location) FROM iceberg_tables)'
/** Each transaction that swaps adds a receipt, so this is the same for all the tables of one and no other. */
const TRANSACTION = '(SELECT max(position) FROM firnlake_receipts)'

/** The true order of commits, kept by a trigger in the catalog so that no kill can come between the two. */
export class SwapLog {
  /** The replay reads every version afterwards. */
  static properties = { 'write.metadata.delete-after-commit.enabled': 'false' }
  #connection

  constructor(folder) {
    this.#connection = new (sqliteDriver())(join(folder, 'catalog.db'), { timeout: 60_000 })
  }

  /** The tables as they are now become moment 0. */
  start() {
    this.#connection.exec(`
      CREATE TABLE swap_log (position INTEGER PRIMARY KEY, pointers TEXT);
      INSERT INTO swap_log VALUES (0, ${POINTERS});
      CREATE TRIGGER log_swap AFTER UPDATE ON iceberg_tables BEGIN
        INSERT OR REPLACE INTO swap_log VALUES (${TRANSACTION}, ${POINTERS});
      END`)
  }

  moment() {
    return this.#connection.prepare('SELECT count(*) - 1 FROM swap_log').pluck().get()
  }

  /** In the form that `Replay` takes. */
  swaps() {
    const rows = this.#connection.prepare('SELECT pointers FROM swap_log ORDER BY position').pluck().all()
    const read = ([table, location]) => [table, readFileSync(localPath(location))]
    return rows.map((pointers) => ({
      files: Object.fromEntries(Object.entries(JSON.parse(pointers)).map(read)),
    }))
  }

  close() {
    this.#connection.close()
  }
}
