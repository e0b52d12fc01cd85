import { join } from 'node:path'
import { openTable, sql } from 'firnlake'
import { beforeAll, expect, test } from 'vitest'
import { copyCase, deltaCases } from './support/corpus.js'
import { deltaRs, keepFromCheckpoint } from './support/delta-rs.js'
import { unordered } from './support/peer.js'
import { filesIn, sharedWarehouse } from './support/warehouse.js'

/** The tables that we may not write to, and the feature to blame. */
const REFUSED = {
  'cdf-table-backtick-column-names': 'changeDataFeed',
  'cdf-table-with-dv': 'changeDataFeed',
  'cdf-table-delete-unconditional': 'changeDataFeed',
  'compacted-log-files-table': 'changeDataFeed',
}

/** The tables that delta-rs refuses, as Spark wrote them too, and the feature that it names. */
const BEYOND_DELTA_RS = {
  'basic-with-vacuum-protocol-check-feature': 'VacuumProtocolCheck',
  'type-widening': 'TypeWidening',
}

const CASES = deltaCases.filter((each) => each.expect.at(-1).rowCount < 10_000)
const { folder } = sharedWarehouse()
const read = (table) => table.scan({ timestamps: 'string' }).toArray()
const outcomes = {}
let seen = {}

/** Changes a copy in every way, and gives the rows that it should then have. */
async function change(home) {
  const table = await openTable(home)
  const before = await read(table)
  const [first, last] = [before[0], before.at(-1)]
  if (first) {
    const { fields } = await table.schema()
    const plain = fields
      .filter(({ type }) => typeof type === 'string' && type !== 'unknown')
      .map(({ name }) => name)
    const [key, other] = [plain[0], plain.at(-1)]
    const same = (a, b) => unordered([a[key]])[0] === unordered([b[key]])[0]
    const like = (row) => sql`${sql.column(key)} IS NOT DISTINCT FROM ${row[key]}`
    await table.append([first])
    before.push(first)
    if (key) {
      await table.delete(like(last))
      await table.update({ set: { [other]: last[other] }, where: like(first) })
      await table.append([last])
      const kept = before.filter((row) => !same(row, last))
      before.splice(
        0,
        Infinity,
        ...kept.map((row) => (same(row, first) ? { ...row, [other]: last[other] } : row)),
        last,
      )
    }
  }
  await table.updateProperties({ set: { 'delta.checkpointInterval': '1', owner: 'us' } })
  const changed = await read(table)
  await table.optimize()
  await table.vacuum({ olderThan: Date.now() + 1000, force: true })
  expect(keepFromCheckpoint(home)).toBe((await table.describe()).version)
  return { expected: unordered(before), changed: unordered(changed) }
}

beforeAll(async () => {
  for (const each of CASES) {
    const home = join(folder, each.name)
    copyCase(each, home)
    const files = filesIn(home)
    outcomes[each.name] = await change(home).catch((error) => ({ error, files }))
  }
  const judged = CASES.filter(({ name }) => !outcomes[name].error)
  seen = await deltaRs(
    folder,
    'return {name: attempt(lambda: rows(query(f"{folder}/{name}"))) for name in args}',
    judged.map(({ name }) => name),
  )
})

test.each(CASES.filter(({ name }) => !REFUSED[name]))(
  'a copy of $name has the right rows after changes, compaction, a checkpoint and a vacuum',
  async ({ name }) => {
    const { error, expected, changed } = outcomes[name]
    if (error) throw error
    const table = await openTable(join(folder, name))
    expect(changed).toEqual(expected)
    expect(unordered(await read(table))).toEqual(expected)
    expect((await table.verify({ deep: true })).problems).toEqual([])
    if (BEYOND_DELTA_RS[name]) expect(seen[name].error).toContain(BEYOND_DELTA_RS[name])
    else expect(seen[name].error ?? unordered(seen[name])).toEqual(expected)
  },
)

test.each(Object.entries(REFUSED))('%s is refused for %s, and left as it was', (name, feature) => {
  const { error, files } = outcomes[name]
  expect(error).toMatchObject({ code: 'UNSUPPORTED_FEATURE', message: expect.stringContaining(feature) })
  expect(filesIn(join(folder, name))).toEqual(files)
})
