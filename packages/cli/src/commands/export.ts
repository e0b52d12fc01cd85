import type { Catalog, ExportOptions, ExportResult, ScanProgress } from '@firnlake/firnlake'
import { invalidArgument, messageOf } from '@firnlake/model/errors'
import type { FileWriter } from '@firnlake/model/storage/storage'
import { type Command, Option } from 'commander'
import { EXPORT_FORMATS, type Exporter, loadExport, loadSql } from '../engine/internals.js'
import { type ScanFlags, scanOptions, withScanFlags } from '../flags/scan-flags.js'
import { answer, wantsJson } from '../output/output.js'
import { clearProgress, countOf, print, remark, showProgress } from '../output/terminal.js'
import { examples, interruptSignal, withCatalog } from '../session/session.js'

interface Flags extends ScanFlags, Pick<ExportOptions, 'format' | 'replace' | 'escapeFormulas'> {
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
      const { sql, format, replace, escapeFormulas } = flags
      if ((sql === undefined) === (second === undefined))
        command.error('error: give a table and a file, or --sql and a file')
      const [file, signal] = [second ?? name, interruptSignal()]
      const scan = { ...scanOptions(flags), signal, onProgress }
      const writing = { format, replace, escapeFormulas, signal }
      const exporter = await chosenExporter(command, file, writing)

      async function exportFrom(catalog: Catalog): Promise<ExportResult> {
        if (sql !== undefined) return exportQuery(catalog, sql, exporter, signal)
        const table = await catalog.loadTable(name)
        if (file === '-') return exporter(await (await loadExport()).scannedRows(table, scan))
        return (await import('@firnlake/firnlake')).exportTable(table, file, { ...scan, ...writing })
      }

      await withCatalog(command, { create: false }, async (catalog) => {
        const { rows, notes } = await exportFrom(catalog)
        clearProgress()
        for (const note of notes) remark(note)
        if (file !== '-')
          await answer(command, { file, rows, notes }, `Exported ${countOf(rows, 'row')} to ${file}.`)
      })
    })
}

/** Flags that do not go together are reported as wrong usage, before the catalog is opened. */
async function chosenExporter(command: Command, file: string, options: ExportOptions): Promise<Exporter> {
  if (file === '-' && wantsJson(command))
    command.error('error: give either --json or the file -. For rows as JSON, pass --format jsonl')
  const { exporterTo } = await loadExport()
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
  const { SqlSession, statementKinds } = await loadSql()
  const [first, ...more] = statementKinds(sql)
  if (first !== 'query' || more.length > 0)
    throw invalidArgument('--sql takes one query. Run other statements with firnlake sql.')
  let result: ExportResult | undefined
  await new SqlSession(catalog).run(sql, undefined, { signal }, async (rows) => {
    result = await exporter(rows)
  })
  return result!
}
