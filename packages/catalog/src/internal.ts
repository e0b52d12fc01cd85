// What firnlake's other packages need of this one. Unlike index.ts, it may change in any release.

export type { Claim, DeltaTablePlace, Work } from './catalog.js'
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
export { FENCE_HEADER } from './rest/rest-commit-target.js'
export type { CatalogContents, CatalogEntry, DeltaEntry } from './sql/contents.js'
export { DatabaseBusy } from './sql/database.js'
export {
  deltaIdentity,
  forgetName,
  icebergIdentity,
  isNameRecord,
  type NameRecord,
  readNameRecords,
  resetNameRecords,
  type TableIdentity,
  writeNameRecord,
} from './sql/name-records.js'
export { parseMarker } from './sql/pending-markers.js'
export { holdsTable, nameOfFolder, namespaceFolder } from './sql/table-folders.js'
export { sqliteDriver } from './sqlite/driver.js'
export { peekAtPointers } from './sqlite/peek.js'
export { withWholeCatalog } from './sqlite/whole-catalog.js'
