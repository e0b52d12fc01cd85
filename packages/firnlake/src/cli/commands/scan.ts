import type { Command } from 'commander'
import { formatOption, type OutputFormat, printRows } from '../output.js'
import { commaList, wholeNumber, withCatalog } from '../session.js'
import { report } from '../terminal.js'

interface Flags {
  readonly where?: string
  readonly select?: string[]
  readonly limit?: number
  readonly snapshot?: string
  readonly ref?: string
  readonly asOf?: string
  readonly count?: boolean
  readonly format: OutputFormat
}

/** `firnlake scan` */
export function addScanCommand(program: Command): void {
  program
    .command('scan')
    .description("print a table's rows, now or at any snapshot")
    .argument('<table>', 'such as db.events')
    .option('--where <filter>', 'a condition in SQL')
    .option('--select <columns>', 'columns, separated by commas', commaList)
    .option('--limit <rows>', 'stop after this many rows', wholeNumber)
    .option('--snapshot <id>', 'read this snapshot')
    .option('--ref <name>', 'read this tag or branch')
    .option('--as-of <time>', 'read the table as it was then; UTC unless the time has a zone')
    .option('--count', 'print only the number of rows')
    .addOption(formatOption())
    .addHelpText(
      'after',
      `\nExample:\n  firnlake scan db.flights --where "origin = 'SFO' AND delay > 60" --limit 10`,
    )
    .action((name: string, { snapshot, count, format, ...flags }: Flags, command: Command) =>
      withCatalog(command, { create: false }, async (catalog) => {
        const table = await catalog.loadTable(name)
        const options = { ...flags, snapshotId: snapshot, timestamps: 'string' } as const
        if (count) return report(String(await table.scan(options).count()))
        const { schema } = await table.scan({ ...options, where: 'false' }).toArrow()
        await printRows(format, schema.names as string[], table.scan(options).rows())
      }),
    )
}
