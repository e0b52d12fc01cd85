import type { DeltaLog } from '../log/delta-log.js'
import type { DeltaState } from '../log/state.js'

/** What upkeep has to keep for one consumer. */
export interface ConsumerHold {
  /** The version that it has read up to. The log must be able to give the changes after this one. */
  readonly position: number
  /** The oldest version whose data files it may still read. */
  readonly oldestNeeded: number
}

/** The holds of the consumers that are within their limit. */
export async function consumerHolds(
  _log: DeltaLog,
  _latest: DeltaState,
  _nowMs: number,
): Promise<ConsumerHold[]> {
  return []
}
