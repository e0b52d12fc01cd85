import type { Command } from 'commander'
import { type ScanFlags, versionOptions, withScanFlags } from '../flags/scan-flags.js'
import { columnsOfScan } from '../output/listings.js'
import { answer, chosenFormat, formatOption, printRows } from '../output/output.js'
import { examples, withCatalog } from '../session/session.js'

interface Flags extends ScanFlags {
  readonly count?: boolean
}

/** `firnlake scan` */
export function addScanCommand(program: Command): void {
  withScanFlags(program.command('scan'))
    .description("print a table's rows, now or at any snapshot or version")
    .argument('<table>', 'such as db.events')
    .option('--count', 'print only the number of rows')
    .addOption(formatOption())
    .addHelpText('after', examples(`scan db.flights --where "origin = 'SFO' AND delay > 60" --limit 10`))
    .action((name: string, { where, select, limit, count, ...flags }: Flags, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        const table = await catalog.loadTable(name)
        const options = { where, select, limit, ...versionOptions(flags), timestamps: 'string' } as const
        if (count) {
          const rows = await table.scan(options).count()
          return answer(command, { count: rows }, String(rows))
        }
        await printRows(
          chosenFormat(command),
          await columnsOfScan(table, options),
          table.scan(options).rows(),
        )
      }),
    )
}
