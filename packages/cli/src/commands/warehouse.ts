import type { RebuildOptions } from '@firnlake/firnlake'
import { withoutSecrets } from '@firnlake/model/storage/location'
import type { Moves } from '@firnlake/model/storage/relocated-storage'
import type { Command } from 'commander'
import { addPair } from '../flags/flag-values.js'
import { answer } from '../output/output.js'
import { countOf, sizeOf } from '../output/terminal.js'
import { catalogLocation, catalogOptions, examples, progressOptions } from '../session/session.js'

/** `firnlake backup`, `relocate`, `rebuild` and `move-catalog` */
export function addWarehouseCommands(program: Command): void {
  program
    .command('backup')
    .description('copy the warehouse as it is at one instant, while writers go on')
    .argument('<folder>', 'an empty folder outside the warehouse')
    .addHelpText('after', examples('backup /backups/monday'))
    .action(async (folder: string, _flags: unknown, command: Command) => {
      const { backupWarehouse } = await import('@firnlake/firnlake')
      const { tables, files, bytes } = await backupWarehouse(
        catalogLocation(command),
        folder,
        progressOptions(),
      )
      await answer(
        command,
        { tables, files, bytes },
        `Backed up ${countOf(tables.length, 'table')} to ${folder}: ${countOf(files, 'file')} (${sizeOf(bytes)}).`,
      )
    })

  program
    .command('relocate')
    .description('make a moved, copied or restored warehouse writable where it is now')
    .option(
      '--map <old=new>',
      'for a folder outside the warehouse that was moved or copied too; may be repeated',
      addPair,
    )
    .option('--allow-missing', 'go on although data files are missing')
    .addHelpText('after', examples('--catalog /backups/monday relocate'))
    .action(async ({ map, allowMissing }: { map?: Moves; allowMissing?: boolean }, command: Command) => {
      const { relocateWarehouse } = await import('@firnlake/firnlake')
      const { from, tables } = await relocateWarehouse(catalogLocation(command), {
        relocate: map,
        allowMissing,
        ...progressOptions(),
      })
      await answer(
        command,
        { from, tables },
        tables.length > 0
          ? `Relocated ${countOf(tables.length, 'table')} from ${from}.`
          : 'No table needed new paths. The warehouse can be written.',
      )
    })

  program
    .command('rebuild')
    .description('make a new catalog.db from the tables in the warehouse folder')
    .option('--dry-run', 'list what would be registered, and change nothing')
    .addHelpText('after', examples('rebuild --dry-run'))
    .action(async (flags: RebuildOptions, command: Command) => {
      const { rebuildCatalog } = await import('@firnlake/firnlake')
      const tables = await rebuildCatalog(catalogLocation(command), { ...flags, ...progressOptions() })
      await answer(command, tables, [
        ...tables.flatMap(({ name, metadataLocation, doubts, dropped }) => [
          dropped
            ? `A dropped table, created as ${name}, is left out${dropped.location ? `. To bring it back, register ${dropped.location}` : ''}`
            : `${name}: ${metadataLocation ?? 'no version can be used, so it is left out'}`,
          ...doubts.map((doubt) => `  Uncertain: ${doubt}`),
        ]),
      ])
    })

  program
    .command('move-catalog')
    .description('move the SQLite catalog into PostgreSQL, and close the SQLite file for good')
    .argument('<url>', 'the database; its password may be in PGPASSWORD')
    .addHelpText('after', examples('move-catalog postgres://lake@db.example.com/lake'))
    .action(async (url: string, _flags: unknown, command: Command) => {
      const { warehouse } = catalogOptions(command)
      const { moveCatalog } = await import('@firnlake/firnlake')
      const { tables } = await moveCatalog(catalogLocation(command), url, { warehouse })
      await answer(
        command,
        { tables },
        `Moved ${countOf(tables.length, 'table')} to ${withoutSecrets(url)}. Pass that database as --catalog from now on.`,
      )
    })
}
