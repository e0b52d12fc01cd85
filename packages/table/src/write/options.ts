import type { WriteProgress } from '@firnlake/data/write/write-target'
import { isComputedMember } from '@firnlake/format/snapshot/summary'
import { checkOptions, checkText } from '@firnlake/model/arguments/checks'
import { invalidArgument, show } from '@firnlake/model/errors'
import { checkNote, NOTE_OPTIONS } from '../adapter/commit-note.js'
import type { CommitOptions, WriteResult } from '../adapter/table-adapter.js'
import type { ScanProgress } from '../scan/scan-options.js'

/** How to append. */
export interface WriteOptions extends Omit<CommitOptions, 'isolation'> {
  /** Adds the columns that the data has and the table lacks, in the same commit. */
  readonly mergeSchema?: boolean
  readonly onProgress?: (progress: WriteProgress) => void
}

/** How to write rows in the place of others. */
export interface ReplaceOptions extends WriteOptions, Pick<CommitOptions, 'isolation'> {}

/** How to change rows. */
export interface ChangeOptions extends CommitOptions {
  /** `rows` counts the rows changed so far. */
  readonly onProgress?: (progress: ScanProgress) => void
}

/** What a change to rows came to. All counts are 0 if nothing was committed. */
export interface ChangeResult extends WriteResult {
  readonly insertedRows: number
  /** The rows that an update applied to, even those that had the new values already. */
  readonly updatedRows: number
  readonly deletedRows: number
}

/** Checks the options of a write, which has those of any commit besides its `own`. */
export function checkWriteOptions<Options extends CommitOptions & { readonly onProgress?: unknown }>(
  call: string,
  options: Options,
  own: readonly (keyof Options & string)[],
): void {
  checkOptions(call, options, [...own, 'branch', 'txn', 'summary', ...NOTE_OPTIONS, 'signal', 'onProgress'])
  checkNote(options)
  checkSummary(options.summary)
  if (options.txn !== undefined) checkTxn(options.txn)
}

/** Refuses a member that the commit would overwrite. */
export function checkSummary(summary: CommitOptions['summary']): void {
  const reserved = Object.keys(summary ?? {}).find(isComputedMember)
  if (reserved)
    throw invalidArgument(`The summary's ${show(reserved)} is set by the commit itself. Choose another name.`)
}

/** Checks the `txn` option. */
export function checkTxn(txn: NonNullable<CommitOptions['txn']>): void {
  checkOptions('txn', txn, ['appId', 'version'])
  const { appId, version } = txn
  checkText('txn.appId', appId)
  checkTxnVersion('txn.version', version)
}

/** Checks that an argument can be an application's version. */
export function checkTxnVersion(name: string, version: number | bigint): void {
  if (!(typeof version === 'bigint' || Number.isSafeInteger(version)) || version < 0)
    throw invalidArgument(`${name} takes a whole number of at least 0, but got ${show(version)}.`)
}
