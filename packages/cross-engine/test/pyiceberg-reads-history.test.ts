import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { range, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const catalog = await open()

/** How PyIceberg sees a table now, and at the given snapshots and times. */
function inspect(name, snapshotIds, times = []) {
  return pyiceberg(
    folder,
    `
    from pyiceberg.table.snapshots import ancestors_of
    table = catalog.load_table(args["name"])
    current = table.current_snapshot()
    manifests = current.manifests(table.io)
    entries = [entry for manifest in manifests for entry in manifest.fetch_manifest_entry(table.io)]
    return {
        "now": ids(table.scan()),
        "snapshots": [ids(table.scan(snapshot_id=int(each))) for each in args["snapshotIds"]],
        "asOf": [str(table.snapshot_as_of_timestamp(each).snapshot_id) for each in args["times"]],
        "ancestors": [str(each.snapshot_id) for each in ancestors_of(current, table.metadata)][::-1],
        "log": [str(entry.snapshot_id) for entry in table.history()],
        "manifests": len(manifests),
        "sequenceNumbers": sorted(entry.sequence_number for entry in entries),
    }`,
    { name, snapshotIds, times },
  )
}

describe.each([1, 2, 3])('format version %i', (version) => {
  const create = (name) =>
    catalog.createTable(`v${version}.${name}`, {
      schema: { id: 'int' },
      properties: { 'format-version': String(version) },
    })
  const append = async (table, id) => String((await table.append([{ id }])).snapshotId)

  test('PyIceberg follows a rollback, and still reads what was rolled back', async () => {
    const table = await create('rolled_back')
    const times = []
    async function noteTime() {
      await sleep(3)
      times.push(Date.now())
      await sleep(3)
    }
    const first = await append(table, 0)
    const second = await append(table, 1)
    await noteTime()
    await table.rollbackToSnapshot(first)
    await noteTime()
    expect(await inspect(table.name, [first, second], times)).toMatchObject({
      now: [0],
      snapshots: [[0], [0, 1]],
      asOf: [second, first],
      log: [first, second, first],
    })

    const third = await append(table, 2)
    await table.setCurrentSnapshot(second)
    expect(await inspect(table.name, [third])).toMatchObject({
      now: [0, 1],
      snapshots: [[0, 2]],
      ancestors: [first, second],
      log: [first, second, first, third, second],
    })
  })

  test('PyIceberg reads snapshots from before and after manifests were merged', async () => {
    const table = await create('merged')
    const snapshotIds = []
    for (const id of range(0, 110)) snapshotIds.push(await append(table, id))
    const picked = [0, 98, 99, 100]
    const seen = await inspect(
      table.name,
      picked.map((index) => snapshotIds[index]),
    )
    expect(seen).toMatchObject({
      now: range(0, 110),
      snapshots: picked.map((index) => range(0, index + 1)),
      ancestors: snapshotIds,
      sequenceNumbers: version === 1 ? Array(110).fill(0) : range(1, 111),
    })
    expect(seen.manifests).toBeLessThan(100)
  })

  test('PyIceberg reads each snapshot of appends that shared a swap', async () => {
    const table = await create('grouped')
    const snapshotIds = await Promise.all(range(0, 20).map((id) => append(table, id)))
    const seen = await inspect(table.name, snapshotIds)
    expect(seen.ancestors.toSorted()).toEqual(snapshotIds.toSorted())
    expect(seen.log.length).toBeLessThan(20)
    expect(seen.now).toEqual(range(0, 20))

    const position = (id) => seen.ancestors.indexOf(snapshotIds[id])
    const upTo = (id) => range(0, 20).filter((other) => position(other) <= position(id))
    expect(seen.snapshots).toEqual(range(0, 20).map(upTo))
  })
})
