/** A caller who writes again this soon after an acknowledgement was waiting for it. */
const RETURN_MS = 3
/** After each wait that was in vain, this many times more commits go without one. */
const SKIP_GROWTH = 64
const MAX_SKIPS = 1024

/**
 * Decides when a writer commits. Writes that arrive independently should share about one commit in each `flushMs`.
 * But callers who await each write bring nothing new while they wait, so waiting would only slow them down.
 */
export class Pace {
  readonly #flushMs: number
  #commitMs = Number.NEGATIVE_INFINITY
  #arrivalMs = Number.NEGATIVE_INFINITY
  #acknowledgedMs = Number.NEGATIVE_INFINITY
  /** How many of the last commit's callers have yet to write again. */
  #awaitedReturns = Number.POSITIVE_INFINITY
  /** How many writes were unsettled after the last wait in vain: the number of callers who seem to be looping. */
  #loops = 0
  #skips = 0
  #skipsLeft = 0

  constructor(flushMs: number) {
    this.#flushMs = flushMs
  }

  /** Notes a write. `unsettled` counts it, and all others that are waiting or being committed. */
  arrive(nowMs: number, unsettled: number): void {
    const sinceMs = nowMs - this.#acknowledgedMs
    if (sinceMs <= RETURN_MS) this.#awaitedReturns--
    if (unsettled > this.#loops || (unsettled === 1 && sinceMs > this.#flushMs)) this.#stopSkipping()
    this.#arrivalMs = nowMs
  }

  /** How much longer the writes that are waiting should wait for others. */
  waitMs(nowMs: number): number {
    if (this.#awaitedReturns <= 0 || this.#skipsLeft > 0) return 0
    return Math.max(0, Math.min(this.#commitMs + this.#flushMs - nowMs, this.#flushMs))
  }

  /** Learns from a wait that ran its full length, and ended with this many writes. */
  waited(nowMs: number, writeCount: number): void {
    if (writeCount === 1 || nowMs - this.#arrivalMs >= this.#flushMs / 2) {
      this.#loops = writeCount
      this.#skips = Math.min(Math.max(this.#skips, 1) * SKIP_GROWTH, MAX_SKIPS)
      this.#skipsLeft = this.#skips + 1
    } else this.#stopSkipping()
  }

  beginCommit(nowMs: number): void {
    this.#commitMs = nowMs
    if (this.#skipsLeft > 0) this.#skipsLeft--
  }

  /** Notes that a commit's writes have been settled. Until `resume`, every write counts as a return. */
  acknowledge(writeCount: number): void {
    this.#acknowledgedMs = Number.POSITIVE_INFINITY
    this.#awaitedReturns = writeCount
  }

  /** Notes that the callers have had their turn. With thousands of them, that alone takes longer than `RETURN_MS`. */
  resume(nowMs: number): void {
    this.#acknowledgedMs = nowMs
  }

  #stopSkipping(): void {
    this.#skips = 0
    this.#skipsLeft = 0
  }
}
