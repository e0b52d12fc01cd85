import { requireTable, type Statement } from '../context.js'
import type { Cursor } from '../cursor.js'
import type { Token } from '../tokens.js'
import {
  type NamedTable,
  pathTokens,
  type Renaming,
  readAlias,
  readAssignments,
  toAssignments,
  toExpression,
  withoutQualifier,
} from './expressions.js'
import { changeRows } from './insert.js'

/** `DELETE FROM` */
export const deleteFrom: Statement = async (cursor, context) => {
  const target = { path: cursor.path("a table's name"), alias: readAlias(cursor, 'WHERE', 'USING', 'LIMIT') }
  const condition = readWhere(cursor)
  const table = await requireTable(context, target.path)
  const where = condition ? await toExpression(context, condition, unqualified(target)) : 'true'
  return changeRows(table, await table.delete(where, { signal: context.signal }))
}

/** `TRUNCATE [TABLE]` */
export const truncate: Statement = async (cursor, context) => {
  cursor.accept('TABLE')
  const path = cursor.path("a table's name")
  cursor.expectEnd()
  const table = await requireTable(context, path)
  return changeRows(table, await table.delete('true', { signal: context.signal }))
}

/** `UPDATE` */
export const update: Statement = async (cursor, context) => {
  const target = { path: cursor.path("a table's name"), alias: readAlias(cursor, 'SET') }
  cursor.expect('SET')
  const assignments = readAssignments(cursor, 'WHERE')
  const condition = readWhere(cursor)
  const table = await requireTable(context, target.path)
  const set = await toAssignments(context, target, assignments, unqualified(target))
  const where = condition && (await toExpression(context, condition, unqualified(target)))
  return changeRows(table, await table.update({ set, where, signal: context.signal }))
}

function readWhere(cursor: Cursor): Token[] | undefined {
  const condition = cursor.accept('WHERE') && cursor.until('a condition')
  cursor.expectEnd()
  return condition
}

function unqualified(target: NamedTable): Renaming {
  return (path) => {
    const column = withoutQualifier(target, path)
    return column && pathTokens(column)
  }
}
