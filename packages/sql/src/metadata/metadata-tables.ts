import { entriesTable, filesTable, partitionsTable } from './file-tables.js'
import { commitsTable, historyTable, refsTable, snapshotsTable } from './history-tables.js'
import type { Listing } from './listing.js'
import { manifestsTable, metadataLogTable } from './manifest-tables.js'
import type { MetadataRequest } from './request.js'

type MetadataTable = (request: MetadataRequest) => Promise<Listing>

/**
 * What can follow a table's name, as in `db.events.snapshots`. But for `commits`, the columns are Spark's:
 * https://iceberg.apache.org/docs/latest/spark-queries/#inspecting-tables
 */
export const METADATA_TABLES: ReadonlyMap<string, MetadataTable> = new Map(
  Object.entries<MetadataTable>({
    snapshots: snapshotsTable,
    history: historyTable,
    commits: commitsTable,
    refs: refsTable,
    metadata_log_entries: metadataLogTable,
    partitions: partitionsTable,
    manifests: (request) => manifestsTable(request, 'snapshot'),
    entries: (request) => entriesTable(request, 'snapshot'),
    files: (request) => filesTable(request, 'snapshot'),
    data_files: (request) => filesTable(request, 'snapshot', 'data'),
    delete_files: (request) => filesTable(request, 'snapshot', 'deletes'),
    all_manifests: (request) => manifestsTable(request, 'all'),
    all_entries: (request) => entriesTable(request, 'all'),
    all_files: (request) => filesTable(request, 'all'),
    all_data_files: (request) => filesTable(request, 'all', 'data'),
    all_delete_files: (request) => filesTable(request, 'all', 'deletes'),
  }),
)
