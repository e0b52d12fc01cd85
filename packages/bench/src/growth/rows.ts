import { check, checkTotals } from '../checks.js'
import { ROWS_PER_APPEND, USERS } from '../events.js'
import type { Request } from '../operations.js'
import type { Worker } from '../worker.js'
import type { Scale } from '../workload.js'
import { bulkRows, checkedWrite } from '../workloads/append.js'
import { commitCount } from '../workloads/commit.js'
import { checkedCompaction, writeSmallFiles } from '../workloads/compact.js'
import { checkedScan } from '../workloads/scan.js'
import { checkedUpsert, loadChanges, type MergeMode } from '../workloads/upsert.js'
import { costOnTable } from './cost.js'
import { andTenfold, type GrowthPart, growthPart, type Job } from './growth.js'

/** A table, and how many rows go into it. */
interface Shape extends Omit<Request<'create'>, 'folder'> {
  readonly rows: number
  readonly leastFiles?: number
}
type ShapeOf = (size: number, scale: Scale) => Shape

const SMALL_COMMITS = 30

const plain: ShapeOf = (rows) => ({ rows })
const wide: ShapeOf = (columns, { quick }) => ({ columns, rows: quick ? 200 : 20_000 })
/** The rows come in no order of partition, which is the writer's worst case. */
const partitioned: ShapeOf = (partitions) => ({
  partitionBy: [`truncate(${USERS / partitions}, user_id)`],
  rows: 200 * partitions,
  leastFiles: partitions,
})

function empty(shape: Shape): (writer: Worker, folder: string) => Promise<void> {
  return (writer, folder) => writer.call('create', { ...shape, folder })
}

function filled(shape: Shape): (writer: Worker, folder: string) => Promise<void> {
  return async (writer, folder) => {
    await writer.call('create', { ...shape, folder, durable: false })
    await writer.call('stream', { firstId: 0, rows: shape.rows, columns: shape.columns })
  }
}

function appendJob(shapeOf: ShapeOf): Job {
  return (bench, size) => {
    const shape = shapeOf(size, bench)
    const { rows, columns, leastFiles = 1 } = shape
    return costOnTable(bench, empty(shape), async (worker) => {
      await worker.call('generate', { firstId: 0, batches: 1, rowsEach: rows, columns })
      const timed = await checkedWrite(worker, rows)
      const { files } = await worker.call('plan', {})
      check(worker, 'the partitions written', Math.min(files, leastFiles), leastFiles)
      return timed
    })
  }
}

function scanJob(shapeOf: ShapeOf): Job {
  return (bench, size) => {
    const shape = shapeOf(size, bench)
    return costOnTable(bench, filled(shape), (worker) => checkedScan(worker, shape.rows))
  }
}

function upsertJob(mode: MergeMode): Job {
  return (bench, rows) =>
    costOnTable(bench, filled({ rows, properties: { 'write.merge.mode': mode } }), async (worker) => {
      await loadChanges(bench, worker, rows)
      return checkedUpsert(worker, rows)
    })
}

const wideCommitsJob: Job = (bench, columns) =>
  costOnTable(bench, empty(wide(columns, bench)), async (worker) => {
    await worker.call('generate', { firstId: 0, batches: SMALL_COMMITS, rowsEach: ROWS_PER_APPEND, columns })
    const { latenciesMs } = await worker.call('append', {})
    await checkTotals(worker, SMALL_COMMITS * ROWS_PER_APPEND)
    return { ms: latenciesMs.reduce((sum, ms) => sum + ms) }
  })

const compactJob: Job = (bench, files) =>
  costOnTable(
    bench,
    (writer, folder) => writeSmallFiles(bench, writer, folder, files),
    (worker) => checkedCompaction(worker, files),
  )

const rowCounts = (scale: Scale): [number, number] => andTenfold(bulkRows(scale))

/** The workloads that are mostly rows. */
export const ROW_PARTS: readonly GrowthPart[] = [
  growthPart('append', 'rows', rowCounts, { append: appendJob(plain) }),
  growthPart('scan', 'rows', rowCounts, { scan: scanJob(plain) }),
  growthPart('upsert', 'rows', rowCounts, {
    'upsert, merge-on-read': upsertJob('merge-on-read'),
    'upsert, copy-on-write': upsertJob('copy-on-write'),
  }),
  growthPart('compact', 'files', (scale) => andTenfold(commitCount(scale)), { compact: compactJob }),
  growthPart('columns', 'columns', ({ quick }) => andTenfold(quick ? 10 : 100), {
    'one append': appendJob(wide),
    'its scan': scanJob(wide),
    [`${SMALL_COMMITS} small appends`]: wideCommitsJob,
  }),
  growthPart('partitions', 'partitions', ({ quick }) => andTenfold(quick ? 5 : 500), {
    'one append': appendJob(partitioned),
    'its scan': scanJob(partitioned),
  }),
]
