import type { DuckDBConnection } from '@duckdb/node-api'
import { LRUCache } from 'lru-cache'
import { Lease } from '../duckdb/connections.js'
import { textOf } from '../duckdb/execute.js'
import { type ChangesCall, liftChangesCalls } from '../syntax/table-changes.js'
import { TokenCursor } from '../syntax/token-cursor.js'
import { invalidStatement, isName, spells, type Token } from '../syntax/tokens.js'
import { readVersionClause, type VersionClause } from '../syntax/versions.js'
import { inDuckDialect } from './dialect.js'
import { textConstant } from './duck-types.js'
import { packLongLists } from './long-lists.js'
import { findQualifiers } from './long-names.js'
import { requireTablesOnly } from './reach.js'
import { render } from './render.js'

/** A place where a query reads a table. */
export interface Mention {
  /** The index of the name's first token. */
  readonly index: number
  readonly path: readonly string[]
  readonly hasAlias: boolean
  readonly version: VersionClause | undefined
  /** Set for a call of `table_changes` or `table_diff`, whose name is then the path. */
  readonly changes?: ChangesCall
  /** Its node in the syntax tree. */
  readonly node: unknown
}

/** A query as DuckDB can parse it, and the tables in it. */
export interface ParsedQuery {
  readonly tokens: readonly Token[]
  readonly mentions: readonly Mention[]
  /** DuckDB's syntax tree. */
  readonly tree: unknown
  /** For each column written like `db.events.id`: from the index of its first token to the number of tokens in `db.`. */
  readonly qualifiers: ReadonlyMap<number, number>
}

/** As much of DuckDB's syntax tree as we look at. */
interface Node {
  readonly type?: string
  readonly query_location?: number
  readonly alias?: string
  readonly at_clause?: unknown
  readonly cte_name?: string
  readonly cte_map?: { readonly map?: readonly { readonly key: string; readonly value: unknown }[] }
}

/** By query text, which holds no parameter values. A program tends to run the same few queries again and again. */
const syntaxTrees = new LRUCache<string, string>({
  maxSize: 4 * 2 ** 20,
  sizeCalculation: (tree, text) => tree.length + text.length,
})

/** Finds a query's tables with DuckDB's own parser, which knows a table from an alias, a function or a WITH clause. */
export async function parseQuery(
  connection: DuckDBConnection,
  given: readonly Token[],
): Promise<ParsedQuery> {
  const lifted = liftChangesCalls(given)
  const { tokens, clauses } = forDuckDb(lifted.tokens)
  const { text, tokenAt } = render(tokens, 'bound')
  const tree = JSON.parse(await syntaxTree(connection, text))
  if (tree.error) {
    const problem = /Only SELECT/.test(tree.error_message)
      ? 'only a query can stand here'
      : tree.error_message
    throw invalidStatement(String(problem).split('\n')[0]!, tokens[tokenAt.get(Number(tree.position)) ?? -1])
  }

  const { allowsFiles } = Lease.of(connection)
  const mentions = new Map<number, Mention>()
  visit(tree.statements, new Set(), (node, temporary) => {
    const index = tokenAt.get(node.query_location ?? -1)
    if (!allowsFiles) requireTablesOnly(node, tokens[index ?? -1], temporary)
    if (index === undefined || !isName(tokens[index])) return
    if (node.type !== 'BASE_TABLE') return
    const cursor = new TokenCursor(tokens, index)
    const path = cursor.path()
    const changes = lifted.calls.get(tokens[index]!)
    if (!changes && path.length === 1 && temporary.has(path[0]!.toLowerCase())) return
    if (node.at_clause)
      throw invalidStatement('choose a version with VERSION AS OF or TIMESTAMP AS OF', tokens[index])
    mentions.set(index, {
      index,
      path,
      hasAlias: Boolean(node.alias),
      version: clauses.get(cursor.index),
      changes,
      node,
    })
    clauses.delete(cursor.index)
  })
  for (const index of clauses.keys())
    throw invalidStatement("AS OF must come right after a table's name", tokens[index - 1])

  const unaliased = [...mentions.values()].filter(({ hasAlias }) => !hasAlias)
  const qualifiers = findQualifiers(tree.statements, unaliased, tokens, tokenAt)
  return { tokens, tree: tree.statements, mentions: [...mentions.values()], qualifiers }
}

/** DuckDB's syntax tree of a query, as JSON text. */
async function syntaxTree(connection: DuckDBConnection, text: string): Promise<string> {
  const tree =
    syntaxTrees.get(text) ??
    (await textOf(connection, `json_serialize_sql(${textConstant(text)}, skip_null := true)`))
  syntaxTrees.set(text, tree)
  return tree
}

/** The tokens that DuckDB can parse, and each version clause by the index of the token that followed it. */
function forDuckDb(given: readonly Token[]): {
  tokens: Token[]
  clauses: Map<number, VersionClause>
} {
  const [kept, byName] = [[] as Token[], new Map<Token, VersionClause>()]
  for (const cursor = new TokenCursor(given); cursor.next; ) {
    const last = kept.at(-1)
    const followsName = cursor.next.kind === 'word' && isName(last) && !spells(last, 'SELECT')
    const clause = followsName && !byName.has(last) ? readVersionClause(cursor) : undefined
    if (clause) byName.set(last!, clause)
    else kept.push(last && byName.has(last) ? { ...cursor.take(), isSpaced: true } : cursor.take())
  }
  const tokens = packLongLists(inDuckDialect(kept))
  const clauses = tokens.flatMap((token, index) =>
    byName.has(token) ? [[index + 1, byName.get(token)!] as const] : [],
  )
  return { tokens, clauses: new Map(clauses) }
}

/** Calls back for every node, with the names of the WITH clauses that are in scope there. */
function visit(
  value: unknown,
  temporary: ReadonlySet<string>,
  onNode: (node: Node, temporary: ReadonlySet<string>) => void,
): void {
  if (typeof value !== 'object' || value === null) return
  const { cte_map: definitions, ...node } = value as Node
  let names =
    node.type === 'RECURSIVE_CTE_NODE' ? new Set([...temporary, node.cte_name!.toLowerCase()]) : temporary
  for (const { key, value: definition } of definitions?.map ?? []) {
    visit(definition, names, onNode)
    names = new Set([...names, key.toLowerCase()])
  }
  onNode(value, names)
  for (const child of Object.values(node)) visit(child, names, onNode)
}
