import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { peerHome } from '@firnlake/testkit/servers/places'

const runner = fileURLToPath(new URL('../../python/run_snippet.py', import.meta.url))

/**
 * Runs the body of a Python function in a peer's environment, and resolves to what it returns.
 * Python is slow to start, so do much in one call.
 *
 * The code can import the modules in `python/`, and has these names besides the peer's own:
 * - `args`: the last argument, with each bigint as text
 * - `rows(source)`: the rows of an Arrow table or a scan, ordered by `id`, with longs as text and maps as a `Map`
 * - `attempt(function)`: its result, or `{ error }` with the message
 * - `pa`: pyarrow
 *
 * Decimals, dates, times, UUIDs and unsafe integers come back as text, and bytes as a `Uint8Array`.
 */
export async function runPeer(peer, folder, code, args = {}) {
  const python = join(peerHome(peer), 'bin', 'python')
  const output = await new Promise((resolve, reject) => {
    // A backtrace from Rust takes seconds to make, and buries the message.
    const env = { ...process.env, RUST_BACKTRACE: '0' }
    const child = execFile(python, ['-B', runner], { env, maxBuffer: 2 ** 28 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    )
    // If Python dies before reading, its exit reports more than the broken pipe does.
    child.stdin.on('error', () => {})
    child.stdin.end(JSON.stringify({ peer, folder, code, args: longsAsText(args) }))
  })
  return JSON.parse(output, revive)
}

/** A copy with each bigint as text, for comparing with what a peer gives. */
export function longsAsText(value) {
  if (typeof value === 'bigint') return String(value)
  if (Array.isArray(value)) return value.map(longsAsText)
  if (value instanceof Map) return new Map(longsAsText([...value]))
  if (value?.constructor === Object) return Object.fromEntries(longsAsText(Object.entries(value)))
  return value
}

export function revive(_key, value) {
  if (value?.$number !== undefined) return Number(value.$number)
  if (value?.$bytes !== undefined) return Uint8Array.from(Buffer.from(value.$bytes, 'hex'))
  if (value?.$map !== undefined) return new Map(value.$map)
  return value
}

/** Rows as sorted text, for comparing ours with a peer's where no column gives them an order. */
export function unordered(rows) {
  const spell = (_key, value) => {
    if (value instanceof Map) return unordered([...value])
    return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value
  }
  return longsAsText(rows)
    .map((row) => JSON.stringify(row, spell))
    .sort()
}
