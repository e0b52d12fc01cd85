import type { FirnlakeError } from '../errors.js'
import { LIMITS } from '../limits.js'
import type { Filter } from './sql-template.js'
import { operandsOf, type SqlNode } from './syntax.js'
import { syntaxError } from './tokens.js'

const MAX_NODES_PER_TOKEN = 200
const MAX_REPEATED_NODES = 2_000_000

/**
 * Refuses a tree that is far larger or deeper than its text suggests. A chain of operators nests without
 * parentheses, and BETWEEN, IN and `CASE x` repeat their subject.
 */
export function requireBoundedTree(
  source: Filter,
  root: SqlNode,
  { tokenCount, listedItems }: { readonly tokenCount: number; readonly listedItems: number },
): void {
  let budget = listedItems + 2 * tokenCount + Math.min(MAX_NODES_PER_TOKEN * tokenCount, MAX_REPEATED_NODES)
  const visit = (node: SqlNode, depth: number): void => {
    if (depth > LIMITS.sqlDepth) throw tooDeep(source, 1)
    if (budget-- === 0)
      throw syntaxError(source, 1, 'it nests BETWEEN, IN or CASE too often in their own subjects. Flatten it')
    for (const operand of operandsOf(node)) visit(operand, depth + 1)
    // Values are looked up in a set, but each other item is compared with the subject on its own.
    if (node.kind === 'in')
      for (const item of node.items)
        if (item.kind !== 'value' && item.kind !== 'number') visit(node.operand, depth + 1)
  }
  visit(root, 1)
}

/** The error for SQL that nests past the limit. */
export function tooDeep(source: Filter, position: number): FirnlakeError {
  return syntaxError(
    source,
    position,
    `it nests deeper than the limit of ${LIMITS.sqlDepth} levels. Flatten it`,
  )
}
