import { sql } from 'firnlake'
import { describe, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { readRows, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const row = (id, v = 0) => ({ id, part: id < 10 ? 'a' : 'b', v })
const modes = (mode) =>
  Object.fromEntries(['delete', 'update', 'merge'].map((operation) => [`write.${operation}.mode`, mode]))

describe('tables that PyIceberg wrote', () => {
  const properties = {
    'db.v1': { 'format-version': '1', ...modes('merge-on-read') },
    'db.copying': modes('copy-on-write'),
    'db.positions': modes('merge-on-read'),
    'db.vectors': modes('merge-on-read'),
  }

  test('take our row operations, and then more of its own', async () => {
    await pyiceberg(
      folder,
      `
      catalog.create_namespace_if_not_exists("db")
      schema = pa.schema([("id", pa.int32()), ("part", pa.string()), ("v", pa.int32())])
      for name, properties in args["properties"].items():
          table = catalog.create_table(name, schema, properties=properties)
          append(table, args["rows"][::2])
          with table.update_spec() as spec:
              spec.add_identity("part")
          append(table, args["rows"][1::2])
          table.delete("id = 6")`,
      { properties, rows: [1, 2, 3, 4, 5, 6, 11, 12, 13, 14].map((id) => row(id)) },
    )
    const catalog = await open()
    await (await catalog.loadTable('db.vectors')).upgradeFormatVersion(3)
    const names = Object.keys(properties)
    for (const name of names) {
      const table = await catalog.loadTable(name)
      await table.delete('id IN (1, 12)')
      await table.update({ set: { v: sql`id + 1` }, where: 'id IN (2, 3)' })
      await table.upsert([row(3, 7), row(7, 7)], { on: ['id'] })
      await table.replacePartitions([row(15, 8)])
    }

    const theirs = await pyiceberg(
      folder,
      `
      found = [rows(catalog.load_table(name).scan()) for name in args]
      for name in args[:3]:
          table = catalog.load_table(name)
          append(table, [{"id": 8, "part": "a", "v": 0}])
          table.delete("id = 4")
      return found`,
      names,
    )
    expect(theirs).toEqual(names.map(() => [row(2, 3), row(3, 7), row(4), row(5), row(7, 7), row(15, 8)]))
    for (const name of names.slice(0, 3)) {
      const expected = [row(2, 3), row(3, 7), row(5), row(7, 7), row(8), row(15, 8)]
      expect(await readRows(await catalog.loadTable(name)), name).toEqual(expected)
    }
  })
})

test.each(['copy-on-write', 'merge-on-read'])(
  'what PyIceberg commits under a running %s transaction is a conflict just if it touches the same file',
  async (mode) => {
    const catalog = await open()
    const cases = {
      rewrite: ['id = 2', 2, [row(1, 1), row(11)]],
      own_row: ['id = 1', 2, [row(2), row(11)]],
      whole_file: ["part = 'a'", 2, [row(11)]],
      elsewhere: ['id = 11', 1, [row(1, 1), row(2)]],
    }
    const prefix = `db.${mode.replaceAll('-', '_')}_`
    const filters = Object.fromEntries(Object.entries(cases).map(([name, [where]]) => [prefix + name, where]))
    const tables = []
    for (const name of Object.keys(filters)) {
      const schema = { id: 'int', part: 'string', v: 'int' }
      tables.push(await catalog.createTable(name, { schema, partitionBy: ['part'], properties: modes(mode) }))
      await tables.at(-1).append([row(1), row(2), row(11)])
    }

    // PyIceberg starts once, when every transaction has written and none has committed.
    let follow = null
    const theirCommits = new Promise((resolve) => {
      follow = resolve
    })
    let waiting = 0
    const runs = tables.map(() => 0)
    const code = 'for name, where in args.items(): catalog.load_table(name).delete(where)'
    await Promise.all(
      tables.map((table, index) =>
        table.transaction(
          async (draft) => {
            runs[index]++
            await draft.update({ set: { v: 1 }, where: 'id = 1' })
            if (++waiting === tables.length) follow(pyiceberg(folder, code, filters))
            await theirCommits
          },
          { isolation: 'snapshot' },
        ),
      ),
    )
    const outcomes = await Promise.all(
      tables.map(async (table, index) => [runs[index], await readRows(table)]),
    )
    expect(outcomes).toEqual(Object.values(cases).map((each) => each.slice(1)))
  },
)
