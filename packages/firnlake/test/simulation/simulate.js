import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { sql } from '@firnlake/format'
import { FORMATS } from './formats.js'
import { Actor } from './workload/actor.js'
import { Random } from './workload/random.js'
import { drawFaults } from './world/faults.js'
import { preload } from './world/preload.js'
import { SimulatedProcess } from './world/process.js'
import { World } from './world/world.js'

const DAY_MS = 86_400_000
/** SQLite flushes a new file whatever it is told, which a folder in memory makes free. */
const SCRATCH = existsSync('/dev/shm') ? '/dev/shm' : tmpdir()

/** Runs one seed and checks it. A broken promise throws a `Violation`. `trace` is given a line for each event. */
export async function simulate(seed, { format = 'iceberg', trace } = {}) {
  await preload()
  const world = new World(new Random(seed), mkdtempSync(join(SCRATCH, 'firnlake-simulation-')), trace)
  try {
    return await world.scheduler.run(new Simulation(world, FORMATS[format]).run())
  } finally {
    // This ends every process, and with it its connection.
    world.losePower()
    await world.scheduler.run(Promise.resolve())
    rmSync(world.folder, { recursive: true })
  }
}

/** A day or two in the life of a warehouse. A seat holds one process at a time, which plays one role. */
class Simulation {
  #operations = []
  /** The latest process in each seat, with its actor. */
  #seated = new Map()
  #processCount = 0

  /** The true order of commits. */
  #record

  constructor(world, format) {
    Object.assign(this, { world, format })
  }

  async run() {
    const { world, format } = this
    const { random } = world
    this.#record = format.watch(world)
    const founder = await this.#occupant(0, 'writer')
    await format.createTables(founder.actor.client.catalog, random)
    this.#record.start?.()
    await founder.actor.act(0, 'append', 'x')

    world.faults = drawFaults(format.faults, random)
    const roles = ['writer', 'maintainer', 'writer', 'appender', random.pick(format.fifthRoles)]
    if (random.chance(0.25)) roles.push(random.pick(['reader', 'maintainer', 'appender']))
    await Promise.all(roles.map((role, seat) => this.#play(seat, role, 0, random.between(...format.rounds))))

    if (random.chance(0.25)) {
      // Days go by with no call running, so that orphans and snapshots come of age.
      await world.scheduler.wait(this, random.pick([4, 6]) * DAY_MS)
      await Promise.all(
        [...roles, 'janitor'].map((role, seat) => this.#play(seat, role, format.rounds[1], 1)),
      )
    }

    // What is checked is what would survive a power cut.
    Object.assign(world, { faults: [], writesUntilSpace: 0 })
    world.losePower()
    const catalog = await new SimulatedProcess(world, 'checker').openCatalog()
    const replay = await format.checkRun(catalog, this.#record.swaps(), this.#operations)
    return { operations: this.#operations, replay, faults: world.struck, disk: world.disk }
  }

  async #play(seat, role, firstRound, rounds) {
    const { random, scheduler } = this.world
    for (let round = firstRound; round < firstRound + rounds; round++) {
      // Without the wait, tidying would be over before there was anything to tidy.
      await scheduler.wait(this, random.fraction() * (role === 'writer' ? 5 : 30))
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
    const client = { catalog: await process.openCatalog(), sql, now: () => world.now() }
    const journal = { begin: (operation) => this.#begin(process, operation) }
    const { workload } = this.format
    const actor = new Actor({ name: process.name, role, workload, client, random: world.random, journal })
    this.#seated.set(seat, { process, actor })
    return { process, actor }
  }

  #begin(process, operation) {
    const { world } = this
    const { clockJumps } = world
    const entry = { ...operation, start: this.#record.moment(operation.table) }
    this.#operations.push(entry)
    world.note(process.name, `BEGIN ${JSON.stringify(operation)}`)
    return (outcome) => {
      if (!process.isAlive) return
      world.note(process.name, `END ${operation.id} ${outcome.error?.code ?? JSON.stringify(outcome.result)}`)
      Object.assign(entry, outcome, {
        end: this.#record.moment(operation.table),
        metClockJump: world.clockJumps > clockJumps,
      })
    }
  }
}
