import { invalidArgument, messageOf } from '@firnlake/model/errors'
import type { FileWriter } from '@firnlake/model/storage/storage'
import type { Catalog } from '@firnlake/table/catalog'
import type { ScanProgress } from '@firnlake/table/scan/scan-options'
import type { Exporter } from '@firnlake/transfer/export/export-rows'
import { EXPORT_FORMATS, type ExportFileOptions, type ExportResult } from '@firnlake/transfer/export/options'
import { type Command, Option } from 'commander'
import { type ScanFlags, versionOptions, withScanFlags } from '../flags/scan-flags.js'
import { answer, wantsJson } from '../output/output.js'
import { clearProgress, countOf, print, remark, showProgress } from '../output/terminal.js'
import { examples, interruptSignal, withCatalog } from '../session/session.js'

interface Flags extends ScanFlags, ExportFileOptions {
  readonly sql?: string
}

const STANDARD_OUTPUT: FileWriter = {
  append: (chunks) => print(Buffer.concat(chunks)),
  close: async () => undefined,
}

const onProgress = ({ filesRead, filesTotal }: ScanProgress): void =>
  showProgress({ step: 'exporting', done: filesRead, total: filesTotal })

/** `firnlake export` */
export function addExportCommand(program: Command): void {
  const sqlOption = new Option('--sql <query>', 'export the rows of a query, and name no table')
  withScanFlags(program.command('export'))
    .description("write a table's rows to a CSV, JSON Lines or Parquet file")
    .usage('[options] <table> <file>')
    .argument('<table>', 'such as db.events')
    .argument('[file]', 'ends in .csv, .jsonl or .parquet, and .gz adds gzip; - is standard output')
    .addOption(sqlOption.conflicts(['where', 'select', 'limit', 'snapshot', 'tableVersion', 'ref', 'asOf']))
    .addOption(new Option('--format <format>', 'whatever the extension says').choices(EXPORT_FORMATS))
    .option('--replace', 'take the place of a file that exists')
    .option('--escape-formulas', "put ' before each cell of CSV that a spreadsheet would run")
    .addHelpText(
      'after',
      examples(
        `export db.flights late.csv --where "delay > 60" --escape-formulas`,
        'export --sql "SELECT origin, count(*) AS n FROM db.flights GROUP BY ALL" origins.parquet',
      ),
    )
    .action(async (name: string, second: string | undefined, flags: Flags, command: Command) => {
      const { sql, where, select, limit } = flags
      if ((sql === undefined) === (second === undefined))
        command.error('error: give a table and a file, or --sql and a file')
      const [file, signal] = [second ?? name, interruptSignal()]
      const exporter = await chosenExporter(command, file, { ...flags, signal })

      await withCatalog(command, { create: false }, async (catalog) => {
        const { scannedRows } = await import('@firnlake/transfer/export/export-table')
        const scan = { where, select, limit, ...versionOptions(flags), signal, onProgress }
        const { rows, notes } = await (sql === undefined
          ? exporter(await scannedRows(await catalog.loadTable(name), scan))
          : exportQuery(catalog, sql, exporter, signal))
        clearProgress()
        for (const note of notes) remark(note)
        if (file !== '-')
          await answer(command, { file, rows, notes }, `Exported ${countOf(rows, 'row')} to ${file}.`)
      })
    })
}

async function chosenExporter(command: Command, file: string, options: ExportFileOptions): Promise<Exporter> {
  if (file === '-' && wantsJson(command))
    command.error('error: give either --json or the file -. For rows as JSON, pass --format jsonl')
  const { exporterTo } = await import('@firnlake/transfer/export/export-rows')
  try {
    return exporterTo(file === '-' ? STANDARD_OUTPUT : file, options)
  } catch (error) {
    return command.error(`error: ${messageOf(error)}`)
  }
}

async function exportQuery(
  catalog: Catalog,
  sql: string,
  exporter: Exporter,
  signal: AbortSignal,
): Promise<ExportResult> {
  const [{ SqlSession }, { splitStatements }, { QUERY_STARTS }, { TokenCursor }] = await Promise.all([
    import('@firnlake/sql/session'),
    import('@firnlake/sql/syntax/tokens'),
    import('@firnlake/sql/statements/insert'),
    import('@firnlake/sql/syntax/token-cursor'),
  ])
  const [first, ...more] = splitStatements(sql, undefined)
  if (
    !first ||
    more.length > 0 ||
    ![...QUERY_STARTS, 'SHOW', 'DESCRIBE'].some((word) => new TokenCursor(first).sees(word))
  )
    throw invalidArgument('--sql takes one query. Run other statements with firnlake sql.')
  let result: ExportResult | undefined
  await new SqlSession(catalog).run(sql, undefined, { signal }, async (rows) => {
    result = await exporter(rows)
  })
  return result!
}
