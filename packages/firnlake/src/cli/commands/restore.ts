import type { Command } from 'commander'
import { type VersionFlags, versionOptions, withCatalog, withVersionFlags } from '../session.js'
import { commitName, report } from '../terminal.js'

/** `firnlake restore` */
export function addRestoreCommand(program: Command): void {
  withVersionFlags(program.command('restore'))
    .description('bring back what a scan with the same flag would read, on either format')
    .argument('<table>', 'such as db.events')
    .addHelpText('after', '\nExample:\n  firnlake restore db.events --table-version 10')
    .action((name: string, flags: VersionFlags, command: Command) => {
      if (Object.keys(flags).length !== 1)
        command.error(
          'error: give one of --snapshot <id>, --table-version <number>, --ref <name> and --as-of <time>',
        )
      return withCatalog(command, { create: false }, async (catalog) => {
        const table = await catalog.loadTable(name)
        const result = await table.restore(versionOptions(flags))
        const { committed, previousVersion, previousSnapshotId } = result
        if (!committed) return report(`${table.name} is that way already, at ${commitName(result)}.`)
        await report(`Restored ${table.name}. It is now at ${commitName(result)}.`)
        const undo =
          previousVersion === undefined
            ? previousSnapshotId && `--snapshot ${previousSnapshotId}`
            : `--table-version ${previousVersion}`
        if (undo) await report(`To undo this, run it with ${undo}`)
      })
    })
}
