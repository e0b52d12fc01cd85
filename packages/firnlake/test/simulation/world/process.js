import { openSqliteCatalog } from '@firnlake/catalog'
import { faultyDatabase } from './faulty-database.js'
import { faultyStorage } from './faulty-storage.js'
import { preload } from './preload.js'

/** The same in every run, since paths end up in files and change how well they compress. */
const WAREHOUSE = '/simulated'

/**
 * A process with a catalog connection of its own. Once it is killed its code still unwinds, but every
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
  #database
  #announceDeath
  death = new Promise((resolve) => {
    this.#announceDeath = resolve
  })

  constructor(world, name) {
    Object.assign(this, { world, name })
    world.processes.add(this)
  }

  async openCatalog() {
    const { world } = this
    const { Catalog } = await preload()
    const core = await openSqliteCatalog(world.folder, {
      warehouse: WAREHOUSE,
      // No power cut reaches the real catalog file, so flushing it would only cost time.
      durable: false,
      storage: faultyStorage(this),
      runtime: {
        now: () => world.now(),
        sleep: (ms) => this.sleep(ms),
        randomBytes: (length) => world.random.bytes(length),
      },
      wrapDatabase: (database) => {
        this.#database = database
        return faultyDatabase(this, database)
      },
    })
    return new Catalog(core)
  }

  async sleep(ms) {
    this.requireAlive()
    await this.world.scheduler.wait(this, ms)
    this.requireAlive()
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
    // An open transaction is rolled back first, as the system would.
    this.#database?.close()
  }

  requireAlive() {
    if (!this.isAlive) throw new Error(`${this.name} is dead.`)
  }
}
