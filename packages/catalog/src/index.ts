export type { Catalog, CommitResult, NewTable, Properties, PropertyChanges } from './api/catalog.js'
export { openPostgresCatalog, type PostgresCatalogOptions } from './postgres/open-postgres-catalog.js'
export { openRestCatalog, type RestCatalogOptions } from './rest/rest-catalog.js'
export { openSqliteCatalog, type SqliteCatalogOptions } from './sqlite/open-sqlite-catalog.js'
