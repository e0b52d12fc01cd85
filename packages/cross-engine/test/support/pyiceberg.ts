import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const peers = process.env.FIRNLAKE_PEERS || fileURLToPath(new URL('../../../../.peers', import.meta.url))
const python = join(peers, 'pyiceberg', 'bin', 'python')
const runner = fileURLToPath(new URL('../../python/run_snippet.py', import.meta.url))

/**
 * Runs the body of a Python function against a warehouse folder, and resolves to what it returns.
 * Python takes over a second to start, so do much in one call.
 *
 * The code can import the modules in `python/`, and has these names:
 * - `catalog`: a PyIceberg catalog on the folder's `catalog.db`, which is created if missing
 * - `args`: the third argument, with each bigint as text
 * - `rows(scan)`: the rows, ordered by `id`, with longs as text and maps as a `Map`
 * - `ids(scan)`: the sorted `id` column
 * - `append(table, records)`: commits dicts, and gives the snapshot id as text
 * - `pa`: pyarrow
 *
 * Decimals, dates, times, UUIDs and unsafe integers come back as text, and bytes as a `Uint8Array`.
 */
export async function pyiceberg(folder, code, args = {}) {
  if (!existsSync(python)) {
    throw new Error(`There is no ${python}. Run scripts/install-peers.sh pyiceberg, or set FIRNLAKE_PEERS.`)
  }
  const output = await new Promise((resolve, reject) => {
    const child = execFile(python, ['-B', runner], { maxBuffer: 2 ** 28 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    )
    // If Python dies before reading, its exit reports more than the broken pipe does.
    child.stdin.on('error', () => {})
    child.stdin.end(JSON.stringify({ folder, code, args: longsAsText(args) }))
  })
  return JSON.parse(output, revive)
}

/** A copy with each bigint as text, for comparing with what `pyiceberg` gives. */
export function longsAsText(value) {
  if (typeof value === 'bigint') return String(value)
  if (Array.isArray(value)) return value.map(longsAsText)
  if (value instanceof Map) return new Map(longsAsText([...value]))
  if (value?.constructor === Object) return Object.fromEntries(longsAsText(Object.entries(value)))
  return value
}

function revive(_key, value) {
  if (value?.$number !== undefined) return Number(value.$number)
  if (value?.$bytes !== undefined) return Uint8Array.from(Buffer.from(value.$bytes, 'hex'))
  if (value?.$map !== undefined) return new Map(value.$map)
  return value
}
