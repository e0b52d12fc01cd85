import type { Catalog, ImportOptions, ImportPreview, ImportResult } from '@firnlake/firnlake'
import { ignoring } from '@firnlake/model/errors'
import { type Command, Option } from 'commander'
import { CHOICES, didYouMean, loadImport } from '../engine/internals.js'
import { addPair, commaList, repeated, wholeNumber } from '../flags/flag-values.js'
import { withNoteFlags } from '../flags/note-flags.js'
import { jsonTypeName } from '../output/listings.js'
import { answer, printRows, wantsJson } from '../output/output.js'
import { alignLines } from '../output/table-layout.js'
import { commitName, countOf, remark, showProgress } from '../output/terminal.js'
import { catalogLocation, catalogOptions, examples, interruptSignal } from '../session/session.js'

interface Flags extends Omit<ImportOptions, 'properties' | 'nulls'> {
  readonly property?: Record<string, string>
  readonly null?: string[]
  readonly dryRun?: boolean
}

const choice = (flags: string, description: string, words: readonly string[]): Option =>
  new Option(flags, description).choices(words)
const addPairs = (text: string, earlier: Record<string, string> = {}): Record<string, string> =>
  commaList(text).reduce((pairs, pair) => addPair(pair, pairs), earlier)
const delimiter = (text: string): string => (text === 'tab' || text === '\\t' ? '\t' : text)

/** `firnlake import` */
export function addImportCommand(program: Command): void {
  withNoteFlags(program.command('import'))
    .description('load CSV, JSON, Parquet, Arrow or .xlsx files in one commit, creating the table if need be')
    .argument('<table>', 'such as db.events')
    .argument('<files...>', 'files, folders or patterns, on disk or at s3://; - is standard input')
    .option('--dry-run', 'check everything and show the schema and first rows, but write nothing')
    .option('--sheet <name>', 'of a workbook that has several')
    .option('--no-folder-columns', 'make no columns of folders such as year=2024')
    .addOption(choice('--mode <mode>', 'append by default', CHOICES.mode))
    .option('--key <columns>', 'what an upsert matches rows by', commaList)
    .addOption(choice('--extra-columns <action>', 'for columns that the table lacks', CHOICES.extraColumns))
    .option('--types <column=type,...>', 'for new columns, such as "zip=string,price=decimal(9,2)"', addPairs)
    .addOption(choice('--table-format <format>', 'for a new table', CHOICES.tableFormat))
    .option('--partition-by <terms>', 'for a new table, such as "month(date),origin"', commaList)
    .option('--property <key=value>', 'for a new table, such as format-version=3; may be repeated', addPair)
    .optionsGroup('For what a file leaves in doubt:')
    .addOption(choice('--format <format>', 'of the files', CHOICES.format))
    .option('--encoding <name>', 'such as windows-1250 or shift_jis')
    .option('--delimiter <character>', 'such as ";" or tab', delimiter)
    .addOption(
      choice('--quote <style>', 'a quote within quotes is "" or \\", or nothing is quoted', CHOICES.quote),
    )
    .option('--header-row <line>', 'the line of the column names, or 0 if there is none', wholeNumber)
    .option('--skip-footer <rows>', 'leave out this many rows at the end', wholeNumber)
    .addOption(choice('--empty-rows <action>', 'keep makes each a row of nulls', CHOICES.emptyRows))
    .addOption(choice('--short-rows <action>', 'pad reads missing last cells as nulls', CHOICES.shortRows))
    .option('--row-names', 'the header has no cell for the first column, as in files from R')
    .option('--no-escape-formulas', "keep the ' that an export puts before a formula")
    .option('--null <text>', 'a cell of CSV that stands for null; may be repeated', repeated)
    .addOption(choice('--decimal <mark>', 'how to read 1,234 and 1.234', CHOICES.decimal))
    .addOption(choice('--date-order <order>', 'how to read 03/04/2024', CHOICES.dateOrder))
    .option('--time-zone <zone>', 'of times without one: UTC, or an offset such as +01:00')
    .addHelpText(
      'after',
      examples(
        'import db.flights flights.parquet --partition-by "month(date)"',
        'import db.orders orders.csv --mode upsert --key id --date-order dmy',
        'import db.logs "s3://bucket/logs/**/*.jsonl.zst" --dry-run',
        'import db.events - < events.jsonl.gz',
      ),
    )
    .action(
      async (name: string, paths: string[], { property, null: nulls, ...flags }: Flags, command: Command) => {
        const { openCatalog } = await import('@firnlake/firnlake')
        const { runImport, WrongUsage } = await loadImport()
        let catalog: Catalog | undefined
        const open = async (create: boolean): Promise<Catalog | undefined> => {
          catalog ??= await openCatalog(catalogLocation(command), {
            ...catalogOptions(command),
            create,
          }).catch(create ? undefined : ignoring('CATALOG_NOT_FOUND'))
          return catalog
        }
        const inputs = paths.map((path) => (path === '-' ? process.stdin : path))
        const options = {
          ...flags,
          properties: property,
          nulls,
          signal: interruptSignal(),
          onProgress: showProgress,
        }
        try {
          const result = await runImport({ ...catalogOptions(command), open }, name, inputs, options)
          if ('firstRows' in result) return await preview(command, name, result)
          if (result.created && !wantsJson(command)) await tellOfNewTable(catalog!, result.table.name)
          await tell(command, result)
        } catch (error) {
          if (error instanceof WrongUsage) command.error(`error: ${error.message}`)
          throw error
        } finally {
          // A pipe that is still open would keep the process alive after Ctrl-C.
          if (paths.includes('-')) process.stdin.destroy()
          await catalog?.close()
        }
      },
    )
}

/** Says that a table was created, and names any similar table, since a mistyped name creates one too. */
async function tellOfNewTable(catalog: Catalog, name: string): Promise<void> {
  // The rows are committed, so failing to find a suggestion must not fail the command.
  const others = (await catalog.listTables().catch(() => [])).filter((other) => other !== name)
  remark(`Created the table ${name}.${didYouMean(name, others)}`)
}

function tell(command: Command, { table, notes, ...result }: ImportResult): Promise<void> {
  for (const note of notes) remark(note)
  const commit = result.committed ? ` as ${commitName(result)}` : ''
  const sentence = `Imported ${countOf(result.rows, 'row')} into ${table.name}${commit}.`
  return answer(command, { table: table.name, ...result, notes }, sentence)
}

async function preview(command: Command, table: string, result: ImportPreview): Promise<void> {
  const { schema, firstRows, rows, created, notes } = result
  for (const note of notes) remark(note)
  const columns = schema.fields.map(({ name, type, required }) => [
    name,
    `${jsonTypeName(type)}${required ? ' not null' : ''}`,
  ])
  await answer(command, { table, dryRun: true, ...result }, [
    `Would import ${countOf(rows, 'row')} into ${created ? 'a new table ' : ''}${table}. Nothing was written.`,
    '',
    ...alignLines(columns),
    '',
  ])
  if (!wantsJson(command))
    await printRows(
      { format: 'table' },
      schema.fields.map(({ name }) => name),
      firstRows,
    )
}
