import type {
  DiffColumn,
  DiffOptions,
  DiffSummary,
  HistoryEntry,
  Table,
  VersionName,
} from '@firnlake/firnlake'
import { type Command, Option } from 'commander'
import { versionNamed } from '../engine/internals.js'
import { commaList, timeOrAge } from '../flags/flag-values.js'
import { changeCounts, printDifferences } from '../output/differences.js'
import { answer, chosenStyle, formatOption, formulasOption } from '../output/output.js'
import { alignLines } from '../output/table-layout.js'
import { commitName, remark, report } from '../output/terminal.js'
import { examples, interruptSignal, tableCommand } from '../session/session.js'

interface Flags {
  readonly commit?: string
  readonly on?: string[]
  readonly where?: string
  readonly select?: string[]
  readonly summary?: boolean
}

/** The versions to compare, and how to say which they are. */
interface Ends extends Pick<DiffOptions, 'from' | 'to' | 'commit'> {
  readonly title: string
}

/** `firnlake diff` */
export function addDiffCommand(program: Command): void {
  tableCommand(
    program,
    'diff',
    'print the rows in which two versions differ, or that one commit changed',
    printDiff,
  )
    .argument('[from]', 'a snapshot id, a version, a tag, a branch, a time, or an age such as 12h')
    .argument('[to]', 'the same; by default the current version')
    .option('--commit <id>', 'the changes of this snapshot or version; by default the last that changed rows')
    .option('--on <columns>', "the key, to show updates; by default the table's identifier fields", commaList)
    .option('--where <filter>', 'a condition in SQL, for the rows of both versions')
    .option('--select <columns>', 'compare and show only these, separated by commas', commaList)
    .addOption(new Option('--summary', 'count the changes instead').conflicts('format'))
    .addOption(formatOption())
    .addOption(formulasOption())
    .addHelpText(
      'after',
      examples(
        'diff db.events --on id',
        'diff db.events 12h --summary',
        'diff db.events main audit --format csv',
      ),
    )
}

async function printDiff(
  table: Table,
  { commit, summary, ...flags }: Flags,
  command: Command,
): Promise<void> {
  const [style, [, first, last]] = [chosenStyle(command), command.args]
  if (commit !== undefined && first !== undefined) command.error('error: give either versions or --commit')
  const { title, ...ends } = await (first === undefined
    ? endsOfCommit(table, commit)
    : endsNamed(table, first, last))
  const { on, where, select } = flags
  const diff = table.diff({ ...ends, on, where, select, timestamps: 'string', signal: interruptSignal() })
  const columns = await diff.columns()
  const altered = columns.filter(({ change }) => change !== null)
  const heading = [`${table.name}, ${title}`, ...altered.map(columnChange)]
  if (summary) {
    const counts = await diff.summary()
    return answer(command, { table: table.name, ...counts, schemaChanges: altered }, [
      ...heading,
      ...summaryLines(counts),
    ])
  }
  if (style.format === 'table') for (const line of [...heading, '']) await report(line)
  else for (const column of altered) remark(columnChange(column))
  await printDifferences(
    style,
    columns.map(({ name }) => name),
    diff,
  )
}

async function endsNamed(table: Table, first: string, last: string | undefined): Promise<Ends> {
  const named = async (text: string): Promise<VersionName> =>
    /^\d+[smhd]$/.test(text) ? { asOf: timeOrAge(text) } : versionNamed(table, text)
  const to = last === undefined ? undefined : await named(last)
  return { from: await named(first), to, title: `from ${first} to ${last ?? 'now'}` }
}

async function endsOfCommit(table: Table, id: string | undefined): Promise<Ends> {
  const history = await table.history()
  const changesRows = (each: HistoryEntry): boolean =>
    [each.insertedRows, each.updatedRows, each.deletedRows].some((count) => count !== 0)
  const entry = history.findLast((each) =>
    id === undefined
      ? each.isCurrentAncestor && changesRows(each)
      : String(each.version ?? each.snapshotId) === id,
  )
  // The diff itself says what is wrong with an id that history lacks.
  if (!entry && id !== undefined) return { commit: id, title: `commit ${id}` }
  if (!entry) {
    const { version, currentSnapshotId } = await table.describe()
    return { from: version ?? currentSnapshotId, title: 'whose history changes no rows' }
  }
  const { version, snapshotId, parentId, operation, followsThinned } = entry
  const title = `${commitName(entry)} (${operation})`
  if (followsThinned)
    return { from: parentId, to: snapshotId, title: `${title}, with the thinned commits before it` }
  return { commit: version ?? snapshotId, title }
}

function columnChange({ name, type, change, before }: DiffColumn): string {
  if (before) return `The column ${before.name} (${before.type}) became ${name} (${type}).`
  return `The column ${name} (${type}) was ${change}.`
}

function summaryLines(counts: DiffSummary): string[] {
  const { on, insertedRows, deletedRows, changedColumns } = counts
  const byColumn = Object.entries(changedColumns).map(([name, rows]) => [
    '',
    name,
    rows.toLocaleString('en-US'),
  ])
  const mayHideUpdates = on.length === 0 && insertedRows > 0 && deletedRows > 0
  return [
    `${changeCounts(counts)}.`,
    ...(byColumn.length > 0 ? ['Updates by column:', ...alignLines(byColumn, [false, false, true])] : []),
    ...(mayHideUpdates
      ? ['Without a key, an update counts as a delete and an insert. Name one with --on.']
      : []),
  ]
}
