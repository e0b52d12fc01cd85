import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { openTable } from 'firnlake'
import { beforeAll, describe, expect, test } from 'vitest'
import { deltaRs, folderOf, keepFromCheckpoint } from './support/delta-rs.js'
import { longsAsText } from './support/peer.js'
import {
  DELTA_NESTED_SCHEMA,
  forDelta,
  NESTED_ROWS,
  OPTIONAL_ROWS,
  OPTIONAL_SCHEMA,
} from './support/samples.js'
import { filesIn, range, readIds, readRows, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const catalog = await open()
const at = (name) => join(folder, name)

describe('tables of every type that delta-rs wrote', () => {
  const utf8 = (text) => new TextEncoder().encode(text)
  const PARTITIONS = {
    flag: ['boolean', true, false],
    i32: ['int', -2147483648, 0],
    i64: ['long', 2n ** 63n - 1n, -1n],
    f32: ['float', Math.fround(0.1), Number.NaN],
    f64: ['double', 1e30, -Infinity],
    price: ['decimal(38,10)', '1234567890123456789012345678.0000000001', '0.0500000000'],
    day: ['date', '0001-01-01', '2024-02-29'],
    ts: ['timestamp', '1969-12-31T23:59:59.999999', '2024-02-29T00:00:00.000000'],
    tstz: ['timestamptz', '1969-12-31T23:59:59.999999+00:00', '2024-02-29T00:00:00.000000+00:00'],
    text: ['string', 'a:b/c d+%20', 'é🧊=?#'],
  }
  const partitionColumns = (index) =>
    Object.fromEntries(Object.entries(PARTITIONS).map(([name, column]) => [name, column[index] ?? null]))
  const TABLES = [
    { name: 'primitives', schema: forDelta(OPTIONAL_SCHEMA), rows: OPTIONAL_ROWS.map(forDelta) },
    { name: 'nested', schema: DELTA_NESTED_SCHEMA, rows: NESTED_ROWS },
    ...[0, 5].map((start) => ({
      name: `partitioned_${start}`,
      schema: { id: 'int', ...partitionColumns(0) },
      rows: range(0, 3).map((id) => ({ id, ...partitionColumns(id + 1) })),
      partitionBy: Object.keys(PARTITIONS).slice(start, start + 5),
    })),
  ]
  const NARROW = [
    { id: 0, i8: -128, i16: -32768, s: { i8: 127 }, list: [32767], p: -128 },
    { id: 1, i8: 127, i16: 32767, s: null, list: null, p: null },
  ]
  const again = (rows) => rows.map((row) => ({ ...row, id: row.id + 100 }))
  let binary = []

  beforeAll(async () => {
    // Our tables only carry the values over to Python.
    const sources = []
    for (const { name, schema, rows, partitionBy = null } of TABLES) {
      const source = await catalog.createTable(`db.${name}`, { format: 'delta', schema })
      await source.append(rows)
      sources.push([name, await folderOf(source), partitionBy])
    }
    binary = await deltaRs(
      folder,
      `
      for name, source, partition_by in args["sources"]:
          write(f"{folder}/{name}", DeltaTable(source).to_pyarrow_table(), partition_by=partition_by)
      narrow = {"id": pa.int32(), "i8": pa.int8(), "i16": pa.int16(), "s": pa.struct({"i8": pa.int8()}), "list": pa.list_(pa.int16()), "p": pa.int8()}
      write(f"{folder}/narrow", pa.Table.from_pylist(args["narrow"], pa.schema(narrow)), partition_by="p")
      write(f"{folder}/binary", pa.table({"id": pa.array([0, 1], pa.int32()), "p": [b"a\\xff", None]}), partition_by="p")
      return rows(query(f"{folder}/binary"))`,
      { sources, narrow: NARROW },
    )
  })

  test.each([...TABLES, { name: 'narrow', rows: NARROW }])('we read $name', async ({ name, rows }) => {
    expect(await readRows(await openTable(at(name)), { version: 0 })).toEqual(rows)
  })

  test('a binary partition value, which it escapes twice, reads as delta-rs itself reads it', async () => {
    expect(await readRows(await openTable(at('binary')))).toEqual(binary)
    expect(binary[0].p).toEqual(utf8('\\u0061\\u00FF'))
  })

  test.each([{ i8: 128 }, { i16: -32769 }, { s: { i8: 200 } }, { list: [32768] }, { p: 128 }])(
    '%j is too big for its narrow integer',
    async (values) => {
      const [table, before] = [await openTable(at('narrow')), filesIn(at('narrow'))]
      await expect(table.append([{ id: 9, ...values }])).rejects.toMatchObject({ code: 'VALUE_OUT_OF_RANGE' })
      await expect(table.update({ set: values, where: 'id = 0' })).rejects.toMatchObject({
        code: 'VALUE_OUT_OF_RANGE',
      })
      expect(filesIn(at('narrow'))).toEqual(before)
    },
  )

  test('we append to each, delete from it and compact it, and delta-rs reads the result', async () => {
    const tables = [...TABLES, { name: 'narrow', rows: NARROW }]
    for (const { name, rows } of tables) {
      const table = await openTable(at(name))
      await table.append(again(rows))
      await table.delete('id = 100')
      expect((await table.optimize()).removedFiles, name).toBeGreaterThan(1)
    }
    const seen = await deltaRs(
      folder,
      'return [rows(query(f"{folder}/{name}")) for name in args]',
      tables.map(({ name }) => name),
    )
    expect(seen).toEqual(longsAsText(tables.map(({ rows }) => [...rows, ...again(rows).slice(1)])))
  })
})

describe('a history that delta-rs made', () => {
  let theirs = {}
  beforeAll(async () => {
    theirs = await deltaRs(
      at('history'),
      `
      from deltalake import CommitProperties, Transaction
      schema = pa.schema({"id": pa.int32(), "p": pa.string(), "n": pa.int32()})
      data = lambda ids, n=0: pa.Table.from_pylist([{"id": id, "p": "ab"[id % 2], "n": n} for id in ids], schema)
      write(folder, data(range(4)), partition_by="p", commit_properties=CommitProperties(app_transactions=[Transaction("feed", 7)]))
      table = DeltaTable(folder)
      steps = [
          lambda: table.merge(data([3, 4], 1), "s.id = t.id", "s", "t").when_matched_update_all().when_not_matched_insert_all().execute(),
          lambda: table.delete("id = 0"),
          lambda: table.update({"n": "n + 5"}, predicate="p = 'b'"),
          lambda: table.optimize.compact(),
          lambda: write(table, data([5]).append_column("extra", [[0.5]]), mode="append", schema_mode="merge"),
          lambda: table.restore(2),
          lambda: write(table, pa.table({"id": pa.array([9], pa.int32()), "n": ["text"], "p": ["c"]}), mode="overwrite", schema_mode="overwrite"),
          lambda: (table.create_checkpoint(), write(table, query(table), mode="append")),
      ]
      versions = [rows(query(table))]
      for step in steps:
          step()
          versions.append(rows(query(table)))
      return {"versions": versions, "operations": [each["operation"] for each in reversed(table.history())]}`,
    )
  })

  test('we read each version, by number and by time', async () => {
    const table = await openTable(at('history'))
    const history = await table.history()
    expect(history.map(({ operation }) => operation)).toEqual(theirs.operations)
    expect(history).toHaveLength(9)
    for (const { version, timestamp } of history) {
      expect(await readRows(table, { version })).toEqual(theirs.versions[version])
      expect(await readRows(table, { asOf: timestamp })).toEqual(theirs.versions[version])
    }
  })

  test('we restore across its change of schema, and go on from its checkpoint', async () => {
    await (await openTable(at('history'))).restore({ version: 5 })
    expect(keepFromCheckpoint(at('history'))).toBe(7)
    const table = await openTable(at('history'))
    const late = { id: 6, p: 'a', n: 6, extra: null }
    expect((await table.append([late], { txn: { appId: 'feed', version: 7 } })).committed).toBe(false)
    expect((await table.append([late], { txn: { appId: 'feed', version: 8 } })).committed).toBe(true)
    expect(await readRows(table, { version: 7 })).toEqual(theirs.versions[7])
    expect(
      await deltaRs(
        at('history'),
        'return [rows(query(folder)), DeltaTable(folder).transaction_version("feed")]',
      ),
    ).toEqual([[...theirs.versions[5], late], 8])
  })
})

describe('rules that delta-rs set', () => {
  beforeAll(() =>
    deltaRs(
      folder,
      `
      from deltalake import Field, Schema
      data = pa.table({"id": pa.array([1, 2], pa.int32())})
      write(f"{folder}/checkConstraints", data)
      DeltaTable(f"{folder}/checkConstraints").alter.add_constraint({"positive": "id > 0"})
      write(f"{folder}/changeDataFeed", data, configuration={"delta.enableChangeDataFeed": "true"})
      DeltaTable(f"{folder}/changeDataFeed").update({"id": "id"}, predicate="id = 1")
      write(f"{folder}/appendOnly", data, configuration={"delta.appendOnly": "true"})
      for name, metadata in {
          "generatedColumns": {"delta.generationExpression": "id * 2"},
          "invariants": {"delta.invariants": '{"expression": {"expression": "id > 0"}}'},
      }.items():
          table = DeltaTable.create(f"{folder}/{name}", Schema([Field("id", "integer"), Field("twice", "integer", metadata=metadata)]))
          write(table, data.append_column("twice", [pa.array([2, 4], pa.int32())]), mode="append")`,
    ),
  )

  const CHANGES = [
    (table) => table.delete('id = 1'),
    (table) => table.update({ set: { id: 5 }, where: 'id = 1' }),
    (table) => table.merge([{ id: 1 }], { on: ['id'], whenMatched: { delete: true } }),
    (table) => table.overwrite([{ id: 3 }]),
  ]

  test.each(['checkConstraints', 'changeDataFeed', 'generatedColumns', 'invariants'])(
    '%s lets us read, and refuses writes by name',
    async (name) => {
      const [table, before] = [await openTable(at(name)), filesIn(at(name))]
      for (const change of [...CHANGES, (table) => table.append([{ id: -1 }])])
        await expect(change(table)).rejects.toMatchObject(naming('UNSUPPORTED_FEATURE', name))
      expect([await readIds(table), filesIn(at(name))]).toEqual([[1, 2], before])
    },
  )

  test('appendOnly allows appends and compaction, and nothing else', async () => {
    const [table, before] = [await openTable(at('appendOnly')), filesIn(at('appendOnly'))]
    for (const change of CHANGES)
      await expect(change(table)).rejects.toMatchObject(naming('APPEND_ONLY', 'delta.appendOnly'))
    expect(filesIn(at('appendOnly'))).toEqual(before)
    await table.append([{ id: 3 }])
    expect((await table.optimize()).removedFiles).toBe(2)
    await expect(table.restore({ version: 0 })).rejects.toMatchObject({ code: 'APPEND_ONLY' })
    expect(await readIds(table)).toEqual([1, 2, 3])
  })
})

test('both append to one table at once, and no row is lost or doubled', async () => {
  const properties = { 'delta.checkpointInterval': '7' }
  const table = await catalog.createTable('db.race', { format: 'delta', schema: { id: 'int' }, properties })
  const [path, ready, go] = [await folderOf(table), at('ready'), at('go')]
  let running = true
  const theirs = deltaRs(
    path,
    `
    import os, time
    from deltalake import CommitProperties
    # Our first append lands between this load and its commit, so at least one race is certain.
    table = DeltaTable(folder)
    open(args["ready"], "w").close()
    deadline = time.monotonic() + 100
    while not os.path.exists(args["go"]):
        assert time.monotonic() < deadline, "the other writer never started"
        time.sleep(0.005)
    for id in range(-15, 0):
        write(table, pa.table({"id": pa.array([id], pa.int32())}), mode="append", commit_properties=CommitProperties(max_commit_retries=1000))`,
    { ready, go },
  ).finally(() => {
    running = false
  })

  async function appendMeanwhile() {
    while (running && !existsSync(ready)) await sleep(5)
    let id = 0
    for (; running && id < 150; id++) {
      await table.append([{ id }])
      if (id === 0) writeFileSync(go, '')
      // Uneven pauses let the slower engine win some races and lose others.
      await sleep((id * 37) % 60)
    }
    return id
  }
  const [, count] = await Promise.all([theirs, appendMeanwhile()])

  const all = range(-15, count)
  expect(await readIds(table)).toEqual(all)
  expect(await deltaRs(path, 'return sorted(query(folder)["id"].to_pylist())')).toEqual(all)
  expect((await table.history()).map(({ summary }) => summary['added-records'])).toEqual([
    undefined,
    ...all.map(() => '1'),
  ])
  expect((await table.verify({ deep: true })).problems).toEqual([])
})
