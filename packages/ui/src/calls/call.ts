import type { Catalog, Table, VersionOptions } from '@firnlake/firnlake'
import type { Answers } from '../protocol/answers.js'
import type { CallName, Request } from '../protocol/requests.js'
import type { Timelines } from '../timeline/timelines.js'

/** What every call runs with. */
export interface Context {
  readonly catalog: Catalog
  readonly title: string
  readonly canWrite: boolean
  readonly timelines: Timelines
  /** Fires when the page no longer waits for the answer. */
  readonly signal: AbortSignal
}

/** A request whose table has been loaded. */
export type Loaded<Name extends CallName> = Omit<Request<Name>, 'table'> &
  (Request<Name> extends { table: string } ? { readonly table: Table } : unknown)

export type Calls<Names extends CallName> = {
  readonly [Name in Names]: (request: Loaded<Name>, context: Context) => Promise<Answers[Name]>
}

/** A commit's id, as the table's format takes it. */
export function versionOf(table: Table, id: string): { version: bigint } | { snapshotId: string } {
  return table.format === 'delta' ? { version: BigInt(id) } : { snapshotId: id }
}

/** The options that read a table as of a commit, or without one as it is now. */
export function asOf(table: Table, id: string | undefined): VersionOptions {
  return id === undefined ? {} : versionOf(table, id)
}
