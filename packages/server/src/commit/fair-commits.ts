import type { Catalog, Work } from '@firnlake/catalog/api/catalog'
import { type Change, NO_CHANGE, type Operation, updatesOf } from '@firnlake/format/update/operation'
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
  readonly marks: readonly string[]
  resolve(): void
  reject(error: unknown): void
}

/** A turn that is being kept for the next commit with one of the marks, which `take` hands to the waiting commit loop. */
interface Hold {
  readonly marks: readonly string[]
  take(next?: Submission): void
}

/**
 * What a client's next try at a commit will have in common with this one. Iceberg Java keeps the snapshot's id, on any
 * of its connections. A client that starts afresh has a new id, but mostly the same connection.
 */
export function marksOf({ updates }: Change, connection: string): string[] {
  return [
    connection,
    ...updatesOf(updates, 'add-snapshot').map(({ snapshot }) => String(snapshot.snapshotId)),
  ]
}

/**
 * Commits for REST clients. Each of a client's tries takes a round trip, so it would lose every race to a steady
 * writer, and Spark gives up after five. Once a client has lost twice, the server keeps the table's turn in the commit
 * queue until that client's next try arrives.
 */
export class FairCommits {
  readonly #catalog: Catalog
  /** The marks of commits that have just lost, each with its table's name. */
  readonly #conflicted = new LRUCache<string, true>({ max: 10_000, ttl: RETRY_WINDOW_MS })
  /** By table. */
  readonly #held = new Map<string, Hold>()
  #isClosed = false

  constructor(catalog: Catalog) {
    this.#catalog = catalog
  }

  async commit(name: string, operation: Operation, marks: readonly string[]): Promise<void> {
    const keys = marks.map((mark) => `${mark} ${name}`)
    try {
      await new Promise<void>((resolve, reject) => {
        const submission = { operation, marks, resolve, reject }
        const hold = this.#held.get(name)
        if (hold?.marks.some((mark) => marks.includes(mark))) hold.take(submission)
        else if (keys.some((key) => this.#conflicted.has(key))) this.#inTurn(name, submission)
        else this.#catalog.commit(name, operation).then(() => resolve(), reject)
      })
      for (const key of keys) this.#conflicted.delete(key)
    } catch (error) {
      if (hasCode(error, 'COMMIT_CONFLICT')) for (const key of keys) this.#conflicted.set(key, true)
      throw error
    }
  }

  /** Gives up every turn, since no further try can arrive. */
  close(): void {
    this.#isClosed = true
    for (const hold of this.#held.values()) hold.take()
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
        current = await this.#nextTry(name, current?.marks ?? [])
        return [current?.operation ?? NOTHING]
      },
    }
    this.#catalog.transact([name], [first.operation], work).then(
      () => current?.resolve(),
      (error) => current?.reject(error),
    )
  }

  async #nextTry(name: string, marks: readonly string[]): Promise<Submission | undefined> {
    if (this.#isClosed || this.#held.has(name)) return undefined
    return new Promise((resolve) => {
      const take = (next?: Submission): void => {
        clearTimeout(timer)
        this.#held.delete(name)
        resolve(next)
      }
      const timer = setTimeout(take, HOLD_MS)
      this.#held.set(name, { marks, take })
    })
  }
}
