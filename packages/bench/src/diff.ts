import { type Diff, type Format, openCatalog, type Table, type WriteResult } from 'firnlake'
import { FORMATS } from './beside-duckdb.js'
import { countRows } from './bulk/jobs.js'
import { batches } from './bulk/suite.js'
import { eventBatch } from './events.js'
import { type Figures, formatNumber } from './figures.js'
import { onEachFormat, type Values } from './left-alone/by-engine.js'
import { medianTimes } from './repeats.js'
import { markdownTable } from './report/markdown.js'
import { formatRatio } from './targets.js'
import type { Bench, Measurement, Scale } from './workload.js'

const NAME = 'diff'
const CHANGED_ROWS = 100
const MERGE_ON_READ = {
  iceberg: { 'write.delete.mode': 'merge-on-read' },
  delta: { 'delta.enableDeletionVectors': 'true' },
}

const JOBS = {
  scan: 'A scan of the table, for scale',
  append: 'Diff of an append of 100 rows',
  update: 'Diff of an update of 100 rows, copy-on-write',
  compacted: 'The same diff, up to after a compaction of the table',
  revert: 'Dry run of reverting that update, after the compaction',
  delete: 'Diff of a delete of 100 rows from the compacted file, merge-on-read',
  rewrite: 'Diff of a delete of 100 rows from the compacted file, copy-on-write',
  all: 'Diff of an update of every row',
} as const

const sizesOf = ({ quick }: Scale): number[] => (quick ? [2000, 20_000] : [2_000_000, 20_000_000])
const measureOf = (job: string, rows: number): string => `${job}, ${formatNumber(rows)} rows, ms`
const idOf = ({ snapshotId, version }: WriteResult): bigint | number | null => version ?? snapshotId

/** The time of a job that gives a number of rows, which is checked. */
async function timed(expected: number, job: () => Promise<number>): Promise<number> {
  const start = performance.now()
  const found = await job()
  if (found !== expected) throw new Error(`A job of ${NAME} gave ${found} rows, and not ${expected}.`)
  return performance.now() - start
}

async function countOf(diff: Diff<unknown>, type: string): Promise<number> {
  const rows = await diff.toArray()
  return rows.every((row) => row.type === type) ? rows.length : -1
}

async function valuesAt(bench: Bench, table: Table, rows: number, rowsInFile: number): Promise<Values> {
  const values: Values = {}
  const measure = async (job: string, run: () => Promise<number>): Promise<void> => {
    values[measureOf(job, rows)] = (await medianTimes(bench, [() => timed(CHANGED_ROWS, run)]))[0]!
  }
  const since = (from: WriteResult): Diff<unknown> => table.diff({ from: idOf(from), on: ['id'] })
  let filled = await table.append(batches(0, rowsInFile))
  for (let id = rowsInFile; id < rows; id += rowsInFile) filled = await table.append(batches(id, rowsInFile))
  values[measureOf(JOBS.scan, rows)] = await timed(rows, () => countRows(table.scan()))

  const appended = await table.append(batches(rows, CHANGED_ROWS))
  await measure(JOBS.append, () => countOf(since(filled), 'insert'))
  const updated = await table.update({ set: { note: 'wrong' }, where: `id < ${CHANGED_ROWS}` })
  await measure(JOBS.update, () => countOf(since(appended), 'update'))
  const compacted = await table.optimize()
  await measure(JOBS.compacted, () => countOf(since(appended), 'update'))
  await measure(
    JOBS.revert,
    async () => (await table.revert(idOf(updated), { on: ['id'], dryRun: true })).updatedRows,
  )
  const rewritten = await table.delete(`id < ${CHANGED_ROWS}`)
  values[measureOf(JOBS.rewrite, rows)] = await timed(CHANGED_ROWS, () => countOf(since(compacted), 'delete'))
  await table.updateProperties({ set: MERGE_ON_READ[table.format] })
  const deleted = await table.delete(`id >= ${rows}`)
  await measure(JOBS.delete, () => countOf(since(rewritten), 'delete'))
  await table.update({ set: { note: 'other' } })
  values[measureOf(JOBS.all, rows)] = await timed(
    rows - CHANGED_ROWS,
    async () => (await since(deleted).summary()).updatedRows,
  )
  return values
}

/** The same small changes in a table and in one of ten times the rows, and then a change that grows with it. */
export const DIFF: Measurement = onEachFormat(NAME, async (bench, engine) => {
  const format: Format = engine === 'firnlake' ? 'iceberg' : 'delta'
  const values: Values = {}
  for (const rows of sizesOf(bench)) {
    const folder = bench.scratch.folder()
    const catalog = await openCatalog(folder)
    const table = await catalog.createTable('db.events', { schema: eventBatch(0, 1).schema, format })
    Object.assign(values, await valuesAt(bench, table, rows, sizesOf(bench)[0]! / 10))
    await catalog.close()
    bench.scratch.remove(folder)
  }
  return values
})

/** A row for each job and format. */
export function diffTable(figures: Figures, scale: Scale): string {
  const sizes = sizesOf(scale)
  const rows = Object.values(JOBS).flatMap((job) =>
    FORMATS.flatMap(({ engine, format }) => {
      const [small, large] = sizes.map((size) => figures.get(NAME, measureOf(job, size), engine))
      return small && large
        ? [[job, format, formatNumber(small), formatNumber(large), formatRatio(large / small)]]
        : []
    }),
  )
  return markdownTable(
    ['Job', 'Format', ...sizes.map((size) => `${formatNumber(size)} rows, ms`), 'Ratio'],
    rows,
  )
}
