import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { rebuildCatalog } from 'firnlake'
import { beforeAll, describe, expect, test } from 'vitest'
import { cases, copyCase, deltaCases } from './support/corpus.js'
import { deltaRs } from './support/delta-rs.js'
import { unordered } from './support/peer.js'
import { pyiceberg } from './support/pyiceberg.js'
import { sharedWarehouse } from './support/warehouse.js'

/** The tables that the other format cannot express, and the words that say why. */
const REFUSED = {
  'table-with-columnmapping-mode-name': '"array_of_prims.element" no field id',
  'stats-writing-all-types': '"array_col.element" no field id',
  'type-widening': 'which Iceberg does not allow',
  'kernel-timestamp-timestamp-millis': 'timestamps in milliseconds',
  'defaults-in-struct': 'a default value',
  'case-sensitive-names': 'only in letter case',
  'empty-timestamptz-ns': 'the type timestamptz_ns',
  'equality-deletes-cross-partition': 'equality deletes',
  'java-bunnies': 'equality deletes',
  'partition-evolution': 'before its partition columns changed',
  'map-stats': 'partitioned by day(timestamp)',
  'spark-rename-column': 'partitioned by bucket(4, id)',
  uuid: 'the type uuid',
  'partition-time': 'the type time',
  'partition-binary': 'not UTF-8',
}

/** What some of those refusals say to do first. */
const REMEDIES = {
  'type-widening': (table) => table.optimize({ sortBy: ['byte_long'] }),
  'kernel-timestamp-timestamp-millis': (table) => table.optimize({ sortBy: ['id'] }),
  'equality-deletes-cross-partition': (table) => table.optimize(),
  'java-bunnies': (table) => table.optimize(),
  'partition-evolution': (table) => table.optimize({ sortBy: ['user_id'] }),
  'map-stats': (table) => table.dropPartitionField('day(timestamp)'),
  'spark-rename-column': (table) => table.dropPartitionField('bucket(4, id)'),
  'partition-binary': async (table) => {
    await table.dropPartitionField('partition_col')
    await table.optimize({ sortBy: ['user_id'] })
  },
}

/** What PyIceberg makes of a row, where it is at fault. */
const MISREAD = {
  // It takes a null list or map of structs for an empty one.
  'parquet-all-types': (row) => ({
    ...row,
    array_of_structs: row.array_of_structs ?? [],
    map_of_rows: row.map_of_rows ?? new Map(),
  }),
}

const isSmall = (each) => each.expect.at(-1).rowCount <= 10_000
const read = (table) => table.scan({ timestamps: 'string' }).toArray()
const nameOf = ({ name }) => name.replaceAll('-', '_')

describe.each([
  ['Delta Lake', deltaCases.filter(isSmall)],
  // No catalog can hold a copy of these: one records two unrelated folders, and one lacks a manifest list.
  ['Iceberg', cases.filter(isSmall).filter(({ name }) => !['bigquery', 'equality-deletes'].includes(name))],
])('converting a copy of a table from %s', (format, tables) => {
  const { folder, open } = sharedWarehouse()
  const outcomes = {}
  let catalog = {}
  let seen = {}

  beforeAll(async () => {
    for (const each of tables) copyCase(each, join(folder, 'from', nameOf(each)))
    await rebuildCatalog(folder)
    catalog = await open({ durable: false })
    await catalog.createNamespace('to')
    const places = {}
    for (const each of tables) {
      const [from, to, location] = [
        `from.${nameOf(each)}`,
        `to.${nameOf(each)}`,
        join(folder, 'to', nameOf(each)),
      ]
      try {
        const expected = await read(await catalog.loadTable(from))
        const { table } = await catalog.convertTable(from, to, { location })
        await catalog.dropTable(from, { purge: true })
        outcomes[each.name] = { table, expected }
        places[each.name] = table.format === 'delta' ? location : to
      } catch (error) {
        outcomes[each.name] = { error, location, isListed: (await catalog.listTables('to')).includes(to) }
      }
    }
    seen = await (format === 'Iceberg'
      ? deltaRs(
          folder,
          'return {name: attempt(lambda: rows(query(path))) for name, path in args.items()}',
          places,
        )
      : pyiceberg(
          folder,
          'return {name: attempt(lambda: rows(catalog.load_table(to).scan())) for name, to in args.items()}',
          places,
        ))
  })

  test.each(tables.filter(({ name }) => !REFUSED[name]))(
    '$name has its rows, with the source purged',
    async ({ name }) => {
      const { error, table, expected } = outcomes[name]
      if (error) throw error
      expect(unordered(await read(table))).toEqual(unordered(expected))
      expect((await table.verify({ deep: true })).problems).toEqual([])
      expect(seen[name].error ?? unordered(seen[name])).toEqual(
        unordered(expected.map(MISREAD[name] ?? ((row) => row))),
      )
    },
  )

  test.each(tables.filter(({ name }) => REFUSED[name]))(
    '$name is refused, and nothing is left',
    ({ name }) => {
      const { error, location, isListed } = outcomes[name]
      expect(error).toMatchObject({
        code: 'UNSUPPORTED_FEATURE',
        message: expect.stringContaining(REFUSED[name]),
      })
      expect([existsSync(location), isListed]).toEqual([false, false])
    },
  )

  test.each(tables.filter(({ name }) => REMEDIES[name]))(
    '$name converts once the advice is followed',
    async (each) => {
      const source = await catalog.loadTable(`from.${nameOf(each)}`)
      const expected = unordered(await read(source))
      await REMEDIES[each.name](source)
      const { table } = await catalog.convertTable(source.name, `to.${nameOf(each)}`)
      expect(unordered(await read(table))).toEqual(expected)
    },
  )
})
