import type { SqlWriteOptions } from '../sql/database/database.js'
import { keyValues } from '../sql/database/table-key.js'

// How transactions begin. Settings are local to each, so that they hold behind a connection pooler too.

// The server ends the transaction of a client that froze or vanished. The second limit, from
// PostgreSQL 17 on, also catches a client that did so in the middle of a statement.
const LIMITS = `SET LOCAL idle_in_transaction_session_timeout = '5s';
  SELECT set_config('transaction_timeout', '5min', true) WHERE current_setting('transaction_timeout', true) = '0'`

// Each statement must see what the lock's last holder wrote, whatever isolation the server defaults to.
const BEGIN_WRITE = `BEGIN ISOLATION LEVEL READ COMMITTED; ${LIMITS}`

// Files are deleted on the strength of a commit, so it must last. A stricter setting stays as it is.
const DURABLE = `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

/** All statements of a read see one instant. */
export const BEGIN_READ = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${LIMITS}`

/** The lock's number is "firnlake" in ASCII. */
export const BEGIN_LAYOUT = `${BEGIN_WRITE}; ${DURABLE}; SET LOCAL lock_timeout = '60s';
  SELECT pg_advisory_xact_lock(x'6669726e6c616b65'::bigint)`

/**
 * Takes a write's locks in the same round trip as its BEGIN. They are on the tables that all engines share,
 * so they hold against those too, and none of them blocks a reader.
 */
export function beginWrite(
  { advisory, patienceMs, tables }: SqlWriteOptions & { readonly patienceMs: number },
  quote: (text: string) => string,
): string {
  const steps = [
    BEGIN_WRITE,
    advisory ? 'SET LOCAL synchronous_commit = off' : DURABLE,
    `SET LOCAL lock_timeout = ${Math.ceil(patienceMs)}`,
  ]
  if (!tables) steps.push('LOCK TABLE iceberg_tables, iceberg_namespace_properties IN EXCLUSIVE MODE')
  else if (tables.length > 0) {
    const keys = tables.map((key) => `(${keyValues(key).map(quote).join(', ')})`)
    // Writers who lock rows in the same order never wait for each other in a circle.
    steps.push(`SELECT 1 FROM iceberg_tables WHERE (catalog_name, table_namespace, table_name) IN (${keys.join(', ')})
      ORDER BY catalog_name, table_namespace, table_name FOR UPDATE`)
  }
  return steps.join('; ')
}
