import { setImmediate, setTimeout } from 'node:timers/promises'
import { type Runtime, systemRuntime } from '@firnlake/format'

/** Upkeep keeps a timer of a second while it works, and one of minutes while it rests. */
const WORKING_TIMER_MS = 10_000
/** The turns of the event loop for which all must be still. Between two calls of one job there can be a turn. */
const STILL_TURNS = 3

interface Timer {
  readonly dueMs: number
  readonly ms: number
  readonly callback: () => void
}

/**
 * A clock that runs in real time while there is work, and skips the time in which there is none. If it skipped
 * during upkeep, a job of 100 ms would seem to take minutes, and would outlive its lease.
 */
export class SkippingClock implements Runtime {
  readonly sleep = systemRuntime.sleep
  readonly randomBytes = systemRuntime.randomBytes
  readonly #timers = new Set<Timer>()
  #offsetMs: number
  #calls = 0

  constructor(startMs: number) {
    this.#offsetMs = startMs - performance.now()
  }

  now(): number {
    return Math.floor(performance.now() + this.#offsetMs)
  }

  /** Timers fire only during `passUntil`. */
  schedule(ms: number, callback: () => void): () => void {
    const timer = { dueMs: this.now() + ms, ms, callback }
    this.#timers.add(timer)
    return () => void this.#timers.delete(timer)
  }

  /** Skips no time until a call has ended. */
  during<Result>(call: Promise<Result>): Promise<Result> {
    this.#calls++
    return call.finally(() => this.#calls--)
  }

  /** Lets time pass up to a moment, and fires the timers on the way. */
  async passUntil(untilMs: number): Promise<void> {
    while (this.now() < untilMs) {
      if (await this.#isStill()) {
        const nextMs = Math.min(untilMs, ...Array.from(this.#timers, ({ dueMs }) => dueMs))
        this.#offsetMs += Math.max(0, nextMs - this.now())
      } else await setTimeout(1)
      for (const timer of [...this.#timers])
        if (timer.dueMs <= this.now() && this.#timers.delete(timer)) timer.callback()
    }
  }

  async #isStill(): Promise<boolean> {
    for (let turn = 0; turn < STILL_TURNS; turn++) {
      await setImmediate()
      if (this.#calls > 0 || [...this.#timers].some(({ ms }) => ms < WORKING_TIMER_MS)) return false
    }
    return true
  }
}
