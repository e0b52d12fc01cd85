export type {
  Catalog,
  CommitResult,
  DeltaTablePlace,
  NewTable,
  Properties,
  PropertyChanges,
  Work,
} from './catalog.js'
export { wasSuperseded } from './commit/commit-target.js'
export {
  DEFAULT_NAMESPACE,
  formatTableName,
  parseNamespace,
  parseTableName,
  type TableName,
} from './names.js'
export { isPostgresUrl } from './postgres/connection-url.js'
export { moveFromSqlite } from './postgres/move-from-sqlite.js'
export { openPostgresCatalog, type PostgresCatalogOptions } from './postgres/open-postgres-catalog.js'
export { openRestCatalog, type RestCatalogOptions } from './rest/rest-catalog.js'
export type { CatalogContents, CatalogEntry, DeltaEntry } from './sql/contents.js'
export type { SqlDatabase, SqlSession, SqlValue, WriteOptions } from './sql/database.js'
export { nameOfFolder, namespaceFolder } from './sql/table-folders.js'
export { openSqliteCatalog, type SqliteCatalogOptions } from './sqlite/open-sqlite-catalog.js'
export { peekAtPointers } from './sqlite/peek.js'
export { withWholeCatalog } from './sqlite/whole-catalog.js'
