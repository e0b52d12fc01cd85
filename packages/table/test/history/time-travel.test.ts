import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { codeOf, commitAsAnotherEngine, connect, moveTo } from '@firnlake/testkit/fixtures/core-catalog'
import {
  DELTA,
  DELTA_MAPPED,
  goBack,
  inFormat,
  positionOf,
  writesOf,
} from '@firnlake/testkit/fixtures/formats'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const at = (time) => Date.parse(`2024-03-10T${time}Z`)

/** Rows 1, 2 and 3, committed at 10:00, 11:00 and 12:00 UTC. */
async function timeline(properties) {
  const { catalog: core, clock, folder } = await connect()
  // A commit bears the millisecond after the one in which it began.
  const setClock = (time) => Object.assign(clock, { time: at(time) - 1 })
  setClock('09:00')
  const table = await catalogOn(core).createTable('db.t', inFormat({ schema: { id: 'int' }, properties }))
  const made = []
  for (const id of [1, 2, 3]) {
    setClock(`${9 + id}:00`)
    made.push(positionOf(await table.append([{ id }])))
  }
  return { core, table, folder, made, setClock }
}

describe.each([
  ['iceberg', {}, 'snapshotId'],
  ['delta', DELTA, 'version'],
  ['delta with in-commit timestamps', { 'delta.enableInCommitTimestamps': 'true' }, 'version'],
])('%s', (_, properties, key) => {
  test('every snapshot reads back by its id, as it was given or as text', async () => {
    const { table, made } = await timeline(properties)
    expect(await idsOf(table, { [key]: made[0] })).toEqual([1])
    expect(await idsOf(table, { [key]: String(made[1]) })).toEqual([1, 2])
    expect(await idsOf(table, { ref: 'main' })).toEqual([1, 2, 3])
  })

  test('the time in each history entry reads that snapshot', async () => {
    const { table } = await timeline(properties)
    const times = (await writesOf(table)).map(({ timestamp }) => timestamp)
    expect(times.map(Number)).toEqual(['10:00', '11:00', '12:00'].map(at))
    expect(await Promise.all(times.map((asOf) => table.scan({ asOf }).count()))).toEqual([1, 2, 3])
  })

  sampled(test, { oneIn: 3 }).each([
    [at('11:00'), [1, 2]],
    [at('11:00') - 1, [1]],
    ['2024-03-10T11:00:00Z', [1, 2]],
    ['2024-03-10T10:59:59.999999Z', [1]],
    ['2024-03-10T12:00:00+01:00', [1, 2]],
    ['2024-03-10T11:00:00', [1, 2]],
    ['2024-03-10 10:59:59', [1]],
    ['2024-03-11', [1, 2, 3]],
  ])('as of %s, with times that have no zone in UTC', async (asOf, expected) => {
    expect(new Date(0).getTimezoneOffset()).not.toBe(0)
    expect(await idsOf((await timeline(properties)).table, { asOf })).toEqual(expected)
  })

  test('a scan keeps its snapshot to its end', async () => {
    const { table, made } = await timeline(properties)
    const seen = []
    for await (const { id } of table.scan().rows()) {
      if (seen.push(id) > 1) continue
      await goBack(table, { [key]: made[0] })
      await table.append([{ id: 4 }])
    }
    expect(seen.sort()).toEqual([1, 2, 3])
  })
})

test('a rollback does not change the past, and a newer commit on a branch is not seen', async () => {
  const { core, table, made, setClock } = await timeline()
  setClock('13:00')
  await table.rollbackToSnapshot(made[0])
  setClock('14:00')
  await core.commit('db.t', moveTo(made[2], 'side'))
  expect(await idsOf(table, { asOf: at('12:30') })).toEqual([1, 2, 3])
  expect(await idsOf(table, { asOf: at('13:00') })).toEqual([1])
  expect(await idsOf(table, { asOf: at('15:00') })).toEqual([1])
  expect(await idsOf(table, { ref: 'side' })).toEqual([1, 2, 3])
})

test('the past and tags are read in their own schema, and main in the current one', async () => {
  const { table, folder, made } = await timeline()
  commitAsAnotherEngine(folder, (json) => {
    const [old] = json.schemas
    json.schemas.push({ ...old, 'schema-id': 1, fields: [{ ...old.fields[0], name: 'key' }] })
    json['current-schema-id'] = 1
    json.refs.v1 = { 'snapshot-id': made[0], type: 'tag' }
  })
  for (const version of [{ snapshotId: made[0] }, { ref: 'v1' }, { asOf: at('10:30') }])
    expect(await table.scan(version).toArray()).toEqual([{ id: 1 }])
  expect(await table.scan({ where: 'key = 1' }).toArray()).toEqual([{ key: 1 }])
})

test("another engine's expiry gives errors, never the older snapshot", async () => {
  const { table, folder, made } = await timeline()
  commitAsAnotherEngine(folder, (json) => {
    json.snapshots.splice(1, 1)
    json['snapshot-log'].splice(1, 1)
  })
  expect(await codeOf(idsOf(table, { asOf: at('11:30') }))).toBe('SNAPSHOT_EXPIRED')
  expect(await codeOf(idsOf(table, { snapshotId: made[1] }))).toBe('SNAPSHOT_NOT_FOUND')
  expect(await idsOf(table, { asOf: at('10:00') })).toEqual([1])
  expect(await idsOf(table, { asOf: at('12:00') })).toEqual([1, 2, 3])
})

sampled(test, { oneIn: 3 }).each([
  [{ snapshotId: 7 }, 'SNAPSHOT_NOT_FOUND'],
  [{ snapshotId: -(2n ** 63n) }, 'SNAPSHOT_NOT_FOUND'],
  [{ snapshotId: 2 ** 53 }, 'INVALID_ARGUMENT'],
  [{ snapshotId: 2n ** 64n }, 'INVALID_ARGUMENT'],
  [{ snapshotId: '' }, 'INVALID_ARGUMENT'],
  [{ snapshotId: null }, 'INVALID_ARGUMENT'],
  [{ snapshotID: 7n }, 'INVALID_ARGUMENT'],
  [{ ref: 'none' }, 'REF_NOT_FOUND'],
  [{ asOf: at('10:00') - 1 }, 'TIME_BEFORE_FIRST_SNAPSHOT'],
  [{ asOf: 0 }, 'TIME_BEFORE_FIRST_SNAPSHOT'],
  [{ asOf: 'yesterday' }, 'INVALID_ARGUMENT'],
  [{ asOf: '2024-04-31' }, 'INVALID_ARGUMENT'],
  [{ asOf: new Date(Number.NaN) }, 'INVALID_ARGUMENT'],
  [{ asOf: Number.NaN }, 'INVALID_ARGUMENT'],
  [{ asOf: null }, 'INVALID_ARGUMENT'],
  [{ asOf: at('11:00'), ref: 'main' }, 'INVALID_ARGUMENT'],
  [{ version: 1 }, 'INVALID_ARGUMENT'],
])('%o gives %s', async (options, code) => {
  expect(await codeOf(idsOf((await timeline()).table, options))).toBe(code)
})

describe('on Delta Lake', () => {
  test('a restore does not change the past, which is read in its own schema', async () => {
    const { table, setClock } = await timeline(DELTA_MAPPED)
    await table.renameColumn('id', 'key')
    expect(await table.scan({ where: 'key = 1' }).toArray()).toEqual([{ key: 1 }])
    expect(await idsOf(table, { asOf: at('11:30') })).toEqual([1, 2])
    setClock('13:00')
    expect(await table.restore({ asOf: at('10:30') })).toMatchObject({ version: 5, previousVersion: 4 })
    expect(await table.scan({ asOf: at('12:30'), where: 'key = 3' }).toArray()).toEqual([{ key: 3 }])
    expect(await table.scan({ asOf: at('13:00') }).toArray()).toEqual([{ id: 1 }])
  })

  test('the table is there, and empty, from its creation', async () => {
    const { table } = await timeline(DELTA)
    expect([await idsOf(table, { version: 0 }), await idsOf(table, { asOf: at('09:30') })]).toEqual([[], []])
  })

  test.each([
    [{ version: 4 }, 'SNAPSHOT_NOT_FOUND'],
    [{ version: -1 }, 'INVALID_ARGUMENT'],
    [{ version: 1.5 }, 'INVALID_ARGUMENT'],
    [{ version: '' }, 'INVALID_ARGUMENT'],
    [{ version: null }, 'INVALID_ARGUMENT'],
    [{ version: 1, asOf: at('11:00') }, 'INVALID_ARGUMENT'],
    [{ asOf: at('08:59') }, 'TIME_BEFORE_FIRST_SNAPSHOT'],
    [{ snapshotId: 1 }, 'UNSUPPORTED_FEATURE'],
    [{ ref: 'none' }, 'UNSUPPORTED_FEATURE'],
  ])('%o gives %s', async (options, code) => {
    expect(await codeOf(idsOf((await timeline(DELTA)).table, options))).toBe(code)
  })
})
