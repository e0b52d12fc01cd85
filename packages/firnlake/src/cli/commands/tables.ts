import type { Command } from 'commander'
import { withCatalog } from '../session.js'
import { report } from '../terminal.js'

/** `firnlake tables` */
export function addTablesCommand(program: Command): void {
  program
    .command('tables')
    .description('list the tables of the catalog, or of one namespace')
    .argument('[namespace]')
    .action((namespace: string | undefined, _flags: unknown, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        for (const name of await catalog.listTables(namespace)) await report(name)
      }),
    )
}
