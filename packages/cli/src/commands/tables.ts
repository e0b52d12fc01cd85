import { isS3Location } from '@firnlake/model/storage/location'
import type { Command } from 'commander'
import { parseTableName } from '../engine/internals.js'
import { allNamespaces } from '../output/listings.js'
import { answer } from '../output/output.js'
import { remark } from '../output/terminal.js'
import { catalogOptions, examples, withCatalog } from '../session/session.js'

/** `firnlake tables`, `namespaces`, `register`, `rename` and `drop` */
export function addTableCommands(program: Command): void {
  program
    .command('tables')
    .description('list the tables of the catalog, or of one namespace')
    .argument('[namespace]')
    .addHelpText('after', examples('tables', 'tables db --json'))
    .action((namespace: string | undefined, _flags: unknown, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        const names = await catalog.listTables(namespace)
        if (names.length === 0 && process.stdout.isTTY) remark('There are no tables yet.')
        await answer(
          command,
          names.map((name) => ({ name, ...parseTableName(name) })),
          names,
        )
      }),
    )

  program
    .command('namespaces')
    .description('list the namespaces of the catalog, or those inside one')
    .argument('[namespace]')
    .addHelpText('after', examples('namespaces', 'sql "CREATE NAMESPACE staging"'))
    .action((parent: string | undefined, _flags: unknown, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        const names = await allNamespaces(catalog, parent)
        await answer(
          command,
          names.map((name) => ({ name })),
          names,
        )
      }),
    )

  program
    .command('register')
    .description('give a name to a table that is on disk already')
    .argument('<table>', 'such as db.events')
    .argument('<location>', "an Iceberg table's current metadata file, or a Delta Lake table's folder")
    .addHelpText('after', examples('register db.events /data/events'))
    .action(async (name: string, location: string, _flags: unknown, command: Command) => {
      const { openTable } = await import('@firnlake/firnlake')
      // Opened first, so that a wrong location leaves no new warehouse behind.
      await openTable(
        location,
        isS3Location(location) ? { properties: catalogOptions(command).properties } : {},
      )
      await withCatalog(command, { create: true }, async (catalog) => {
        const { name: table, format } = await catalog.registerTable(name, location)
        await answer(command, { table, format }, `Registered ${table}.`)
      })
    })

  program
    .command('rename')
    .description("change a table's name; its files stay where they are")
    .argument('<table>', 'such as db.events')
    .argument('<new-name>', 'with its namespace, which must exist')
    .addHelpText('after', examples('rename db.events db.old_events'))
    .action((from: string, to: string, _flags: unknown, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        await catalog.renameTable(from, to)
        await answer(command, { table: to, from }, `Renamed ${from} to ${to}.`)
      }),
    )

  program
    .command('drop')
    .description("remove a table's name from the catalog")
    .argument('<table>', 'such as db.events')
    .option('--purge', 'delete its files too, for good')
    .addHelpText('after', examples('drop db.scratch --purge'))
    .action((table: string, { purge = false }: { purge?: boolean }, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        await catalog.dropTable(table, { purge })
        await answer(
          command,
          { table, purged: purge },
          `Dropped ${table}. Its files ${purge ? 'are deleted' : 'are still on disk'}.`,
        )
      }),
    )
}
