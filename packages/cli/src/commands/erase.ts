import { createInterface } from 'node:readline/promises'
import type { EraseReport, Table } from '@firnlake/firnlake'
import type { Command } from 'commander'
import { type NoteFlags, withNoteFlags } from '../flags/note-flags.js'
import { EXIT } from '../output/failure.js'
import { answer } from '../output/output.js'
import { countOf, remark, sizeOf } from '../output/terminal.js'
import { examples, progressOptions, tableCommand } from '../session/session.js'

const TYPED =
  "The history of your terminal's shell may hold this command, and that of firnlake shell any query for the rows."
const MAX_LISTED = 10

interface Flags extends NoteFlags {
  readonly where: string
  readonly dryRun?: boolean
  readonly yes?: boolean
}

/** `firnlake erase` */
export function addEraseCommand(program: Command): void {
  withNoteFlags(
    tableCommand(program, 'erase', 'remove rows from every file, history included; cannot be undone', erase),
  )
    .requiredOption('--where <filter>', 'a condition in SQL')
    .option('--dry-run', 'say what would be erased, and change nothing')
    .option('-y, --yes', 'do not ask first; needed without a terminal')
    .addHelpText('after', examples('erase db.events --where "user_id = 7" --message "Request 2024-118"'))
}

async function erase(table: Table, { where, dryRun, yes, ...note }: Flags, command: Command): Promise<void> {
  const options = { ...note, ...progressOptions() }
  if (!dryRun && !yes) {
    const preview = await table.erase(where, { ...options, dryRun: true })
    if (!hasWork(preview)) {
      // An earlier erasure may have yet to wipe the catalog. This condition does that, and takes no row unasked.
      const { unreached } = await table.erase('false', options)
      const all = [...new Set([...preview.unreached, ...unreached])]
      return tell(table, { ...preview, dryRun: false, unreached: all }, command)
    }
    const total = await table.scan({ signal: options.signal }).count()
    for (const line of reportLines(table, preview, total)) remark(line)
    if (!process.stdin.isTTY)
      command.error('error: nothing was erased, since there is no terminal to ask on. To go ahead, add --yes')
    const { currentRows, pastRows } = preview
    const question = `Erase ${currentRows.toLocaleString('en-US')} of ${countOf(total, 'row')}, and ${countOf(pastRows, 'other stored row')}, for good? [y/N] `
    if (!(await confirms(question, options.signal))) {
      process.exitCode = EXIT.failed
      return remark('Nothing was erased.')
    }
  }
  const report = await table.erase(where, { ...options, dryRun })
  await tell(
    table,
    report,
    command,
    dryRun ? await table.scan({ signal: options.signal }).count() : undefined,
  )
}

function tell(table: Table, report: EraseReport, command: Command, total?: number): Promise<void> {
  // Set first, so that it holds if the reader closes the pipe.
  if (!report.dryRun && report.keptFiles.length > 0) process.exitCode = EXIT.failed
  return answer(command, { table: table.name, ...report }, reportLines(table, report, total))
}

/** With no row left to find, there may still be files to delete, or bounds and messages in the history. */
function hasWork(report: EraseReport): boolean {
  const { currentRows, pastRows, rewrittenFiles, deletedFiles, rewrittenSnapshots } = report
  return currentRows + pastRows + rewrittenFiles + deletedFiles + rewrittenSnapshots > 0
}

/** Ctrl-C and Ctrl-D mean no. */
async function confirms(question: string, signal: AbortSignal | undefined): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')))
  const typed = await Promise.race([terminal.question(question, { signal }).catch(() => ''), closed])
  terminal.close()
  return /^y(es)?$/i.test(typed.trim())
}

/** With the table's `total` of rows it says how many would stay, which is what gives a mistyped condition away. */
function reportLines({ name, format }: Table, report: EraseReport, total?: number): string[] {
  const { dryRun, currentRows, pastRows, droppedSnapshots: dropped, refs, keptFiles } = report
  const noun = format === 'delta' ? 'version' : 'snapshot'
  const some = (items: readonly unknown[]): string =>
    items.slice(0, MAX_LISTED).join(', ') +
    (items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : '')
  const work = [
    `${dryRun ? 'Would erase' : 'Erased'} ${countOf(currentRows, 'row')} of ${name}, and ${countOf(pastRows, 'other stored row')} in its history or branches.`,
    ...(total === undefined
      ? []
      : [
          `  Rows: ${total.toLocaleString('en-US')} now, ${Math.max(0, total - currentRows).toLocaleString('en-US')} afterwards`,
        ]),
    `  Files: ${report.rewrittenFiles} rewritten, ${report.deletedFiles} deleted (${sizeOf(report.deletedBytes)})`,
    `  History: ${countOf(report.rewrittenSnapshots, noun)} kept without the rows`,
    ...(refs.length > 0 ? [`  Branches and tags with the rows: ${some(refs)}`] : []),
    ...(dropped.length > 0
      ? [`  ${dryRun ? 'Would be lost' : 'Lost'}: ${countOf(dropped.length, noun)} (${some(dropped)})`]
      : []),
  ]
  return [
    ...(hasWork(report) ? work : [`No row of ${name} or its history matches, so there is nothing to erase.`]),
    ...(keptFiles.length > 0
      ? ['The erasure is incomplete. These files may hold the rows, and it may not delete them:']
      : []),
    ...keptFiles.map(({ file, reason }) => `  ${file}: ${reason}`),
    'Out of its reach:',
    ...[...report.unreached, TYPED].map((sentence) => `  ${sentence}`),
  ]
}
