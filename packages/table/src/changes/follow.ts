import { checkOptions } from '@firnlake/model/arguments/checks'
import { throwIfAborted } from '@firnlake/model/errors'
import type { Runtime } from '@firnlake/model/runtime'
import type { RangeCommit, TableAdapter } from '../adapter/table-adapter.js'
import type { AnyRow } from '../arguments/row-types.js'
import { checkScanOptions } from '../scan/scan-options.js'
import { dependOnRows } from '../transaction/depend-on-rows.js'
import {
  bindRange,
  CHANGE_OPTIONS,
  Changes,
  type ChangesOptions,
  type CommitId,
  commitId,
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
  /** `null` if it is unknown, or if this stands for several commits that were thinned or expired. */
  readonly operation: string | null
  readonly changes: Changes<Row>
}

/** Yields each commit to a branch, waiting for more until the loop ends or the signal fires. */
export function followCommits<Row>(
  table: TableAdapter,
  options: FollowOptions,
): AsyncGenerator<FollowedCommit<Row>, void, undefined> {
  return polling('follow', table.operations.runtime, options, async function* () {
    const { from = null, branch } = options
    for (const next = table.positions.follow({ from, branch }); ; ) {
      const range = bindRange(await next(), options)
      await dependOnRows(table, { ref: branch })
      for (const commit of range.commits.filter(({ keepsRows }) => !keepsRows))
        yield followed(commit, new Changes<Row>(async () => ({ ...range, commits: [commit] }), options))
      if (range.commits.length === 0) yield undefined
    }
  })
}

/** A commit as `follow` gives it. */
export function followed<Row>(commit: RangeCommit, changes: Changes<Row>): FollowedCommit<Row> {
  return {
    ...commitId(commit),
    timestamp: new Date(commit.timestampMs),
    operation: commit.operation,
    changes,
  }
}

/** Yields the commits of an endless `source`, and waits for `pollMs` whenever that has none and gives `undefined`. */
export function polling<Commit>(
  call: string,
  runtime: Runtime,
  options: FollowOptions,
  source: () => AsyncIterable<Commit | undefined>,
): AsyncGenerator<Commit, void, undefined> {
  const ending = new AbortController()
  async function* poll(): AsyncGenerator<Commit, void, undefined> {
    checkOptions(call, options, [...CHANGE_OPTIONS, 'pollMs'])
    const { pollMs = 100, select, signal } = options
    checkScanOptions({ select })
    throwIfAborted(signal)
    const wake = signal ? AbortSignal.any([signal, ending.signal]) : ending.signal
    for await (const commit of source()) {
      throwIfAborted(signal)
      if (commit) yield commit
      else await runtime.sleep(pollMs, wake)
      if (ending.signal.aborted) return
      throwIfAborted(signal)
    }
  }
  const commits = poll()
  // A generator takes `return` only at a yield, which on an idle table would never come.
  const end = commits.return.bind(commits)
  commits.return = (value) => {
    ending.abort()
    return end(value)
  }
  return commits
}
