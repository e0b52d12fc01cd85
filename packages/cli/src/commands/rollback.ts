import type { Command } from 'commander'
import { answer } from '../output/output.js'
import { examples, requireIceberg, withCatalog } from '../session/session.js'

interface Flags {
  readonly snapshot?: string
  readonly before?: string
  readonly setCurrent?: string
}

/** `firnlake rollback` */
export function addRollbackCommand(program: Command): void {
  program
    .command('rollback')
    .description('make an earlier snapshot current, or undo that; no data is rewritten or deleted')
    .argument('<table>', 'such as db.events')
    .option('--snapshot <id>', 'roll back to this ancestor of the current snapshot')
    .option('--before <time>', 'roll back to the last commit before this time; UTC unless it has a zone')
    .option('--set-current <id>', 'move to any snapshot, as when undoing a rollback')
    .addHelpText('after', examples('rollback db.events --before "2024-03-10 10:00:00"'))
    .action((name: string, { snapshot, before, setCurrent }: Flags, command: Command) => {
      if ([snapshot, before, setCurrent].filter((target) => target !== undefined).length !== 1) {
        command.error('error: give one of --snapshot <id>, --before <time> and --set-current <id>')
      }
      return withCatalog(command, { create: false }, async (catalog) => {
        const table = await catalog.loadTable(name)
        requireIceberg(table, 'rollback', 'Use firnlake restore, with --table-version or --as-of')
        const result = await (before !== undefined
          ? table.rollbackToTimestamp(before)
          : snapshot !== undefined
            ? table.rollbackToSnapshot(snapshot)
            : table.setCurrentSnapshot(setCurrent!))
        const { committed, snapshotId, previousSnapshotId } = result
        const lines = [`${table.name} is ${committed ? 'now' : 'already'} at snapshot ${snapshotId}.`]
        if (committed && previousSnapshotId)
          lines.push(`To undo this, run it with --set-current ${previousSnapshotId}`)
        await answer(command, { table: table.name, ...result }, lines)
      })
    })
}
