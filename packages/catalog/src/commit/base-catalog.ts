import type { Operation } from '@firnlake/format/update/operation'
import type { Runtime } from '@firnlake/model/runtime'
import type { AbortOptions, CommitResult, Work } from '../api/catalog.js'
import { formatTableName, parseTableName, type TableName } from '../api/names.js'
import { CommitLoop } from './commit-loop.js'
import type { CommitTarget } from './commit-target.js'

const MAX_IDLE_LOOPS = 256

/** What the committer needs of its catalog. */
export interface CommitterParts {
  readonly runtime: Runtime
  requireWritable(): void
  targetFor(tables: readonly TableName[]): CommitTarget
}

/** A catalog's commits in flight: a loop for each table, and one for each transaction. */
export class Committer {
  readonly #parts: CommitterParts
  readonly #loops = new Map<string, CommitLoop>()
  readonly #ownLoops = new Set<CommitLoop>()

  constructor(parts: CommitterParts) {
    this.#parts = parts
  }

  async commit(name: string, operation: Operation, options?: AbortOptions): Promise<CommitResult> {
    const start = (): Promise<CommitResult[]> =>
      this.#loopFor(parseTableName(name)).commit([operation], options?.signal)
    return (await this.#admit([operation], start))[0]!
  }

  transact(
    names: readonly string[],
    operations: readonly Operation[],
    work: Work,
    options?: AbortOptions,
  ): Promise<CommitResult[]> {
    return this.#admit(operations, () => {
      // With a loop of its own, work that is done again holds up no more than a turn.
      const loop = this.#newLoop(names.map(parseTableName))
      this.#ownLoops.add(loop)
      return loop
        .commit(operations, options?.signal, work)
        .finally(() => loop.drained().then(() => this.#ownLoops.delete(loop)))
    })
  }

  /** Resolves once every commit that has started has its outcome. */
  async drained(): Promise<void> {
    await Promise.all([...this.#loops.values(), ...this.#ownLoops].map((loop) => loop.drained()))
  }

  /** Once a commit has started, its loop looks after the files. Until then that falls to us. */
  async #admit(
    operations: readonly Operation[],
    start: () => Promise<CommitResult[]>,
  ): Promise<CommitResult[]> {
    try {
      this.#parts.requireWritable()
      return start()
    } catch (error) {
      for (const { files } of operations) await files?.discard()
      throw error
    }
  }

  #loopFor(table: TableName): CommitLoop {
    const name = formatTableName(table)
    const loop = this.#loops.get(name) ?? this.#newLoop([table])
    if (this.#loops.size > MAX_IDLE_LOOPS) {
      for (const [other, { isIdle }] of this.#loops) if (isIdle) this.#loops.delete(other)
    }
    this.#loops.set(name, loop)
    return loop
  }

  #newLoop(tables: readonly TableName[]): CommitLoop {
    return new CommitLoop(this.#parts.targetFor(tables), this.#parts.runtime)
  }
}
