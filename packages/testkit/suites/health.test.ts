import { randomBytes } from 'node:crypto'
import { canonicalLocation } from '@firnlake/model/storage/location'
import { adapterOf, Table } from '@firnlake/table/table'
import { describe, expect, test } from 'vitest'
import { backendStorage, isOnDisk } from '../fixtures/backend.js'
import { DELTA, DELTA_VECTORS, selecting } from '../fixtures/formats.js'
import { row } from '../fixtures/rivals.js'
import { appendEach, DAY, HOUR, keptTable, MERGE_ON_READ, range } from '../fixtures/upkeep.js'
import { SWEEP } from '../sweep.js'

const sum = (files, measure) => files.reduce((total, file) => total + file[measure], 0)
const onDisk = async (table) => backendStorage().walk((await table.describe()).location)
const kindsOf = ({ advice }) => advice.map(({ kind }) => kind)
const LAYOUTS = [
  ['iceberg', MERGE_ON_READ],
  ['delta', DELTA_VECTORS],
]

describe.each(LAYOUTS)('the health of a table in %s', (_, properties) => {
  test('says where each byte is, changes nothing, and gives advice that maintain clears', async () => {
    const { table, clock } = await keptTable({ properties })
    expect(await table.health()).toMatchObject({ bytes: { data: 0 }, advice: [], warnings: [] })
    await appendEach(table, [0])
    const replaced = await table.inspect.files()
    await table.overwrite([row(1), row(2)])
    await table.delete('id = 2')
    await appendEach(table, range(5, 3))
    const { location, uuid } = await table.describe()
    const folder = table.format === 'delta' ? location : `${location}/data`
    await backendStorage().write(`${folder}/${uuid}-00000.parquet`, [new Uint8Array(7)])
    await backendStorage().write(`${location}/.notes`, [new Uint8Array(11)])
    clock.time += 8 * DAY

    const [before, steps] = [await onDisk(table), new Set()]
    const health = await table.health({ onProgress: ({ step }) => steps.add(step) })
    const { total, ...kinds } = health.bytes
    const data = (await table.inspect.files()).filter(({ content }) => content === 'data')
    expect(kinds).toMatchObject({
      data: sum(data, 'sizeInBytes'),
      history: sum(replaced, 'sizeInBytes'),
      orphans: 7,
    })
    expect([kinds.deletes > 0, kinds.other >= 11, kinds.metadata > 0]).toEqual([true, true, true])
    expect([total, Object.values(kinds).reduce((a, b) => a + b)]).toEqual([sum(before, 'size'), total])
    expect(health.files).toMatchObject({
      dataFiles: 6,
      deleteFiles: 1,
      filesToRewrite: 6,
      filesWithDeletes: 1,
    })
    expect(kindsOf(health)).toEqual(expect.arrayContaining(['small-files', 'deletes', 'unneeded-files']))
    expect([await onDisk(table), [...steps]]).toEqual([before, ['reading snapshots', 'checking']])

    await table.maintain()
    expect(await table.health()).toMatchObject({ bytes: { deletes: 0, orphans: 0 }, advice: [] })
    await expect(table.health({ signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'ABORTED' })
  })

  test('goes back only as far as the files do', async () => {
    const { table } = await keptTable({ properties })
    await appendEach(table, [1])
    const [{ path: first }] = await table.inspect.files()
    const second = await table.overwrite([row(2)])
    const [{ path }] = await table.inspect.files()
    await appendEach(table, [3])
    expect((await table.health()).restorable).toMatchObject(selecting((await table.history())[0]))

    await backendStorage().delete(first)
    const { restorable } = await table.health()
    expect(restorable).toMatchObject({ ...selecting(second), isThinned: false })
    expect(await table.scan({ asOf: restorable.since }).toArray()).toMatchObject([{ id: 2 }])

    await backendStorage().delete(path)
    const { warnings, restorable: none } = await table.health()
    expect([none, warnings[0].kind]).toEqual([null, 'missing-files'])
    expect(warnings[0].message).toContain(canonicalLocation(path))
  })

  test('is given for a read view, and with gc.enabled=false', async () => {
    const { table, catalog } = await keptTable({ properties: { ...properties, 'gc.enabled': 'false' } })
    await appendEach(table, [1])
    const [view] = await catalog.readView([table])
    await appendEach(table, [2])
    for (const [handle, dataFiles] of [
      [view, 1],
      [table, 2],
    ]) {
      const health = await handle.health()
      expect(health).toMatchObject({
        files: { dataFiles },
        vacuum: null,
        warnings: [{ kind: 'cannot-vacuum' }],
      })
      expect(health.bytes.total).toBe(sum(await onDisk(table), 'size'))
    }
  })

  test('shows a consumer with its lag, and says when it is past its limit', async () => {
    const { table, clock } = await keptTable({ properties })
    await appendEach(table, [1])
    for await (const commit of table.consume('billing')) {
      await commit.ack()
      break
    }
    await appendEach(table, [2])
    expect(await table.health()).toMatchObject({
      consumers: [{ name: 'billing', unreadCommits: 1, maxLagMs: 7 * DAY }],
      advice: [],
    })
    clock.time += 8 * DAY
    expect((await table.health()).warnings).toEqual([
      {
        kind: 'consumer-expired',
        message: expect.stringMatching(/Run it now.*consumer reset db.t billing$/),
      },
    ])
    await table.resetConsumer('billing')
    // An object store dates a Delta commit by its own clock, which is now eight days behind.
    if (isOnDisk) expect((await table.health()).warnings).toEqual([])
  })
})

test('maintain finishes off a table whose writer has gone, as health shows', SWEEP, async () => {
  const { table, clock } = await keptTable()
  const writer = table.writer()
  for (const id of range(130)) await writer.write(row(id))
  await writer.close()
  clock.time += 2 * HOUR
  expect(kindsOf(await table.health())).toContain('thinning')

  expect((await table.maintain()).upkeep.thinnedCommits).toBeGreaterThan(100)
  const { bytes, restorable, advice } = await table.health()
  expect([bytes.thinned > 0, bytes.orphans, restorable.isThinned, advice]).toEqual([true, 0, true, []])
  clock.time += 2 * HOUR
  expect(kindsOf(await table.health())).toEqual(['unneeded-files'])
  await table.maintain()
  expect(await table.health()).toMatchObject({ bytes: { orphans: 0 }, advice: [] })
  expect((await table.health()).bytes.thinned).toBeLessThan(bytes.thinned / 10)
  expect(await table.scan().count()).toBe(130)
})

test('maintain thins the Delta log of a writer that has gone, as health shows', SWEEP, async () => {
  const properties = {
    ...DELTA_VECTORS,
    'firnlake.thinning.log-versions': '20',
    'delta.checkpointInterval': '5',
  }
  const { table, clock } = await keptTable({ properties })
  // An object store has dated the first version by its own clock, and ours must not stand still behind that.
  clock.time += HOUR / 60
  const writer = new Table(adapterOf(table).forWriter({ isThinnable: true }))
  for (const id of range(90)) {
    await writer.append([row(id)])
    if (id % 10 === 9) await writer.optimize()
    await adapterOf(writer).upkeep.checkpoint()
  }
  clock.time += HOUR / 2
  expect((await table.maintain()).upkeep.thinnedVersions).toBeGreaterThan(50)
  const { bytes, restorable, advice } = await table.health()
  expect([bytes.thinned > 0, bytes.orphans, bytes.total, advice]).toEqual([
    true,
    0,
    sum(await onDisk(table), 'size'),
    [],
  ])
  expect(restorable).toMatchObject({ version: (await table.history())[0].version, isThinned: true })
  clock.time += 2 * HOUR
  expect(kindsOf(await table.health())).toEqual(['unneeded-files'])
  await table.maintain()
  expect(await table.health()).toMatchObject({ bytes: { thinned: 0, orphans: 0 }, restorable, advice: [] })
  expect(await table.scan().count()).toBe(90)
})

test.runIf(isOnDisk)(
  'health points to deletion vectors when updates copy a Delta table over and over',
  SWEEP,
  async () => {
    const { table } = await keptTable({ properties: DELTA })
    await table.append([row(1), { ...row(2), part: randomBytes(1024 ** 2).toString('base64') }])
    for (const v of range(22, 1)) await table.upsert([row(1, v)], { on: ['id'] })
    expect((await table.health()).warnings).toMatchObject([{ kind: 'rewritten-files' }])
    await table.updateProperties({ set: { 'delta.enableDeletionVectors': 'true' } })
    expect((await table.health()).warnings).toEqual([])
  },
)
