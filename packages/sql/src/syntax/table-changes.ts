import { argumentsByName, keyColumnsOf, readArguments } from './arguments.js'
import { folderAsName } from './parse-maintenance.js'
import { TokenCursor } from './token-cursor.js'
import { invalidStatement, spells, type Token } from './tokens.js'

const BY_PATH = 'TABLE_CHANGES_BY_PATH'
const FUNCTIONS = ['TABLE_CHANGES', BY_PATH, 'TABLE_DIFF']

/** A call of `table_changes('db.events', from, to)` or `table_diff('db.events', from, to, on)`. */
export interface ChangesCall {
  readonly name: 'table_changes' | 'table_diff'
  readonly table: string
  readonly from: unknown
  readonly to: unknown
  readonly on?: readonly string[]
}

/** Takes the arguments out of each such call, so that DuckDB's parser sees a table of that name. */
export function liftChangesCalls(given: readonly Token[]): {
  readonly tokens: readonly Token[]
  readonly calls: ReadonlyMap<Token, ChangesCall>
} {
  const [tokens, calls] = [[] as Token[], new Map<Token, ChangesCall>()]
  for (const cursor = new TokenCursor(given); cursor.next; ) {
    const last = tokens.at(-1)
    const token = cursor.take()
    tokens.push(last && calls.has(last) ? { ...token, isSpaced: true } : token)
    const mayBeTable = ['FROM', 'JOIN', ',', '('].some((word) => spells(last, word))
    if (mayBeTable && FUNCTIONS.some((name) => spells(token, name)) && cursor.sees('('))
      calls.set(token, readCall(cursor, token))
  }
  return { tokens, calls }
}

function nameOfFolder(folder: string): string {
  const [format, path] = folderAsName(folder)
  return `${format}.\`${path!.replaceAll('`', '``')}\``
}

function readCall(cursor: TokenCursor, at: Token): ChangesCall {
  const name = spells(at, 'TABLE_DIFF') ? 'table_diff' : 'table_changes'
  const usage =
    name === 'table_diff'
      ? "table_diff takes a table's name in single quotes, a version to compare, perhaps another, and on => its key columns"
      : "table_changes takes a table's name in single quotes, the first version or time, and perhaps the last"
  const refuse = (problem?: string): never => {
    throw invalidStatement(problem ? `${name} ${problem}. ${usage}` : usage, at)
  }
  const list = readArguments(cursor)
  const given = argumentsByName(
    list,
    ['table', 'from', 'to', ...(name === 'table_diff' ? ['on'] : [])],
    refuse,
  )
  const [table, from, to] = [given.get('table'), given.get('from'), given.get('to')]
  if (typeof table !== 'string' || list[0]!.name || !given.has('from')) return refuse()
  // For a diff, `NULL` is the empty table at the start and the current version at the end.
  if (name === 'table_changes' && [...given.values()].includes(undefined)) refuse()
  return {
    name,
    table: spells(at, BY_PATH) ? nameOfFolder(table) : table,
    from,
    to,
    on: keyColumnsOf(given.get('on')),
  }
}
