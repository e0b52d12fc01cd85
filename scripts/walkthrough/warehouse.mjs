import { createHash } from 'node:crypto'
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { sqliteDriver } from '../../packages/catalog/dist/sqlite/driver.js'
import { openSqliteCatalog } from '../../packages/catalog/dist/sqlite/open-sqlite-catalog.js'
import { catalogOn } from '../../packages/firnlake/dist/open-catalog.js'
import { LocalStorage } from '../../packages/format/dist/index.js'
import { readAvroRows } from '../../packages/model/dist/avro/avro-rows.js'
import { parseJson } from '../../packages/model/dist/json.js'
import { localPath } from '../../packages/model/dist/storage/location.js'

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{8}([0-9a-f]{4})/g

const isMetadataFile = (path) => path.endsWith('.metadata.json')

async function until(condition) {
  for (const deadline = Date.now() + 60_000; !condition(); await setTimeout(1))
    if (Date.now() > deadline) throw new Error('The two connections did not race.')
}

/** A temporary warehouse in which the page's code has the same outcome on every run, and the means to look into it. */
export class Warehouse {
  /** The table's files when they were last listed. */
  listed = []
  /** The `base` metadata file of the race, and the files that its `loser` and `winner` had ready for their first swap. */
  race = {}
  #folder = realpathSync(mkdtempSync(join(tmpdir(), 'walkthrough-')))
  #timeMs = Date.parse('2024-04-01T09:00:00Z')
  #connections = 0
  #database
  #snapshotNames = new Map()

  nextMinute() {
    this.#timeMs += 60_000 - (this.#timeMs % 60_000)
  }

  /** What the page's code gets in place of the real `openCatalog` and `Date`. */
  standIns() {
    const now = () => this.#timeMs
    return {
      openCatalog: () => this.#connect(),
      Date: class extends Date {
        constructor(time = now()) {
          super(time)
        }
      },
    }
  }

  async #connect() {
    const seed = this.#connections++
    let draws = 0
    const runtime = {
      now: () => this.#timeMs,
      sleep: (ms) => setTimeout(ms),
      randomBytes: (outputLength) =>
        createHash('shake256', { outputLength }).update(`${seed} ${draws++}`).digest(),
    }
    const storage = new LocalStorage({ durable: false })
    // A commit flushes its files just before its swap.
    storage.flush = (files) => this.#beforeSwap(seed === 0 ? 'loser' : 'winner', files)
    const core = await openSqliteCatalog(this.#folder, { storage, runtime, durable: false })
    this.#database ??= new (sqliteDriver())(join(this.#folder, 'catalog.db'), { readonly: true })
    return catalogOn(core)
  }

  /** Once there are two connections, holds the next commit of each until both are ready, and lets the second win. */
  async #beforeSwap(role, files) {
    const { race } = this
    if (this.#connections < 2 || race[role] || !files.some(isMetadataFile)) return
    race.base = this.pointer()
    race[role] = files.filter((path) => !path.endsWith('.pending'))
    await until(() => (role === 'winner' ? race.loser : this.pointer() !== race.base))
    if (role === 'loser') this.#timeMs += 1000
  }

  remove() {
    this.#database?.close()
    rmSync(this.#folder, { recursive: true })
  }

  catalogRow() {
    return this.#database.prepare('SELECT * FROM iceberg_tables').get()
  }

  pointer() {
    return this.catalogRow().metadata_location
  }

  tableFolder() {
    return dirname(dirname(this.pointer()))
  }

  /** The table's files, apart from hidden ones. */
  files() {
    return readdirSync(localPath(this.tableFolder()), { recursive: true })
      .filter((path) => /\.(parquet|avro|json)$/.test(path))
      .map((path) => `${this.tableFolder()}/${path}`)
  }

  read(location) {
    return readFileSync(localPath(location))
  }

  metadata() {
    return parseJson(this.read(this.pointer()).toString())
  }

  currentSnapshot() {
    const { snapshots, 'current-snapshot-id': id } = this.metadata()
    return snapshots.find((snapshot) => snapshot['snapshot-id'] === id)
  }

  /** The records of a manifest list or manifest, as they are stored. */
  async records(path) {
    return [...(await readAvroRows(this.read(path), path)).rows]
  }

  /** Makes paths relative, cuts UUIDs to their last four digits, and names each snapshot by its sequence number. */
  shorten(value) {
    for (const snapshot of this.metadata().snapshots)
      this.#snapshotNames.set(String(snapshot['snapshot-id']), `S${snapshot['sequence-number']}`)
    return String(value)
      .replaceAll(`${this.tableFolder()}/`, '')
      .replace(UUID, '$1')
      .replace(/\d{15,19}/g, (digits) => this.#snapshotNames.get(digits) ?? digits)
  }
}
