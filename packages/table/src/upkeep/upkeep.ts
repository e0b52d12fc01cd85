import type { TableAdapter } from '../adapter/table-adapter.js'

/** What a writer's upkeep is to do. */
export interface UpkeepOptions {
  readonly branch: string | undefined
  readonly thins: boolean
}

/** Tends a table beside a writer's commits. It never throws: a failure is published, and the job is tried again. */
export class Upkeep {
  /** `table` is the writer's own handle, from `forWriter`. */
  constructor(_table: TableAdapter, _options: UpkeepOptions) {}

  /** Counts a commit of the writer's, and starts whatever has become due without waiting for it. */
  afterCommit(): void {}

  /** Ends the upkeep, after a last short round. */
  async close(): Promise<void> {}
}
