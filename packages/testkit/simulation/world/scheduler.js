import { setImmediate } from 'node:timers/promises'

const MAX_STEPS = 200_000

let runningCount = 0

/**
 * Virtual time, and the one place where it is decided who runs next. Tasks park here, and one is woken
 * only when all the others have come to rest, so a run depends on nothing but the delays that it is given.
 */
export class Scheduler {
  /** Never jumps, unlike the clock that the product sees. */
  elapsedMs = 0
  steps = 0
  /** Latest first. */
  #parked = []

  /** It ends early if the signal fires. */
  wait(owner, delayMs, signal) {
    return new Promise((resolve) => {
      if (signal?.aborted) return resolve()
      const task = { owner, dueMs: this.elapsedMs + delayMs, resolve }
      this.#parked.splice(this.#parked.findLastIndex((other) => other.dueMs > task.dueMs) + 1, 0, task)
      signal?.addEventListener('abort', () => this.#wake((other) => other === task), { once: true })
    })
  }

  /** Wakes an owner's tasks at once. */
  interrupt(owner) {
    this.#wake((task) => task.owner === owner)
  }

  /** Runs until `work` has settled and nothing is parked. */
  async run(work) {
    // A long job of the product's lets the event loop go first after 20 ms of real time, which would reorder tasks.
    if (runningCount++ === 0) performance.now = () => 0
    try {
      return await this.#run(work)
    } finally {
      if (--runningCount === 0) delete performance.now
    }
  }

  #wake(isChosen) {
    for (const task of this.#parked.filter(isChosen)) task.resolve()
    this.#parked = this.#parked.filter((task) => !isChosen(task))
  }

  async #run(work) {
    let hasSettled = false
    const settle = () => {
      hasSettled = true
    }
    work.then(settle, settle)
    for (;;) {
      // This comes back once every chain of promises has run as far as it can.
      await setImmediate()
      const next = this.#parked.pop()
      if (!next && hasSettled) return work
      if (!next) throw new Error('Deadlock: the work is not done, and no task can go on.')
      if (++this.steps > MAX_STEPS)
        throw new Error(`Livelock: the work is not done after ${MAX_STEPS} steps.`)
      this.elapsedMs = next.dueMs
      next.resolve()
    }
  }
}
