import { memoryHistory } from '@firnlake/format'
import { beforeSwap, once } from '@firnlake/testkit/faults/watched-storage'
import {
  append,
  codeOf,
  commitAsAnotherEngine,
  connect,
  ids,
  labels,
  moveTo,
  NAME,
  onDisk,
  query,
  schema,
  stageAppend,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const INDEX_TABLES = ['firnlake_snapshots', 'firnlake_snapshot_log', 'firnlake_refs', 'firnlake_index']
const OUR_TABLES = [
  ...INDEX_TABLES,
  'firnlake_catalog',
  'firnlake_receipts',
  'firnlake_turns',
  'firnlake_old_metadata',
]

async function withHistory() {
  const setup = await withTable()
  const made = []
  for (const label of ['a', 'b', 'c']) made.push(await append(setup.catalog, label))
  return { ...setup, made }
}

/** Expects a history to answer every kind of question as a metadata file does. */
async function expectAnswersOf(file, history, otherIds = []) {
  const probes = [...ids(file.snapshots), ...otherIds]
  const times = [
    ...file.log.flatMap(({ timestampMs: at }) => [at - 1, at, at + 0.5]),
    Number.MAX_SAFE_INTEGER,
  ]
  const answers = async (source) => ({
    snapshots: await source.snapshots(),
    log: await source.log(),
    refs: await source.refs(),
    byName: await Promise.all(['main', 'side', 'v1'].map((name) => source.ref(name))),
    byId: await Promise.all(probes.map((id) => source.snapshot(id))),
    ancestry: await Promise.all(probes.map(async (id) => ids(await source.ancestry(id)))),
    descent: await Promise.all(probes.flatMap((id) => probes.map((other) => source.descendsFrom(id, other)))),
    byTime: await Promise.all(times.map((time) => source.logEntryAt(time))),
  })
  expect(await answers(history)).toEqual(await answers(memoryHistory(file)))
}

/** Expects the index to catch up on one load, and then to answer without the file being read. */
async function expectIndexed(folder, otherIds = []) {
  const { catalog, storage } = await connect(folder)
  await catalog.loadTable(NAME)
  storage.calls.length = 0
  const { history, metadata } = await catalog.loadTable(NAME)
  await expectAnswersOf(onDisk(folder), history, otherIds)
  expect(metadata).toEqual(onDisk(folder).metadata)
  expect(storage.targets('read')).toEqual([])
}

test('our own commits keep the index current', async () => {
  const { catalog, folder, made } = await withHistory()
  await catalog.commit(NAME, moveTo(made[1], 'side'))
  await catalog.commit(NAME, moveTo(made[0]))
  await catalog.commit(NAME, await stageAppend(catalog, 'd', NAME, 'side'))
  const cold = await connect(folder)
  await expectAnswersOf(onDisk(folder), (await cold.catalog.loadTable(NAME)).history, [1n])
  expect(cold.storage.targets('read')).toEqual([])
  expect(ids(onDisk(folder).log)).toEqual([...made, made[0]])
})

describe('the index follows another engine that', () => {
  sampled(test, { oneIn: 3 }).each([
    [
      'adds a snapshot with an id at the end of the range',
      (json) => {
        const id = -(2n ** 63n)
        const last = json.snapshots.at(-1)
        json.snapshots.push({ ...last, 'snapshot-id': id, 'parent-snapshot-id': last['snapshot-id'] })
        json['snapshot-log'].push({ 'snapshot-id': id, 'timestamp-ms': last['timestamp-ms'] + 1 })
        json['current-snapshot-id'] = id
        json.refs.main['snapshot-id'] = id
      },
    ],
    [
      'expires a snapshot and erases it as a parent',
      (json) => {
        json.snapshots.splice(1, 1)
        json['snapshot-log'].splice(1, 1)
        delete json.snapshots[1]['parent-snapshot-id']
      },
    ],
    [
      'changes only a parent',
      (json) => {
        json.snapshots[2]['parent-snapshot-id'] = json.snapshots[0]['snapshot-id']
      },
    ],
    [
      'adds a tag and a property',
      (json) => {
        json.refs.v1 = { 'snapshot-id': json.snapshots[0]['snapshot-id'], type: 'tag' }
        json.properties.owner = 'ann'
      },
    ],
    [
      'logs equal and skewed times',
      (json) => {
        const [first, second, third] = json['snapshot-log']
        second['timestamp-ms'] = first['timestamp-ms']
        third['timestamp-ms'] = first['timestamp-ms'] - 500
      },
    ],
  ])('%s', async (_, edit) => {
    const { catalog, folder, made } = await withHistory()
    commitAsAnotherEngine(folder, edit)
    await expectIndexed(folder, made)
    const theirs = onDisk(folder)
    await append(catalog, 'd')
    await expectIndexed(folder, made)
    expect(onDisk(folder).snapshots.slice(0, -1)).toEqual(theirs.snapshots)
    expect(onDisk(folder).snapshots.at(-1).parentId).toBe(theirs.metadata.currentSnapshotId)
    expect(await labels(folder)).toEqual(['a', 'b', 'c', 'd'])
  })

  test('commits between our plan and our swap', async () => {
    const { catalog, folder, storage, made } = await withHistory()
    beforeSwap(storage, () => commitAsAnotherEngine(folder, (json) => json.snapshots.shift()))
    const d = await append(catalog, 'd')
    expect(ids(onDisk(folder).snapshots)).toEqual([made[1], made[2], d])
    await expectIndexed(folder, made)
  })

  test('gives the name to another table', async () => {
    const { catalog, folder, made } = await withHistory()
    await catalog.createTable('db.u', { schema })
    await append(catalog, 'other', 'db.u')
    query(folder, "DELETE FROM iceberg_tables WHERE table_name = 't'")
    query(folder, "UPDATE iceberg_tables SET table_name = 't'")
    await expectIndexed(folder, made)
    expect(await codeOf(catalog.loadTable('db.u'))).toBe('TABLE_NOT_FOUND')
  })
})

describe('nothing is lost', () => {
  const cases = [...OUR_TABLES.map((table) => [table, [table]]), ['all of ours', OUR_TABLES]]

  sampled(test, { oneIn: 3 }).each(cases)('by dropping %s', async (_, tables) => {
    const { folder, made } = await withHistory()
    for (const table of tables) query(folder, `DROP TABLE ${table}`)
    const d = await append((await connect(folder)).catalog, 'd')
    await expectIndexed(folder)
    expect(ids(onDisk(folder).snapshots)).toEqual([...made, d])
    expect(await labels(folder)).toEqual(['a', 'b', 'c', 'd'])
  })

  sampled(test, { oneIn: 3 }).each(cases)('by emptying %s under an open catalog', async (_, tables) => {
    const { catalog, folder } = await withHistory()
    for (const table of tables) query(folder, `DELETE FROM ${table}`)
    await append(catalog, 'd')
    await expectIndexed(folder)
    expect(await labels(folder)).toEqual(['a', 'b', 'c', 'd'])
  })

  test('by emptying firnlake_refs between the load and the plan of an append', async () => {
    const { catalog, folder } = await withHistory()
    const inner = await stageAppend(catalog, 'd')
    const empty = once(() => query(folder, 'DELETE FROM firnlake_refs'))
    const plan = (table, attempt) => {
      empty()
      return inner.plan(table, attempt)
    }
    await catalog.commit(NAME, { ...inner, plan })
    expect(await labels(folder)).toEqual(['a', 'b', 'c', 'd'])
  })

  test('by emptying firnlake_snapshots just before a swap', async () => {
    const { catalog, folder, storage } = await withHistory()
    beforeSwap(storage, () => query(folder, 'DELETE FROM firnlake_snapshots'))
    await append(catalog, 'd')
    await expectIndexed(folder)
  })

  test('when the index cannot be written', async () => {
    const { catalog, folder, database } = await withHistory()
    commitAsAnotherEngine(folder, (json) => json.snapshots.shift())
    database.isDown = true
    await expectAnswersOf(onDisk(folder), (await catalog.loadTable(NAME)).history)
  })
})

describe('a loaded version keeps answering for itself', () => {
  test('while commits go on', async () => {
    const { catalog, rival, folder, made } = await withHistory()
    const [file, { history }] = [onDisk(folder), await catalog.loadTable(NAME)]
    const d = await append(rival, 'd')
    await rival.commit(NAME, moveTo(d, 'side'))
    await catalog.commit(NAME, moveTo(made[0]))
    await expectAnswersOf(file, history, [d])
  })

  test('after the index is rebuilt', async () => {
    const { catalog, rival, folder } = await withHistory()
    const [file, { history }] = [onDisk(folder), await catalog.loadTable(NAME)]
    commitAsAnotherEngine(folder, (json) => json.snapshots.shift())
    await expectAnswersOf(file, history, [await append(rival, 'd')])
  })

  test('after its name has gone to another table', async () => {
    const { catalog, rival, folder } = await withHistory()
    const [file, { history }] = [onDisk(folder), await catalog.loadTable(NAME)]
    await rival.dropTable(NAME)
    await rival.createTable(NAME, { schema })
    await expectAnswersOf(file, history, [await append(rival, 'd')])
  })

  test('after the index is dropped, and made again starting with another table', async () => {
    const { catalog, folder } = await withHistory()
    await catalog.createTable('db.u', { schema })
    const other = await append(catalog, 'other', 'db.u')
    const [file, { history }] = [onDisk(folder), await catalog.loadTable(NAME)]
    for (const table of INDEX_TABLES) query(folder, `DROP TABLE ${table}`)
    await (await connect(folder)).catalog.loadTable('db.u')
    await expectAnswersOf(file, history, [other])
  })
})
