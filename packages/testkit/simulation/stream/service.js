import { Actor } from '../workload/actor.js'
import { drawArguments } from '../workload/draw.js'
import { LAST_KEY } from '../workload/tables.js'
import { STREAM_FORMATS } from './formats.js'
import { STREAM_PERFORM } from './perform.js'

/** The keys are unique, so that a mirror can go by them. Upserts have the lowest, and each process's appends their own. */
const FIRST_LOADED_KEY = 1000
const KEYS_PER_PROCESS = 100_000

/**
 * A process in the plot `stream`, simulated or real, which plays its role one turn at a time. `number` is unique to it.
 * Besides an actor's, its `client` has the `format`, `graceMs`, `sleep` and `crash`.
 */
export class Service extends Actor {
  #nextKey
  /** The loader's next version. */
  #version

  constructor({ number, ...options }) {
    super({ ...options, workload: { perform: STREAM_PERFORM } })
    this.#nextKey = number * KEYS_PER_PROCESS
  }

  turn() {
    return this[this.role]()
  }

  async close() {
    if (this.client.writer) await this.#do('closeWriter')
  }

  appender() {
    return this.#write({}, () => ({ kind: 'append', rows: this.#newRows() }))
  }

  upserter() {
    const { random } = this
    const row = () => ({ key: random.between(0, LAST_KEY), value: random.between(0, 999) })
    return this.#write({ on: ['key'] }, () => ({ kind: 'upsert', rows: [row()] }))
  }

  /** Copies a source whose batches are numbered. It sends some again, and does not wait for one before the next. */
  async loader() {
    const { random, client } = this
    if (!(await this.#open({}))) return
    this.#version ??= await this.#do('nextVersion')
    if (this.#version === undefined) return
    if (random.chance(0.2)) this.#version = Math.max(0, this.#version - random.between(1, 3))
    const [writes, failed] = [[], []]
    for (let left = random.between(1, 3); left > 0 && failed.length === 0; left--) {
      const version = this.#version++
      const rows = [{ key: FIRST_LOADED_KEY + version, value: version }]
      const write = this.#do('write', { writer: this.name, write: { kind: 'appendOnce', rows, version } })
      writes.push(write.then((result) => result ?? failed.push(version)))
      await client.sleep(random.fraction() * 4)
    }
    await Promise.all(writes)
    this.#version = Math.min(this.#version, ...failed)
  }

  /** Makes the commits that are not a writer's. */
  async curator() {
    const { random, client } = this
    const kind = random.weighted(STREAM_FORMATS[client.format].curation)
    if (kind === 'append') return this.#do(kind, { rows: this.#newRows() })
    if (kind === 'delete' || kind === 'maintainByDefault')
      return this.#do(kind, drawArguments(kind, { random }))
    const snapshotId = await this.#pickKept(random.pick([3, 1000]))
    if (snapshotId) await this.#do(kind, { snapshotId })
  }

  async reader() {
    const { random, client } = this
    if (random.chance(0.2)) return this.#do('read')
    // Thinned stretches lie next to the versions that are kept, and may be as short as a few commits.
    const near = random.pick((await this.#do('history')) ?? [])
    const offsetMs =
      random.between(-1, 1) * Math.ceil(random.fraction() * random.pick([100, 100, 10_000, 1e8]))
    const asOf = Math.min((near?.timestampMs ?? Infinity) + offsetMs, client.now() - 1)
    await this.#do('read', { asOf, nearest: random.chance(0.3) })
  }

  /** Reads the table, or a kept version, and takes most of the grace period over it. */
  async scanner() {
    const { random, client } = this
    const snapshotId = random.chance(0.3) ? await this.#pickKept(1000) : undefined
    await this.#do('read', { snapshotId, pauseMs: (0.3 + random.fraction() / 2) * client.graceMs })
  }

  /** Keeps y in step with x. Resolves to whether it has nothing left to read. */
  async consumer(most = this.random.pick([1, 3, 8])) {
    const { random, client } = this
    if (client.mustStartAgain) await this.#do('startAgain')
    for (let left = most; left > 0; left--) {
      const delivery = await this.#do('deliver')
      if (!delivery) return delivery === null
      const drawn = { byWriter: random.chance(0.5), readsMirror: random.chance(0.25) }
      if (!(await this.#do('apply', { ...delivery, ...drawn }))) return false
      if (random.chance(0.04)) return client.crash('before ack')
      if (!(await this.#do('ack', delivery))) return false
      if (random.chance(0.04)) return client.crash('after ack')
    }
    return false
  }

  /** Writes that are made in one turn of the event loop share a commit. */
  async #write(options, draw) {
    const { random } = this
    if (!(await this.#open(options))) return
    const writes = Array.from({ length: random.pick([1, 1, 3]) }, draw)
    if (random.chance(0.1)) {
      const bad = { kind: 'bad', rows: [...this.#newRows(), { key: null, value: 0 }] }
      writes.splice(random.between(0, writes.length), 0, bad)
    }
    await Promise.all(writes.map((write) => this.#do('write', { writer: this.name, write })))
  }

  async #open(options) {
    const all = { ...options, flushMs: this.random.pick([0, 5]), summary: { 'operation-id': this.name } }
    return this.client.writer ?? this.#do('openWriter', { options: all })
  }

  async #pickKept(latest) {
    return this.random.pick((await this.#do('history'))?.slice(-latest) ?? [])?.snapshotId
  }

  #newRows() {
    return [{ key: this.#nextKey++, value: this.random.between(0, 999) }]
  }

  #do(kind, drawn) {
    return this.perform({ kind, table: 'x', ...drawn })
  }
}
