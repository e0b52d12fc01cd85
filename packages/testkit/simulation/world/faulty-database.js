import { canonicalLocation } from '@firnlake/model/storage/location'
import { injected } from './faults.js'

/** A process's connection to a catalog file. It also tells the world of each swap that lands. */
export function faultyDatabase(process, file) {
  const { world } = process

  const call = (label, work) =>
    process.call('catalog', label, () => {
      if (process.refusedCalls === 0) return work()
      process.refusedCalls--
      throw injected('CATALOG_FAILED', 'the catalog is still down')
    })

  async function write(work, options) {
    let swap
    const result = await file.write(
      process,
      async (sql) => {
        let movesPointer = false
        const run = (text, ...values) => {
          movesPointer ||= /^(UPDATE|INSERT INTO) iceberg_tables/.test(text)
          return sql.run(text, ...values)
        }
        const value = await work({ ...sql, run })
        swap = movesPointer ? { files: await currentFiles(sql), isAdvisory: options?.advisory } : undefined
        if (swap) process.reach('before swap')
        process.requireAlive()
        return value
      },
      options,
    )
    if (!swap) return result
    world.note(process.name, `SWAP ${world.swaps.push({ ...swap, stamp: world.stamp(process) }) - 1}`)
    process.reach('after swap')
    return result
  }

  async function currentFiles(sql) {
    const rows = await sql.all('SELECT table_name AS name, metadata_location AS location FROM iceberg_tables')
    return Object.fromEntries(
      rows.map(({ name, location }) => [name, world.disk.files.get(canonicalLocation(location))?.bytes]),
    )
  }

  return {
    read: (work) => call('read catalog', () => file.read(work)),
    write: (work, options) => call('write catalog', () => write(work, options)),
  }
}
