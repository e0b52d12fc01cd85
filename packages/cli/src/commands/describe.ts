import type { Table, TableDescription, TableHealth } from '@firnlake/firnlake'
import type { Command } from 'commander'
import { drawHistogram, section } from '../output/histogram.js'
import { snakeCase } from '../output/json.js'
import { answer } from '../output/output.js'
import { alignLines } from '../output/table-layout.js'
import { commitName, countOf, sizeOf } from '../output/terminal.js'
import { examples, progressOptions, tableCommand } from '../session/session.js'

/** How much a table holds. */
interface Totals {
  readonly rows: number
  readonly dataFiles: number
  readonly dataBytes: number
  readonly deleteFiles: number
}

/** `firnlake describe` */
export function addDescribeCommand(program: Command): void {
  tableCommand(
    program,
    'describe',
    'sum up a table, the sizes of its files, and what maintenance would help',
    (table, _flags, command) => describe(table, command),
  ).addHelpText('after', examples('describe db.events'))
}

async function describe(table: Table, command: Command): Promise<void> {
  const options = progressOptions()
  const description = await table.describe()
  const health = await table.health(options)
  const { dataFiles, dataBytes, deleteFiles, targetFileBytes, sizes: fileSizes } = health.files
  const rows = await table.scan({ signal: options.signal }).count()
  const totals: Totals = { rows, dataFiles, dataBytes, deleteFiles }
  const protocol = description.protocol && { protocol: snakeCase(description.protocol) }
  await answer(
    command,
    { ...description, ...protocol, ...totals, targetFileBytes, fileSizes, maintenance: adviceAsData(health) },
    [
      ...alignLines(summaryOf(description, totals)),
      ...section('Properties', alignLines(Object.entries(description.properties).sort())),
      ...section(`Data files by size (the target is ${sizeOf(targetFileBytes)})`, drawHistogram(fileSizes)),
      ...section('Maintenance', adviceAsLines(health)),
    ],
  )
}

function summaryOf(
  description: TableDescription,
  { rows, dataFiles, dataBytes, deleteFiles }: Totals,
): string[][] {
  const { name, format, formatVersion, location, schema, partitionBy, sortBy } = description
  const { currentSnapshotId: snapshotId, version } = description
  const deletes = deleteFiles > 0 ? `, ${countOf(deleteFiles, 'delete file')}` : ''
  return Object.entries({
    Table: name,
    Format: `${format === 'delta' ? 'Delta Lake, writer' : 'Iceberg, format'} version ${formatVersion}`,
    Location: location,
    Current: (snapshotId ?? version) === undefined ? 'no snapshot yet' : commitName({ snapshotId, version }),
    Columns: schema.fields.map((field) => field.name).join(', '),
    'Partitioned by': partitionBy.join(', '),
    'Sorted by': sortBy.join(', '),
    Rows: rows.toLocaleString('en-US'),
    Files: `${countOf(dataFiles, 'data file')} (${sizeOf(dataBytes)})${deletes}`,
  }).filter(([, value]) => value !== '')
}

function vacuumRefusal({ warnings }: TableHealth): string | undefined {
  return warnings.find(({ kind }) => kind === 'cannot-vacuum')?.message
}

function adviceAsData(health: TableHealth): object {
  const { files, vacuum } = health
  return snakeCase({
    filesToRewrite: files.filesToRewrite,
    bytesToRewrite: files.bytesToRewrite,
    snapshotsToExpire: vacuum?.snapshotsToExpire ?? null,
    filesToDelete: vacuum?.filesToDelete ?? null,
    bytesToDelete: vacuum?.bytesToDelete ?? null,
    vacuumRefusal: vacuumRefusal(health) ?? null,
  })
}

function adviceAsLines(health: TableHealth): string[] {
  const { table, files, vacuum } = health
  const steps: string[] = []
  if (files.filesToRewrite > 0) {
    const folded = files.filesWithDeletes > 0 ? `, and fold in the deletes of ${files.filesWithDeletes}` : ''
    steps.push(
      `rewrite ${countOf(files.filesToRewrite, 'data file')} (${sizeOf(files.bytesToRewrite)})${folded}`,
    )
  }
  if (vacuum) {
    const { snapshotsToExpire, refsToExpire, filesToDelete, bytesToDelete } = vacuum
    if (snapshotsToExpire > 0) steps.push(`expire ${countOf(snapshotsToExpire, 'snapshot')}`)
    if (refsToExpire.length > 0) steps.push(`drop the expired refs ${refsToExpire.join(', ')}`)
    if (filesToDelete > 0)
      steps.push(`delete ${countOf(filesToDelete, 'unneeded file')} (${sizeOf(bytesToDelete)})`)
  }
  const refusal = vacuum ? [] : [`It cannot be vacuumed: ${vacuumRefusal(health)}`]
  if (steps.length === 0) return [vacuum ? 'None is needed.' : 'No file needs rewriting.', ...refusal]
  return [`firnlake maintain ${table} would:`, ...steps.map((step) => `- ${step}`), ...refusal]
}
