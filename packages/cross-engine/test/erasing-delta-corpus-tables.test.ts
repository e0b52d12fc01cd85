import { join } from 'node:path'
import { openTable, sql } from 'firnlake'
import { beforeAll, expect, test } from 'vitest'
import { copyCase, deltaCases } from './support/corpus.js'
import { deltaRs } from './support/delta-rs.js'
import { unordered } from './support/peer.js'
import { sharedWarehouse } from './support/warehouse.js'

const CASES = deltaCases.filter(
  (each) => each.expect.at(-1).rowCount > 0 && each.expect.at(-1).rowCount < 10_000,
)
const { folder } = sharedWarehouse()
const outcomes = {}
let [seenBefore, seenAfter] = [{}, {}]

/** The rows of each version that can be read. */
async function versionsOf(table) {
  const rows = {}
  const versions = [...(await table.history()), await table.describe()].map(({ version }) => version)
  for (const version of versions)
    await table
      .scan({ version, timestamps: 'string' })
      .toArray()
      .then(
        (found) => Object.assign(rows, { [version]: found }),
        () => {},
      )
  return rows
}

/** Erases the rows that agree with the table's first in its first plain column. */
async function erase(home) {
  const table = await openTable(home)
  await table.updateProperties({ remove: ['delta.enableChangeDataFeed'] })
  const before = await versionsOf(table)
  const [first] = await table.scan({ timestamps: 'string' }).toArray()
  const plain = (await table.schema()).fields.filter(
    ({ type }) => typeof type === 'string' && type !== 'unknown',
  )
  const key = plain.find(({ name }) => first && first[name] !== null)?.name
  if (!key) return { isSkipped: true }
  const report = await table.erase(sql`${sql.column(key)} = ${first[key]}`)
  const stays = (row) => String(row[key]) !== String(first[key])
  return {
    report,
    expected: Object.entries(before).map(([version, rows]) => [
      Number(version),
      unordered(rows.filter(stays)),
    ]),
  }
}

const readByDeltaRs = () =>
  deltaRs(
    folder,
    `
    def versions(name):
        home = f"{folder}/{name}"
        return [attempt(lambda: rows(query(DeltaTable(home, version)))) for version in range(args[name] + 1)]
    return {name: versions(name) for name in args}`,
    Object.fromEntries(CASES.map((each) => [each.name, each.expect.at(-1).version])),
  )

beforeAll(async () => {
  for (const each of CASES) copyCase(each, join(folder, each.name))
  seenBefore = await readByDeltaRs()
  for (const { name } of CASES) outcomes[name] = await erase(join(folder, name)).catch((error) => ({ error }))
  seenAfter = await readByDeltaRs()
}, 600_000)

test.for(CASES)(
  'each version of $name reads as before but for the erased rows',
  async ({ name }, { skip }) => {
    const { error, isSkipped, report, expected } = outcomes[name]
    if (error) throw error
    skip(isSkipped === true, 'it has no column to erase by')
    const table = await openTable(join(folder, name))
    const after = await versionsOf(table)
    expect(report.currentRows).toBeGreaterThan(0)
    expect(expected.map(([version]) => [version, after[version] && unordered(after[version])])).toEqual(
      expected,
    )
    expect((await table.verify({ deep: true })).problems).toEqual([])
    for (const [version, rows] of expected) {
      const [was, is] = [seenBefore[name][version], seenAfter[name][version]]
      if (was && !was.error) expect({ version, rows: is.error ?? unordered(is) }).toEqual({ version, rows })
    }
  },
)
