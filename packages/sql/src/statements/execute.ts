import { DEFAULT_NAMESPACE, parseNamespace } from '@firnlake/catalog/api/names'
import { parseSql } from '@firnlake/model/expression/parser'
import { NO_ROWS, type Rows } from '@firnlake/table/scan/sql-result'
import { withDuckDb } from '../duckdb/connections.js'
import { type Context, isCatalogAlone, namespaceName, storedLevels } from '../execution/context.js'
import { resultRow } from '../execution/results.js'
import { findView } from '../execution/views.js'
import { parseQuery } from '../query/mentions.js'
import { Query } from '../query/query.js'
import { queriesOf } from '../syntax/queries.js'
import { toFragment } from '../syntax/tokens.js'
import type { Path, Statement } from '../syntax/tree.js'
import { alterNamespace, alterTable } from './alter.js'
import { createNamespace, createTable, registerTable } from './create.js'
import { updateOrDelete } from './delete-update.js'
import { dropNamespace, dropTable } from './drop.js'
import { insert } from './insert.js'
import { optimize, restore, vacuum } from './maintenance.js'
import { merge } from './merge.js'
import { call, checkCall } from './procedures.js'
import { describeHistory, describeNamespace, describeQuery, showNames, showTable } from './show.js'
import { showView, showViews } from './show-views.js'
import { alterView, createTemporaryView, createView, dropView } from './views.js'

/** Finds the mistakes in a statement that the parser cannot, and that no earlier statement could mend. */
export async function check(statement: Statement, context: Omit<Context, 'scratch'>): Promise<void> {
  const where =
    statement.kind === 'call'
      ? checkCall(statement).given.where
      : statement.kind === 'optimize' && statement.where && toFragment(statement.where)
  if (where) parseSql(where)
  for (const query of queriesOf(statement))
    await withDuckDb('planner', context, (connection) => parseQuery(connection, query))
}

/** Carries a statement out. */
export async function execute(statement: Statement, context: Context): Promise<Rows> {
  switch (statement.kind) {
    case 'query':
      return (await Query.prepare(context, statement.query)).run()
    case 'explain':
      return (await Query.prepare(context, statement.query)).explain()
    case 'describe-query':
      return describeQuery(statement.query, context)
    case 'insert':
      return insert(statement, context)
    case 'update':
    case 'delete':
      return updateOrDelete(statement, context)
    case 'merge':
      return merge(statement, context)
    case 'set-overwrite-mode':
      context.session.overwriteMode = statement.mode
      return NO_ROWS
    case 'set-note':
      context.session.note = { ...context.session.note, ...statement.note }
      return NO_ROWS
    case 'use':
      return withoutRows(use(statement.namespace, context))
    case 'create-namespace':
      return withoutRows(createNamespace(statement, context))
    case 'alter-namespace':
      return withoutRows(alterNamespace(statement, context))
    case 'describe-namespace':
      return describeNamespace(statement.namespace, context)
    case 'show-current-namespace':
      return resultRow({ namespace: ['string', context.session.namespace] })
    case 'drop-namespace':
      return withoutRows(dropNamespace(statement, context))
    case 'create-table':
      return withoutRows(createTable(statement, context))
    case 'register-table':
      return withoutRows(registerTable(statement, context))
    case 'alter-table':
      return withoutRows(alterTable(statement, context))
    case 'drop-table':
      return withoutRows(dropTable(statement, context))
    case 'show-namespaces':
    case 'show-tables':
      return showNames(statement, context)
    case 'show-table': {
      const view = await findView(context, statement.table)
      return view ? showView(view, statement) : showTable(statement, context)
    }
    case 'create-view':
      return withoutRows(createView(statement, context))
    case 'create-temporary-view':
      return withoutRows(createTemporaryView(statement, context))
    case 'alter-view':
      return withoutRows(alterView(statement, context))
    case 'drop-view':
      return withoutRows(dropView(statement, context))
    case 'show-views':
      return showViews(statement, context)
    case 'describe-history':
      return describeHistory(statement, context)
    case 'restore':
      return restore(statement, context)
    case 'optimize':
      return optimize(statement, context)
    case 'vacuum':
      return vacuum(statement, context)
    case 'call':
      return call(statement, context)
  }
}

async function withoutRows(work: Promise<void>): Promise<Rows> {
  await work
  return NO_ROWS
}

async function use(path: Path, context: Context): Promise<void> {
  const namespace = namespaceName(
    (await isCatalogAlone(context, path)) ? [DEFAULT_NAMESPACE] : await storedLevels(context, path),
  )
  if (parseNamespace(namespace) !== DEFAULT_NAMESPACE) await context.catalog.namespaceProperties(namespace)
  context.session.namespace = parseNamespace(namespace)
}
