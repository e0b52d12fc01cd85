export type { Catalog, CommitResult, NewTable, Properties, PropertyChanges, Work } from './catalog.js'
export type { SqlDatabase, SqlSession, SqlValue, WriteOptions } from './sql/database.js'
export { openSqliteCatalog, type SqliteCatalogOptions } from './sqlite/open-sqlite-catalog.js'
