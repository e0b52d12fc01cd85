import type { Command } from 'commander'
import { answer } from '../output/output.js'
import { countOf, sizeOf } from '../output/terminal.js'
import { examples, interruptSignal, withCatalog } from '../session/session.js'

/** `firnlake convert` */
export function addConvertCommand(program: Command): void {
  program
    .command('convert')
    .description("make a table of the other format over a table's files, without copying them")
    .argument('<table>', 'such as db.events')
    .argument('<new-table>', 'such as db.events_delta')
    .option('--location <folder>', 'for the new table, on the same file system')
    .addHelpText('after', examples('convert db.events db.events_delta'))
    .action((from: string, to: string, { location }: { location?: string }, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        const { table, sharedFiles, sharedBytes, leftBehind } = await catalog.convertTable(from, to, {
          location,
          signal: interruptSignal(),
        })
        await answer(
          command,
          { table: table.name, format: table.format, sharedFiles, sharedBytes, leftBehind },
          [
            `Created the ${table.format === 'delta' ? 'Delta Lake' : 'Iceberg'} table ${table.name} from ${from}.`,
            `The two share ${countOf(sharedFiles, 'data file')} (${sizeOf(sharedBytes)}) as hard links, or on S3 as copies. Changing, vacuuming or purging one leaves the other whole.`,
            `Not carried over: ${['the history', ...leftBehind].join(', ')}.`,
          ],
        )
      }),
    )
}
