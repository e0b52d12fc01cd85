import { linkSync } from 'node:fs'
import { basename, join } from 'node:path'
import { openSqliteCatalog } from '@firnlake/catalog/sqlite/open-sqlite-catalog'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { LocalStorage } from '@firnlake/format'
import { systemRuntime } from '@firnlake/model/runtime'
import { localPath } from '@firnlake/model/storage/location'
import { FORMATS } from '../formats.js'
import { fileJournal } from '../processes/journal-file.js'
import { Random } from '../workload/random.js'
import { Service } from './service.js'

/** How much faster than the real one the processes' shared clock runs. */
const SPEED = 100

/** The file that a worker leaves once it has thinned x. */
export const thinnedMarkIn = (folder) => join(folder, 'thinned')

/** A service on real files. Its client has to be closed. */
export async function openService({ name, role, number, seed, ...settings }) {
  const { format, folder, startMs } = settings
  const runtime = {
    now: () => startMs + (Date.now() - startMs) * SPEED,
    sleep: (ms, signal) => systemRuntime.sleep(ms / SPEED, signal),
    schedule: (ms, callback) => systemRuntime.schedule(ms / SPEED, callback),
    randomBytes: systemRuntime.randomBytes,
  }
  const storage = new LogSavingStorage(join(folder, 'deleted'))
  const catalog = catalogOn(await openSqliteCatalog(folder, { runtime, storage }))
  let record
  const moment = (table) => {
    record ??= new FORMATS[format].RealRecord(folder)
    return record.moment(table)
  }
  const client = {
    ...settings,
    catalog,
    now: runtime.now,
    sleep: runtime.sleep,
    // The parent does the killing. This only leaves the consumer's loop.
    crash() {
      client.feed = undefined
    },
    close: () => catalog.close().finally(() => record?.close?.()),
  }
  const journal = fileJournal(join(folder, `${name}.jsonl`), { moment }, runtime.now)
  return new Service({ name, role, number, client, random: new Random(seed), journal })
}

/** Keeps each commit that thinning deletes from the log of x, since the replay needs them all. */
class LogSavingStorage extends LocalStorage {
  #saved

  constructor(saved) {
    super()
    this.#saved = saved
  }

  delete(location) {
    try {
      if (/\/x-\w+\/_delta_log\/\d+\.json$/.test(location))
        linkSync(localPath(location), join(this.#saved, basename(location)))
    } catch (error) {
      // Another process was first.
      if (!['EEXIST', 'ENOENT'].includes(error.code)) throw error
    }
    return super.delete(location)
  }
}
