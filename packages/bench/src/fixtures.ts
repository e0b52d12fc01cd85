import { setTimeout } from 'node:timers/promises'
import { check, checkPlan } from './checks.js'
import { type EngineName, ROW_ENGINES } from './engine.js'
import { formatNumber } from './figures.js'
import type { Request, Version } from './operations.js'
import type { Scratch } from './scratch.js'
import { type Worker, withWorker } from './worker.js'
import { progress } from './workload.js'

/** A table whose commits each added the same number of files. */
export interface Fixture {
  readonly folder: string
  readonly versions: readonly Version[]
  readonly filesEach: number
  /** False if its files exist only in its manifests. */
  readonly hasData: boolean
}

/** A table of ours with one manifest for each day, whose files exist only there. */
export type DayTable = Request<'createDays'>

// Longer than a tick of the clock that stamps files, by which delta-rs dates its versions.
const CLOCK_TICK_MS = 25

/** Tables to measure on, built off the clock. Workloads share them, and leave their rows as they were. */
export class Fixtures {
  readonly #scratch: Scratch
  readonly #appended = new Map<string, Fixture>()
  readonly #days = new Map<string, DayTable>()

  constructor(scratch: Scratch) {
    this.#scratch = scratch
  }

  /** A table of appends made one after another, so that each has its own entry in the snapshot log. */
  async appended(engine: EngineName, commits: number): Promise<Fixture> {
    const built = this.#appended.get(`${engine} ${commits}`)
    if (built) return built
    progress(`building ${formatNumber(commits)} snapshots with ${engine}`)
    const folder = this.#scratch.folder()
    const file = this.#scratch.events(commits)
    return withWorker(engine, async (worker) => {
      await worker.call('create', { folder, durable: false })
      for (const range of [
        { from: 0, count: 1 },
        { from: 1, count: commits - 1 },
      ]) {
        // Gives the first snapshot a time that finds no other.
        await setTimeout(CLOCK_TICK_MS)
        await worker.call('load', { file, ...range })
        await worker.call('append', {})
      }
      return this.adopt(worker, folder, commits)
    })
  }

  /** Keeps the table that a worker has open and has filled, for `appended` to hand out. */
  async adopt(worker: Worker, folder: string, commits: number): Promise<Fixture> {
    const fixture = {
      folder,
      versions: await checkedVersions(worker, commits, 1),
      filesEach: 1,
      hasData: ROW_ENGINES.includes(worker.engine),
    }
    this.#appended.set(`${worker.engine} ${commits}`, fixture)
    return fixture
  }

  async days(days: number, filesEach: number): Promise<DayTable> {
    const built = this.#days.get(`${days} ${filesEach}`)
    if (built) return built
    progress(`building manifests for ${formatNumber(days)} days`)
    const table = { folder: this.#scratch.folder(), days, filesEach }
    await withWorker('firnlake', (worker) => worker.call('createDays', table))
    this.#days.set(`${days} ${filesEach}`, table)
    return table
  }

  /** A table of ours whose files are only manifest entries, which is all that metadata work sees. */
  entriesOnly(commits: number, filesEach: number): Promise<Fixture> {
    progress(`building manifests for ${formatNumber(commits * filesEach)} files`)
    const folder = this.#scratch.folder()
    return withWorker('firnlake', async (worker) => {
      await worker.call('create', { folder, durable: false })
      await worker.call('appendEntries', { folder, commits, filesEach })
      return {
        folder,
        versions: await checkedVersions(worker, commits, filesEach),
        filesEach,
        hasData: false,
      }
    })
  }
}

async function checkedVersions(worker: Worker, commits: number, filesEach: number): Promise<Version[]> {
  const versions = await worker.call('versions', {})
  check(worker, 'the number of commits', versions.length, commits)
  checkPlan(worker, await worker.call('plan', {}), commits * filesEach)
  return versions
}
