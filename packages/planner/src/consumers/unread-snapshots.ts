import type { TableState } from '@firnlake/format/metadata/history'
import { NO_CHANGE, type Operation } from '@firnlake/format/update/operation'

/** For each consumer that is within its limit: the snapshot at its position, and then those it has yet to read, in order. */
export async function unreadSnapshots(_table: TableState, _nowMs: number): Promise<(readonly bigint[])[]> {
  return []
}

/** Lets go of what no consumer needs. Plan it before an expiry. */
export function tidyConsumers(_nowMs: number): Operation {
  return { plan: async () => NO_CHANGE }
}
