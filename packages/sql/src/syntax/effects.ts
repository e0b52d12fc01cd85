import type { Statement } from './tree.js'

/**
 * What a statement does. A `query` only gives rows, as SHOW does too. A `session` statement changes what later ones
 * mean, and nothing that is stored. `create` adds a name to the catalog, and `change` is any other write.
 */
export type Effect = 'query' | 'session' | 'create' | 'change'

const EFFECTS: Readonly<Record<Statement['kind'], Effect>> = {
  query: 'query',
  explain: 'query',
  'describe-query': 'query',
  'describe-history': 'query',
  'show-namespaces': 'query',
  'describe-namespace': 'query',
  'show-current-namespace': 'query',
  'show-tables': 'query',
  'show-table': 'query',
  'show-views': 'query',
  use: 'session',
  'create-temporary-view': 'session',
  'create-view': 'create',
  'alter-view': 'change',
  'drop-view': 'change',
  'set-overwrite-mode': 'session',
  'set-note': 'session',
  'create-namespace': 'create',
  'create-table': 'create',
  'register-table': 'create',
  insert: 'change',
  update: 'change',
  delete: 'change',
  merge: 'change',
  'alter-table': 'change',
  'alter-namespace': 'change',
  'drop-namespace': 'change',
  'drop-table': 'change',
  restore: 'change',
  optimize: 'change',
  vacuum: 'change',
  call: 'change',
}

const CALL_EFFECTS: ReadonlyMap<string, Effect> = new Map([
  ['ancestors_of', 'query'],
  ['register_table', 'create'],
])

/** What a statement would do if it ran. */
export function effectOf(statement: Statement): Effect {
  if (statement.kind === 'vacuum' && statement.dryRun) return 'query'
  return (statement.kind === 'call' && CALL_EFFECTS.get(statement.procedure)) || EFFECTS[statement.kind]
}
