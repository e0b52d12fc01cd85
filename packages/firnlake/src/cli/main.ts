#!/usr/bin/env node
import { createRequire } from 'node:module'
import { FirnlakeError } from '@firnlake/format'
import { Command, CommanderError, Option } from 'commander'
import { addConvertCommand } from './commands/convert.js'
import { addExportCommand } from './commands/export.js'
import { addHistoryCommand } from './commands/history.js'
import { addImportCommand } from './commands/import.js'
import { addMaintenanceCommands } from './commands/maintenance.js'
import { addRestoreCommand } from './commands/restore.js'
import { addRollbackCommand } from './commands/rollback.js'
import { addScanCommand } from './commands/scan.js'
import { addTablesCommand } from './commands/tables.js'
import { addWarehouseCommands } from './commands/warehouse.js'
import { clearProgress, escapeControls } from './terminal.js'

const EXIT = { failed: 1, usage: 2, interrupted: 130 } as const

const { version } = createRequire(import.meta.url)('firnlake/package.json') as { version: string }

const program = new Command('firnlake')
  .description('Apache Iceberg and Delta Lake tables on plain files, with a SQLite catalog.')
  .addOption(
    new Option('--catalog <location>', 'a warehouse folder or SQLite file')
      .env('FIRNLAKE_CATALOG')
      .default('./warehouse'),
  )
  .version(version)
  .configureHelp({ showGlobalOptions: true })
  .exitOverride()

for (const add of [
  addImportCommand,
  addExportCommand,
  addScanCommand,
  addHistoryCommand,
  addRollbackCommand,
  addRestoreCommand,
  addConvertCommand,
  addTablesCommand,
  addMaintenanceCommands,
  addWarehouseCommands,
])
  add(program)

// A reader such as `head` closing the pipe is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
  process.exit(0)
})

try {
  await program.parseAsync()
} catch (error) {
  clearProgress()
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage
  else if (error instanceof FirnlakeError) {
    console.error(`firnlake: ${escapeControls(error.message)} [${error.code}]`)
    process.exitCode = error.code === 'ABORTED' ? EXIT.interrupted : EXIT.failed
  } else throw error
}
