import { sql } from '@firnlake/format'
import { EPILOGUES } from './checks/epilogues.js'
import { invariant } from './checks/invariant.js'
import { FORMATS } from './formats.js'
import { StreamSimulation } from './stream/simulation.js'
import { Actor } from './workload/actor.js'
import { plantForeignFiles } from './workload/foreign-files.js'
import { PLOTS } from './workload/plots.js'
import { Random } from './workload/random.js'
import { drawFaults } from './world/faults.js'
import { preload } from './world/preload.js'
import { SimulatedProcess } from './world/process.js'
import { World } from './world/world.js'

/** The kinds of operation that may be done by a clock that is far ahead. Clean-up is not among them. */
const COMMITS = ['append', 'delete', 'update', 'upsert', 'overwrite', 'transfer', 'setCurrent', 'restore']

/**
 * Runs one seed and checks it. A broken promise throws a `Violation`. `trace` is given a line for each event.
 * `plot` and the names of the `faults` are the seed's to draw, unless given. The plot `stream` is never drawn, and
 * only it has a `script`.
 */
export async function simulate(seed, { format = 'iceberg', trace, plot, faults, script } = {}) {
  const layout = await preload()
  const world = new World(new Random(seed), layout, trace)
  try {
    const run =
      plot === 'stream'
        ? new StreamSimulation(world, format).run({ faults, script })
        : new Simulation(world, FORMATS[format]).run(plot, faults)
    return await world.scheduler.run(run)
  } finally {
    // This ends every process, and with it any open transaction.
    world.losePower()
    await world.scheduler.run(Promise.resolve())
    for (const file of world.catalogFiles) file.release()
  }
}

/** Some days in the life of a warehouse. A seat holds one process at a time, which plays one role. */
class Simulation {
  /** The paths of the files in a table's folder that were not written for that table. */
  foreignFiles = []
  #operations = []
  /** The latest process in each seat, with its actor. */
  #seated = new Map()
  #processCount = 0
  /** Each forced vacuum's process and operation. */
  #forced = []

  /** The true order of commits. */
  #record

  constructor(world, format) {
    Object.assign(this, { world, format })
  }

  async run(plot = this.world.random.pick(Object.keys(PLOTS)), faults) {
    const { world, format } = this
    const { random } = world
    await this.#found(PLOTS[plot].retention?.(format, random))
    world.faults = faults?.map((name) => [name, format.faults[name]]) ?? drawFaults(format.faults, random)
    await PLOTS[plot].play(this)

    // What is checked is what would survive a power cut.
    Object.assign(world, { faults: [], writesUntilSpace: 0 })
    world.losePower()
    const catalog = await new SimulatedProcess(world, 'checker').openCatalog()
    const options = { undoes: random.chance(0.2), slackMs: this.hasMendableTimes && world.stamp().slackMs }
    const replay = await format.checkRun(catalog, this.#record.swaps(), this.#operations, options)
    const epilogue = random.weighted(format.epilogues)
    world.note('checker', `EPILOGUE ${epilogue}`)
    await EPILOGUES[epilogue](this, catalog)
    const gone = this.foreignFiles.filter((path) => !world.disk.files.has(path))
    invariant(gone.length === 0, 'no file that was not written for the table is deleted', gone)

    const story = [`plot: ${plot}`, `epilogue: ${epilogue}`]
    if (this.foreignFiles.length > 0) story.push('with foreign files')
    if (world.catalogFiles.length > 1) story.push('with a second catalog')
    return { operations: this.#operations, replay, faults: world.struck, disk: world.disk, story }
  }

  /** Time travel and expiry have to get over one commit from the future. If clocks err besides, they need only lose nothing. */
  get hasMendableTimes() {
    const errors = this.world.struck.filter(({ name }) => ['clock far ahead', 'clock back'].includes(name))
    return errors.length === 1 || errors.every(({ name }) => name === 'clock back')
  }

  wait(ms) {
    return this.world.scheduler.wait(this, ms)
  }

  /** Has the roles, each in the seat of its index, do as many operations as `roundsOf` gives them. */
  play(roles, firstRound, roundsOf) {
    return Promise.all(roles.map((role, seat) => this.#play(seat, role, firstRound, roundsOf(role))))
  }

  async #found(properties) {
    const { world, format } = this
    const { random } = world
    this.#record = format.watch(world)
    const { actor } = await this.#occupant(0, 'writer')
    const { catalog } = actor.client
    await format.createTables(catalog, random, properties)
    if (random.chance(0.4)) this.foreignFiles = await plantForeignFiles(world, catalog, 'x')
    if (format.sharesTables && random.chance(0.2))
      world.addCatalogFile('second.db').copyFrom(world.catalogFiles[0])
    this.#record.start?.()
    await actor.act(0, 'append', 'x')
  }

  async #play(seat, role, firstRound, rounds) {
    const { random } = this.world
    for (let round = firstRound; round < firstRound + rounds; round++) {
      // Without the wait, tidying would be over before there was anything to tidy.
      await this.wait(random.fraction() * (role === 'writer' ? 5 : 30))
      const { actor, process } = await this.#occupant(seat, role)
      // Appends that one process makes side by side share a swap.
      const calls = role === 'appender' ? random.pick([1, 1, 3]) : 1
      await Promise.race([process.death, Promise.all(Array.from({ length: calls }, () => actor.act(round)))])
    }
  }

  /** Starts a new process if the last one in the seat has died. */
  async #occupant(seat, role) {
    if (this.#seated.get(seat)?.process.isAlive) return this.#seated.get(seat)
    const { world } = this
    const process = new SimulatedProcess(world, `${role}${++this.#processCount}`)
    const catalog = await process.openCatalog(world.catalogFiles[seat % world.catalogFiles.length])
    const client = { catalog, sql, now: () => world.now() }
    const journal = { begin: (operation) => this.#begin(process, role, operation) }
    const { workload } = this.format
    const actor = new Actor({ name: process.name, role, workload, client, random: world.random, journal })
    this.#seated.set(seat, { process, actor })
    return { process, actor }
  }

  #begin(process, role, operation) {
    const { world } = this
    const { clockJumps } = world
    const entry = { ...operation, start: this.#record.moment(operation.table) }
    this.#operations.push(entry)
    process.operation = entry
    world.note(process.name, `BEGIN ${JSON.stringify(operation)}`)
    // An appender's calls overlap, so its clock could not be ahead for just one.
    if (role !== 'appender' && COMMITS.includes(operation.kind)) world.tempt(process, 'before commit')
    if (operation.kind === 'vacuumByForce') this.#forced.push({ process, entry })
    const over = this.#forced.filter((forced) => !forced.process.isAlive || forced.entry.end !== undefined)
    return (outcome) => {
      if (!process.isAlive) return
      world.note(process.name, `END ${operation.id} ${outcome.error?.code ?? JSON.stringify(outcome.result)}`)
      process.aheadMs = 0
      Object.assign(entry, outcome, {
        end: this.#record.moment(operation.table),
        metClockJump: world.clockJumps > clockJumps,
        // After a jump forward, a call that read the clock before it finds commits in its future.
        followsWrongClock: world.hasClockErred || world.clockJumps > clockJumps,
        metForce: this.#forced.some((forced) => forced.entry !== entry && !over.includes(forced)),
      })
    }
  }
}
