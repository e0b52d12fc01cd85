import type { Command } from 'commander'
import { formatOption, type OutputFormat, printRows } from '../output.js'
import { withCatalog } from '../session.js'

const COLUMNS = ['snapshot_id', 'committed_at', 'operation', 'added_rows', 'total_rows', 'parent_id', 'state']

/** `firnlake history` */
export function addHistoryCommand(program: Command): void {
  program
    .command('history')
    .description("list a table's snapshots, oldest first")
    .argument('<table>', 'such as db.events')
    .addOption(formatOption())
    .action((name: string, { format }: { format: OutputFormat }, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        const history = await (await catalog.loadTable(name)).history()
        const count = (text: string | undefined): number | null => (text === undefined ? null : Number(text))
        const rows = history.map((entry) => ({
          // As text, since most readers of JSON would round a 64-bit number.
          snapshot_id: String(entry.snapshotId),
          committed_at: entry.timestamp,
          operation: entry.operation,
          added_rows: count(entry.summary['added-records']),
          total_rows: count(entry.summary['total-records']),
          parent_id: entry.parentId === null ? null : String(entry.parentId),
          state: entry.isCurrent ? 'current' : entry.isCurrentAncestor ? 'ancestor' : 'not an ancestor',
        }))
        await printRows(format, COLUMNS, rows)
      }),
    )
}
