import type { Table, TableDescription } from '@firnlake/firnlake'
import type { Command } from 'commander'
import { type Advice, healthOf } from '../engine/internals.js'
import { drawHistogram, sizeBuckets } from '../output/histogram.js'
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
  const { files, advice } = await healthOf(table, options)
  const sizes = files.flatMap(({ content, sizeInBytes }) => (content === 'data' ? sizeInBytes : []))
  const totals: Totals = {
    rows: await table.scan({ signal: options.signal }).count(),
    dataFiles: sizes.length,
    dataBytes: sizes.reduce((sum, size) => sum + size, 0),
    deleteFiles: files.length - sizes.length,
  }
  const fileSizes = sizeBuckets(sizes)
  const { targetFileBytes } = advice
  const protocol = description.protocol && { protocol: snakeCase(description.protocol) }
  const section = (heading: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? ['', heading, ...lines.map((line) => `  ${line}`)] : []
  await answer(
    command,
    { ...description, ...protocol, ...totals, targetFileBytes, fileSizes, maintenance: adviceAsData(advice) },
    [
      ...alignLines(summaryOf(description, totals)),
      ...section('Properties', alignLines(Object.entries(description.properties).sort())),
      ...section(`Data files by size (the target is ${sizeOf(targetFileBytes)})`, drawHistogram(fileSizes)),
      ...section('Maintenance', adviceAsLines(table.name, advice)),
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

function bytesOf(rewrites: Advice['rewrites']): number {
  return rewrites.reduce((sum, { file }) => sum + file.sizeInBytes, 0)
}

function adviceAsData({ rewrites, vacuum }: Advice): object {
  const canVacuum = !(vacuum instanceof Error)
  return snakeCase({
    filesToRewrite: rewrites.length,
    bytesToRewrite: bytesOf(rewrites),
    snapshotsToExpire: canVacuum ? vacuum.expiredSnapshots.length : null,
    filesToDelete: canVacuum ? vacuum.deletedFiles.length : null,
    bytesToDelete: canVacuum ? vacuum.deletedBytes : null,
    vacuumRefusal: canVacuum ? null : vacuum.message,
  })
}

function adviceAsLines(table: string, { rewrites, vacuum }: Advice): string[] {
  const steps: string[] = []
  if (rewrites.length > 0) {
    const withDeletes = rewrites.filter(({ deletes }) => deletes.length > 0).length
    const folded = withDeletes > 0 ? `, and fold in the deletes of ${withDeletes}` : ''
    steps.push(`rewrite ${countOf(rewrites.length, 'data file')} (${sizeOf(bytesOf(rewrites))})${folded}`)
  }
  if (!(vacuum instanceof Error)) {
    const { expiredSnapshots, expiredRefs, deletedFiles, deletedBytes } = vacuum
    if (expiredSnapshots.length > 0) steps.push(`expire ${countOf(expiredSnapshots.length, 'snapshot')}`)
    if (expiredRefs.length > 0) steps.push(`drop the expired refs ${expiredRefs.join(', ')}`)
    if (deletedFiles.length > 0)
      steps.push(`delete ${countOf(deletedFiles.length, 'unneeded file')} (${sizeOf(deletedBytes)})`)
  }
  const refusal = vacuum instanceof Error ? [`It cannot be vacuumed: ${vacuum.message}`] : []
  if (steps.length === 0)
    return [vacuum instanceof Error ? 'No file needs rewriting.' : 'None is needed.', ...refusal]
  return [`firnlake maintain ${table} would:`, ...steps.map((step) => `- ${step}`), ...refusal]
}
