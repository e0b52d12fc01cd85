// What happened to each table's files, in order. A table's moment `n` is the time after its change `n`.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { TABLES } from '../workload/tables.js'

const IN_TABLE = /\/db\/(\w+)-\w+\/(.*)$/
const perTable = (make) => Object.fromEntries(TABLES.map((table) => [table, make(table)]))

/** The record of a simulated disk. Paths are within the table's folder. */
export function watchDisk(world) {
  const changes = perTable(() => [])
  world.disk.onChange = (change) => {
    const [, table, path] = IN_TABLE.exec(change.path)
    // A power cut is nobody's doing.
    const stamp = world.stamp(change.kind === 'lost' ? undefined : world.caller)
    if (!/^_delta_log\/\D/.test(path)) changes[table]?.push({ ...change, path, stamp })
  }
  return {
    moment: (table) => changes[table].length - 1,
    swaps: () => perTable((table) => [...changes[table]]),
  }
}

/** The record of real processes is the log itself, which shows no deletions. */
export class LogFolders {
  /** The replay reads every version afterwards. */
  static properties = { 'delta.enableExpiredLogCleanup': 'false' }
  #logs
  /** The folder that has the commits of x which were deleted from its log, if any can be. */
  #deleted

  constructor(folder) {
    const homes = readdirSync(join(folder, 'db'))
    const homeOf = (table) => homes.find((name) => name.startsWith(`${table}-`))
    this.#logs = perTable((table) => join(folder, 'db', homeOf(table), '_delta_log'))
    this.#deleted = join(folder, 'deleted')
  }

  moment(table) {
    return Number.parseInt(this.#names(this.#logs[table], '.json').at(-1), 10)
  }

  /** The checkpoints come last, so that a moment is a version. */
  swaps() {
    return perTable((table) =>
      this.#files(table).map(([name, file]) => {
        const modifiedMs = Math.floor(statSync(file).mtimeMs)
        return { kind: 'published', path: `_delta_log/${name}`, bytes: readFileSync(file), modifiedMs }
      }),
    )
  }

  /** Each name with its path. */
  #files(table) {
    const log = this.#logs[table]
    const listed = (folder, ending) => this.#names(folder, ending).map((name) => [name, join(folder, name)])
    const deleted = table === 'x' && existsSync(this.#deleted) ? listed(this.#deleted, '.json') : []
    return [...[...new Map([...deleted, ...listed(log, '.json')])].sort(), ...listed(log, '.parquet')]
  }

  #names(folder, ending) {
    return readdirSync(folder)
      .filter((name) => /^\d/.test(name) && name.endsWith(ending))
      .sort()
  }
}
