import type { Statement } from '../execution/context.js'
import type { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, type Token } from '../syntax/tokens.js'
import { changeTable, subqueriesIn } from './change.js'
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

/** `DELETE FROM` */
export const deleteFrom: Statement = async (cursor, context) => {
  const target = { path: cursor.path("a table's name"), alias: readAlias(cursor, 'WHERE', 'USING', 'LIMIT') }
  const condition = readWhere(cursor)
  return changeTable(context, target.path, subqueriesIn(cursor.tokens), async (table, within) => {
    const where = condition ? await toExpression(within, condition, unqualified(target)) : 'true'
    return table.delete(where, { signal: context.signal })
  })
}

/** `TRUNCATE [TABLE]` */
export const truncate: Statement = async (cursor, context) => {
  cursor.accept('TABLE')
  const path = cursor.path("a table's name")
  cursor.expectEnd()
  return changeTable(context, path, [], (table) => table.delete('true', { signal: context.signal }))
}

/** `UPDATE` */
export const update: Statement = async (cursor, context) => {
  const target = { path: cursor.path("a table's name"), alias: readAlias(cursor, 'SET') }
  cursor.expect('SET')
  const assignments = readAssignments(cursor, 'WHERE', 'FROM')
  const condition = readWhere(cursor)
  return changeTable(context, target.path, subqueriesIn(cursor.tokens), async (table, within) => {
    const set = await toAssignments(within, target, assignments, unqualified(target))
    const where = condition && (await toExpression(within, condition, unqualified(target)))
    return table.update({ set, where, signal: context.signal })
  })
}

function readWhere(cursor: TokenCursor): Token[] | undefined {
  if (cursor.sees('USING') || cursor.sees('FROM'))
    throw invalidStatement('to change a table by the rows of another, write MERGE INTO', cursor.next)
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
