import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { checkVerifies } from '../checks/check-table.js'
import { invariant, must } from '../checks/invariant.js'
import { UNDO } from '../checks/undo.js'
import { FORMATS } from '../formats.js'
import { plantForeignFiles } from '../workload/foreign-files.js'
import { rowsOf, spell } from '../workload/tables.js'
import { drawFaults, INJECTED } from '../world/faults.js'
import { SimulatedProcess } from '../world/process.js'
import { DAY_MS } from '../world/world.js'
import { audit } from './audit.js'
import { checkThinned, checkTidied } from './bounds.js'
import { createStreamTables, STREAM_FORMATS } from './formats.js'
import { checkOutcomes, MIRROR } from './outcomes.js'
import { Service } from './service.js'
import { Timeline } from './timeline.js'

const MINUTE_MS = 60_000
const HOUR_MS = 60 * MINUTE_MS
/** A run makes some twenty times as many calls as one of the other plots, and a writer has to live to do its upkeep. */
const FAULT_RARITY = 8

/** Writers stream into one table for minutes to weeks, beside other commits, readers and a consumer. */
export class StreamSimulation {
  #operations = []
  /** The latest process in each seat, with its service. */
  #seated = new Map()
  #processCount = 0
  #counts = {}
  #upkeepErrors = []
  /** The true order of commits. */
  #record
  #timeline
  #settings
  #script

  constructor(world, format) {
    Object.assign(this, { world, format })
  }

  /**
   * The names of the `faults` are the seed's to draw, unless given. So is each part of the `script`: the number of
   * `spells` of work, the roles of the `writers`, the `turns` that a role takes in a spell, the `pauseMs` after that,
   * whether x `isLeftAlone` in the end, and its `graceMs` and `unmerged`.
   */
  async run({ faults, script = {} }) {
    this.#script = script
    const listeners = Object.entries({
      'firnlake:upkeep': ({ table, task, counts }) => {
        this.world.note('upkeep', `${table} ${task} ${JSON.stringify(counts)}`)
        if (table === 'db.x') this.#count(`upkeep: ${task}`)
      },
      'firnlake:upkeep-error': ({ table, task, error }) => {
        this.world.note('upkeep', `${table} ${task} FAILED ${error.message}`)
        if (!error.message.includes(INJECTED) && !error.message.includes(' is dead.'))
          this.#upkeepErrors.push({ task, error })
      },
    })
    for (const listener of listeners) subscribe(...listener)
    try {
      return await this.#run(faults)
    } finally {
      // Upkeep that is cut off fails, and would warn if nobody listened.
      this.world.losePower()
      await this.world.scheduler.wait(this, 0)
      for (const listener of listeners) unsubscribe(...listener)
    }
  }

  async #run(faultNames) {
    const { world } = this
    const foreignFiles = await this.#found()
    const { faults } = FORMATS[this.format]
    world.faults = faultNames?.map((name) => [name, faults[name]]) ?? drawFaults(faults, world.random)
    world.faults = world.faults.map(([name, fault]) => [name, rarer(fault)])
    await this.#play()

    // What is checked is what would survive a power cut.
    Object.assign(world, { faults: [], writesUntilSpace: 0 })
    world.losePower()
    const table = await this.#audit()
    await checkVerifies(table)
    await this.#undo()
    await this.#catchUp()
    if (this.#script.isLeftAlone ?? world.random.chance(0.4)) await this.#leaveAlone(foreignFiles)
    this.#checkOutcomes((name) => this.#count(name))
    const gone = foreignFiles.filter((path) => !world.disk.files.has(path))
    invariant(gone.length === 0, 'no file that was not written for the table is deleted', gone)
    for (const { task, error } of this.#upkeepErrors) {
      invariant(error.code, 'upkeep fails only with an error of its own', { task, error: error.stack })
      this.#count(`upkeep error: ${task} ${error.code}`)
    }

    const { landings, counts } = this.#timeline
    return {
      operations: this.#operations,
      replay: { landings, counts: { ...counts, ...this.#counts } },
      faults: world.struck,
      disk: world.disk,
      story: ['plot: stream', ...(foreignFiles.length > 0 ? ['with foreign files'] : [])],
    }
  }

  /** Creates the tables, and resolves to the foreign files among x's. */
  async #found() {
    const { world, format } = this
    const { random } = world
    const givenMs = random.pick([undefined, 2 * DAY_MS])
    this.#settings = {
      graceMs: this.#script.graceMs ?? random.pick([5 * MINUTE_MS, HOUR_MS]),
      unmerged: this.#script.unmerged ?? random.pick([2, 2, 1000]),
      retentionMs: givenMs ?? STREAM_FORMATS[format].defaultRetentionDays * DAY_MS,
      properties: FORMATS[format].retention(givenMs),
    }
    this.#record = FORMATS[format].watch(world)
    this.#timeline = new Timeline(format, this.#operations, this.#settings)
    const catalog = await new SimulatedProcess(world, 'founder').openCatalog()
    await createStreamTables(catalog, format, random, this.#settings)
    const foreignFiles = random.chance(0.4) ? await plantForeignFiles(world, catalog, 'x') : []
    this.#record.start?.()
    return foreignFiles
  }

  /** Spells of work, in which everything races, with pauses of seconds to days between them. */
  async #play() {
    const [{ world }, script] = [this, this.#script]
    const { random } = world
    const writers = script.writers ?? [
      'appender',
      random.pick(['upserter', 'loader']),
      random.pick(['upserter', 'loader']),
    ]
    const hasDays = random.chance(0.5)
    const diligence = random.pick([0.3, 0.9])
    const scans = []
    for (let left = script.spells ?? random.between(5, 7); left > 0; left--) {
      const turns = [
        ...writers.map((role) => [role, random.between(2, 8)]),
        ['curator', random.pick([0, 0, 1, 2])],
        ['reader', 5],
        ['consumer', Number(random.chance(diligence))],
      ].map(([role, count]) => [role, script.turns?.[role] ?? count])
      scans.push(this.#take(`scanner ${left}`, 'scanner', 1, 100))
      const paceMs = random.pick([0, 0, 0, 8000])
      await Promise.all(turns.map(([role, count], seat) => this.#take(seat, role, count, paceMs)))
      for (const { process, service } of this.#seated.values())
        if (process.isAlive && random.chance(0.1)) await Promise.race([process.death, service.close()])

      const isLong = hasDays && random.chance(0.3)
      const pauseMs = isLong ? random.pick([1, 4, 9]) * DAY_MS : random.pick([1, 12, 25, 70]) * MINUTE_MS
      await this.#pause(script.pauseMs ?? random.fraction() * pauseMs, isLong || random.chance(0.5))
      if (random.chance(0.25)) await this.#withoutFaults(() => this.#audit(4))
    }
    await Promise.all(scans)
  }

  /** While the machine is suspended, the writers' timers wait, and then fire as the next writes come. */
  #pause(ms, isSuspended) {
    const { world } = this
    if (isSuspended) world.suspendedUntilMs = world.scheduler.elapsedMs + ms
    return world.scheduler.wait(this, ms)
  }

  /** Has a seat take turns, in a new process whenever the last has died. Resolves to the result of the last. */
  async #take(seat, role, turns, paceMs = 0) {
    const { random, scheduler } = this.world
    let result
    for (let left = turns; left > 0; left--) {
      await scheduler.wait(this, random.fraction() * (paceMs + (role === 'curator' ? 60 : 10)))
      if (!this.#seated.get(seat)?.process.isAlive) this.#seated.set(seat, await this.#start(role))
      const { process, service } = this.#seated.get(seat)
      // A process's sleep fails once it is dead.
      const turn = service.turn().catch((error) => (process.isAlive ? Promise.reject(error) : undefined))
      result = await Promise.race([process.death, turn])
    }
    return result
  }

  async #start(role) {
    const { world, format } = this
    const number = ++this.#processCount
    const process = new SimulatedProcess(world, `${role}${number}`)
    const client = {
      ...this.#settings,
      format,
      catalog: await process.openCatalog(),
      now: () => world.now(),
      sleep: (ms, signal) => process.sleep(ms, signal),
      crash: (when) => {
        this.#count(`consumer died ${when}`)
        process.kill()
      },
    }
    const journal = { begin: (operation) => this.#begin(process, operation) }
    const service = new Service({ name: process.name, number, role, client, random: world.random, journal })
    return { process, service }
  }

  #begin(process, operation) {
    if (!process.isAlive) return () => undefined
    const { world } = this
    const { clockJumps } = world
    const entry = { ...operation, start: this.#record.moment('x'), startMs: world.stamp().atMs }
    this.#operations.push(entry)
    world.note(process.name, `BEGIN ${JSON.stringify(operation)}`)
    // A writer's upkeep would go by its clock too, and no clean-up is run by a clock that is days ahead.
    if (['append', 'delete'].includes(operation.kind)) world.tempt(process, 'before commit')
    return (outcome) => {
      if (!process.isAlive) return
      world.note(process.name, `END ${operation.id} ${outcome.error?.code ?? JSON.stringify(outcome.result)}`)
      process.aheadMs = 0
      Object.assign(entry, outcome, {
        end: this.#record.moment('x'),
        endMs: world.stamp().atMs,
        skewMs: world.skewRangeMs,
        metClockJump: world.clockJumps > clockJumps,
        followsFarClock: world.struck.some(({ name }) => name === 'clock far ahead'),
      })
    }
  }

  async #withoutFaults(work) {
    const { world } = this
    const { faults } = world
    world.faults = []
    await work()
    world.faults = faults
  }

  #advance() {
    this.#timeline.advance(this.#record.swaps(), this.#record.moment('x'))
  }

  #checkOutcomes(count = () => undefined) {
    this.#advance()
    checkOutcomes(this.#timeline, this.#settings, count)
  }

  /** Has a new process read x, with about `most` of the versions that it need not keep. Resolves to its handle. */
  async #audit(most = Infinity) {
    const { world } = this
    this.#checkOutcomes()
    const catalog = await new SimulatedProcess(world, 'auditor').openCatalog()
    const table = await must('the table loads', catalog.loadTable('db.x'))
    const { atMs: nowMs, slackMs } = world.stamp()
    const choose = (refs) => refs.filter(() => world.random.chance(most / refs.length))
    const thinned = await audit(table, this.#timeline, { nowMs, slackMs, choose })
    if (thinned.length > 0) await this.#askFor(world.random.pick(thinned))
    return table
  }

  /** Reads a thinned state by its ref and by its time, which a reader's own draws rarely hit. */
  async #askFor({ ref, landedMs }) {
    this.#count('audits that met thinning')
    const { service } = await this.#start('reader')
    const asOf = Math.min(Math.ceil(landedMs), this.world.now() - 1)
    for (const selector of [{ snapshotId: ref }, { asOf }, { asOf, nearest: true }])
      await service.perform({ kind: 'read', table: 'x', ...selector })
  }

  /** Takes x back to what it held before a commit that was not a writer's. */
  async #undo() {
    const { atMs, slackMs } = this.world.stamp()
    const state = this.world.random.pick(this.#timeline.promised(atMs, slackMs).undoes)
    if (!state) return
    const { service } = await this.#start('curator')
    const kind = this.format === 'delta' ? 'restore' : 'setCurrent'
    const result = await service.perform({ kind, table: 'x', snapshotId: state.ref })
    invariant(result, UNDO, this.#operations.at(-1))
    this.#count('undone in the end')
  }

  async #catchUp() {
    for (let left = 100; left > 0 && !(await this.#take('consumer', 'consumer', 1)); left--);
    this.#checkOutcomes()
    const catalog = await new SimulatedProcess(this.world, 'auditor').openCatalog()
    const found = await must(MIRROR, catalog.loadTable('db.y').then(rowsOf))
    const expected = spell(this.#timeline.line.at(-1).contents.rows)
    invariant(found === expected, MIRROR, { found, expected })
  }

  /** Leaves x to a writer that commits now and then, for hours and then for weeks. */
  async #leaveAlone(foreignFiles) {
    const { world } = this
    // Times that a clock ten years ahead wrote may never come of age.
    if (world.struck.some(({ name }) => name === 'clock far ahead')) return
    world.losePower()
    const { service } = await this.#start('appender')
    const [table, startMs] = [await service.client.catalog.loadTable('db.x'), world.stamp().atMs]
    await table.dropConsumer('mirror')
    const writeAfter = async (days) => {
      await this.#pause(days * DAY_MS, true)
      for (let left = 4; left > 0; left--) await service.turn()
      await this.#pause(11 * MINUTE_MS, false)
      this.#advance()
    }
    await writeAfter(0.2)
    await checkThinned(world, table, this.#timeline)
    for (const days of [40, 6, 6]) await writeAfter(days)
    await service.close()
    this.#advance()
    await checkTidied(world, this.#timeline, startMs, foreignFiles)
    this.#count('left alone')
  }

  #count(name) {
    this.#counts[name] = (this.#counts[name] ?? 0) + 1
  }
}

/** Only a curator's few commits can be made by a clock that is far ahead, so that chance stays. */
function rarer({ at, strike }) {
  const chances = Object.entries(at).map(([point, chance]) => [
    point,
    point === 'before commit' ? chance : chance / FAULT_RARITY,
  ])
  return { at: Object.fromEntries(chances), strike }
}
