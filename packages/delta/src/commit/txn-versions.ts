import { type DeltaState, NO_TXN_VERSION } from '../log/state.js'
import type { Txn } from '../protocol/actions.js'

/** Whether an application id is one under which firnlake records what is about the table's files, such as a vacuum. */
export function isOwnAppId(appId: string): boolean {
  return appId.startsWith('firnlake.')
}

/** The actions that give each application the version that it had in `target`. Ours stay: no restore undoes a vacuum. */
export function restoredTxns(latest: DeltaState, target: DeltaState, nowMs: number): Txn[] {
  return [...new Set([...latest.txns.keys(), ...target.txns.keys()])]
    .filter((appId) => !isOwnAppId(appId) && latest.txnVersion(appId) !== target.txnVersion(appId))
    .map((appId) => ({ appId, version: target.txnVersion(appId) ?? NO_TXN_VERSION, lastUpdated: nowMs }))
}
