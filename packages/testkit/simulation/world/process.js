import { SqlCatalog } from '@firnlake/catalog/sql/sql-catalog'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { WAREHOUSE } from './catalog-file.js'
import { faultyDatabase } from './faulty-database.js'
import { faultyStorage } from './faulty-storage.js'

/**
 * A process with a catalog handle of its own. Once it is killed its code still unwinds, but every
 * call that it makes is refused, so it cleans nothing up.
 */
export class SimulatedProcess {
  isAlive = true
  /** Added to its next pause. */
  stallMs = 0
  /** How many more calls the catalog will refuse. */
  refusedCalls = 0
  refusedStorageCalls = 0
  /** Whether the publish under way is sent twice, and so finds its own file in the way. */
  isRequestRepeated = false
  /** How far its clock is ahead of the machine's, and whether that clock also dates the files that it writes. */
  aheadMs = 0
  datesFiles = false
  /** The last that it began. */
  operation
  /** The paths that it has read or measured. */
  seenFiles = new Set()
  #announceDeath
  death = new Promise((resolve) => {
    this.#announceDeath = resolve
  })

  constructor(world, name) {
    Object.assign(this, { world, name })
    world.processes.add(this)
  }

  now() {
    return this.world.now() + this.aheadMs
  }

  async openCatalog(file = this.world.catalogFiles[0]) {
    const { world } = this
    const core = new SqlCatalog({
      database: faultyDatabase(this, file),
      location: file.location,
      files: [file.location],
      hasTypeColumn: true,
      name: 'default',
      warehouse: WAREHOUSE,
      storage: faultyStorage(this),
      runtime: {
        now: () => this.now(),
        // A writer's loop does not expect a sleep to fail, so in a dead process it never ends.
        sleep: (ms, signal) => this.sleep(ms, signal).catch(() => new Promise(() => {})),
        schedule: (ms, callback) => this.#schedule(ms, callback),
        randomBytes: (length) => world.random.bytes(length),
      },
    })
    return catalogOn(core)
  }

  async sleep(ms, signal) {
    this.requireAlive()
    await this.world.scheduler.wait(this, ms, signal)
    this.requireAlive()
  }

  #schedule(ms, callback) {
    const [{ world }, cancelled] = [this, new AbortController()]
    const run = async () => {
      await this.sleep(ms, cancelled.signal)
      await this.sleep(Math.max(0, world.suspendedUntilMs - world.scheduler.elapsedMs), cancelled.signal)
    }
    run().then(
      () => cancelled.signal.aborted || callback(),
      () => undefined,
    )
    return () => cancelled.abort()
  }

  /** Lets the other processes run. */
  pause() {
    const delayMs = this.world.latencyMs() + this.stallMs
    this.stallMs = 0
    return this.sleep(delayMs)
  }

  /** A call to `storage` or the `catalog`: others may run first, and a fault may strike on either side. */
  async call(medium, label, work) {
    await this.pause()
    this.world.note(this.name, label)
    this.reach(`before ${medium}`)
    const result = await work()
    this.reach(`after ${medium}`)
    return result
  }

  reach(point) {
    this.requireAlive()
    this.world.tempt(this, point)
    this.requireAlive()
  }

  kill() {
    if (!this.isAlive) return
    this.isAlive = false
    this.#announceDeath()
    this.world.processes.delete(this)
    this.world.scheduler.interrupt(this)
  }

  requireAlive() {
    if (!this.isAlive) throw new Error(`${this.name} is dead.`)
  }
}
