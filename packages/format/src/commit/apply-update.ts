import { MAIN_BRANCH } from '../metadata/snapshot.js'
import type { TableMetadata } from '../metadata/table-metadata.js'
import type { Update } from './operation.js'

/** What an update does to the metadata. Its effect on snapshots and refs is `TableDraft`'s to track. */
export function applyToMetadata(metadata: TableMetadata, update: Update): TableMetadata {
  switch (update.action) {
    case 'add-snapshot': {
      const { sequenceNumber, firstRowId, addedRows = 0 } = update.snapshot
      const nextRowId = firstRowId === undefined ? metadata.nextRowId : firstRowId + BigInt(addedRows)
      return { ...metadata, lastSequenceNumber: sequenceNumber, nextRowId }
    }
    case 'set-snapshot-ref':
      return update.name === MAIN_BRANCH
        ? { ...metadata, currentSnapshotId: update.ref.snapshotId }
        : metadata
  }
}
