import type { Moves } from '@firnlake/format'
import type { Command } from 'commander'
import { backupWarehouse } from '../../warehouse/backup.js'
import { type RebuildOptions, rebuildCatalog } from '../../warehouse/rebuild.js'
import { relocateWarehouse } from '../../warehouse/relocate.js'
import { addPair, catalogLocation, watched } from '../session.js'
import { countOf, report, sizeOf } from '../terminal.js'

/** `firnlake backup`, `relocate` and `rebuild` */
export function addWarehouseCommands(program: Command): void {
  program
    .command('backup')
    .description('copy the warehouse as it is at one instant, while writers go on')
    .argument('<folder>', 'an empty folder outside the warehouse')
    .action(async (folder: string, _flags: unknown, command: Command) => {
      const { tables, files, bytes } = await backupWarehouse(catalogLocation(command), folder, watched())
      await report(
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
    .action(async ({ map, allowMissing }: { map?: Moves; allowMissing?: boolean }, command: Command) => {
      const { from, tables } = await relocateWarehouse(catalogLocation(command), {
        relocate: map,
        allowMissing,
        ...watched(),
      })
      await report(
        tables.length > 0
          ? `Relocated ${countOf(tables.length, 'table')} from ${from}.`
          : 'No table needed new paths. The warehouse can be written.',
      )
    })

  program
    .command('rebuild')
    .description('make a new catalog.db from the tables in the warehouse folder')
    .option('--dry-run', 'list what would be registered, and change nothing')
    .action(async (flags: RebuildOptions, command: Command) => {
      for (const { name, metadataLocation, doubts } of await rebuildCatalog(catalogLocation(command), {
        ...flags,
        ...watched(),
      })) {
        await report(`${name}: ${metadataLocation ?? 'no version can be used, so it is left out'}`)
        for (const doubt of doubts) await report(`  Uncertain: ${doubt}`)
      }
      await report(
        'Names come from the folders, so renames and drops are undone. A commit that a crash cut off just before its swap now counts.',
      )
    })
}
