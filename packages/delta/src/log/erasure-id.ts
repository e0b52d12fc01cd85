import type { Runtime } from '@firnlake/model/runtime'
import { NEVER_EXPIRES_MS, type Txn } from '../protocol/actions.js'
import type { DeltaState } from './state.js'

// An erasure rewrites the log's past between two commits. The first sets this application's `txn` version to an odd
// number, and the second to the even one after it. Whoever finds the number changed drops what it has read of the past.
const ERASURE_APP_ID = 'firnlake.erasure'

/** The start of the name of an erasure's plan, which is in the log's folder until the erasure ends. */
export const PLAN_PREFIX = '_firnlake_erasure_'

/** Changes whenever an erasure begins or ends. 0 if there has been none. */
export function erasureId(state: DeltaState | undefined): number {
  return Number(state?.txnVersion(ERASURE_APP_ID) ?? 0)
}

/** Whether an erasure is under way at this version, or was cut off. */
export function isErasing(state: DeltaState | undefined): boolean {
  return erasureId(state) % 2 === 1
}

/** An id for the next erasure. Its random part tells two rivals' plans apart. */
export function newErasureId(runtime: Runtime, latest: DeltaState): number {
  return erasureId(latest) + 1 + 2 * Buffer.from(runtime.randomBytes(3)).readUIntLE(0, 3)
}

/** The action that sets the id. */
export function erasureTxn(id: number): Txn {
  return { appId: ERASURE_APP_ID, version: BigInt(id), lastUpdated: NEVER_EXPIRES_MS }
}
