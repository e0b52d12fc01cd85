import { publish, type UpkeepTask } from '@firnlake/model/diagnostics'
import { messageOf } from '@firnlake/model/errors'
import { MS_IN } from '@firnlake/model/units'
import pLimit from 'p-limit'
import { type UpkeepCounts, upkeepFolder } from '../adapter/history-upkeep.js'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { type Job, lanesOf, type UpkeepOptions } from './jobs.js'
import { type LastRuns, UpkeepLease } from './upkeep-lease.js'

/** A round is due after any of these: so many of the writer's commits, in at least so much time. */
const ROUND_DUE = [
  { commits: 100, afterMs: 0 },
  { commits: 20, afterMs: MS_IN.second },
  { commits: 0, afterMs: 10 * MS_IN.minute },
] as const
const IDLE_MS = ROUND_DUE[2].afterMs
/** While one job runs long, the others go on at this pace, for the commits of the writers that are kept out. */
const BUSY_MS = MS_IN.second
/** A job rests for a multiple of its last run. Planning a table of 100,000 files must not take most of every second. */
const REST = { times: 4, mostMs: 10 * MS_IN.second } as const
/** Closing waits this long for upkeep, and then aborts it. */
const CLOSING_MS = 5 * MS_IN.second

/** How a job last ended. */
interface Attempt {
  readonly endedMs: number
  readonly restMs: number
  /** How many times in a row it has failed. */
  readonly failures: number
}

/** Tends a table beside a writer's commits. It never throws: a failure is published, and the job is tried again. */
export class Upkeep {
  readonly #table: TableAdapter
  readonly #lanes: readonly (readonly Job[])[]
  readonly #running = new Map<readonly Job[], Promise<void>>()
  /** Taking, renewing and releasing the lease happen one at a time. */
  readonly #inOrder = pLimit(1)
  readonly #abort = new AbortController()
  readonly #lastAttempts = new Map<UpkeepTask, Attempt>()
  #lease: UpkeepLease | undefined
  #commits = 0
  #roundMs: number
  #cancelTimer: (() => void) | undefined
  #closing: Promise<void> | undefined

  /** `table` is the writer's own handle, from `forWriter`. */
  constructor(table: TableAdapter, options: UpkeepOptions) {
    this.#table = table
    this.#lanes = lanesOf(table, options)
    this.#roundMs = this.#now()
    this.#setTimer()
  }

  /** Counts a commit of the writer's, and starts whatever has become due without waiting for it. */
  afterCommit(): void {
    const [commits, elapsedMs] = [++this.#commits, Math.abs(this.#now() - this.#roundMs)]
    if (ROUND_DUE.some((due) => commits >= due.commits && elapsedMs >= due.afterMs)) this.#startRound()
  }

  /** Ends the upkeep, after a last short round. That round is all that a writer gets which lives for one batch. */
  close(): Promise<void> {
    const close = async (): Promise<void> => {
      this.#cancelTimer?.()
      const cancel = this.#table.operations.runtime.schedule?.(CLOSING_MS, () => this.#abort.abort())
      await this.#idle()
      if (this.#commits > 0 && !this.#abort.signal.aborted) await this.#inOrder(() => this.#round(true))
      await this.#idle()
      cancel?.()
    }
    this.#closing ??= close()
    return this.#closing
  }

  async #idle(): Promise<void> {
    await this.#inOrder(() => undefined)
    await Promise.all(this.#running.values())
    await this.#inOrder(() => undefined)
  }

  #startRound(): void {
    if (this.#closing) return
    this.#commits = 0
    this.#roundMs = this.#now()
    if (this.#inOrder.pendingCount === 0) void this.#inOrder(() => this.#round(false))
  }

  /** Starts each lane that is not running still, if no other writer is doing the upkeep. */
  async #round(isLast: boolean): Promise<void> {
    await this.#attempt('lease', async () => {
      const { operations } = this.#table
      if (!(await this.#lease?.renew())) {
        this.#lease = undefined
        this.#lease = await UpkeepLease.take(
          operations,
          upkeepFolder((await this.#table.describe()).location),
        )
      }
      return {}
    })
    const lastRuns = this.#lease?.lastRuns
    for (const lane of this.#lanes) {
      if (!lastRuns || this.#running.has(lane)) continue
      const end = (): void => {
        this.#running.delete(lane)
        void this.#inOrder(() => this.#releaseIfIdle())
      }
      this.#running.set(lane, this.#runLane(lane, lastRuns, isLast).then(end))
    }
    this.#setTimer()
  }

  async #runLane(lane: readonly Job[], lastRuns: LastRuns, isLast: boolean): Promise<void> {
    for (const { task, everyMs, run } of lane) {
      if (everyMs !== undefined) {
        lastRuns[task] ??= this.#now()
        if (Math.abs(this.#now() - lastRuns[task]) < everyMs) continue
        lastRuns[task] = this.#now()
      }
      await this.#attempt(task, () => run(this.#abort.signal, isLast))
    }
  }

  async #releaseIfIdle(): Promise<void> {
    const lease = this.#lease
    if (!lease || this.#running.size > 0) return
    this.#lease = undefined
    // A lease that cannot be given up runs out by itself.
    await lease.release().catch(() => undefined)
    this.#setTimer()
  }

  /** Runs a job unless it is resting, and reports how it went. One that keeps failing is tried ever more rarely. */
  async #attempt(task: UpkeepTask, run: () => Promise<UpkeepCounts>): Promise<void> {
    const [table, startedMs, last] = [this.#table.name, this.#now(), this.#lastAttempts.get(task)]
    if (last && !this.#closing && Math.abs(startedMs - last.endedMs) < last.restMs) return
    try {
      const counts = await run()
      const durationMs = this.#now() - startedMs
      const restMs = Math.min(REST.times * durationMs, REST.mostMs)
      this.#lastAttempts.set(task, { endedMs: this.#now(), restMs, failures: 0 })
      if (Object.values(counts).some((count) => count > 0))
        publish('firnlake:upkeep', { table, task, counts, durationMs })
    } catch (error) {
      if (this.#abort.signal.aborted) return
      const failures = (last?.failures ?? 0) + 1
      const restMs = Math.min(2 ** (failures - 1) * BUSY_MS, IDLE_MS)
      this.#lastAttempts.set(task, { endedMs: this.#now(), restMs, failures })
      // A table that is left alone must not fill its disk in silence.
      if (!publish('firnlake:upkeep-error', { table, task, error }) && failures === 1)
        process.emitWarning(
          `The upkeep of ${table} failed (${task}), and will be tried again. ${messageOf(error)}`,
          'FirnlakeWarning',
        )
    }
  }

  #setTimer(): void {
    this.#cancelTimer?.()
    if (this.#closing) return
    const { runtime } = this.#table.operations
    this.#cancelTimer = runtime.schedule?.(this.#lease ? BUSY_MS : IDLE_MS, () => this.#startRound())
  }

  #now(): number {
    return this.#table.operations.runtime.now()
  }
}
