import type { Command } from 'commander'
import { type NoteFlags, withNoteFlags } from '../flags/note-flags.js'
import { type VersionFlags, versionOptions, withVersionFlags } from '../flags/scan-flags.js'
import { answer } from '../output/output.js'
import { commitName } from '../output/terminal.js'
import { examples, withCatalog } from '../session/session.js'

/** `firnlake restore` */
export function addRestoreCommand(program: Command): void {
  withNoteFlags(withVersionFlags(program.command('restore')))
    .description('bring back what a scan with the same flag would read, on either format')
    .argument('<table>', 'such as db.events')
    .addHelpText('after', examples('restore db.events --table-version 10'))
    .action((name: string, { message, author, ...flags }: VersionFlags & NoteFlags, command: Command) => {
      if (Object.keys(flags).filter((flag) => flag !== 'nearest').length !== 1)
        command.error(
          'error: give one of --snapshot <id>, --table-version <number>, --ref <name> and --as-of <time>',
        )
      return withCatalog(command, { create: false }, async (catalog) => {
        const table = await catalog.loadTable(name)
        const result = await table.restore({ ...versionOptions(flags), message, author })
        const { committed, previousVersion, previousSnapshotId } = result
        const undo =
          previousVersion === undefined
            ? previousSnapshotId && `--snapshot ${previousSnapshotId}`
            : `--table-version ${previousVersion}`
        const lines = committed
          ? [`Restored ${table.name}. It is now at ${commitName(result)}.`]
          : [`${table.name} is that way already, at ${commitName(result)}.`]
        if (committed && undo) lines.push(`To undo this, run it with ${undo}`)
        await answer(command, { table: table.name, ...result }, lines)
      })
    })
}
