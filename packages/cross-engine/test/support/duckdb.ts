import { DuckDBInstance } from '@duckdb/node-api'
import { sql } from 'firnlake'
import { afterAll, beforeAll } from 'vitest'

const TYPES = {
  long: 'BIGINT',
  string: 'VARCHAR',
  binary: 'BLOB',
  'fixed[2]': 'BLOB',
  timestamptz_ns: 'TIMESTAMP_NS',
}

/** SQL text as a template, for giving both engines the same words. */
export const raw = (text) => sql(Object.assign([text], { raw: [text] }))

/** DuckDB's name for a column type. */
export const duckType = (type) => TYPES[type] ?? type

/** A row's value as a DuckDB constant of the column's type. */
export function duckValue(type, value) {
  if (type.struct && value === null) return 'NULL'
  if (type.struct) {
    const members = Object.entries(type.struct).map(([name, of]) => `${name}: ${duckValue(of, value[name])}`)
    return `{${members}}`
  }
  if (value === null) return `CAST(NULL AS ${duckType(type)})`
  const hex = () => `from_hex('${Buffer.from(value).toString('hex')}')`
  if (value instanceof Uint8Array) return hex()
  if (type === 'string') return `decode(${hex()})`
  return `CAST('${Object.is(value, -0) ? '-0' : value}' AS ${duckType(type)})`
}

/** An in-memory DuckDB for one test file. It is given rows as values, and never sees a file of ours. */
export function sharedDuckDb() {
  let instance = null
  let connection = null
  beforeAll(async () => {
    instance = await DuckDBInstance.create(':memory:', {
      autoinstall_known_extensions: 'false',
      autoload_known_extensions: 'false',
      threads: '1',
    })
    connection = await instance.connect()
    // Without its optimizer the judge looks at every row, and does no pruning of its own.
    await connection.run("SET TimeZone = 'UTC'; PRAGMA disable_optimizer")
  })
  afterAll(() => {
    connection.closeSync()
    instance.closeSync()
  })
  const query = async (text) => (await connection.runAndReadAll(text)).getRowsJS()
  return {
    query,
    /** Makes these rows the table `t`. */
    async load(schema, rows) {
      const columns = Object.entries(schema)
      const tuples = rows.map(
        (row) => `(${columns.map(([name, type]) => duckValue(type, row[name] ?? null))})`,
      )
      await query(`CREATE OR REPLACE TABLE t AS FROM (VALUES ${tuples}) v(${Object.keys(schema)})`)
    },
    /** The sorted `id` of the rows for which a condition is true. */
    async idsWhere(condition) {
      const rows = await query(`SELECT id, (${condition}) FROM t ORDER BY id`)
      return rows.filter(([, holds]) => holds === true).map(([id]) => id)
    },
  }
}
