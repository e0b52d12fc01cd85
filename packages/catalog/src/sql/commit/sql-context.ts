import type { Runtime } from '@firnlake/model/runtime'
import type { Storage } from '@firnlake/model/storage/storage'
import type { SqlDatabase } from '../database/database.js'
import type { TableLoader } from '../tables/table-loader.js'
import type { TablePointers } from '../tables/table-pointers.js'

/** The parts of a SQL catalog that its commits share. */
export interface SqlContext {
  readonly catalogId: string
  readonly database: SqlDatabase
  readonly pointers: TablePointers
  readonly loader: TableLoader
  readonly storage: Storage
  readonly runtime: Runtime
  /** Starts deleting files that nothing needs. No commit waits for it, but closing the catalog does. */
  deleteInBackground(locations: readonly string[]): void
}
