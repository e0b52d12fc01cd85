import { planRounds, settling, tiered } from '@firnlake/planner/compaction/bin-packing'
import { expect, test } from 'vitest'

const MIB = 1024 ** 2
const RULES = { targetBytes: 512 * MIB, minInputFiles: 2, reorders: false, specId: 0 }

const fileOf = (recordCount, { deletes = [], partition = [], rewrites = 0 } = {}) => ({
  file: { recordCount, sizeInBytes: 1500 + 20 * recordCount, specId: 0, partition },
  deletes,
  rewrites,
})
const vectorOf = (recordCount) => ({
  file: {
    content: 'position-deletes',
    referencedDataFile: 'a.parquet',
    recordCount,
    metrics: { lowerBounds: new Map(), upperBounds: new Map() },
  },
})
const rowsIn = (tasks) => tasks.map(({ file }) => file.recordCount)

test.each([
  ['alike', () => 500],
  ['from one row to thousands', (commit) => 2 ** ((commit * 7) % 13)],
])('with commits whose sizes are %s, files stay few and a row is rewritten a few times', (_, sizeOf) => {
  let [files, mostFiles] = [[], 0]
  for (let commit = 1; commit <= 40_000; commit++) {
    files.push(fileOf(sizeOf(commit)))
    if (commit % 20 > 0) continue
    for (const group of planRounds(tiered(files, RULES), RULES).flat()) {
      const rows = rowsIn(group).reduce((a, b) => a + b)
      const rewrites = 1 + Math.max(...group.map((each) => each.rewrites))
      files = [...files.filter((each) => !group.includes(each)), fileOf(rows, { rewrites })]
    }
    mostFiles = Math.max(mostFiles, files.length)
  }
  expect(mostFiles).toBeLessThan(100)
  expect(Math.max(...rowsIn(files))).toBeGreaterThan(1_000_000)
  expect(Math.max(...files.map(({ rewrites }) => rewrites))).toBeLessThanOrEqual(7)
})

test('each partition fills its own tiers', () => {
  const filesIn = (name, count) => Array.from({ length: count }, () => fileOf(10, { partition: [name] }))
  const [full, sparse] = [filesIn('a', 10), filesIn('b', 9)]
  expect(tiered([...sparse, ...full], RULES)).toEqual(full)
})

test('a writer folds deletes in once they are many', () => {
  const shared = (count) => Array(count).fill({ file: { content: 'equality-deletes', recordCount: 1e6 } })
  const files = [
    fileOf(1000, { deletes: [vectorOf(100)] }),
    fileOf(1001, { deletes: [vectorOf(101)] }),
    fileOf(9_000_000, { deletes: [vectorOf(100_001)] }),
    fileOf(1003, { deletes: shared(10) }),
    fileOf(1004, { deletes: shared(11) }),
  ]
  expect(rowsIn(tiered(files, RULES))).toEqual([1001, 9_000_000, 1004])
})

test('settling leaves a large file until the others come to as much', () => {
  const [large, small] = [fileOf(1_000_000), [1, 2, 3, 400, 50_000].map((rows) => fileOf(rows))]
  expect(settling([large, ...small], RULES)).toEqual(small)
  expect(settling([large, ...small, fileOf(990_000)], RULES)).toHaveLength(7)
})
