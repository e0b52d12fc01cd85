import { parseJson, stringifyJson } from '@firnlake/model/json'
import { schemaToJson } from '@firnlake/model/schema/schema-json'
import type { Schema } from '@firnlake/model/schema/types'
import type { IcebergSchema } from '../arguments/schema-input.js'
import type { RowChanges } from './row-changes.js'
import type { Format } from './table-adapter.js'

/** A table's definition, and where it stands. */
export interface TableDescription {
  readonly name: string
  readonly format: Format
  readonly uuid: string | null
  /** On Delta Lake, the protocol's writer version. */
  readonly formatVersion: number
  readonly location: string
  /** The current metadata file, which another engine can open or register. On Delta Lake, the latest commit's file. */
  readonly metadataLocation: string
  readonly schema: IcebergSchema
  /** As `createTable` takes it. */
  readonly partitionBy: readonly string[]
  readonly sortBy: readonly string[]
  readonly properties: Readonly<Record<string, string>>
  readonly currentSnapshotId: bigint | null
  /** On Delta Lake, the latest version. */
  readonly version?: number
  /** On Delta Lake, what an engine must support, with the features that the writer version implies. */
  readonly protocol?: {
    readonly minReaderVersion: number
    readonly minWriterVersion: number
    readonly features: readonly string[]
  }
}

/** One snapshot of an Iceberg table, or one version of a Delta Lake table. */
export interface HistoryEntry extends RowChanges {
  /** `null` on Delta Lake, as `parentId` is. */
  readonly snapshotId: bigint | null
  /** On Delta Lake. */
  readonly version?: number
  /** If a writer has thinned its parent away, the nearest ancestor that was kept. */
  readonly parentId: bigint | null
  /** On Delta Lake, the version again. */
  readonly sequenceNumber: number
  /** When it was committed. */
  readonly timestamp: Date
  /** `append`, `overwrite`, `delete` or `replace`, or on Delta Lake `WRITE`, `MERGE` and the like; `null` if its writer did not say. */
  readonly operation: string | null
  /** On Delta Lake, the operation's parameters, such as its predicate. */
  readonly parameters?: Readonly<Record<string, string>>
  /** As given with the write. On Delta Lake, also another engine's `userMetadata` and `userName`. */
  readonly message: string | null
  readonly author: string | null
  /** Its `added-records` and `deleted-records` count whole files, with the rows that were only copied. */
  readonly summary: Readonly<Record<string, string>>
  readonly isCurrent: boolean
  /** True of the current snapshot too. False of one that was rolled back, or is only on a branch. */
  readonly isCurrentAncestor: boolean
  /** Set if a writer has thinned away the commits just before it. */
  readonly followsThinned?: true
}

/** A schema as users see it. Going through text leaves out absent members, and shares nothing with a cache. */
export function describeSchema(schema: Schema): IcebergSchema {
  return parseJson(stringifyJson(schemaToJson(schema))) as unknown as IcebergSchema
}
