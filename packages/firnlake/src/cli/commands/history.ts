import type { Command } from 'commander'
import type { HistoryEntry } from '../../description.js'
import type { Format } from '../../table-format.js'
import { formatOption, type OutputFormat, printRows } from '../output.js'
import { withCatalog } from '../session.js'

const count = (text: string | undefined): number | null => (text === undefined ? null : Number(text))

/** The columns of each format's history. */
const COLUMNS: Readonly<Record<Format, Readonly<Record<string, (entry: HistoryEntry) => unknown>>>> = {
  iceberg: {
    // As text, since most readers of JSON would round a 64-bit number.
    snapshot_id: ({ snapshotId }) => String(snapshotId),
    committed_at: ({ timestamp }) => timestamp,
    operation: ({ operation }) => operation,
    added_rows: ({ summary }) => count(summary['added-records']),
    total_rows: ({ summary }) => count(summary['total-records']),
    parent_id: ({ parentId }) => (parentId === null ? null : String(parentId)),
    state: (entry) =>
      entry.isCurrent ? 'current' : entry.isCurrentAncestor ? 'ancestor' : 'not an ancestor',
  },
  delta: {
    version: ({ version }) => version,
    committed_at: ({ timestamp }) => timestamp,
    operation: ({ operation }) => operation,
    added_rows: ({ summary }) => count(summary['added-records']),
    removed_rows: ({ summary }) => count(summary['deleted-records']),
    parameters: ({ parameters }) => parameters,
  },
}

/** `firnlake history` */
export function addHistoryCommand(program: Command): void {
  program
    .command('history')
    .description("list a table's snapshots or versions, oldest first")
    .argument('<table>', 'such as db.events')
    .addOption(formatOption())
    .action((name: string, { format }: { format: OutputFormat }, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        const table = await catalog.loadTable(name)
        const columns = Object.entries(COLUMNS[table.format])
        const rows = (await table.history()).map((entry) =>
          Object.fromEntries(columns.map(([column, read]) => [column, read(entry)])),
        )
        await printRows(
          format,
          columns.map(([column]) => column),
          rows,
        )
      }),
    )
}
