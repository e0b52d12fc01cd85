import type { Operation } from '@firnlake/format/update/operation'
import type { Runtime } from '@firnlake/model/runtime'
import type { AbortOptions, CommitResult, Work } from '../api/catalog.js'
import { catalogClosed } from '../api/errors.js'
import { formatTableName, parseTableName, type TableName } from '../api/names.js'
import { CommitLoop } from './commit-loop.js'
import type { CommitTarget } from './commit-target.js'

const MAX_IDLE_LOOPS = 256

/** How every kind of catalog commits and closes. It runs a commit loop for each table, and one for each transaction. */
export abstract class BaseCatalog {
  abstract readonly runtime: Runtime
  readonly #tableLoops = new Map<string, CommitLoop>()
  readonly #transactionLoops = new Set<CommitLoop>()
  #closing: Promise<void> | undefined

  protected abstract commitTarget(tables: readonly TableName[]): CommitTarget

  /** Frees what the catalog holds. It is called once, after the last commit has its outcome. */
  protected abstract release(): Promise<void>

  requireWritable(): void {
    if (this.#closing) throw catalogClosed()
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
      // In a table's shared loop, work that has to be done again would hold up all the appends behind it.
      const loop = this.#newLoop(names.map(parseTableName))
      this.#transactionLoops.add(loop)
      return loop
        .commit(operations, options?.signal, work)
        .finally(() => loop.drained().then(() => this.#transactionLoops.delete(loop)))
    })
  }

  close(): Promise<void> {
    const loops = [...this.#tableLoops.values(), ...this.#transactionLoops]
    this.#closing ??= Promise.all(loops.map((loop) => loop.drained())).then(() => this.release())
    return this.#closing
  }

  /** A loop deletes the files of a commit that fails in it. Those of a commit that never starts are deleted here. */
  async #admit(
    operations: readonly Operation[],
    start: () => Promise<CommitResult[]>,
  ): Promise<CommitResult[]> {
    try {
      this.requireWritable()
      return start()
    } catch (error) {
      for (const { files } of operations) await files?.discard()
      throw error
    }
  }

  #loopFor(table: TableName): CommitLoop {
    const name = formatTableName(table)
    const loop = this.#tableLoops.get(name) ?? this.#newLoop([table])
    if (this.#tableLoops.size > MAX_IDLE_LOOPS) {
      for (const [other, { isIdle }] of this.#tableLoops) if (isIdle) this.#tableLoops.delete(other)
    }
    this.#tableLoops.set(name, loop)
    return loop
  }

  #newLoop(tables: readonly TableName[]): CommitLoop {
    return new CommitLoop(this.commitTarget(tables), this.runtime, tables.map(formatTableName))
  }
}
