import { isJsonObject, type JsonObject } from '@firnlake/model/json'
import { columnsById } from '@firnlake/model/schema/columns'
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
    case 'remove-snapshot-ref':
      return update.name === MAIN_BRANCH ? { ...metadata, currentSnapshotId: undefined } : metadata
    case 'correct-times':
    case 'replace-snapshots':
    case 'remove-snapshots':
    case 'set-statistics':
    case 'remove-statistics':
    case 'set-partition-statistics':
    case 'remove-partition-statistics':
    case 'add-encryption-key':
    case 'remove-encryption-key':
      return metadata
    case 'add-schema': {
      const ids = [...columnsById(update.schema).keys(), update.lastColumnId ?? 0]
      const lastColumnId = ids.reduce((most, id) => Math.max(most, id), metadata.lastColumnId)
      return { ...metadata, schemas: [...metadata.schemas, update.schema], lastColumnId }
    }
    case 'set-current-schema':
      return { ...metadata, currentSchemaId: update.schemaId }
    case 'add-spec': {
      const lastPartitionId = update.spec.fields.reduce(
        (most, { fieldId }) => Math.max(most, fieldId),
        metadata.lastPartitionId,
      )
      return { ...metadata, partitionSpecs: [...metadata.partitionSpecs, update.spec], lastPartitionId }
    }
    case 'set-default-spec':
      return { ...metadata, defaultSpecId: update.specId }
    case 'add-sort-order':
      return { ...metadata, sortOrders: [...metadata.sortOrders, update.order] }
    case 'set-default-sort-order':
      return { ...metadata, defaultSortOrderId: update.orderId }
    case 'set-properties':
      return { ...metadata, properties: { ...metadata.properties, ...update.updates } }
    case 'remove-properties': {
      const kept = Object.entries(metadata.properties).filter(([key]) => !update.removals.includes(key))
      return { ...metadata, properties: Object.fromEntries(kept) }
    }
    case 'upgrade-format-version': {
      const { formatVersion } = update
      return {
        ...metadata,
        formatVersion,
        nextRowId: formatVersion >= 3 ? (metadata.nextRowId ?? 0n) : undefined,
      }
    }
    case 'assign-uuid':
      return { ...metadata, tableUuid: update.uuid }
    case 'set-location':
      return { ...metadata, location: update.location }
    case 'remove-schemas':
      return {
        ...metadata,
        schemas: metadata.schemas.filter(({ schemaId }) => !update.schemaIds.includes(schemaId)),
      }
    case 'remove-partition-specs':
      return {
        ...metadata,
        partitionSpecs: metadata.partitionSpecs.filter(({ specId }) => !update.specIds.includes(specId)),
      }
  }
}

/** What an update does to the lists that we keep for other engines: statistics files and encryption keys. */
export function applyToExtra(extra: JsonObject | undefined, update: Update): JsonObject | undefined {
  const replace = (list: string, key: string, id: bigint | string, ...added: JsonObject[]): JsonObject => {
    const others = [extra?.[list] ?? []]
      .flat()
      .filter((item) => !isJsonObject(item) || String(item[key]) !== String(id))
    return { ...extra, [list]: [...others, ...added] }
  }
  switch (update.action) {
    case 'set-statistics':
      return replace('statistics', 'snapshot-id', update.snapshotId, update.file)
    case 'remove-statistics':
      return replace('statistics', 'snapshot-id', update.snapshotId)
    case 'set-partition-statistics':
      return replace('partition-statistics', 'snapshot-id', update.snapshotId, update.file)
    case 'remove-partition-statistics':
      return replace('partition-statistics', 'snapshot-id', update.snapshotId)
    case 'add-encryption-key':
      return replace('encryption-keys', 'key-id', update.keyId, update.key)
    case 'remove-encryption-key':
      return replace('encryption-keys', 'key-id', update.keyId)
    default:
      return extra
  }
}
