import { Command, CommanderError, Option } from 'commander'
import { addChangesCommand } from './commands/changes.js'
import { addConsumerCommands, addTxnCommands } from './commands/consumers.js'
import { addConvertCommand } from './commands/convert.js'
import { addDescribeCommand } from './commands/describe.js'
import { addDiffCommand } from './commands/diff.js'
import { addEraseCommand } from './commands/erase.js'
import { addExportCommand } from './commands/export.js'
import { addHistoryCommand } from './commands/history.js'
import { addImportCommand } from './commands/import.js'
import { addInspectCommands } from './commands/inspect.js'
import { addMaintenanceCommands } from './commands/maintenance.js'
import { addRefCommands } from './commands/refs.js'
import { addRestoreCommand } from './commands/restore.js'
import { addRevertCommand } from './commands/revert.js'
import { addRollbackCommand } from './commands/rollback.js'
import { addScanCommand } from './commands/scan.js'
import { addServeCommand } from './commands/serve.js'
import { addSqlCommands } from './commands/sql.js'
import { addTableCommands } from './commands/tables.js'
import { addUiCommand } from './commands/ui.js'
import { addWarehouseCommands } from './commands/warehouse.js'
import { addCatalogProperty, atLeastOne, byteCount, wholeNumber } from './flags/flag-values.js'
import { EXIT, failureOf, reportFailure } from './output/failure.js'
import { wantsJson } from './output/output.js'
import { isClosedPipe, remark } from './output/terminal.js'
import { examples } from './session/session.js'

/** The commands, under their headings in the help. */
const GROUPS: Readonly<Record<string, readonly ((program: Command) => void)[]>> = {
  'Rows:': [addSqlCommands, addScanCommand, addChangesCommand, addImportCommand, addExportCommand],
  'Tables:': [addTableCommands, addDescribeCommand, addInspectCommands, addConvertCommand, addUiCommand],
  'History:': [
    addHistoryCommand,
    addDiffCommand,
    addRevertCommand,
    addRollbackCommand,
    addRestoreCommand,
    addRefCommands,
    addEraseCommand,
  ],
  'Streams:': [addConsumerCommands, addTxnCommands],
  'Maintenance:': [addMaintenanceCommands, addWarehouseCommands],
  'Other engines:': [addServeCommand],
}

const EPILOGUE = `
To create or alter a table, or to change its rows, use SQL.
${examples(
  'import db.events events.csv',
  'sql "SELECT country, count(*) FROM db.events GROUP BY country"',
  'sql "ALTER TABLE db.events ADD COLUMN note STRING"',
  'history --help',
)}

The exit status is 0 for success, ${EXIT.failed} for an error, ${EXIT.usage} for wrong usage and ${EXIT.interrupted} after Ctrl-C.`

/** Every command and flag. */
export function createProgram(version: string): Command {
  const program: Command = new Command('firnlake')
    .description('Apache Iceberg and Delta Lake tables on plain files, with a SQLite catalog.')
    .addOption(
      new Option('--catalog <location>', 'a warehouse folder, a SQLite file, postgres://… or https://…')
        .env('FIRNLAKE_CATALOG')
        .default('./warehouse'),
    )
    .addOption(
      new Option('--warehouse <location>', "the folder for new tables, or a REST catalog's warehouse").env(
        'FIRNLAKE_WAREHOUSE',
      ),
    )
    .option(
      '--catalog-property <key=value>',
      'such as s3.endpoint=…; may be repeated',
      (text, earlier?: Record<string, string>) => addCatalogProperty(program, text, earlier),
    )
    .addOption(
      new Option('--memory <size>', "the most memory for SQL's joins and sorts, such as 2GiB")
        .env('FIRNLAKE_MEMORY')
        .argParser((text) => atLeastOne(byteCount(text))),
    )
    .addOption(
      new Option('--threads <count>', 'how many threads SQL works with')
        .env('FIRNLAKE_THREADS')
        .argParser((text) => atLeastOne(wholeNumber(text))),
    )
    .addOption(new Option('--spill-folder <path>', 'for temporary files').env('FIRNLAKE_SPILL_FOLDER'))
    .option('--no-files', 'let SQL read only tables, and no other file')
    .option('--json', 'print the result, or the error, as JSON')
    .version(version)
    .configureHelp({ showGlobalOptions: true, subcommandTerm: termWithoutOptions })
    .configureOutput({ outputError: (text) => reportWrongUsage(text.trimEnd(), wantsJson(program)) })
    .addHelpText('after', EPILOGUE)
    .exitOverride()
  for (const [heading, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(heading)
    for (const add of adders) add(program)
  }
  return program.commandsGroup('Help:').helpCommand(true)
}

/** Runs one command, and sets the exit status. */
export async function runCommandLine(program: Command, args: readonly string[]): Promise<void> {
  try {
    await program.parseAsync(args, { from: 'user' })
  } catch (error) {
    if (isClosedPipe(error)) return
    if (error instanceof CommanderError) {
      if (error.exitCode !== 0) process.exitCode = EXIT.usage
      return
    }
    const failure = failureOf(error)
    if (!failure) throw error
    reportFailure(failure, wantsJson(program))
    process.exitCode = failure.code === 'ABORTED' ? EXIT.interrupted : EXIT.failed
  }
}

function reportWrongUsage(text: string, asJson: boolean): void {
  const message = text.replace(/^error: /, '').replace('\n(', ' (')
  if (asJson) reportFailure({ code: 'USAGE', message, details: {} }, true)
  // Only the line break before a suggestion is kept. Any other was in an argument, and `remark` escapes it.
  else for (const line of text.split(/\n(?=\(Did you mean)/)) remark(line)
}

function termWithoutOptions(command: Command): string {
  return `${command.name()} ${command.usage().replace(/^\[options\] ?/, '')}`.trimEnd()
}
