import type { DuckDBConnection } from '@duckdb/node-api'
import { distinctNames } from '@firnlake/model/schema/distinct-names'
import type { Field } from '@firnlake/model/schema/types'
import { quoteName } from '../syntax/tokens.js'
import { duckType } from './duck-types.js'

/** An empty table in DuckDB with the columns of one of ours, on which a query can be checked and optimized. */
export interface StandIn {
  readonly name: string
  readonly fields: readonly Field[]
  readonly duckTypes?: readonly string[]
}

/** The SQL that made each connection's stand-ins. The next query tends to read the same tables, and then reuses them. */
const made = new WeakMap<DuckDBConnection, string>()

/** A stand-in for each table. A connection on which this fails must not be used again. */
export async function createStandIns(
  connection: DuckDBConnection,
  tables: readonly Omit<StandIn, 'name'>[],
): Promise<StandIn[]> {
  const standIns = tables.map((table, index) => ({ ...table, name: `firnlake_table_${index}` }))
  const statements = standIns.map(createStatement).join(';')
  if (standIns.length > 0 && made.get(connection) !== statements) {
    await connection.run(statements)
    made.set(connection, statements)
  }
  return standIns
}

function createStatement({ name, fields, duckTypes }: StandIn): string {
  const columns = distinctNames(fields.map((field) => field.name)).map(
    (column, index) => `${quoteName(column)} ${duckTypes?.[index] ?? duckType(fields[index]!.type)}`,
  )
  return `CREATE OR REPLACE TEMPORARY TABLE ${name} (${columns.join(', ')})`
}
