import { stringifyJson } from '@firnlake/model/json'
import type { HistoryEntry } from '@firnlake/table/adapter/description'
import { toJsonValue } from '@firnlake/table/scan/json-values'
import type { VersionOptions } from '@firnlake/table/scan/scan-options'
import type { Rows } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'
import { resultRows } from '../execution/results.js'

const TEXT_MAP = { map: ['string', 'string'] } as const
const asJson = (value: unknown): string => stringifyJson(toJsonValue(value))

/** What DESCRIBE HISTORY gives for some commits of a table. */
export function commitRows({ format }: Table, history: readonly HistoryEntry[]): Rows {
  if (format === 'delta')
    return resultRows(history, {
      version: ['long', (each) => each.version],
      timestamp: ['timestamptz', (each) => each.timestamp],
      operation: ['string', (each) => each.operation],
      operation_parameters: [TEXT_MAP, (each) => each.parameters],
      summary: [TEXT_MAP, (each) => each.summary],
    })
  return resultRows(history, {
    snapshot_id: ['long', (each) => each.snapshotId],
    parent_id: ['long', (each) => each.parentId],
    timestamp: ['timestamptz', (each) => each.timestamp],
    operation: ['string', (each) => each.operation],
    is_current: ['boolean', (each) => each.isCurrent],
    is_current_ancestor: ['boolean', (each) => each.isCurrentAncestor],
    summary: [TEXT_MAP, (each) => each.summary],
  })
}

type MetadataTable = (table: Table, at: VersionOptions) => Promise<Rows>

/** What can follow a table's name, as in `db.events.snapshots`. The columns have Spark's names. */
export const METADATA_TABLES: ReadonlyMap<string, MetadataTable> = new Map(
  Object.entries<MetadataTable>({
    snapshots: async (table) =>
      resultRows(await table.inspect.snapshots(), {
        committed_at: ['timestamptz', (each) => each.timestamp],
        snapshot_id: ['long', (each) => each.snapshotId],
        parent_id: ['long', (each) => each.parentId],
        operation: ['string', (each) => each.operation],
        manifest_list: ['string', (each) => each.manifestList],
        summary: [TEXT_MAP, (each) => each.summary],
      }),

    history: async (table) =>
      table.format === 'delta'
        ? commitRows(table, await table.history())
        : resultRows(await table.inspect.history(), {
            made_current_at: ['timestamptz', (each) => each.madeCurrentAt],
            snapshot_id: ['long', (each) => each.snapshotId],
            parent_id: ['long', (each) => each.parentId],
            is_current_ancestor: ['boolean', (each) => each.isCurrentAncestor],
          }),

    refs: async (table) =>
      resultRows(await table.inspect.refs(), {
        name: ['string', (each) => each.name],
        type: ['string', (each) => each.type.toUpperCase()],
        snapshot_id: ['long', (each) => each.snapshotId],
        max_reference_age_in_ms: ['double', (each) => each.maxRefAgeMs],
        min_snapshots_to_keep: ['long', (each) => each.minSnapshotsToKeep],
        max_snapshot_age_in_ms: ['double', (each) => each.maxSnapshotAgeMs],
      }),

    manifests: async (table, at) =>
      resultRows(await table.inspect.manifests(at), {
        content: ['string', (each) => each.content],
        path: ['string', (each) => each.path],
        length: ['long', (each) => each.sizeInBytes],
        partition_spec_id: ['int', (each) => each.specId],
        added_snapshot_id: ['long', (each) => each.addedSnapshotId],
        added_files_count: ['int', (each) => each.addedFiles],
        existing_files_count: ['int', (each) => each.existingFiles],
        deleted_files_count: ['int', (each) => each.deletedFiles],
      }),

    files: async (table, at) =>
      resultRows(await table.inspect.files(at), {
        content: ['string', (each) => each.content],
        file_path: ['string', (each) => each.path],
        file_format: ['string', (each) => each.format],
        spec_id: ['int', (each) => each.specId],
        partition: ['string', (each) => asJson(each.partition)],
        record_count: ['long', (each) => each.recordCount],
        file_size_in_bytes: ['long', (each) => each.sizeInBytes],
        readable_metrics: ['string', (each) => asJson(each.columns)],
      }),

    partitions: async (table, at) =>
      resultRows(await table.inspect.partitions(at), {
        partition: ['string', (each) => asJson(each.partition)],
        spec_id: ['int', (each) => each.specId],
        record_count: ['long', (each) => each.recordCount],
        file_count: ['int', (each) => each.fileCount],
        total_data_file_size_in_bytes: ['long', (each) => each.sizeInBytes],
        delete_record_count: ['long', (each) => each.deleteRecordCount],
        delete_file_count: ['int', (each) => each.deleteFileCount],
      }),
  }),
)
