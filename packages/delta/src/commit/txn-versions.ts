import { type DeltaState, NO_TXN_VERSION } from '../log/state.js'
import type { Txn } from '../protocol/actions.js'

/** Whether firnlake keeps records of its own under this application id, such as how far a vacuum went. */
export function isOwnAppId(appId: string): boolean {
  return appId.startsWith('firnlake.')
}

/**
 * The actions that put each application back to its version in `target`. Our own ids stay, since no restore undoes a
 * vacuum. A version may go down: https://github.com/delta-io/delta/blob/master/PROTOCOL.md#transaction-identifiers
 */
export function restoredTxns(latest: DeltaState, target: DeltaState, nowMs: number): Txn[] {
  return [...new Set([...latest.txns.keys(), ...target.txns.keys()])]
    .filter((appId) => !isOwnAppId(appId) && latest.txnVersion(appId) !== target.txnVersion(appId))
    .map((appId) => ({ appId, version: target.txnVersion(appId) ?? NO_TXN_VERSION, lastUpdated: nowMs }))
}
