import { setTimeout } from 'node:timers/promises'
import { checkOptions } from '@firnlake/model/arguments/checks'
import { throwIfAborted } from '@firnlake/model/errors'
import type { TableAdapter } from '../adapter/table-adapter.js'
import type { AnyRow } from '../arguments/row-types.js'
import {
  CHANGE_OPTIONS,
  Changes,
  type ChangesOptions,
  type CommitId,
  commitId,
  findRange,
} from './changes.js'

/** How to follow a table. */
export interface FollowOptions<Name extends string = string, Timestamps = 'date' | 'string'>
  extends Omit<ChangesOptions<Name, Timestamps>, 'to'> {
  /** How long to wait before looking again, when there is nothing new. Default 100. */
  readonly pollMs?: number
}

/** One commit of a table that is being followed. Its `snapshotId` or `version`, passed as `from`, resumes after it. */
export interface FollowedCommit<Row = AnyRow> extends CommitId {
  readonly timestamp: Date
  readonly operation: string | null
  readonly changes: Changes<Row>
}

/** Yields each commit to a branch, waiting for more until the loop ends or the signal fires. */
export function followCommits<Row>(
  table: TableAdapter,
  options: FollowOptions,
): AsyncGenerator<FollowedCommit<Row>, void, undefined> {
  const ending = new AbortController()
  const commits = poll<Row>(table, options, ending.signal)
  // A generator takes `return` only at a yield, which on an idle table would never come.
  const end = commits.return.bind(commits)
  commits.return = (value) => {
    ending.abort()
    return end(value)
  }
  return commits
}

async function* poll<Row>(
  table: TableAdapter,
  options: FollowOptions,
  ended: AbortSignal,
): AsyncGenerator<FollowedCommit<Row>, void, undefined> {
  checkOptions('follow', options, [...CHANGE_OPTIONS, 'pollMs'])
  const { pollMs = 100, signal } = options
  const wake = signal ? AbortSignal.any([signal, ended]) : ended
  for (let { from } = options; !ended.aborted; ) {
    const range = await findRange(table, { ...options, from })
    for (const commit of range.commits) {
      const { timestampMs, operation } = commit
      from = commit.version ?? commit.snapshotId
      if (commit.keepsRows) continue
      throwIfAborted(signal)
      const changes = new Changes<Row>(async () => ({ ...range, commits: [commit] }), options)
      yield { ...commitId(commit), timestamp: new Date(timestampMs), operation, changes }
    }
    // An abort only ends the wait here. `findRange` then raises the error.
    if (range.commits.length === 0)
      await setTimeout(pollMs, undefined, { signal: wake }).catch(() => undefined)
  }
}
