import type { Runtime } from '@firnlake/model/runtime'
import { NotCommitted } from './database.js'

/** No healthy transaction holds a lock for this long, and PostgreSQL ends a frozen one of ours well before. */
export const STALL_MS = 12_000

/**
 * Tells a lock whose holder has stopped from one that busy writers pass around: the first stays taken while
 * nothing is committed. It spans calls, because a commit waits for its lock a second at a time.
 */
export class StallWatch {
  readonly #runtime: Runtime
  #seen: { readonly progress: string; readonly atMs: number; readonly stalledMs: number } | undefined

  constructor(runtime: Runtime) {
    this.#runtime = runtime
  }

  /** Notes that the lock was refused. `progress` is any text that changes with each commit. */
  isStalled(progress: string): boolean {
    const [last, atMs] = [this.#seen, this.#runtime.now()]
    const gapMs = atMs - (last?.atMs ?? 0)
    // After a long gap, or a jump of the clock, the lock may well have been free in between.
    const isSameWait = last?.progress === progress && gapMs >= 0 && gapMs < STALL_MS
    this.#seen = { progress, atMs, stalledMs: isSameWait ? last.stalledMs + gapMs : 0 }
    return this.#seen.stalledMs >= STALL_MS
  }

  /** Notes that the lock was granted. */
  reset(): void {
    this.#seen = undefined
  }
}

/** The error for a lock that has stalled. `finder` says how to find its holder. */
export function lockStalled(location: string, finder: string, cause: unknown): NotCommitted {
  return new NotCommitted(
    'CATALOG_FAILED',
    `The catalog ${location} has been locked for ${STALL_MS / 1000} seconds without a commit, so this call gave up. A process is stopped (by Ctrl-Z or a debugger, say) or holds a transaction open. Resume or end it; ${finder}.`,
    { file: location, cause },
  )
}
