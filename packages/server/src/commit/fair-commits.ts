import type { Catalog, Work } from '@firnlake/catalog/api/catalog'
import { NO_CHANGE, type Operation } from '@firnlake/format/update/operation'
import { hasCode } from '@firnlake/model/errors'
import { LRUCache } from 'lru-cache'
import { outdated } from '../protocol/refusal.js'

/** How long a table's other writers are held back for a client's next try. */
const HOLD_MS = 2000
/** A commit this soon after a conflict is taken for a retry. */
const RETRY_WINDOW_MS = 10_000
const MAX_HOLDS_PER_TURN = 3
const NOTHING: Operation = { plan: async () => NO_CHANGE }

/** A commit whose client is waiting for the answer. */
interface Submission {
  readonly operation: Operation
  resolve(): void
  reject(error: unknown): void
}

/**
 * Commits for REST clients. Each of a client's tries takes a round trip, so it would lose every race to a steady local
 * writer. Once a client has lost twice, the server keeps the table's turn in the commit queue until its next try arrives.
 */
export class FairCommits {
  readonly #catalog: Catalog
  readonly #conflicted = new LRUCache<string, true>({ max: 1000, ttl: RETRY_WINDOW_MS })
  /** For each table whose turn is being kept, the function that hands the next commit to the waiting commit loop. */
  readonly #held = new Map<string, (next: Submission | undefined) => void>()
  #isClosed = false

  constructor(catalog: Catalog) {
    this.#catalog = catalog
  }

  async commit(name: string, operation: Operation): Promise<void> {
    const take =
      this.#held.get(name) ??
      (this.#conflicted.has(name) ? (first: Submission) => this.#inTurn(name, first) : undefined)
    try {
      await (take
        ? new Promise<void>((resolve, reject) => take({ operation, resolve, reject }))
        : this.#catalog.commit(name, operation))
      this.#conflicted.delete(name)
    } catch (error) {
      if (hasCode(error, 'COMMIT_CONFLICT')) this.#conflicted.set(name, true)
      throw error
    }
  }

  /** Gives up every turn, since no further try can arrive. */
  close(): void {
    this.#isClosed = true
    for (const take of this.#held.values()) take(undefined)
  }

  /** To the commit loop, the client's next try is work that runs again on its turn. */
  #inTurn(name: string, first: Submission): void {
    let current: Submission | undefined = first
    let holds = 0
    const work: Work = {
      turnMs: (MAX_HOLDS_PER_TURN + 1) * HOLD_MS,
      canRunAgain: () => holds < MAX_HOLDS_PER_TURN,
      runAgain: async () => {
        holds++
        current?.reject(outdated(`Another commit changed ${name} first. Load the table and try again.`))
        current = await this.#nextTry(name)
        return [current?.operation ?? NOTHING]
      },
    }
    this.#catalog.transact([name], [first.operation], work).then(
      () => current?.resolve(),
      (error) => current?.reject(error),
    )
  }

  async #nextTry(name: string): Promise<Submission | undefined> {
    if (this.#isClosed || this.#held.has(name)) return undefined
    return new Promise((resolve) => {
      const take = (next?: Submission): void => {
        clearTimeout(timer)
        this.#held.delete(name)
        resolve(next)
      }
      const timer = setTimeout(take, HOLD_MS)
      this.#held.set(name, take)
    })
  }
}
