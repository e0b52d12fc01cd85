import { invalidArgument, show } from '@firnlake/model/errors'
import { compareDatums } from '@firnlake/model/values/datum'
import type { Properties, PropertyChanges } from '../api/catalog.js'
import { namespaceExists, namespaceNotEmpty, namespaceNotFound } from '../api/errors.js'
import type { SqlTransaction } from './database/database.js'
import { ALL_NAMES } from './tables/table-pointers.js'

/** The property by which SQL catalogs record a namespace that has no other. */
export const EXISTS = { key: 'exists', value: 'true' } as const

/** A row of `iceberg_namespace_properties`. */
export interface NamespaceProperty {
  readonly catalog: string
  readonly namespace: string
  readonly key: string
  readonly value: string
}

/** Adds a property that the namespace does not have yet. */
export async function insertProperty(
  sql: SqlTransaction,
  { catalog, namespace, key, value }: NamespaceProperty,
): Promise<void> {
  const target = 'iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)'
  await sql.run(`INSERT INTO ${target} VALUES (?, ?, ?, ?)`, catalog, namespace, key, value)
}

/** The namespaces of one catalog. A namespace also exists while it holds a table or another namespace. */
export class Namespaces {
  readonly #catalog: string

  constructor(catalog: string) {
    this.#catalog = catalog
  }

  async create(sql: SqlTransaction, namespace: string, properties: Properties): Promise<void> {
    if ((await this.#all(sql)).has(namespace)) throw namespaceExists(namespace)
    await this.#set(sql, namespace, { [EXISTS.key]: EXISTS.value, ...properties })
  }

  /** Records the namespace, so that it outlives its last table. */
  async ensure(sql: SqlTransaction, namespace: string): Promise<void> {
    if ((await this.#rows(sql, namespace)).length === 0)
      await this.#set(sql, namespace, { [EXISTS.key]: EXISTS.value })
  }

  async children(sql: SqlTransaction, parent: string | undefined): Promise<string[]> {
    if (parent !== undefined) await this.require(sql, parent)
    const prefix = parent === undefined ? '' : `${parent}.`
    const all = [...(await this.#all(sql))]
    return all.filter((name) => name.startsWith(prefix) && !name.includes('.', prefix.length)).sort()
  }

  /** Empty for a namespace that does not exist. */
  async properties(sql: SqlTransaction, namespace: string): Promise<Properties> {
    const rows = (await this.#rows(sql, namespace)).sort((a, b) => compareDatums(a.key, b.key))
    return Object.fromEntries(
      rows.filter(({ key }) => key !== EXISTS.key).map(({ key, value }) => [key, value]),
    )
  }

  async update(
    sql: SqlTransaction,
    namespace: string,
    { set = {}, remove = [] }: PropertyChanges,
  ): Promise<void> {
    await this.require(sql, namespace)
    for (const key of remove) await this.#remove(sql, namespace, key)
    await this.#set(sql, namespace, set)
    await this.ensure(sql, namespace)
  }

  async drop(sql: SqlTransaction, namespace: string): Promise<void> {
    const [child] = await this.children(sql, namespace)
    const [table] = await sql.all<{ table_name: string }>(
      `SELECT table_name FROM ${ALL_NAMES} WHERE catalog_name = ? AND table_namespace = ? LIMIT 1`,
      this.#catalog,
      namespace,
    )
    if (child !== undefined || table)
      throw namespaceNotEmpty(namespace, child ?? `${namespace}.${table?.table_name}`)
    await sql.run(
      'DELETE FROM iceberg_namespace_properties WHERE catalog_name = ? AND namespace = ?',
      this.#catalog,
      namespace,
    )
  }

  async require(sql: SqlTransaction, namespace: string): Promise<void> {
    if ((await this.#all(sql)).has(namespace)) return
    throw namespaceNotFound(namespace)
  }

  /** Names are compared here and not with LIKE, to which `_` and `%` in them would be wildcards. */
  async #all(sql: SqlTransaction): Promise<Set<string>> {
    const rows = await sql.all<{ namespace: string }>(
      `SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = ?
       UNION SELECT table_namespace FROM ${ALL_NAMES} WHERE catalog_name = ?`,
      this.#catalog,
      this.#catalog,
    )
    const withParents = rows.flatMap(({ namespace }) =>
      namespace.split('.').map((_, depth, levels) => levels.slice(0, depth + 1).join('.')),
    )
    return new Set(withParents)
  }

  #rows(sql: SqlTransaction, namespace: string): Promise<{ key: string; value: string }[]> {
    return sql.all(
      `SELECT property_key AS key, COALESCE(property_value, '') AS value FROM iceberg_namespace_properties
       WHERE catalog_name = ? AND namespace = ?`,
      this.#catalog,
      namespace,
    )
  }

  async #set(sql: SqlTransaction, namespace: string, properties: Properties): Promise<void> {
    for (const [key, value] of Object.entries(properties)) {
      if (typeof value !== 'string') {
        throw invalidArgument(`The namespace property ${show(key)} must be text, but is ${show(value)}.`)
      }
      await this.#remove(sql, namespace, key)
      await insertProperty(sql, { catalog: this.#catalog, namespace, key, value })
    }
  }

  #remove(sql: SqlTransaction, namespace: string, key: string): Promise<number> {
    return sql.run(
      'DELETE FROM iceberg_namespace_properties WHERE catalog_name = ? AND namespace = ? AND property_key = ?',
      this.#catalog,
      namespace,
      key,
    )
  }
}
