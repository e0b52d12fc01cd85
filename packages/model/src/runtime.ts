import { randomFillSync } from 'node:crypto'
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { v4 } from 'uuid'

/** The clock and the source of randomness. Passed in everywhere, so that a test can replay a seed. */
export interface Runtime {
  /** Milliseconds since the epoch. */
  now(): number
  /** A sleep of 0 lasts for one turn of the event loop. One whose signal fires may end early, by resolving. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>
  randomBytes(length: number): Uint8Array
  /** Calls back later, unless the returned function is called first. It keeps no process alive. Without it, only commits start upkeep. */
  schedule?(ms: number, callback: () => void): () => void
}

/** If a commit's time is further ahead than this, some clock is wrong, and we do not wait for it. */
const MAX_CLOCK_WAIT_MS = 100
/** A timer can fire up to a millisecond early. */
const SPARE_TICKS = 3

let unusedRandom = new Uint8Array(0)

/** The machine's own clock and randomness. */
export const systemRuntime: Runtime = {
  now: () => Date.now(),
  sleep: (ms, signal) =>
    ms === 0 ? setImmediate() : sleep(ms, undefined, { signal }).catch(() => undefined),
  schedule(ms, callback) {
    const timer = setTimeout(callback, ms).unref()
    return () => clearTimeout(timer)
  },
  randomBytes(length) {
    // A commit asks seven times, and each call to the system costs far more than its bytes.
    if (unusedRandom.length < length) unusedRandom = randomFillSync(new Uint8Array(Math.max(length, 4096)))
    const bytes = unusedRandom.slice(0, length)
    unusedRandom = unusedRandom.subarray(length)
    return bytes
  },
}

/** Waits until the clock has passed a commit's time, so that `asOf: new Date()` sees the commit, and a rollback to now keeps it. */
export async function waitUntilAfter(runtime: Runtime, timestampMs: number): Promise<void> {
  const leftMs = timestampMs - runtime.now()
  if (leftMs >= MAX_CLOCK_WAIT_MS) return
  for (let ticks = leftMs + SPARE_TICKS; ticks > 0 && runtime.now() <= timestampMs; ticks--)
    await runtime.sleep(1)
}

/** A random UUID, for table identities and file names. */
export function newUuid(runtime: Runtime): string {
  return v4({ random: runtime.randomBytes(16) })
}

/** A random positive 63-bit id. */
export function newSnapshotId(runtime: Runtime): bigint {
  return Buffer.from(runtime.randomBytes(8)).readBigUInt64LE() >> 1n || 1n
}

/** A random number from 0 up to 1, for jitter. */
export function randomFraction(runtime: Runtime): number {
  return runtime.randomBytes(1)[0]! / 256
}

/** How far apart two healthy clocks may be. Iceberg Java lets a table's logs run backwards by as much. */
export const CLOCK_SKEW_MS = 60_000
