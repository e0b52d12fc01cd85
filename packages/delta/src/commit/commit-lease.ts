import { asBuffer } from '@firnlake/model/bytes'
import { publish } from '@firnlake/model/diagnostics'
import { unlessMissing } from '@firnlake/model/errors'
import { randomFraction } from '@firnlake/model/runtime'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { rethrowUnlessDraftLost } from '../log/log-cleanup.js'
import { draftPath, type LogPlace, logPath, objectStoreOf, STORED_LEASE_FILE } from '../protocol/log-files.js'

// Under a stream of appends, a write that conflicts could be rerun for ever. So it takes a lease: a hidden file whose
// modification time tells other firnlake writers until when to wait. The lease is only advice. Correctness rests on the
// log alone, and a holder that dies delays the others only until its lease ends. An object store cannot set a file's
// time, so there the file holds it as text.

const LEASE_FILE = '.firnlake-turn'
const MIN_LEASE_MS = 250
const MAX_LEASE_MS = 30_000
const POLL_MS = 5
const STORE_POLL_MS = 200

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
    const untilMs = await leaseEnd(place)
    const leftMs = (untilMs ?? 0) - runtime.now()
    // A longer lease than any that we take comes from a wrong clock.
    if (leftMs <= 0 || leftMs > MAX_LEASE_MS || signal?.aborted) {
      // Left there, a dead holder's lease would cost every later commit a request.
      if (untilMs !== undefined && objectStoreOf(place) && !signal?.aborted)
        await deleteQuietly(storage, [leaseFile(place)])
      const durationMs = runtime.now() - startedMs
      if (hasWaited) publish('firnlake:wait', { table: place.name, reason: 'turn', durationMs })
      return hasWaited
    }
    await runtime.sleep(1 + (objectStoreOf(place) ? STORE_POLL_MS : POLL_MS) * randomFraction(runtime))
  }
}

/** Acquires the lease, for long enough to repeat work that last took `workMs`. */
export async function acquireLease(
  place: LogPlace,
  workMs: number,
  signal: AbortSignal | undefined,
): Promise<CommitLease> {
  const { storage, runtime } = place
  const leaseMs = Math.min(MAX_LEASE_MS, MIN_LEASE_MS + 3 * workMs)
  const untilMs = await (objectStoreOf(place) ? takeInStore : takeOnDisk)(place, leaseMs, signal)
  return {
    lastsFor: (ms) => runtime.now() + ms < untilMs,
    async release() {
      const isStillOurs = (await leaseEnd(place).catch(() => undefined)) === untilMs
      if (isStillOurs) await deleteQuietly(storage, [leaseFile(place)])
    },
  }
}

function leaseFile(place: LogPlace): string {
  return logPath(place, objectStoreOf(place) ? STORED_LEASE_FILE : LEASE_FILE)
}

async function leaseEnd(place: LogPlace): Promise<number | undefined> {
  const [{ storage }, file] = [place, leaseFile(place)]
  if (!objectStoreOf(place)) return (await storage.stat(file).catch(unlessMissing))?.modifiedMs
  const bytes = await storage.read(file).catch(unlessMissing)
  return bytes && (Number(asBuffer(bytes).toString()) || 0)
}

/** Two that take it at once both go ahead, and one of them runs again. */
async function takeInStore(
  place: LogPlace,
  leaseMs: number,
  signal: AbortSignal | undefined,
): Promise<number> {
  await waitForLease(place, signal)
  const untilMs = place.runtime.now() + leaseMs
  await place.storage.write(leaseFile(place), [Buffer.from(String(untilMs))])
  return untilMs
}

async function takeOnDisk(
  place: LogPlace,
  leaseMs: number,
  signal: AbortSignal | undefined,
): Promise<number> {
  const { storage, runtime } = place
  const [draft, file] = [draftPath(place), leaseFile(place)]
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
  return untilMs
}
