import { FirnlakeError, show } from '@firnlake/model/errors'
import { formatNamespace, formatTableName } from '../api/names.js'
import { addContents, type CatalogContents, namesIn, readContents } from '../sql/contents.js'
import type { SqlTransaction } from '../sql/database/database.js'
import { keyText } from '../sql/database/table-key.js'
import type { NamespaceProperty } from '../sql/namespaces.js'

// The PostgreSQL side of a migration. The table `firnlake_arrivals` has a row for each migration into this database.
// The row changes once, to done or to refused, however many processes resume that migration.

/** How far a migration has come. */
type MigrationState = 'expected' | 'done' | 'refused'

/** `undefined` for a migration that is meant for another database. */
export async function migrationState(
  sql: SqlTransaction,
  token: string,
): Promise<MigrationState | undefined> {
  const query = 'SELECT state FROM firnlake_arrivals WHERE token = ?'
  return (await sql.all<{ state: MigrationState }>(query, token))[0]?.state
}

/** Records that a migration is coming, once a trial merge has shown that the contents fit. */
export async function announceMigration(
  sql: SqlTransaction,
  token: string,
  hasTypeColumn: boolean,
  contents: CatalogContents,
): Promise<void> {
  await sql.run('SAVEPOINT trial')
  await mergeContents(sql, hasTypeColumn, contents)
  await sql.run('ROLLBACK TO trial')
  await sql.run("INSERT INTO firnlake_arrivals VALUES (?, 'expected')", token)
}

/** Returns false if the migration had ended already. */
export async function endMigration(
  sql: SqlTransaction,
  token: string,
  state: 'done' | 'refused',
): Promise<boolean> {
  const update = "UPDATE firnlake_arrivals SET state = ? WHERE token = ? AND state = 'expected'"
  return (await sql.run(update, state, token)) > 0
}

/** Adds another catalog's contents, and refuses any that disagree with what is here. */
export async function mergeContents(
  sql: SqlTransaction,
  hasTypeColumn: boolean,
  contents: CatalogContents,
): Promise<void> {
  const present = await readContents(sql, hasTypeColumn)
  const taken = new Set(namesIn(present).map(keyText))
  const clashes = namesIn(contents)
    .filter((key) => taken.has(keyText(key)))
    .map(formatTableName)
  if (clashes.length > 0) {
    throw new FirnlakeError(
      'TABLE_EXISTS',
      `Both catalogs have ${clashes.slice(0, 10).join(', ')}${clashes.length > 10 ? ' and more' : ''}, so nothing was moved. Rename those in one of them.`,
      { table: clashes[0] },
    )
  }
  const view = contents.entries.find(({ isView }) => isView)
  if (view && !hasTypeColumn) {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `The destination cannot hold the view ${formatTableName(view)}, so nothing was moved. Add the column iceberg_type VARCHAR(5) to its iceberg_tables.`,
    )
  }

  const idOf = ({ catalog, namespace, key }: NamespaceProperty): string =>
    JSON.stringify([catalog, namespace, key])
  const values = new Map(present.properties.map((property) => [idOf(property), property.value]))
  const differing = contents.properties.find((each) => (values.get(idOf(each)) ?? each.value) !== each.value)
  if (differing) {
    const namespace = formatNamespace(differing.namespace)
    throw new FirnlakeError(
      'NAMESPACE_EXISTS',
      `The catalogs differ on the property ${show(differing.key)} of the namespace ${namespace}, so nothing was moved. Remove it from one of them.`,
      { namespace },
    )
  }
  const properties = contents.properties.filter((property) => !values.has(idOf(property)))
  await addContents(sql, hasTypeColumn, { ...contents, properties })
}
