import type { Format, HistoryEntry, Table } from '@firnlake/firnlake'
import { ERASED_ROWS } from '@firnlake/model/erased-rows'
import { type TimelineCommit, timelineOf } from '@firnlake/ui/timeline/commits'
import type { Command } from 'commander'
import { wholeNumber } from '../flags/flag-values.js'
import { drawGraph } from '../output/graph.js'
import {
  answer,
  type Columns,
  chosenStyle,
  formatOption,
  formulasOption,
  printList,
} from '../output/output.js'
import { alignLines, cut } from '../output/table-layout.js'
import { examples, tableCommand } from '../session/session.js'

/** In the graph a longer message is cut, so that a commit keeps to about one line. */
const MESSAGE_WIDTH = 72

/** The columns of each format's history. `added_rows` and `removed_rows` are other names for two of the `CHANGES`. */
function columnsOf(format: Format, entries: readonly HistoryEntry[]): Columns<HistoryEntry> {
  if (format === 'delta')
    return {
      version: ({ version }) => version,
      committed_at: ({ timestamp }) => timestamp,
      operation: ({ operation }) => operation,
      added_rows: ({ insertedRows }) => insertedRows,
      removed_rows: ({ deletedRows }) => deletedRows,
      parameters: ({ parameters }) => parameters,
    }
  const totals = totalRows(entries)
  return {
    // As text, since most readers of JSON would round a 64-bit number.
    snapshot_id: ({ snapshotId }) => String(snapshotId),
    committed_at: ({ timestamp }) => timestamp,
    operation: ({ operation }) => operation,
    added_rows: ({ insertedRows }) => insertedRows,
    total_rows: ({ snapshotId }) => totals.get(snapshotId) ?? null,
    parent_id: ({ parentId }) => (parentId === null ? null : String(parentId)),
    state: (entry) =>
      entry.isCurrent ? 'current' : entry.isCurrentAncestor ? 'ancestor' : 'not an ancestor',
  }
}

const CHANGES: Columns<HistoryEntry> = {
  inserted_rows: ({ insertedRows }) => insertedRows,
  updated_rows: ({ updatedRows }) => updatedRows,
  deleted_rows: ({ deletedRows }) => deletedRows,
  net_rows: ({ netRows }) => netRows,
  message: ({ message }) => message,
  author: ({ author }) => author,
}

/** Each snapshot's number of rows, where that is known. A summary's own total includes the rows that delete files hide. */
function totalRows(entries: readonly HistoryEntry[]): Map<bigint | null, number> {
  const totals = new Map<bigint | null, number>()
  // An erasure takes rows out of earlier snapshots, whose counts of what they did then no longer add up.
  const lastErasure = entries.findLastIndex(({ summary }) => ERASED_ROWS in summary)
  for (const [at, { snapshotId, parentId, followsThinned, netRows, summary }] of entries.entries()) {
    const before = (followsThinned || at <= lastErasure ? undefined : totals.get(parentId)) ?? Number.NaN
    const hasDeletes = Number(summary['total-delete-files']) > 0
    const total = hasDeletes ? before + (netRows ?? Number.NaN) : Number(summary['total-records'])
    if (!Number.isNaN(total)) totals.set(snapshotId, total)
  }
  return totals
}

/** `firnlake history` */
export function addHistoryCommand(program: Command): void {
  tableCommand(
    program,
    'history',
    "draw a table's commits, with its branches, tags and rollbacks",
    printHistory,
  )
    .option('--limit <commits>', 'only the newest ones', wholeNumber)
    .addOption(formatOption().default(undefined, 'a graph'))
    .addOption(formulasOption())
    .addHelpText('after', examples('history db.events --limit 20', 'history db.events --format csv'))
}

async function printHistory(
  table: Table,
  { limit = Infinity, format }: { readonly limit?: number; readonly format?: string },
  command: Command,
): Promise<void> {
  const commits = await timelineOf(table)
  const first = Math.max(0, commits.length - limit)
  const isJson = chosenStyle(command).format === 'json'
  if (format === undefined && !isJson) return answer(command, {}, graphLines(table, commits, first))

  const refsOf = new Map(commits.map(({ entry, refs }) => [entry, refs.map(({ name }) => name)]))
  const extra: Columns<HistoryEntry> = {
    refs: (entry) => refsOf.get(entry),
    summary: ({ summary }) => summary,
  }
  const entries = [...refsOf.keys()]
  const all = { ...columnsOf(table.format, entries), ...CHANGES, ...(isJson && extra) }
  const { added_rows: _added, removed_rows: _removed, ...forPeople } = all as Columns<HistoryEntry>
  await printList(command, format === 'table' ? forPeople : all, entries.slice(first))
}

/** The lines from commit `first` on. Earlier commits are laid out too, since their branches may run through these lines. */
function graphLines({ name, format }: Table, commits: readonly TimelineCommit[], first: number): string[] {
  if (commits.length === 0) return [`${name} has no snapshot yet.`]
  const time = (moment: Date): string => moment.toISOString().replace(/T(.*)\..*/, ' $1')
  const graph = drawGraph(commits)
  const lines = commits.slice(first).flatMap(({ id, entry, notes, moves }, index) => {
    const { before, line, after } = graph[first + index]!
    return [
      ...(before === undefined ? [] : [[before]]),
      [line, id, time(entry.timestamp), entry.operation ?? '', rowChange(entry), remarks(entry, notes)],
      ...moves.map(({ kind, at, from, to }) => [after, `to ${to}`, time(at), kind, '', `from ${from}`]),
    ]
  })
  const header = ['', format === 'delta' ? 'version' : 'snapshot', 'time (UTC)', 'operation', 'rows']
  return alignLines([header, ...lines], [false, true])
}

/** Such as `+10 ~2 -3`. Of another engine's commit only the net change may be known, or nothing. */
function rowChange({ insertedRows, updatedRows, deletedRows, netRows, summary }: HistoryEntry): string {
  if (ERASED_ROWS in summary) return `erased ${Number(summary[ERASED_ROWS]).toLocaleString('en-US')}`
  const counts = Object.entries({ '+': insertedRows, '~': updatedRows, '-': deletedRows })
  if (counts.every(([, rows]) => rows === null))
    return netRows === null ? '?' : `net ${netRows.toLocaleString('en-US', { signDisplay: 'exceptZero' })}`
  return counts
    .flatMap(([sign, rows]) => (rows === 0 ? [] : sign + (rows?.toLocaleString('en-US') ?? '?')))
    .join(' ')
}

/** A message is quoted, so that it cannot pass for a note such as `current`. */
function remarks({ message, author }: HistoryEntry, notes: readonly string[]): string {
  const said = [message && `"${cut(message, MESSAGE_WIDTH)}"`, author && `by ${cut(author, MESSAGE_WIDTH)}`]
  return [notes.join(', '), said.filter(Boolean).join(' ')].filter(Boolean).join('  ')
}
