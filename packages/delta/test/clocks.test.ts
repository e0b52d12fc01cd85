import { readdirSync, rmSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { DAY, deltaTable, idsIn } from '@firnlake/testkit/fixtures/delta-log'
import { describe, expect, onTestFinished, test, vi } from 'vitest'

const START = Date.now() - 100 * DAY

/** A table that is made on day 0. `on` sets the clock to a day, and `write` overwrites it with one row. */
async function dated(properties) {
  const clock = vi.spyOn(Date, 'now')
  onTestFinished(() => clock.mockRestore())
  let nowMs = START
  clock.mockImplementation(() => nowMs++)
  const on = (day) => {
    nowMs = START + day * DAY
  }
  const made = await deltaTable({ properties })
  async function write(id, day) {
    on(day)
    await made.table.overwrite([{ id }])
    for (const name of readdirSync(made.home).filter((each) => each.endsWith('.parquet')))
      utimesSync(join(made.home, name), new Date(START), new Date(START))
  }
  /** The rows of the versions that a new handle can still read, after a default vacuum on that day. */
  async function keptOn(day, last) {
    on(day)
    const table = await made.reopen()
    await table.vacuum()
    const kept = []
    for (let version = 1; version <= last; version++)
      kept.push(...(await idsIn(table, { version }).catch(() => [])))
    return kept
  }
  const asOf = (day) => idsIn(made.table, { asOf: new Date(START + day * DAY) })
  return { ...made, on, write, keptOn, asOf }
}

describe.each([
  ['file times', {}],
  ['in-commit timestamps', { 'delta.enableInCommitTimestamps': 'true' }],
])('with %s', (_, properties) => {
  test('a version lasts for the retention from when it was replaced', async () => {
    const { write, keptOn } = await dated(properties)
    await write(1, 1)
    await write(2, 20)
    expect([await keptOn(26.9, 2), await keptOn(27.1, 2)]).toEqual([[1, 2], [2]])
  })

  test('a commit from a year ahead leaves asOf, history and expiry right', async () => {
    const { table, on, write, keptOn, asOf } = await dated(properties)
    await write(1, 1)
    await write(2, 365)
    on(2)
    expect([await asOf(1.5), await asOf(2)]).toEqual([[1], [2]])
    await write(3, 3)
    await write(4, 4)
    on(5)
    expect([await asOf(1.5), await asOf(3.5), await asOf(5)]).toEqual([[1], [3], [4]])
    const days = (await table.history()).map(({ timestamp }) => Math.round((timestamp - START) / DAY))
    expect(days).toEqual([0, 1, 3, 3, 4])
    expect([await keptOn(9, 4), await keptOn(10.5, 4)]).toEqual([
      [1, 2, 3, 4],
      [3, 4],
    ])
  })

  test('asOf stays right once the time of a commit from ahead has come', async () => {
    const { on, write, asOf } = await dated(properties)
    for (const [index, day] of [1, 9, 3, 4, 10].entries()) await write(index + 1, day)
    on(11)
    expect([await asOf(2), await asOf(3.5), await asOf(5), await asOf(11)]).toEqual([[1], [3], [4], [5]])
  })

  test('asOf stays right if only one commit was made before that time came', async () => {
    const { on, write, asOf } = await dated(properties)
    for (const [index, day] of [1, 9, 2, 10].entries()) await write(index + 1, day)
    on(11)
    expect([await asOf(1.5), await asOf(5), await asOf(11)]).toEqual([[1], [3], [4]])
  })

  test('asOf stays right once the commit from ahead has been cleaned up too', async () => {
    const { log, on, write, reopen } = await dated({ ...properties, 'delta.checkpointInterval': '2' })
    for (const [index, day] of [9, 2, 4, 10].entries()) await write(index + 1, day)
    for (const version of [0, 1]) rmSync(log.path(version))
    on(11)
    expect(await idsIn(await reopen(), { asOf: new Date(START + 5 * DAY) })).toEqual([3])
  })

  test('a reader whose clock is behind still finds each version by its time', async () => {
    const { table, on, write, asOf } = await dated(properties)
    for (const day of [1, 2, 3]) await write(day, day)
    on(0.5)
    expect(await asOf(2.5)).toEqual([2])
    on(-365)
    const days = (await table.history()).map(({ timestamp }) => Math.round((timestamp - START) / DAY))
    expect(days).toEqual([0, 1, 2, 3])
  })

  test('a commit from a clock that is behind does not age the version before it', async () => {
    const { write, keptOn } = await dated({ ...properties, 'delta.checkpointInterval': '1' })
    await write(1, 1)
    await write(2, -30)
    expect(await keptOn(20, 2)).toEqual([1, 2])
    await write(3, 21)
    expect([await keptOn(27, 3), await keptOn(29, 3)]).toEqual([[1, 2, 3], [3]])
  })

  test.each([
    ['ahead', [1, 2, 3, 365, 5, 6]],
    ['behind', [1, -60, 40, 41]],
  ])('a clock that is %s makes no checkpoint clean the log early', async (_, days) => {
    const { log, write } = await dated({ ...properties, 'delta.checkpointInterval': '2' })
    for (const day of days) await write(0, day)
    expect(log.commits()[0]).toBe(0)
  })

  test('a checkpoint from a year ahead does not stop the log from being cleaned', async () => {
    const { log, write } = await dated({ ...properties, 'delta.checkpointInterval': '2' })
    for (const day of [1, 365, 3, 4, 40, 41]) await write(0, day)
    expect(log.commits()).toEqual([4, 5, 6])
  })
})

test('the log lasts as long as removed files do', async () => {
  const properties = {
    'delta.deletedFileRetentionDuration': 'interval 60 days',
    'delta.checkpointInterval': '2',
  }
  const { table, log, write } = await dated(properties)
  for (const [index, day] of [1, 2, 50, 51].entries()) await write(index + 1, day)
  await table.restore({ version: 1 })
  expect(await idsIn(table)).toEqual([1])
  for (const day of [70, 71, 72]) await write(0, day)
  expect(log.commits()[0]).toBe(2)
})

test('a restore does not bring back a shorter retention', async () => {
  const { table, write, keptOn } = await dated({})
  await write(1, 1)
  await table.updateProperties({
    set: { 'delta.deletedFileRetentionDuration': 'interval 60 days', own: 'x' },
  })
  await write(3, 2)
  await table.restore({ version: 1 })
  expect((await table.describe()).properties).not.toHaveProperty('own')
  expect(await keptOn(30, 3)).toEqual([1, 1, 3])
})
