import { expect, test } from 'vitest'
import { appendEach, DAY, keptTable } from './support/upkeep.js'

test.each(['1', '2'])(
  'format version %s lists a commit from a clock that ran ahead in its place',
  async (version) => {
    const { table, clock } = await keptTable({ properties: { 'format-version': version } })
    const ids = await appendEach(table, [1])
    clock.time += 365 * DAY
    ids.push(...(await appendEach(table, [2])))
    clock.time -= 364 * DAY
    ids.push(...(await appendEach(table, [3])))
    expect((await table.history()).map(({ snapshotId }) => snapshotId)).toEqual(ids)
  },
)
