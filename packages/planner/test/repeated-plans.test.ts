import {
  bindFilter,
  currentSchema,
  LocalStorage,
  memoryHistory,
  prepareSnapshot,
  StagedFiles,
  systemRuntime,
  TableDraft,
} from '@firnlake/format'
import { dataFile, newTable } from '@firnlake/testkit/fixtures/metadata'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { SWEEP } from '@firnlake/testkit/sweep'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { planScan } from '../src/index.js'

const disk = new LocalStorage({ durable: false })
const double = (value) => Buffer.from(Float64Array.of(value).buffer)
const between = (lower, upper) => ({ lowerBounds: { 1: double(lower) }, upperBounds: { 1: double(upper) } })

/** A table with one manifest for each list of its files' metrics. */
async function tableOf(manifests) {
  const properties = { 'commit.manifest-merge.enabled': 'false' }
  const { metadata } = newTable({ v: 'double' }, { location: tempFolder(), properties })
  const history = memoryHistory({ snapshots: [], log: [], refs: new Map() })
  let table = TableDraft.of({ name: 't', metadataLocation: '/none', metadata, history }, 2000)
  for (const [commit, list] of manifests.entries()) {
    const files = new StagedFiles(disk)
    const added = list.map((metrics, index) => dataFile(`/${commit}-${index}`, { metrics }))
    const append = await prepareSnapshot(table, added, { files, runtime: systemRuntime })
    table = await table.apply(await append.plan(table, { timestampMs: 2000, files }))
  }
  return table
}

/** Plans on a storage of its own, which starts out remembering nothing. */
function plannerOf(table) {
  let reads = 0
  const storage = {
    read(location) {
      reads++
      return disk.read(location)
    },
  }
  return async (filter) => {
    reads = 0
    const predicate = bindFilter(filter, currentSchema(table.metadata))
    const { tasks, pruning } = await planScan({
      storage,
      table,
      snapshot: table.addedSnapshots.at(-1),
      predicate,
    })
    return { found: { paths: tasks.map(({ file }) => file.path), pruning }, manifestsOpened: reads - 1 }
  }
}

test('a later filter on the same column opens only the manifests that might match', async () => {
  const plan = plannerOf(await tableOf([0, 10, 20].map((v) => [between(v, v + 4), between(v + 5, v + 9)])))
  expect(await plan('v = 1')).toMatchObject({ found: { paths: ['/0-0'] }, manifestsOpened: 3 })
  expect(await plan('v = 27')).toMatchObject({ found: { paths: ['/2-1'] }, manifestsOpened: 1 })
  expect(await plan('v = 9.5')).toMatchObject({ found: { paths: [] }, manifestsOpened: 0 })
})

test('what is remembered changes neither a plan nor its report, whatever the metrics', SWEEP, async () => {
  const maybe = (value) =>
    fc.option(
      value.map((each) => ({ 1: each })),
      { nil: {} },
    )
  const bound = maybe(fc.constantFrom(0, 1, 2, 3, 4, Number.NaN).map(double))
  const count = maybe(fc.constantFrom(0, 0, 1, 3))
  const metrics = fc.record({
    lowerBounds: bound,
    upperBounds: bound,
    valueCounts: maybe(fc.constant(3)),
    nullCounts: count,
    nanCounts: count,
  })
  const table = await tableOf(
    fc.sample(fc.array(metrics, { minLength: 1, maxLength: 3 }), { seed: 3, numRuns: 60 }),
  )
  const tests = [-1, 0, 2, 4, 5].flatMap((v) => ['=', '!=', '<', '>'].map((op) => `v ${op} ${v}`))

  const plan = plannerOf(table)
  let spared = 0
  for (const filter of [...tests, 'v IS NULL', 'v IS NOT NULL', 'v NOT IN (1, 2)', 'v < 0 OR v IS NULL']) {
    const [repeated, fresh] = [await plan(filter), await plannerOf(table)(filter)]
    expect(repeated.found, filter).toEqual(fresh.found)
    spared += fresh.manifestsOpened - repeated.manifestsOpened
  }
  expect(spared).toBeGreaterThan(50)
})
