import type { Schema } from './types.js'

/** What a new table is to be. */
export interface TableDefinition {
  /** Its fields get fresh ids, unless `lastColumnId` is given. */
  readonly schema: Schema
  /** For files that are there already: the highest id that they, or the schema, use. */
  readonly lastColumnId?: number
  /** Terms such as `day(ts)` and `bucket(16, id)`. */
  readonly partitionBy?: readonly string[]
  /** Keys such as `ts desc`. */
  readonly sortBy?: readonly string[]
  /** `format-version` among them chooses the version, and is not stored. */
  readonly properties?: Readonly<Record<string, string>>
}
