import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { runPeer } from './peer.js'

/**
 * Runs Python with delta-rs, as `runPeer` describes, with these names too:
 * - `DeltaTable`, and `write` for `write_deltalake`
 * - `query(table or folder, sql = "select * from t")`: an Arrow table. Unlike `to_pyarrow_table`, it
 *   applies deletion vectors and column mapping
 * - `folder`: the first argument
 */
export const deltaRs = (folder, code, args) => runPeer('delta-rs', folder, code, args)

/** The path of a table's folder. */
export async function folderOf(table) {
  const { location } = await table.describe()
  return location.startsWith('file:') ? fileURLToPath(location) : location
}

/** Deletes all of a log that is older than its last checkpoint, and gives that version. */
export function keepFromCheckpoint(folder) {
  const log = join(folder, '_delta_log')
  const names = readdirSync(log).filter((name) => /^\d{20}\./.test(name))
  const version = Math.max(
    ...names.filter((name) => name.includes('.checkpoint.')).map((name) => parseInt(name, 10)),
  )
  if (version < 0) throw new Error(`${log} has no checkpoint`)
  for (const name of names) if (parseInt(name, 10) < version) rmSync(join(log, name))
  return version
}
