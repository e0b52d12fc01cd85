import { memoryHistory, type TableHistory, type TableState } from '@firnlake/format/metadata/history'
import type { Snapshot } from '@firnlake/format/metadata/snapshot'
import type { TableMetadata } from '@firnlake/format/metadata/table-metadata'
import { LOG_PROPERTY } from '@firnlake/format/metadata/thinned-history'

/**
 * The history of a version whose metadata file has been deleted, as far as a later version still has it. A snapshot
 * is the same in every version that retains it. What the later version cannot answer raises `failure`.
 */
export async function outlastedHistory(
  own: TableMetadata,
  later: TableState,
  failure: Error,
): Promise<TableHistory> {
  if (later.metadata.tableUuid !== own.tableUuid) throw failure
  const refuse = (): Promise<never> => Promise.reject(failure)
  // Format version 1 has no sequence numbers.
  const wasThere = ({ sequenceNumber, timestampMs }: Snapshot): boolean =>
    sequenceNumber > 0 ? sequenceNumber <= own.lastSequenceNumber : timestampMs <= own.lastUpdatedMs
  const untilThen = (await later.history.log()).filter(({ timestampMs }) => timestampMs <= own.lastUpdatedMs)
  const history = memoryHistory({
    snapshots: (await later.history.snapshots()).filter(wasThere),
    // The next commit may have been made in the same millisecond.
    log: untilThen.slice(
      0,
      untilThen.findLastIndex(({ snapshotId }) => snapshotId === own.currentSnapshotId) + 1,
    ),
    refs: new Map(),
  })
  if (later.metadata.properties[LOG_PROPERTY] === own.properties[LOG_PROPERTY])
    return { ...history, ref: refuse, refs: refuse }
  // This version does not know of the gaps that thinning has made since, so a time in one would give other rows.
  return {
    snapshot: async (snapshotId) => (await history.snapshot(snapshotId)) ?? refuse(),
    ref: refuse,
    refs: refuse,
    snapshots: refuse,
    log: refuse,
    logEntryAt: refuse,
    ancestry: refuse,
    descendsFrom: refuse,
  }
}
