import { viewIsNoTable } from '@firnlake/catalog/api/errors'
import {
  DEFAULT_NAMESPACE,
  formatNamespace,
  formatTableName,
  parseNamespace,
  parseTableName,
} from '@firnlake/catalog/api/names'
import type { MaintenanceOptions } from '@firnlake/model/arguments/progress'
import { FirnlakeError, ignoring } from '@firnlake/model/errors'
import type { CommitNote } from '@firnlake/table/adapter/commit-note'
import { nearestName } from '@firnlake/table/arguments/suggest'
import type { Catalog } from '@firnlake/table/catalog'
import type { Scratch } from '@firnlake/table/storage/scratch'
import type { Table } from '@firnlake/table/table'
import { quoteName } from '../syntax/tokens.js'
import type { OverwriteMode } from '../syntax/tree.js'
import { nameAsTyped } from '../syntax/types.js'
import { openedCore } from './opened-core.js'
import { noTableAt, openByPath, requireCatalogName, tablePathOf } from './path-tables.js'
import { requireNoTemporaryView, type TemporaryScope } from './temporary-views.js'

/** What a statement runs with. */
export interface Context extends MaintenanceOptions, TemporaryScope {
  readonly catalog: Catalog
  /** `USE` and `SET` change it for the statements that follow. */
  readonly session: { namespace: string; overwriteMode?: OverwriteMode; note?: CommitNote }
  /** The message and author for the statement's commit: the session's, or else the call's. */
  readonly note?: CommitNote
  /** Tables that the caller has named, beside the catalog's. */
  readonly tables: Readonly<Record<string, Table>>
  readonly scratch: Scratch
  /** Whether queries may read files that are no table's. */
  readonly allowFiles: boolean
  /** Set for a statement of several queries, so that all read the same snapshot of each table. Keyed by table name. */
  readonly view?: ReadonlyMap<string, Table>
}

/** A namespace as the catalog takes it. */
export function namespaceName(path: readonly string[]): string {
  return path.map(quoteName).join('.')
}

/** What Spark calls its built-in catalog. */
export const SPARK_CATALOG = 'spark_catalog'

/** Whether the first part of a name stands for this catalog, as its own name and `spark_catalog` do unless a namespace has that name. */
async function isCatalogPrefix({ catalog }: Context, part: string): Promise<boolean> {
  const isAlike = (name: string): boolean => name.toLowerCase() === part.toLowerCase()
  return (
    [SPARK_CATALOG, (await openedCore(catalog)).name ?? 'default'].some(isAlike) &&
    !(await catalog.listNamespaces()).some(isAlike)
  )
}

/** Whether a name that could be a namespace's is the catalog's, as in `USE spark_catalog`. `default` is always a namespace. */
export async function isCatalogAlone(context: Context, path: readonly string[]): Promise<boolean> {
  return (
    path.length === 1 && path[0]!.toLowerCase() !== DEFAULT_NAMESPACE && isCatalogPrefix(context, path[0]!)
  )
}

/** A table's name without the catalog's. In `lake.events` the first part is a namespace, even in a catalog called `lake`. */
async function withoutCatalog(context: Context, path: readonly string[]): Promise<readonly string[]> {
  const mayHaveOne = path.length > (path[0]!.toLowerCase() === SPARK_CATALOG ? 1 : 2)
  return mayHaveOne && (await isCatalogPrefix(context, path[0]!)) ? path.slice(1) : path
}

/** A typed namespace's levels, without the catalog's name and in its letter case: `DB` becomes `db` if that is the only match. */
export async function storedLevels(context: Context, typed: readonly string[]): Promise<string[]> {
  const hasPrefix = typed.length > 1 && (await isCatalogPrefix(context, typed[0]!))
  return inStoredCase(context, hasPrefix ? typed.slice(1) : typed)
}

async function inStoredCase({ catalog }: Context, typed: readonly string[]): Promise<string[]> {
  const levels: string[] = []
  for (const level of typed) {
    const parent = levels.length > 0 ? namespaceName(levels) : undefined
    const alike = ((await catalog.listNamespaces(parent).catch(ignoring('NAMESPACE_NOT_FOUND'))) ?? [])
      .map((name) => parseNamespace(name).split('.').at(-1)!)
      .filter((name) => name.toLowerCase() === level.toLowerCase())
    levels.push(alike.length === 1 ? alike[0]! : level)
  }
  return levels
}

/** A table's name as the catalog takes it. A name without a namespace gets the session's namespace. */
export function tableName({ session }: Context, path: readonly string[]): string {
  requireCatalogName(path)
  const levels = path.slice(0, -1)
  if (levels.some((level) => level.includes('.'))) return namespaceName(path)
  return formatTableName({
    namespace: levels.length > 0 ? levels.join('.') : session.namespace,
    table: path.at(-1)!,
  })
}

/** The name for a new table or view. A nested namespace must exist, since its first level is more often another system's catalog. */
export async function newName(context: Context, typed: readonly string[]): Promise<string> {
  const path = await withoutCatalog(context, typed)
  const stored = [...(await inStoredCase(context, path.slice(0, -1))), path.at(-1)!]
  const name = tableName(context, stored)
  if (stored.length > 2) await requireParent(context, stored)
  return name
}

/** Raises `NAMESPACE_NOT_FOUND` unless the namespace that a new name lies in exists. */
export async function requireParent({ catalog }: Context, path: readonly string[]): Promise<void> {
  const parent = path.slice(0, -1)
  if (await catalog.namespaceProperties(namespaceName(parent)).catch(ignoring('NAMESPACE_NOT_FOUND'))) return
  const typed = (parts: readonly string[]): string => parts.map(nameAsTyped).join('.')
  const creates = parent.map(
    (_, depth) => `CREATE NAMESPACE IF NOT EXISTS ${typed(parent.slice(0, depth + 1))}`,
  )
  throw new FirnlakeError(
    'NAMESPACE_NOT_FOUND',
    `There is no namespace ${typed(parent)}. If ${typed(path.slice(0, 1))} is the name of a catalog, leave it out: ${typed(path.slice(1))}. For a nested namespace, first run ${creates.join('; ')}.`,
    { namespace: parent.join('.') },
  )
}

/** The table that a name means, if there is one. Letter case matters only between names that differ in nothing else. */
export async function findTable(context: Context, typed: readonly string[]): Promise<Table | undefined> {
  const { catalog, tables } = context
  if (typed.length === 1 && Object.hasOwn(tables, typed[0]!)) return tables[typed[0]!]
  requireNoTemporaryView(context, typed)
  const path = await withoutCatalog(context, typed)
  const byPath = tablePathOf(path)
  if (byPath) return openByPath(context, byPath)
  const name = tableName(context, path)
  const table = await catalog.loadTable(name).catch(ignoring('TABLE_NOT_FOUND'))
  if (table) return table
  const alike = (await catalog.listTables()).filter((other) => other.toLowerCase() === name.toLowerCase())
  return alike.length === 1 && !(await isStoredView(context, name)) ? catalog.loadTable(alike[0]!) : undefined
}

/** Whether a view has exactly this name. */
export async function isStoredView({ catalog }: Context, name: string): Promise<boolean> {
  const namespace = formatNamespace(parseTableName(name).namespace)
  const views = await catalog.listViews(namespace).catch(ignoring('NAMESPACE_NOT_FOUND', 'ACCESS_DENIED'))
  return views?.includes(name) ?? false
}

/** As `findTable`, but raises `TABLE_NOT_FOUND`. */
export async function requireTable(context: Context, path: readonly string[]): Promise<Table> {
  return (await findTable(context, path)) ?? Promise.reject(await tableNotFound(context, path))
}

/** The error for a name that no table has. It suggests the most similar table name. */
export async function tableNotFound(context: Context, typed: readonly string[]): Promise<FirnlakeError> {
  const path = await withoutCatalog(context, typed)
  const byPath = tablePathOf(path.slice(0, 2))
  if (byPath) return noTableAt(byPath)
  const [table, names] = [tableName(context, path), await context.catalog.listTables()]
  if (await isStoredView(context, table)) return viewIsNoTable(table)
  const unprefixed = path.length > 2 ? path.slice(1).join('.') : ''
  const suggestion =
    names.find((name) => name === unprefixed) ??
    nearestName(table, names) ??
    nearestName(path.join('.'), names)
  const remedy = suggestion ? `Did you mean ${suggestion}?` : 'SHOW TABLES lists them.'
  return new FirnlakeError('TABLE_NOT_FOUND', `There is no table ${table}. ${remedy}`, {
    table,
    ...(suggestion && { suggestion }),
  })
}

/** A typed name as the catalog takes it, in the letter case that it was typed in. */
export async function exactName(context: Context, typed: readonly string[]): Promise<string> {
  return tableName(context, await withoutCatalog(context, typed))
}
