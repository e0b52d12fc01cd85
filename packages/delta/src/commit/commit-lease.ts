import { publish } from '@firnlake/model/diagnostics'
import { unlessMissing } from '@firnlake/model/errors'
import { randomFraction } from '@firnlake/model/runtime'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { rethrowUnlessDraftLost } from '../log/log-cleanup.js'
import { draftPath, type LogPlace, logPath } from '../protocol/log-files.js'

// Under a stream of appends, a write that conflicts could be rerun for ever. So it takes a lease: a hidden file whose
// modification time tells other firnlake writers until when to wait. The lease is only advice. Correctness rests on the
// log alone, and a holder that dies delays the others only until its lease ends.

const LEASE_FILE = '.firnlake-turn'
const MIN_LEASE_MS = 250
const MAX_LEASE_MS = 30_000
const POLL_MS = 5

/** A lease that this writer holds. */
export interface CommitLease {
  lastsFor(ms: number): boolean
  release(): Promise<void>
}

/** Waits while another writer holds the lease. Returns whether it had to wait. */
export async function waitForLease(place: LogPlace, signal: AbortSignal | undefined): Promise<boolean> {
  const { storage, runtime } = place
  const startedMs = runtime.now()
  for (let hasWaited = false; ; hasWaited = true) {
    const lease = await storage.stat(logPath(place, LEASE_FILE)).catch(unlessMissing)
    const leftMs = (lease?.modifiedMs ?? 0) - runtime.now()
    // A longer lease than any that we take comes from a wrong clock.
    if (leftMs <= 0 || leftMs > MAX_LEASE_MS || signal?.aborted) {
      const durationMs = runtime.now() - startedMs
      if (hasWaited) publish('firnlake:wait', { table: place.name, reason: 'turn', durationMs })
      return hasWaited
    }
    await runtime.sleep(1 + POLL_MS * randomFraction(runtime))
  }
}

/** Acquires the lease, for long enough to repeat work that last took `workMs`. */
export async function acquireLease(
  place: LogPlace,
  workMs: number,
  signal: AbortSignal | undefined,
): Promise<CommitLease> {
  const { storage, runtime } = place
  const [draft, file] = [draftPath(place), logPath(place, LEASE_FILE)]
  const leaseMs = Math.min(MAX_LEASE_MS, MIN_LEASE_MS + 3 * workMs)
  let untilMs = 0
  try {
    await storage.write(draft, [])
    for (let isTaken = false; !isTaken; ) {
      const hasWaited = await waitForLease(place, signal)
      // If a lease file blocked the last try, and yet there was nothing to wait for, that lease has expired.
      const replace = untilMs > 0 && !hasWaited
      untilMs = runtime.now() + leaseMs
      isTaken = await storage.publish(draft, file, { replace, modifiedMs: untilMs }).catch(async (error) => {
        await rethrowUnlessDraftLost(place, draft, error)
        await storage.write(draft, [])
        return false
      })
    }
  } catch (error) {
    await deleteQuietly(storage, [draft])
    throw error
  }
  return {
    lastsFor: (ms) => runtime.now() + ms < untilMs,
    async release() {
      const isStillOurs = (await storage.stat(file).catch(() => undefined))?.modifiedMs === untilMs
      if (isStillOurs) await deleteQuietly(storage, [file])
    },
  }
}
