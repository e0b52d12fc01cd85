import { randomFillSync } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { v4 } from 'uuid'

/** The clock and the source of randomness. Passed in everywhere, so that a test can replay a seed. */
export interface Runtime {
  /** Milliseconds since the epoch. */
  now(): number
  sleep(ms: number): Promise<void>
  randomBytes(length: number): Uint8Array
}

let unusedRandom = new Uint8Array(0)

/** The machine's own clock and randomness. */
export const systemRuntime: Runtime = {
  now: () => Date.now(),
  sleep: (ms) => setTimeout(ms),
  randomBytes(length) {
    // A commit asks seven times, and each call to the system costs far more than its bytes.
    if (unusedRandom.length < length) unusedRandom = randomFillSync(new Uint8Array(Math.max(length, 4096)))
    const bytes = unusedRandom.slice(0, length)
    unusedRandom = unusedRandom.subarray(length)
    return bytes
  },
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
