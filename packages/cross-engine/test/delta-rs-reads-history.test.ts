import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { sql } from 'firnlake'
import { beforeAll, describe, expect, test } from 'vitest'
import { deltaRs, folderOf, keepFromCheckpoint } from './support/delta-rs.js'
import { longsAsText } from './support/peer.js'
import { filesIn, range, readRows, sharedWarehouse } from './support/warehouse.js'

const SCHEMA = { id: 'int not null', p: 'string', n: 'int' }
const row = (id, n = id) => ({ id, p: id % 2 ? 'a:b' : 'c d', n })
const VECTORS = { 'delta.enableDeletionVectors': 'true' }
const { open } = sharedWarehouse()
const catalog = await open()

const create = (name, properties) =>
  catalog.createTable(`db.${name}`, { format: 'delta', schema: SCHEMA, partitionBy: ['p'], properties })

/** Each operation's name in the log, a call of it, and the `id:n` pairs that it leaves. */
const STEPS = [
  ['WRITE', (t) => t.append(range(0, 6).map((id) => row(id))), '0:0 1:1 2:2 3:3 4:4 5:5'],
  ['DELETE', (t) => t.delete('id IN (0, 1)'), '2:2 3:3 4:4 5:5'],
  ['UPDATE', (t) => t.update({ set: { n: sql`n * 10` }, where: 'id = 2' }), '2:20 3:3 4:4 5:5'],
  ['MERGE', (t) => t.upsert([row(3, 30), row(6)], { on: ['id'] }), '2:20 3:30 4:4 5:5 6:6'],
  [
    'MERGE',
    (t) =>
      t.merge([row(4), row(7)], {
        on: ['id'],
        whenMatched: { delete: true },
        whenNotMatched: { insert: '*' },
      }),
    '2:20 3:30 5:5 6:6 7:7',
  ],
  ['OPTIMIZE', (t) => t.optimize(), '2:20 3:30 5:5 6:6 7:7'],
  ['WRITE', (t) => t.replacePartitions([row(8)]), '3:30 5:5 7:7 8:8'],
  ['WRITE', (t) => t.overwrite([{ ...row(9), extra: 1n }], { mergeSchema: true }), '9:9'],
  ['RESTORE', (t) => t.restore({ version: 3 }), '2:20 3:3 4:4 5:5'],
  ['ADD COLUMNS', (t) => t.addColumn('at', 'timestamp'), '2:20 3:3 4:4 5:5'],
  [
    'TRANSACTION',
    (t) =>
      t.transaction(async (draft) => {
        await draft.append([{ ...row(10), at: '2024-02-29T01:02:03.000004' }, row(12)])
        await draft.delete('id IN (5, 12)')
      }),
    '2:20 3:3 4:4 10:10',
  ],
]

describe.each([
  ['plain', {}],
  ['vectors', VECTORS],
  ['mapped', { ...VECTORS, 'delta.columnMapping.mode': 'name', 'delta.enableInCommitTimestamps': 'true' }],
])('every operation on a %s table', (name, properties) => {
  let table = {}
  let seen = {}
  let history = []
  const ours = [[]]

  beforeAll(async () => {
    table = await create(name, { ...properties, 'delta.checkpointInterval': '5' })
    for (const [, step] of STEPS) {
      await step(table)
      ours.push(longsAsText(await readRows(table)))
    }
    history = await table.history()
    seen = await deltaRs(
      await folderOf(table),
      `
      from datetime import datetime
      table = DeltaTable(folder)
      def version_at(time):
          table.load_as_version(datetime.fromisoformat(time))
          return table.version()
      return {
          "history": [[each["version"], each["operation"], each["timestamp"]] for each in table.history()],
          "rows": [rows(query(DeltaTable(folder, version))) for version in range(len(args))],
          "versions": [version_at(time) for time in args],
      }`,
      history.map(({ timestamp }) => timestamp.toISOString()),
    )
  })

  test('delta-rs reads each version', () => {
    expect(seen.rows).toEqual(ours)
    expect(seen.rows.slice(1).map((rows) => rows.map(({ id, n }) => `${id}:${n}`).join(' '))).toEqual(
      STEPS.map(([, , pairs]) => pairs),
    )
  })

  test('delta-rs lists the same history', () => {
    expect(history.map(({ operation }) => operation)).toEqual([
      'CREATE TABLE',
      ...STEPS.map(([operation]) => operation),
    ])
    const theirs = seen.history.toReversed()
    expect(theirs.map(([version, operation]) => [version, operation])).toEqual(
      history.map(({ version, operation }) => [version, operation]),
    )
    // It shows the time within the entry, which may be from just before the commit.
    for (const [version, , time] of theirs)
      expect(time).toBeLessThanOrEqual(history[version].timestamp.getTime())
  })

  test('delta-rs finds each version by its time', () => {
    expect(seen.versions).toEqual(range(0, STEPS.length + 1))
  })

  test('delta-rs reads what our vacuum leaves, from the last checkpoint on', async () => {
    const path = await folderOf(table)
    const before = filesIn(path)
    await table.vacuum({ olderThan: Date.now() + 1000, force: true })
    expect(before.filter((file) => !filesIn(path).includes(file))).not.toEqual([])
    expect(keepFromCheckpoint(path)).toBe(10)
    const found = await deltaRs(path, 'return [DeltaTable(folder).version(), rows(query(folder))]')
    expect(found).toEqual([STEPS.length + 1, ours.at(-1)])
  })
})

// Mapping that is switched on later keeps the names that the files have.
test.each(['from the start', 'later'])(
  'delta-rs follows changes to columns that are mapped %s',
  async (when) => {
    const set = { 'delta.columnMapping.mode': 'name' }
    const table = await create(`evolved_${when.length}`, when === 'later' ? {} : set)
    await table.append([row(1)])
    await table.updateProperties({ set })
    await table.renameColumn('p', 'part')
    await table.dropColumn('n')
    await table.addColumn('n', 'string')
    await table.moveColumn('n', { first: true })
    await table.append([{ id: 2, part: 'e', n: 'new' }])
    expect(await deltaRs(await folderOf(table), 'return rows(query(folder))')).toEqual([
      { id: 1, part: 'a:b', n: null },
      { id: 2, part: 'e', n: 'new' },
    ])
  },
)

describe.each([
  ['json', {}],
  ['struct', { 'delta.checkpoint.writeStatsAsStruct': 'true' }],
  ['v2', { 'delta.checkpointPolicy': 'v2' }],
])('a %s checkpoint with no commit beside it', (name, properties) => {
  test('gives delta-rs the rows, statistics, transactions and tombstones', async () => {
    const table = await create(`checkpoint_${name}`, { ...properties, 'delta.checkpointInterval': '3' })
    await table.append([row(1), row(3), row(2)], { txn: { appId: 'feed', version: 2n ** 60n + 1n } })
    await table.delete('id = 2')
    await table.append([row(4, null)], { txn: { appId: 'other', version: 0 } })
    const path = await folderOf(table)
    expect(keepFromCheckpoint(path)).toBe(3)
    rmSync(join(path, '_delta_log', `${'3'.padStart(20, '0')}.json`))
    const seen = await deltaRs(
      path,
      `
      table = DeltaTable(folder)
      files = pa.table(table.get_add_actions(flatten=True)).sort_by("min.id")
      return {
          "rows": rows(query(table)),
          "stats": files.select(["partition.p", "num_records", "min.id", "max.id", "null_count.n"]).to_pydict(),
          "txns": [table.transaction_version(app) for app in ["feed", "other", "none"]],
          "tombstones": len(table.vacuum(0, enforce_retention_duration=False)),
      }`,
    )
    expect(seen).toEqual({
      rows: [row(1), row(3), row(4, null)],
      stats: {
        'partition.p': ['a:b', 'c d'],
        num_records: [2, 1],
        'min.id': [1, 4],
        'max.id': [3, 4],
        'null_count.n': [0, 1],
      },
      txns: [String(2n ** 60n + 1n), 0, null],
      tombstones: 1,
    })
  })
})

test.each([
  ['plain', {}],
  ['vectors', VECTORS],
])('delta-rs merges into, optimizes, checkpoints and vacuums our %s table', async (name, properties) => {
  const table = await create(`upkept_${name}`, properties)
  for (const start of [0, 4])
    await table.append(
      range(start, start + 4).map((id) => row(id)),
      { txn: { appId: 'feed', version: start } },
    )
  await table.delete('id IN (0, 5)')
  const path = await folderOf(table)
  const vacuumed = await deltaRs(
    path,
    `
    table = DeltaTable(folder)
    source = pa.Table.from_pylist(args, schema=pa.schema(table.schema().to_arrow()))
    table.merge(source, "s.id = t.id", "s", "t").when_matched_update_all().when_not_matched_insert_all().execute()
    table.optimize.compact()
    table.create_checkpoint()
    # A full vacuum would delete the deletion vectors that are in use, Spark's as well as ours.
    return len(table.vacuum(0, dry_run=False, enforce_retention_duration=False))`,
    [row(2, 20), row(5, 50)],
  )
  expect(vacuumed).toBeGreaterThanOrEqual(3)
  keepFromCheckpoint(path)
  const expected = [row(1), row(2, 20), row(3), row(4), row(5, 50), row(6), row(7)]
  expect(await readRows(table)).toEqual(expected)
  const fresh = await (await open()).loadTable(table.name)
  expect([await readRows(fresh), await fresh.txnVersion('feed')]).toEqual([expected, 4n])
  await fresh.delete('id < 7')
  expect(await readRows(table)).toEqual([row(7)])
})

test('delta-rs sees the txn versions that a restore took back, and keeps them in its checkpoint', async () => {
  const table = await create('restored_txns', {})
  const send = (to, appId, version) => to.append([row(version)], { txn: { appId, version } })
  await send(table, 'feed', 1)
  await send(table, 'feed', 2)
  await send(table, 'late', 0)
  await table.restore({ version: 1 })
  const path = await folderOf(table)
  const seen = await deltaRs(
    path,
    `
    table = DeltaTable(folder)
    table.create_checkpoint()
    return [table.transaction_version(app) for app in ["feed", "late"]]`,
  )
  expect([seen, keepFromCheckpoint(path)]).toEqual([[1, -1], 4])
  const fresh = await (await open()).loadTable(table.name)
  expect(await fresh.txnVersion('late')).toBe(null)
  await send(fresh, 'feed', 2)
  await send(fresh, 'late', 0)
  expect(await readRows(fresh)).toEqual([row(0), row(1), row(2)])
})
