/**
 * One writer's place in the queue of a table's writers. The writer at the head of the queue has the turn, and a swap
 * that lands ends that turn. The queue only saves work: other engines ignore it, so correctness rests on the swap.
 */
export interface CommitQueue {
  /** Whether any writer is queued, in which case committing at once would jump the queue. */
  hasWriters(): Promise<boolean>
  /** Joins the queue, and returns at its head or once `isWanted` is false. The turn lasts for `leastMs` or more. */
  waitForTurn(isWanted: () => boolean, leastMs?: number): Promise<void>
  leave(): Promise<void>
}

/** A place in the queues of several tables. Writers who join them in the same order cannot deadlock. */
export function combineQueues(queues: readonly CommitQueue[]): CommitQueue {
  return {
    hasWriters: async () => (await Promise.all(queues.map((queue) => queue.hasWriters()))).includes(true),
    async waitForTurn(isWanted, leastMs) {
      for (const queue of queues) await queue.waitForTurn(isWanted, leastMs)
    },
    async leave() {
      for (const queue of queues) await queue.leave()
    },
  }
}
