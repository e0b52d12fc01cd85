import { checkOptions, checkTextList } from '@firnlake/model/arguments/checks'
import {
  type Moment,
  type SnapshotId,
  toSnapshotId,
  toTimestampMs,
  toVersion,
} from '@firnlake/model/arguments/versions'
import { invalidArgument, show } from '@firnlake/model/errors'
import { scopeOf } from '@firnlake/model/expression/scope'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { pruneFields } from '@firnlake/model/schema/columns'
import type { Field, Schema } from '@firnlake/model/schema/types'
import type { VersionSelector } from '../adapter/table-adapter.js'

/** Which version of a table to read. At most one may be given; none means the latest. */
export interface VersionOptions {
  readonly snapshotId?: SnapshotId
  /** A tag or branch. */
  readonly ref?: string
  /** The snapshot that was current at that moment. */
  readonly asOf?: Moment
  /** If a writer has thinned the moment of `asOf` away, takes the last one that was kept before it. */
  readonly nearest?: boolean
  /** A Delta Lake version. Iceberg tables have snapshot ids instead, and refuse it. */
  readonly version?: number | bigint
}

/** How far a scan has come. */
export interface ScanProgress {
  readonly rows: number
  readonly filesRead: number
  readonly filesTotal: number
}

/** What to read. */
export interface ScanOptions<Name extends string = string, Timestamps = 'date' | 'string'>
  extends VersionOptions {
  /** A condition in SQL. Put users' values in through the `sql` template. */
  readonly where?: Filter
  /** Columns, in the order wanted. `geo.lat` picks one field of a struct, and `_row_id` and the like add metadata. */
  readonly select?: readonly Name[]
  readonly limit?: number
  /** How rows hold timestamps: as a `Date` (the default), which shows milliseconds and is written back exactly, or as ISO 8601 text. */
  readonly timestamps?: Timestamps
  readonly signal?: AbortSignal
  readonly onProgress?: (progress: ScanProgress) => void
}

/** The options that choose a version. */
export const VERSION_OPTIONS = ['snapshotId', 'ref', 'asOf', 'version'] as const

/** Raises `INVALID_ARGUMENT` for options that no table could satisfy. */
export function checkScanOptions(options: ScanOptions): void {
  checkOptions('scan', options, [
    'where',
    'select',
    'limit',
    ...VERSION_OPTIONS,
    'nearest',
    'timestamps',
    'signal',
    'onProgress',
  ])
  const { select, limit } = options
  checkTextList('select', select, "['id', 'note']")
  if (select?.length === 0)
    throw invalidArgument('select needs at least one column. Leave it out to read all.')
  if (limit !== undefined && !(limit >= 0 && (Number.isInteger(limit) || limit === Infinity))) {
    throw invalidArgument(`limit takes a whole number of at least 0, but got ${show(limit)}.`)
  }
}

/** Reads the options that choose a version. */
export function toSelector(options: VersionOptions): VersionSelector {
  const given = VERSION_OPTIONS.filter((name) => options[name] !== undefined)
  if (given.length > 1) throw invalidArgument(`${given.join(' and ')} each choose a version. Give only one.`)
  const { snapshotId, ref, asOf, version, nearest } = options
  if (nearest && asOf === undefined)
    throw invalidArgument('nearest goes with asOf. Give a time, or leave it out.')
  return {
    snapshotId: snapshotId === undefined ? undefined : toSnapshotId(snapshotId),
    version: version === undefined ? undefined : toVersion(version),
    ref,
    asOfMs: asOf === undefined ? undefined : toTimestampMs(asOf),
    nearest,
  }
}

/** The fields that `select` names, in its order. */
export function selectFields(schema: Schema, select: readonly string[] | undefined): readonly Field[] {
  if (!select) return schema.fields
  const columns = select.map(scopeOf(schema).column)
  const topLevel = new Set(columns.map(({ path }) => path[0]!))
  return pruneFields([...topLevel], new Set(columns.map(({ field }) => field.id)))
}
