import { pyiceberg } from './pyiceberg.js'

/** By table name, its files as `python/raw_files.py` describes them. */
export async function readRawFiles(folder, catalog) {
  const locations = {}
  for (const name of await catalog.listTables()) {
    locations[name] = (await (await catalog.loadTable(name)).describe()).metadataLocation
  }
  return pyiceberg(
    folder,
    `
    from raw_files import read_table
    return {name: read_table(location) for name, location in args.items()}`,
    locations,
  )
}

/** An id as `pyiceberg` gives a bare integer, which is text unless it happens to be small. */
export function rawId(id) {
  return Number.isSafeInteger(Number(id)) ? Number(id) : String(id)
}

export function hex(bytes) {
  return bytes === null ? null : Buffer.from(bytes).toString('hex')
}
