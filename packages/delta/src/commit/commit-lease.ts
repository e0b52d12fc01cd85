import { unlessMissing } from '@firnlake/model/errors'
import { randomFraction } from '@firnlake/model/runtime'
import { deleteQuietly } from '@firnlake/model/storage/delete-batches'
import { unlessDraftLost } from '../log/log-cleanup.js'
import { draftPath, type LogPlace, logPath } from '../protocol/log-files.js'

// Work that has to be done again could be outdated for ever by a stream of appends. So it asks our other
// writers to hold back, by a hidden file whose modification time says until when. That is only advice:
// correctness rests on the log alone, and a holder that dies delays the others by no more than its lease.

const TURN_FILE = '.firnlake-turn'
const MIN_LEASE_MS = 250
const MAX_LEASE_MS = 30_000
const POLL_MS = 5

/** A turn that has been taken. */
export interface Turn {
  lastsFor(ms: number): boolean
  leave(): Promise<void>
}

/** Waits while another writer has the turn. Returns whether it had to. */
export async function waitForTurn(place: LogPlace, signal: AbortSignal | undefined): Promise<boolean> {
  const { storage, runtime } = place
  for (let hasWaited = false; ; hasWaited = true) {
    const turn = await storage.stat(logPath(place, TURN_FILE)).catch(unlessMissing)
    const leftMs = (turn?.modifiedMs ?? 0) - runtime.now()
    // A longer lease than any that we take comes from a wrong clock.
    if (leftMs <= 0 || leftMs > MAX_LEASE_MS || signal?.aborted) return hasWaited
    await runtime.sleep(1 + POLL_MS * randomFraction(runtime))
  }
}

/** Takes the turn for work that last took this long. */
export async function takeTurn(
  place: LogPlace,
  workMs: number,
  signal: AbortSignal | undefined,
): Promise<Turn> {
  const { storage, runtime } = place
  const [draft, file] = [draftPath(place), logPath(place, TURN_FILE)]
  const leaseMs = Math.min(MAX_LEASE_MS, MIN_LEASE_MS + 3 * workMs)
  let untilMs = 0
  try {
    await storage.write(draft, [])
    for (let isTaken = false; !isTaken; ) {
      const hasWaited = await waitForTurn(place, signal)
      // A file that is in the way, although there was nothing to wait for, has run out.
      const replace = untilMs > 0 && !hasWaited
      untilMs = runtime.now() + leaseMs
      isTaken = await storage.publish(draft, file, { replace, modifiedMs: untilMs }).catch(async (error) => {
        await unlessDraftLost(place, draft, error)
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
    async leave() {
      const isStillOurs = (await storage.stat(file).catch(() => undefined))?.modifiedMs === untilMs
      if (isStillOurs) await deleteQuietly(storage, [file])
    },
  }
}
