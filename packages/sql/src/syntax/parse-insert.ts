import { readQuery } from './queries.js'
import { TokenCursor } from './token-cursor.js'
import { isName, startsQuery } from './tokens.js'
import type { Insert, Span } from './tree.js'

/** `INSERT` */
export function parseInsert(cursor: TokenCursor): Insert {
  const overwrites = cursor.expect('INTO', 'OVERWRITE') === 'OVERWRITE'
  cursor.accept('TABLE')
  const table = cursor.path("a table's name")
  const partition = cursor.accept('PARTITION')
    ? cursor.listInParentheses(() => readPartitionColumn(cursor))
    : []
  const listsColumns = cursor.sees('(') && !startsQuery(cursor.tokens[cursor.index + 1])
  const columns = listsColumns
    ? cursor.listInParentheses(() => cursor.identifier("a column's name"))
    : undefined
  const isByName = cursor.accept('BY NAME') !== undefined
  const replaceWhere =
    !overwrites && cursor.accept('REPLACE WHERE')
      ? cursor.until('a condition', 'SELECT', 'WITH', 'VALUES')
      : undefined
  const query = readQuery(cursor)
  const cells = isByName ? undefined : cellsOf(query)
  return { kind: 'insert', table, overwrites, partition, columns, isByName, replaceWhere, query, cells }
}

function readPartitionColumn(cursor: TokenCursor): Insert['partition'][number] {
  const column = isName(cursor.next) ? cursor.take() : cursor.fail("a column's name")
  return { column, value: cursor.accept('=') && cursor.until('a value', ',') }
}

function cellsOf(query: Span): Span[][] | undefined {
  const cursor = new TokenCursor(query)
  if (!cursor.accept('VALUES')) return undefined
  const cell = (): Span => cursor.until('a value', ',')
  const rows = cursor.list(() => (cursor.sees('(') ? cursor.listInParentheses(cell) : [cell()]))
  return cursor.next ? undefined : rows
}
