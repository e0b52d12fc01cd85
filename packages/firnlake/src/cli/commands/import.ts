import { FirnlakeError, hasCode } from '@firnlake/format'
import type * as arrow from 'apache-arrow'
import { type Command, Option } from 'commander'
import { invalidArgument } from '../../arguments.js'
import type { Catalog } from '../../catalog.js'
import { type ParquetSource, readParquet } from '../../read-parquet.js'
import type { Table } from '../../table.js'
import type { Format } from '../../table-format.js'
import { addPair, commaList, interruptSignal, withCatalog } from '../session.js'
import { commitName, countOf, report, showProgress } from '../terminal.js'

interface Flags {
  readonly tableFormat?: Format
  readonly partitionBy?: string[]
  readonly property?: Record<string, string>
}

/** `firnlake import` */
export function addImportCommand(program: Command): void {
  program
    .command('import')
    .description('append Parquet files to a table in one commit, creating the table if need be')
    .argument('<table>', 'such as db.events')
    .argument('<files...>', 'Parquet files')
    .addOption(new Option('--table-format <format>', 'for a new table').choices(['iceberg', 'delta']))
    .option('--partition-by <terms>', 'for a new table, such as "month(date),origin"', commaList)
    .option('--property <key=value>', 'for a new table, such as format-version=3; may be repeated', addPair)
    .addHelpText(
      'after',
      '\nExample:\n  firnlake import db.flights flights.parquet --partition-by "month(date)"',
    )
    .action(async (name: string, paths: string[], options: Flags, command: Command) => {
      // Every file is opened first, so that a mistyped path creates nothing.
      const sources: ParquetSource[] = []
      for (const path of paths) sources.push(await readParquet(path))

      await withCatalog(command, { create: true }, async (catalog) => {
        const { table, isNew } = await tableFor(catalog, name, sources[0]!, options)
        try {
          await appendFiles(table, paths, sources)
        } catch (error) {
          const mayHaveLanded = hasCode(error, 'COMMIT_STATE_UNKNOWN')
          // A Delta table's creation is its first version.
          const isUnused = async (): Promise<boolean> =>
            (await table.history()).length === Number(table.format === 'delta')
          if (isNew && !mayHaveLanded && (await isUnused())) await catalog.dropTable(name, { purge: true })

          throw error
        }
      })
    })
}

async function tableFor(
  catalog: Catalog,
  name: string,
  { schema }: ParquetSource,
  { tableFormat: format, partitionBy, property: properties }: Flags,
): Promise<{ table: Table; isNew: boolean }> {
  try {
    return {
      table: await catalog.createTable(name, { schema, format, partitionBy, properties }),
      isNew: true,
    }
  } catch (error) {
    if (!hasCode(error, 'TABLE_EXISTS')) throw error
  }
  const table = await catalog.loadTable(name)
  if (properties) throw invalidArgument(`Table ${table.name} exists already. Leave out --property.`)
  if (format && format !== table.format)
    throw invalidArgument(
      `Table ${table.name} exists already, in the format ${table.format}. Leave out --table-format.`,
    )
  const existing = (await table.describe()).partitionBy
  const spelling = (terms: readonly string[]): string => terms.join().replace(/\s/g, '').toLowerCase()
  if (!partitionBy || spelling(partitionBy) === spelling(existing)) return { table, isNew: false }
  const actual = existing.length > 0 ? `partitioned by ${existing.join(', ')}` : 'not partitioned'
  throw invalidArgument(`Table ${table.name} exists already, and is ${actual}. Leave out --partition-by.`)
}

async function appendFiles(
  table: Table,
  paths: readonly string[],
  sources: readonly ParquetSource[],
): Promise<void> {
  const total = sources.reduce((sum, source) => sum + source.rowCount, 0)
  let current = { path: '', firstRow: 0 }
  async function* batches(): AsyncGenerator<arrow.RecordBatch> {
    for (const [index, source] of sources.entries()) {
      current = { path: paths[index]!, firstRow: current.firstRow + (sources[index - 1]?.rowCount ?? 0) }
      yield* source
    }
  }

  const result = await table
    .append(batches(), {
      signal: interruptSignal(),
      onProgress: ({ rows }) => showProgress({ step: 'importing', done: rows, total }),
    })
    .catch((error) => {
      if (!(error instanceof FirnlakeError) || error.details.row === undefined) throw error
      const where = `That is row ${error.details.row - current.firstRow} of ${current.path}, counting from 0.`
      throw new FirnlakeError(error.code, `${error.message} ${where}`, {
        ...error.details,
        file: current.path,
      })
    })
  await report(
    `Imported ${countOf(total, 'row')} into ${table.name}${result.committed ? ` as ${commitName(result)}` : ''}.`,
  )
}
