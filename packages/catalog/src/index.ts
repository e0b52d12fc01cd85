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
export type { CatalogContents, CatalogEntry, DeltaEntry } from './sql/contents.js'
export type { SqlDatabase, SqlSession, SqlValue, WriteOptions } from './sql/database.js'
export { nameOfFolder } from './sql/table-folders.js'
export { openSqliteCatalog, type SqliteCatalogOptions } from './sqlite/open-sqlite-catalog.js'
export { peekAtPointers } from './sqlite/peek.js'
export { withWholeCatalog } from './sqlite/whole-catalog.js'
