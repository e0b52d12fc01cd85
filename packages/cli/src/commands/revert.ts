import type { RevertResult, Table } from '@firnlake/firnlake'
import { hasCode } from '@firnlake/model/errors'
import type { Command } from 'commander'
import { commaList } from '../flags/flag-values.js'
import { type NoteFlags, withNoteFlags } from '../flags/note-flags.js'
import { changeCounts, printDifferences } from '../output/differences.js'
import { EXIT } from '../output/failure.js'
import { answer, wantsJson } from '../output/output.js'
import { commitName, countOf, report } from '../output/terminal.js'
import { examples, interruptSignal, tableCommand } from '../session/session.js'

interface Flags extends NoteFlags {
  readonly dryRun?: boolean
  readonly on?: string[]
  readonly branch?: string
}

/** `firnlake revert` */
export function addRevertCommand(program: Command): void {
  withNoteFlags(
    tableCommand(program, 'revert', 'undo one commit in a new one, and keep the later ones', revert),
  )
    .argument('<commit>', 'a snapshot id or a version, as history shows it')
    .option('--dry-run', 'say what would change, or show the conflicts, and change nothing')
    .option('--on <columns>', "the key; by default the table's identifier fields", commaList)
    .option('--branch <name>', 'instead of main')
    .addHelpText('after', examples('revert db.events 5184430069070270604 --on id --dry-run'))
}

async function revert(table: Table, flags: Flags, command: Command): Promise<void> {
  const id = command.args[1]!
  if (!/^-?\d+$/.test(id))
    command.error('error: the commit is a snapshot id or a version. firnlake history lists them')
  const undone = `${table.format === 'delta' ? 'version' : 'snapshot'} ${id} of ${table.name}`
  const result = await table.revert(id, { ...flags, signal: interruptSignal() }).catch(async (error) => {
    if (hasCode(error, 'REVERT_CONFLICT') && !wantsJson(command))
      await printConflicts(error.details as RevertResult).catch(() => undefined)
    throw error
  })
  const { conflictCount } = result
  // Set first, so that it holds if the reader closes the pipe.
  if (conflictCount > 0) process.exitCode = EXIT.failed
  if (conflictCount > 0 && !wantsJson(command)) await printConflicts(result)
  const json = { table: table.name, dryRun: flags.dryRun ?? false, ...result }
  await answer(command, json, outcomeLines(undone, result))
}

function outcomeLines(undone: string, result: RevertResult): string[] {
  const { committed, conflictCount, insertedRows, updatedRows, deletedRows, version, snapshotId } = result
  if (conflictCount > 0)
    return [
      `Cannot revert ${undone}: later commits have changed ${conflictCount} of the same rows (${result.conflictingCommits.slice(0, 20).join(', ')}).`,
    ]
  if (insertedRows + updatedRows + deletedRows === 0)
    return [
      `There is nothing to revert: ${undone} changed no rows, or only columns that have been dropped since.`,
    ]
  if (!committed) return [`Would revert ${undone}: ${changeCounts(result)}. Nothing was changed.`]
  return [
    `Reverted ${undone} in ${commitName(result)}: ${changeCounts(result)}.`,
    `To undo this, revert ${version ?? snapshotId}`,
  ]
}

async function printConflicts({
  conflicts,
  conflictCount,
}: Pick<RevertResult, 'conflicts' | 'conflictCount'>): Promise<void> {
  const which =
    conflictCount > conflicts.length
      ? `The first ${conflicts.length} of ${countOf(conflictCount, 'later change')}`
      : 'Later changes'
  await report(`${which} to the same rows:`)
  await printDifferences({ format: 'table' }, Object.keys(conflicts[0]!.row), conflicts)
}
