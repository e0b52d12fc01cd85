import { setImmediate } from 'node:timers/promises'

const MAX_STEPS = 200_000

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

  wait(owner, delayMs) {
    return new Promise((resolve) => {
      const dueMs = this.elapsedMs + delayMs
      const place = this.#parked.findLastIndex((other) => other.dueMs > dueMs) + 1
      this.#parked.splice(place, 0, { owner, dueMs, resolve })
    })
  }

  /** Wakes an owner's tasks at once. */
  interrupt(owner) {
    for (const task of this.#parked) if (task.owner === owner) task.resolve()
    this.#parked = this.#parked.filter((task) => task.owner !== owner)
  }

  /** Runs until `work` has settled and nothing is parked. */
  async run(work) {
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
