import { stringifyJson } from '@firnlake/model/json'
import { toJsonValue } from '@firnlake/table/scan/json-values'
import type { VersionOptions } from '@firnlake/table/scan/scan-options'
import { type Rows, rowsOf } from '@firnlake/table/scan/sql-result'
import type { Table } from '@firnlake/table/table'

const TEXT_MAP = { map: ['string', 'string'] } as const
const asJson = (value: unknown): string => stringifyJson(toJsonValue(value))

/** The commits of a table of either format, oldest first. */
export async function commitRows(
  table: Table,
  arrange: <Row>(rows: Row[]) => Row[] = (rows) => rows,
): Promise<Rows> {
  const history = arrange(await table.history())
  if (table.format === 'delta') {
    return rowsOf(
      {
        version: 'long',
        timestamp: 'timestamptz',
        operation: 'string',
        operation_parameters: TEXT_MAP,
        summary: TEXT_MAP,
      },
      history.map(({ version, timestamp, operation, parameters, summary }) => ({
        version,
        timestamp,
        operation,
        operation_parameters: parameters,
        summary,
      })),
    )
  }
  return rowsOf(
    {
      snapshot_id: 'long',
      parent_id: 'long',
      timestamp: 'timestamptz',
      operation: 'string',
      is_current: 'boolean',
      is_current_ancestor: 'boolean',
      summary: TEXT_MAP,
    },
    history.map((entry) => ({
      snapshot_id: entry.snapshotId,
      parent_id: entry.parentId,
      timestamp: entry.timestamp,
      operation: entry.operation,
      is_current: entry.isCurrent,
      is_current_ancestor: entry.isCurrentAncestor,
      summary: entry.summary,
    })),
  )
}

/** What can follow a table's name, as in `db.events.snapshots`. The columns have Spark's names. */
export const METADATA_TABLES: ReadonlyMap<string, (table: Table, at: VersionOptions) => Promise<Rows>> =
  new Map(
    Object.entries({
      snapshots: async (table: Table) =>
        rowsOf(
          {
            committed_at: 'timestamptz',
            snapshot_id: 'long',
            parent_id: 'long',
            operation: 'string',
            manifest_list: 'string',
            summary: TEXT_MAP,
          },
          (await table.inspect.snapshots()).map((each) => ({
            committed_at: each.timestamp,
            snapshot_id: each.snapshotId,
            parent_id: each.parentId,
            operation: each.operation,
            manifest_list: each.manifestList,
            summary: each.summary,
          })),
        ),

      history: async (table: Table) =>
        table.format === 'delta'
          ? commitRows(table)
          : rowsOf(
              {
                made_current_at: 'timestamptz',
                snapshot_id: 'long',
                parent_id: 'long',
                is_current_ancestor: 'boolean',
              },
              (await table.inspect.history()).map((each) => ({
                made_current_at: each.madeCurrentAt,
                snapshot_id: each.snapshotId,
                parent_id: each.parentId,
                is_current_ancestor: each.isCurrentAncestor,
              })),
            ),

      refs: async (table: Table) =>
        rowsOf(
          {
            name: 'string',
            type: 'string',
            snapshot_id: 'long',
            max_reference_age_in_ms: 'double',
            min_snapshots_to_keep: 'long',
            max_snapshot_age_in_ms: 'double',
          },
          (await table.inspect.refs()).map((each) => ({
            name: each.name,
            type: each.type.toUpperCase(),
            snapshot_id: each.snapshotId,
            max_reference_age_in_ms: each.maxRefAgeMs,
            min_snapshots_to_keep: each.minSnapshotsToKeep,
            max_snapshot_age_in_ms: each.maxSnapshotAgeMs,
          })),
        ),

      manifests: async (table: Table, at: VersionOptions) =>
        rowsOf(
          {
            content: 'string',
            path: 'string',
            length: 'long',
            partition_spec_id: 'int',
            added_snapshot_id: 'long',
            added_files_count: 'int',
            existing_files_count: 'int',
            deleted_files_count: 'int',
          },
          (await table.inspect.manifests(at)).map((each) => ({
            content: each.content,
            path: each.path,
            length: each.sizeInBytes,
            partition_spec_id: each.specId,
            added_snapshot_id: each.addedSnapshotId,
            added_files_count: each.addedFiles,
            existing_files_count: each.existingFiles,
            deleted_files_count: each.deletedFiles,
          })),
        ),

      files: async (table: Table, at: VersionOptions) =>
        rowsOf(
          {
            content: 'string',
            file_path: 'string',
            file_format: 'string',
            spec_id: 'int',
            partition: 'string',
            record_count: 'long',
            file_size_in_bytes: 'long',
            readable_metrics: 'string',
          },
          (await table.inspect.files(at)).map((each) => ({
            content: each.content,
            file_path: each.path,
            file_format: each.format,
            spec_id: each.specId,
            partition: asJson(each.partition),
            record_count: each.recordCount,
            file_size_in_bytes: each.sizeInBytes,
            readable_metrics: asJson(each.columns),
          })),
        ),

      partitions: async (table: Table, at: VersionOptions) =>
        rowsOf(
          {
            partition: 'string',
            spec_id: 'int',
            record_count: 'long',
            file_count: 'int',
            total_data_file_size_in_bytes: 'long',
            delete_record_count: 'long',
            delete_file_count: 'int',
          },
          (await table.inspect.partitions(at)).map((each) => ({
            partition: asJson(each.partition),
            spec_id: each.specId,
            record_count: each.recordCount,
            file_count: each.fileCount,
            total_data_file_size_in_bytes: each.sizeInBytes,
            delete_record_count: each.deleteRecordCount,
            delete_file_count: each.deleteFileCount,
          })),
        ),
    }),
  )
