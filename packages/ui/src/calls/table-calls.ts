import { stampOf } from '../timeline/timelines.js'
import { asOf, type Calls, versionOf } from './call.js'
import { cellOf, columnsOf, pageOf, rowOf, rowsPerPage, streamedPage } from './pages.js'
import { partitionSpeller } from './partition-text.js'

/** What a table holds, and where. */
export const tableCalls: Calls<
  | 'warehouse'
  | 'describe'
  | 'stamp'
  | 'health'
  | 'vacuum'
  | 'rows'
  | 'count'
  | 'partitions'
  | 'manifests'
  | 'files'
> = {
  warehouse: async (_, { catalog, title, canWrite }) => ({
    title,
    canWrite,
    tables: await catalog.listTables(),
  }),
  describe: ({ table }) => table.describe(),
  stamp: ({ table }) => stampOf(table),
  health: ({ table }, { signal }) => table.health({ signal }),
  count: ({ table, at, where }, { signal }) => table.scan({ ...asOf(table, at), where, signal }).count(),

  async vacuum({ table, offset }, { signal }) {
    const plan = await table.vacuum({ dryRun: true, signal })
    const { expiredSnapshots, expiredRefs, deletedBytes, deletedFiles, keptFiles = [] } = plan
    const files = [
      ...deletedFiles.map((file) => ({ file })),
      ...keptFiles.map(({ file, reason }) => ({ file, keptBecause: reason })),
    ]
    return {
      expiredSnapshots: expiredSnapshots.length,
      expiredRefs,
      deletedFiles: deletedFiles.length,
      deletedBytes,
      files: pageOf(files, offset, (file) => file),
    }
  },

  async rows({ table: live, at, where, offset }, { catalog, signal }) {
    // Pinned, or a column could be renamed between reading the names and reading the rows.
    const [table] = await catalog.readView([live])
    const version = at === undefined ? undefined : versionOf(table, at)
    const columns = await columnsOf(table, version)
    const size = rowsPerPage(columns)
    const limit = offset + size + 1
    const rows = table.scan({ ...version, where, limit, timestamps: 'string', signal }).rows()
    return { columns, ...(await streamedPage(rows, offset, (row) => rowOf(columns, row), size)) }
  },

  async partitions({ table, at, offset }, { signal }) {
    const partitionText = await partitionSpeller(table)
    const partitions = (await table.inspect.partitions({ ...asOf(table, at), signal }))
      .map((each) => ({ ...each, partition: partitionText(each.partition) }))
      .sort((a, b) => IN_NATURAL_ORDER.compare(a.partition, b.partition))
    const largestBytes = partitions.reduce((most, { sizeInBytes }) => Math.max(most, sizeInBytes), 0)
    return { ...pageOf(partitions, offset, (each) => each), largestBytes }
  },

  async manifests({ table, at, offset }, { signal }) {
    const manifests = await table.inspect.manifests({ ...asOf(table, at), signal })
    const snapshot = (await table.inspect.snapshots()).find(({ snapshotId, isCurrent }) =>
      at === undefined ? isCurrent : String(snapshotId) === at,
    )
    return {
      ...pageOf(manifests, offset, ({ partitions: _, ...manifest }) => manifest),
      manifestList: snapshot?.manifestList ?? null,
    }
  },

  async files({ table, at, manifest, offset }, { signal }) {
    const partitionText = await partitionSpeller(table)
    const files = await table.inspect.files({ ...asOf(table, at), manifest, signal })
    return pageOf(files, offset, ({ columns, partition, ...file }) => ({
      ...file,
      partition: partitionText(partition),
      statistics: Object.entries(columns).map(([name, { lower, upper, nullCount, sizeInBytes }]) => ({
        cells: [name, lower, upper, nullCount, sizeInBytes].map(cellOf),
      })),
    }))
  },
}

const IN_NATURAL_ORDER = new Intl.Collator('en', { numeric: true })
