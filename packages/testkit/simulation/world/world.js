import { CatalogFile } from './catalog-file.js'
import { Disk } from './disk.js'
import { Scheduler } from './scheduler.js'

export const DAY_MS = 86_400_000
/** Longer than any call takes, stalls and all. */
const LONGEST_CALL_MS = 300_000
const EPOCH_MS = Date.UTC(2024, 0, 1)

/** One machine: its clock, its disk and its processes, and a record of all that happens on it. */
export class World {
  scheduler = new Scheduler()
  disk = new Disk(() => (this.caller?.datesFiles ? this.caller.now() : this.now()))
  /** The process whose call to storage is being carried out. */
  caller
  processes = new Set()
  /** The warehouse's own comes first. */
  catalogFiles = []
  /** The faults that may strike now. */
  faults = []
  skewMs = 0
  clockJumps = 0
  /** Whether a clock has gone back, or been ahead of the others, so that recorded times may lie in the future. */
  hasClockErred = false
  writesUntilSpace = 0
  /** No process's timer fires before this much time has elapsed, as on a machine that is asleep. */
  suspendedUntilMs = 0
  #skews = [0]

  /** Each change of pointers in the catalog, with every table's metadata file after it. */
  swaps = []
  /** The name and point of each fault that has struck. */
  struck = []

  /** `layout` is the SQL that makes a catalog's tables. `trace` is given a line for each event. */
  constructor(random, layout, trace) {
    Object.assign(this, { random, layout, trace })
    this.addCatalogFile()
  }

  addCatalogFile(name = 'catalog.db') {
    this.catalogFiles.push(CatalogFile.take(this.layout, name))
    return this.catalogFiles.at(-1)
  }

  now() {
    return EPOCH_MS + Math.floor(this.scheduler.elapsedMs) + this.skewMs
  }

  /** How far the machine's clock has strayed, from its slowest to its fastest. */
  get skewRangeMs() {
    return Math.max(...this.#skews) - Math.min(...this.#skews)
  }

  /**
   * The truth about a change that a process makes now: when, and `by` which operation. `slackMs` is how far apart
   * the clocks that date it and judge its age can honestly be.
   */
  stamp(process) {
    return {
      atMs: this.now() - this.skewMs,
      slackMs: this.skewRangeMs + LONGEST_CALL_MS,
      by: process?.operation,
      isAhead: process?.aheadMs > 0,
      followsWrongClock: this.hasClockErred,
    }
  }

  note(who, what) {
    this.trace?.(`${this.scheduler.elapsedMs.toFixed(2)} ${who} ${what}`)
  }

  /** Mostly quick, but now and then slow enough for whole operations of others to pass. */
  latencyMs() {
    return this.random.fraction() * (this.random.chance(0.02) ? 30 : 0.4)
  }

  /** Gives each fault its chance at a point in a process. */
  tempt(process, point) {
    for (const [name, { at, strike }] of this.faults) {
      if (!(point in at) || !this.random.chance(at[point])) continue
      this.note(process.name, `FAULT ${name}, ${point}`)
      this.struck.push({ name, point })
      strike(this, process)
      return
    }
  }

  setSkew(skewMs) {
    this.hasClockErred ||= skewMs < this.skewMs
    this.skewMs = skewMs
    this.#skews.push(skewMs)
    this.clockJumps++
  }

  losePower() {
    for (const process of this.processes) process.kill()
    this.disk.losePower(this.random)
  }
}
