import { Disk } from './disk.js'
import { Scheduler } from './scheduler.js'

const EPOCH_MS = Date.UTC(2024, 0, 1)

/** One machine: its clock, its disk and its processes, and a record of all that happens on it. */
export class World {
  scheduler = new Scheduler()
  disk = new Disk(() => this.now())
  processes = new Set()
  /** The faults that may strike now. */
  faults = []
  skewMs = 0
  clockJumps = 0
  writesUntilSpace = 0

  /** Each change of pointers in the catalog, with every table's metadata file after it. */
  swaps = []
  /** The name and point of each fault that has struck. */
  struck = []

  /** `folder` is a real one, for the catalog file. `trace` is given a line for each event. */
  constructor(random, folder, trace) {
    Object.assign(this, { random, folder, trace })
  }

  now() {
    return EPOCH_MS + Math.floor(this.scheduler.elapsedMs) + this.skewMs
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
    this.skewMs = skewMs
    this.clockJumps++
  }

  losePower() {
    for (const process of this.processes) process.kill()
    this.disk.losePower(this.random)
  }
}
