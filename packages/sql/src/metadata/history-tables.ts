import type { HistoryEntry } from '@firnlake/table/adapter/description'
import type { Table } from '@firnlake/table/table'
import { type Columns, type Listing, listing } from './listing.js'
import type { MetadataRequest } from './request.js'

const TEXT_MAP = { map: ['string', 'string'] } as const

/** The rows that a commit changed, and what was said of it. They come last, so the other columns keep their places. */
const CHANGE_COLUMNS: Columns<HistoryEntry> = {
  inserted_rows: ['long', (each) => each.insertedRows],
  updated_rows: ['long', (each) => each.updatedRows],
  deleted_rows: ['long', (each) => each.deletedRows],
  net_rows: ['long', (each) => each.netRows],
  message: ['string', (each) => each.message],
  author: ['string', (each) => each.author],
}

/** What DESCRIBE HISTORY gives for a commit of a table. */
export function commitColumns({ format }: Table): Columns<HistoryEntry> {
  if (format === 'delta')
    return {
      version: ['long', (each) => each.version],
      timestamp: ['timestamptz', (each) => each.timestamp],
      operation: ['string', (each) => each.operation],
      operation_parameters: [TEXT_MAP, (each) => each.parameters],
      summary: [TEXT_MAP, (each) => each.summary],
      ...CHANGE_COLUMNS,
    }
  return {
    snapshot_id: ['long', (each) => each.snapshotId],
    parent_id: ['long', (each) => each.parentId],
    timestamp: ['timestamptz', (each) => each.timestamp],
    operation: ['string', (each) => each.operation],
    is_current: ['boolean', (each) => each.isCurrent],
    is_current_ancestor: ['boolean', (each) => each.isCurrentAncestor],
    summary: [TEXT_MAP, (each) => each.summary],
    ...CHANGE_COLUMNS,
  }
}

function listOf<Item>(items: readonly Item[], columns: Columns<Item>): Listing {
  return listing(columns, () => [items])
}

/** `snapshots`. */
export async function snapshotsTable({ table }: MetadataRequest): Promise<Listing> {
  return listOf(await table.inspect.snapshots(), {
    committed_at: ['timestamptz', (each) => each.timestamp],
    snapshot_id: ['long', (each) => each.snapshotId],
    parent_id: ['long', (each) => each.parentId],
    operation: ['string', (each) => each.operation],
    manifest_list: ['string', (each) => each.manifestList],
    summary: [TEXT_MAP, (each) => each.summary],
  })
}

/** `commits`, which is firnlake's own. `snapshots` and Iceberg's `history` keep to Spark's columns. */
export async function commitsTable({ table }: MetadataRequest): Promise<Listing> {
  return listOf(await table.history(), commitColumns(table))
}

/** `history`. */
export async function historyTable(request: MetadataRequest): Promise<Listing> {
  const { table } = request
  if (table.format === 'delta') return commitsTable(request)
  return listOf(await table.inspect.history(), {
    made_current_at: ['timestamptz', (each) => each.madeCurrentAt],
    snapshot_id: ['long', (each) => each.snapshotId],
    parent_id: ['long', (each) => each.parentId],
    is_current_ancestor: ['boolean', (each) => each.isCurrentAncestor],
  })
}

/** `refs`. */
export async function refsTable({ table }: MetadataRequest): Promise<Listing> {
  return listOf(await table.inspect.refs(), {
    name: ['string', (each) => each.name],
    type: ['string', (each) => each.type.toUpperCase()],
    snapshot_id: ['long', (each) => each.snapshotId],
    max_reference_age_in_ms: ['double', (each) => each.maxRefAgeMs],
    min_snapshots_to_keep: ['long', (each) => each.minSnapshotsToKeep],
    max_snapshot_age_in_ms: ['double', (each) => each.maxSnapshotAgeMs],
  })
}
