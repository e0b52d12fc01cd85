import { distinctNames } from '@firnlake/model/schema/distinct-names'
import type { Field } from '@firnlake/model/schema/types'
import type { Rows } from '@firnlake/table/scan/sql-result'
import type { Context } from '../execution/context.js'
import { quoteName } from '../syntax/tokens.js'
import { constantSql, duckType } from './duck-types.js'
import type { TableUse } from './pushdown.js'
import { rowsSql } from './table-scan.js'

/**
 * A query with all of `fields`, of which only those that are used get worked out. The others are null.
 * `rowsOf` gives the rows with the fields at some positions, of which there is at least one.
 */
export async function usedColumnsSql(
  context: Context,
  fields: readonly Field[],
  { columns, members }: TableUse,
  rowsOf: (positions: readonly number[], members: TableUse['members']) => Rows,
): Promise<string> {
  const positions = columns.length > 0 ? columns : [0]
  const names = distinctNames(fields.map(({ name }) => name))
  // The cast gives a struct its unused members back, as nulls: the query's text may still name them.
  const selected = fields.map(
    ({ type }, position) =>
      `${positions.includes(position) ? `CAST(c${position} AS ${duckType(type)})` : constantSql(type, null)} AS ${quoteName(names[position]!)}`,
  )
  const aliases = positions.map((position) => `c${position}`)
  return `SELECT ${selected.join(', ')} FROM (${await rowsSql(context, rowsOf(positions, members))}) AS used(${aliases.join(', ')})`
}
