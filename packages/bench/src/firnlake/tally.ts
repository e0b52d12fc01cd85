import { subscribe } from 'node:diagnostics_channel'
import type { UpkeepErrorEvent, WriteResult } from 'firnlake'
import type { Written } from '../operations.js'

let upkeepFailures = 0

subscribe('firnlake:upkeep-error', (message) => {
  const { task, error } = message as UpkeepErrorEvent
  upkeepFailures++
  console.error(`Upkeep failed (${task}): ${error}`)
})

/** Counts the commits of a series of writes, and the failures of upkeep since it began. */
export class Tally {
  readonly #earlierFailures = upkeepFailures
  #commits = 0
  #last: bigint | number | null | undefined

  /** Takes the results in the order of their writes, so those that shared a commit come together. */
  add({ snapshotId, version }: Pick<WriteResult, 'snapshotId' | 'version'>): void {
    const commit = version ?? snapshotId
    if (commit !== this.#last) this.#commits++
    this.#last = commit
  }

  get written(): Written {
    return { commits: this.#commits, upkeepFailures: upkeepFailures - this.#earlierFailures }
  }
}
