import type { Moment, SnapshotId } from '@firnlake/model/arguments/versions'
import { show } from '@firnlake/model/errors'
import type { Filter } from '@firnlake/model/expression/sql-template'
import type { Rows } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import { type Context, requireTable } from '../execution/context.js'
import { pathOfText } from '../execution/table-names.js'
import { requireTarget, type Target } from '../execution/targets.js'
import { invalidStatement } from '../syntax/tokens.js'

/** The arguments of all procedures. Where `checkCall` does not check a type, the API does, and its message names it. */
export interface Arguments {
  readonly table: string
  readonly snapshot_id: SnapshotId
  readonly timestamp: Moment
  readonly ref?: string
  readonly branch: string
  readonly to: string
  readonly older_than?: Moment
  readonly retain_last?: unknown
  readonly location?: string
  readonly dry_run?: boolean
  readonly force?: boolean
  readonly strategy?: string
  readonly sort_order?: string
  readonly options?: unknown
  readonly where?: Filter
  readonly commit: SnapshotId
  readonly on?: unknown
  readonly spec_id?: unknown
  readonly source_table: string
  readonly partition_filter?: unknown
  readonly check_duplicate_files?: boolean
  readonly metadata_file: string
  /** These two tune Spark's cluster, and change no result. */
  readonly use_caching?: boolean
  readonly parallelism?: unknown
}

/** Something that `CALL` can run. */
export interface Procedure {
  /** The parameters after `table`, in Spark's order. */
  readonly parameters: readonly (keyof Arguments)[]
  /** How many of them must be given. */
  readonly required?: number
  run(given: Arguments, context: Context): Promise<Rows>
}

/** A procedure's `run`, for work on a whole table. */
export function onTable(
  run: (table: Table, given: Arguments, context: Context) => Promise<Rows>,
): Procedure['run'] {
  return async (given, context) => run(await requireTable(context, pathOfText(given.table)), given, context)
}

/** A procedure's `run`, for work that `db.events.branch_audit` can direct to a branch. */
export function onBranch(
  run: (target: Target, given: Arguments, context: Context) => Promise<Rows>,
): Procedure['run'] {
  return async (given, context) => run(await requireTarget(context, pathOfText(given.table)), given, context)
}

/** An argument that is written `map('key', 'value', …)`, or left out. */
export function mapArgument(name: string, value: unknown = new Map()): ReadonlyMap<string, unknown> {
  if (value instanceof Map) return value
  throw invalidStatement(`${name} takes map('key', 'value', …), but got ${show(value)}`)
}
