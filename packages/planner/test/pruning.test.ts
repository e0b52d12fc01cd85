import {
  bindFilter,
  currentSchema,
  LocalStorage,
  memoryHistory,
  partitioningOf,
  prepareSnapshot,
  StagedFiles,
  systemRuntime,
  TableDraft,
} from '@firnlake/format'
import { dataFile, newTable } from '@firnlake/testkit/fixtures/metadata'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { describe, expect, test } from 'vitest'
import { planScan } from '../src/index.js'
import { FilePruner } from '../src/scan/prune-files.js'

const int = (value) => Buffer.from(Int32Array.of(value).buffer)
const double = (value) => Buffer.from(Float64Array.of(value).buffer)
const text = (value) => Buffer.from(value)

/** Whether a filter matches none, some or all of a file's rows, as far as its metadata tells. */
function verdict(type, filter, file, partitionBy = []) {
  const { metadata } = newTable({ c: type }, { partitionBy })
  const pruner = new FilePruner(bindFilter(filter, currentSchema(metadata)), partitioningOf(metadata))
  if (!pruner.partitionMightMatch(file) || !pruner.metricsMightMatch(file)) return 'none'
  return pruner.mustMatch(file) ? 'all' : 'some'
}

describe('by the bounds of three rows', () => {
  const stats = (lower, upper, nulls, nans) => ({ lower, upper, nulls, nans })
  test.each([
    ['int', 'c < 10', stats(int(10), int(20), 0), 'none'],
    ['int', 'c <= 10', stats(int(10), int(20), 0), 'some'],
    ['int', 'c >= 20', stats(int(10), int(20), 0), 'some'],
    ['int', 'c >= 10', stats(int(10), int(20), 0), 'all'],
    ['int', 'c >= 10', stats(int(10), int(20), 1), 'some'],
    ['int', 'c >= 10', stats(int(10), int(20)), 'some'],
    ['int', 'c IN (9, 21)', stats(int(10), int(20), 0), 'none'],
    ['int', 'c NOT IN (10, 20)', stats(int(10), int(20), 0), 'some'],
    ['int', 'c != 5', stats(int(5), int(5), 1), 'none'],
    ['int', 'c NOT IN (5)', stats(int(5), int(5), 1), 'none'],
    ['int', 'c IS NULL', stats(int(1), int(2)), 'some'],
    ['int', 'c IS NULL', stats(int(1), int(2), 0), 'none'],
    ['int', 'c IS NULL', stats(undefined, undefined, 3), 'all'],
    ['int', 'c != 1', stats(undefined, undefined, 3), 'none'],
    ['int', 'c = 1', stats(), 'some'],
    ['double', 'c != 3', stats(double(3), double(3), 0, 1), 'some'],
    ['double', 'c != 3', stats(double(3), double(3), 0), 'some'],
    ['double', 'c != 3', stats(double(3), double(3), 0, 0), 'none'],
    ['double', 'c = 3', stats(double(3), double(3), 0), 'some'],
    ['double', 'c = 0', stats(double(-1), double(-0), 0, 0), 'some'],
    ['double', 'c < 0', stats(double(Number.NaN), double(3), 0), 'some'],
    // The bounds date from before the column was widened.
    ['long', 'c = -1', stats(int(-2), int(2), 0), 'some'],
    ['long', 'c = 3', stats(int(-2), int(2), 0), 'none'],
    ['string', "c > '\uffff'", stats(text('💰'), text('💰'), 0), 'all'],
    ['string', "c LIKE 'abc%'", stats(text('ab'), text('ac'), 0), 'some'],
    ['string', "c LIKE 'b%'", stats(text('ab'), text('ac'), 0), 'none'],
    ['string', "c NOT LIKE 'a%'", stats(text('ab'), text('ac'), 0), 'none'],
    ['string', "c > 'z'", stats(text('a'), undefined, 0), 'some'],
  ])('%# %s: %s', (type, filter, { lower, upper, nulls, nans }, expected) => {
    const known = (value) => (value === undefined ? {} : { 1: value })
    const metrics = {
      valueCounts: { 1: 3 },
      nullCounts: known(nulls),
      nanCounts: known(nans),
      lowerBounds: known(lower),
      upperBounds: known(upper),
    }
    expect(verdict(type, filter, dataFile('/f', { metrics }))).toBe(expected)
  })
})

describe('by partition value', () => {
  test.each([
    ['string', 'truncate(2, c)', 'he', "c NOT LIKE 'hello%'", 'some'],
    ['string', 'truncate(2, c)', 'he', "c NOT LIKE 'h%'", 'none'],
    ['string', 'truncate(2, c)', 'he', "c LIKE 'ha%'", 'none'],
    ['string', 'truncate(2, c)', 'he', "c > 'hello'", 'some'],
    ['int', 'truncate(10, c)', 10, 'c > 19', 'none'],
    ['int', 'truncate(10, c)', 10, 'c BETWEEN 10 AND 19', 'all'],
    ['int', 'truncate(10, c)', 10, 'c != 10', 'some'],
    ['int', 'bucket(16, c)', 3, 'c = 34', 'some'],
    ['int', 'bucket(16, c)', 4, 'c = 34', 'none'],
    ['int', 'bucket(16, c)', 4, 'c > 34', 'some'],
    ['int', 'void(c)', null, 'c = 1', 'some'],
    ['int', 'c', null, 'c != 1', 'none'],
    ['int', 'c', null, 'c IS NULL', 'all'],
    ['double', 'c', Number.NaN, 'c != 3', 'all'],
    ['timestamptz', 'day(c)', 1, "c < '1970-01-02'", 'none'],
    ['timestamptz', 'day(c)', 1, "c <= '1970-01-02'", 'some'],
    ['timestamptz', 'day(c)', 1, "c >= '1970-01-02' AND c < '1970-01-03'", 'all'],
    ['timestamptz', 'hour(c)', -1, "c = '1969-12-31 23:59:59'", 'some'],
    ['date', 'month(c)', 574, "c > '2017-11-30'", 'none'],
  ])('%s by %s in %s: %s', (type, term, value, filter, expected) => {
    expect(verdict(type, filter, dataFile('/f', { partition: [value] }), [term])).toBe(expected)
  })
})

test.each([
  ['p = 11 AND v = 115', ['/11-1'], [1, 2, 2, 1]],
  ['p >= 11 AND v < 115', ['/11-0'], [2, 1, 2, 5]],
  ['p IS NULL', [], [0, 3, 0, 0]],
  ['p = 0 OR v = 210', ['/0-0', '/0-1', '/21-0'], [3, 0, 0, 9]],
])('a plan for %s skips at each level', async (filter, paths, counts) => {
  const storage = new LocalStorage({ durable: false })
  const { metadata } = newTable({ p: 'int', v: 'int' }, { location: tempFolder(), partitionBy: ['p'] })
  const history = memoryHistory({ snapshots: [], log: [], refs: new Map() })
  let table = TableDraft.of({ name: 't', metadataLocation: '/none', metadata, history }, 2000)
  // Each commit has two partitions, and each partition has two files that split ten values of v.
  const fileOf = (p, half) => {
    const least = p * 10 + half * 5
    const metrics = {
      lowerBounds: { 1: int(p), 2: int(least) },
      upperBounds: { 1: int(p), 2: int(least + 4) },
    }
    return dataFile(`/${p}-${half}`, { partition: [p], metrics })
  }
  for (const first of [0, 10, 20]) {
    const files = new StagedFiles(storage)
    const added = [first, first + 1].flatMap((p) => [fileOf(p, 0), fileOf(p, 1)])
    const append = await prepareSnapshot(table, added, { files, runtime: systemRuntime })
    table = await table.apply(await append.plan(table, { timestampMs: 2000, files }))
  }

  let reads = 0
  const counting = {
    read(location) {
      reads++
      return storage.read(location)
    },
  }
  const predicate = bindFilter(filter, currentSchema(metadata))
  const snapshot = table.addedSnapshots.at(-1)
  const { tasks, pruning } = await planScan({ storage: counting, table, snapshot, predicate })
  const [manifestsRead, manifestsSkipped, filesSkippedByPartition, filesSkippedByBounds] = counts
  expect(tasks.map(({ file }) => file.path)).toEqual(paths)
  expect(pruning).toEqual({
    filesInSkippedManifests: 4 * manifestsSkipped,
    manifestsRead,
    manifestsSkipped,
    filesSkippedByPartition,
    filesSkippedByBounds,
  })
  expect(reads).toBe(1 + manifestsRead)
})
