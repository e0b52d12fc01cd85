import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { sql } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'

const SCHEMA = { id: 'int not null', p: 'string', n: 'int' }
const row = (id) => ({ id, p: [null, 'a:b', 'c'][id % 3], n: id * 10 })
const rows = (...ids) => ids.map(row)
const read = async (table, where) => (await table.scan({ where }).toArray()).sort((a, b) => a.id - b.id)
const everything = { olderThan: Date.now() + 3_600_000, force: true }

const MERGE_ON_READ = {
  iceberg: { 'write.delete.mode': 'merge-on-read' },
  delta: { 'delta.enableDeletionVectors': 'true' },
}
const EVOLVING = {
  iceberg: {},
  delta: { 'delta.columnMapping.mode': 'name', 'delta.enableTypeWidening': 'true' },
}

async function source(format, definition = {}) {
  const { catalog, folder } = await openTestCatalog(undefined)
  const table = await catalog.createTable('db.from', { format, schema: SCHEMA, ...definition })
  return { catalog, folder, table, convert: (options) => catalog.convertTable('db.from', 'db.to', options) }
}

async function dataFiles(table) {
  const files = (await table.inspect.files()).filter(({ content }) => content === 'data')
  return files.map(({ path }) => localPath(path))
}

/** Every file and folder, apart from the catalog's own. */
const listing = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => !path.startsWith('catalog.db'))
    .sort()

describe.each([
  ['iceberg', 'delta'],
  ['delta', 'iceberg'],
])('from %s to %s', (from, to) => {
  async function withDeletes() {
    const properties = { ...MERGE_ON_READ[from], owner: 'us' }
    const made = await source(from, { partitionBy: ['p'], properties })
    await made.table.append(rows(0, 1, 2, 3, 4, 5))
    await made.table.append(rows(7))
    await made.table.delete('id IN (1, 3)')
    return made
  }

  test('keeps the rows, partitions, deletes and properties, and copies no data', async () => {
    const { table, convert } = await withDeletes()
    const { table: converted, ...result } = await convert()
    const [before, after] = [await dataFiles(table), await dataFiles(converted)]
    const inodes = (paths) => paths.map((path) => statSync(path).ino).sort()

    expect(await read(converted)).toEqual(rows(0, 2, 4, 5, 7))
    expect(await read(converted, "p = 'a:b' AND n >= 40")).toEqual(rows(4, 7))
    expect(await converted.describe()).toMatchObject({
      format: to,
      partitionBy: ['p'],
      properties: { owner: 'us' },
    })
    const foreign = to === 'delta' ? /^(commit|write)\./ : /^delta\./
    expect(Object.keys((await converted.describe()).properties).filter((key) => foreign.test(key))).toEqual(
      [],
    )
    expect(inodes(after)).toEqual(inodes(before))
    expect(result).toEqual({
      sharedFiles: 4,
      sharedBytes: before.reduce((sum, path) => sum + statSync(path).size, 0),
      leftBehind: [],
    })
    expect([(await converted.history()).length, (await converted.verify({ deep: true })).problems]).toEqual([
      1,
      [],
    ])
  })

  test.each(['source', 'result'])(
    'a rewrite, vacuum and purge of the %s leave the other whole',
    async (side) => {
      const { catalog, table, convert } = await withDeletes()
      const { table: converted } = await convert()
      const [changed, other] = side === 'source' ? [table, converted] : [converted, table]
      const shared = await dataFiles(changed)
      await changed.delete('id = 2')
      await changed.optimize({ sortBy: ['id'] })
      await changed.vacuum(everything)
      expect(shared.filter(existsSync)).toEqual([])
      expect([await read(changed), await read(other)]).toEqual([rows(0, 4, 5, 7), rows(0, 2, 4, 5, 7)])
      await catalog.dropTable(changed.name, { purge: true })
      await other.vacuum(everything)
      expect([await read(other), (await other.verify({ deep: true })).problems]).toEqual([
        rows(0, 2, 4, 5, 7),
        [],
      ])
    },
  )

  test('an empty table converts, and takes rows', async () => {
    const { table, sharedFiles } = await (await source(from, { partitionBy: ['p'] })).convert()
    await table.append(rows(1))
    expect([sharedFiles, await read(table)]).toEqual([0, rows(1)])
  })

  test('widened partition columns, decimals and list elements keep their values, and filters find them', async () => {
    const schema = { id: 'int', p: 'int', price: 'decimal(4,2)', list: { list: 'int' } }
    const properties = from === 'delta' ? { 'delta.enableTypeWidening': 'true' } : {}
    const { table, convert } = await source(from, { schema, partitionBy: ['p'], properties })
    await table.append([{ id: 1, p: -1, price: '-99.99', list: [1] }])
    await table.widenColumn('p', 'long')
    await table.widenColumn('price', 'decimal(30,2)')
    await table.widenColumn('list.element', 'long')
    const { table: converted } = await convert()
    expect(await read(converted, 'p = -1 AND price = -99.99')).toEqual([
      { id: 1, p: -1n, price: '-99.99', list: [1n] },
    ])
  })

  test('says that txn versions stay behind', async () => {
    const { table, convert } = await source(from)
    await table.append(rows(1), { txn: { appId: 'feed', version: 3 } })
    const { table: converted, leftBehind } = await convert()
    expect([leftBehind, await converted.txnVersion('feed')]).toEqual([
      ['the txn versions of idempotent writes'],
      null,
    ])
  })

  test("a taken name, its own format, the source's folder and an abort leave nothing behind", async () => {
    const { catalog, folder, table, convert } = await withDeletes()
    const before = listing(folder)
    for (const [code, call] of [
      ['TABLE_EXISTS', () => catalog.convertTable('db.from', 'db.from')],
      ['TABLE_NOT_FOUND', () => catalog.convertTable('db.none', 'db.to')],
      ['INVALID_ARGUMENT', () => convert({ format: from })],
      ['INVALID_ARGUMENT', async () => convert({ location: (await table.describe()).location })],
      ['ABORTED', () => convert({ signal: AbortSignal.abort() })],
    ])
      await expect(call(), String(call)).rejects.toMatchObject({ code })
    expect([listing(folder), await catalog.listTables()]).toEqual([before, ['db.from']])
  })

  // Few names, so that renames and additions often take one that some file uses for another column.
  const name = fc.constantFrom('a', 'b', 'c')
  const step = fc.record({
    kind: fc.constantFrom(
      'append',
      'append',
      'append',
      'add',
      'add',
      'drop',
      'rename',
      'rename',
      'widen',
      'delete',
    ),
    parent: fc.constantFrom('', '', 's.'),
    name,
    other: name,
  })

  /** A conversion may have chosen another mapping mode, which then stays. */
  async function allowEvolution(table) {
    const { properties } = await table.describe()
    const missing = Object.entries(EVOLVING[table.format]).filter(([key]) => !(key in properties))
    await table.updateProperties({ set: Object.fromEntries(missing) })
  }

  /** Applies the steps that make sense for the table's columns. */
  async function evolve(table, steps, ids) {
    for (const { kind, parent, name, other } of steps) {
      const { fields } = await table.schema()
      const inner = fields.find((field) => field.name === 's').type.fields
      const find = (wanted) => (parent ? inner : fields).find((field) => field.name === wanted)
      const values = (level) =>
        Object.fromEntries(
          level.filter((field) => /^[abc]$/.test(field.name)).map((field) => [field.name, ids.next++]),
        )
      const fresh = () => ({ id: ids.next++, ...values(fields), s: { k: 1, ...values(inner) } })
      if (kind === 'append') await table.append([fresh(), fresh()])
      if (kind === 'delete') await table.delete('id % 3 = 0')
      if (kind === 'add' && !find(name)) await table.addColumn(parent + name, 'int')
      if (kind === 'drop' && find(name)) await table.dropColumn(parent + name)
      if (kind === 'rename' && find(name) && !find(other)) await table.renameColumn(parent + name, other)
      if (kind === 'widen' && find(name)?.type === 'int') await table.widenColumn(parent + name, 'long')
    }
  }

  test(
    'any history of columns converts there and back, at worst after the rewrite that a refusal asks for',
    SWEEP,
    () =>
      fc.assert(
        fc.asyncProperty(
          fc.array(fc.array(step, { minLength: 6, maxLength: 10 }), { minLength: 3, maxLength: 3 }),
          async (rounds) => {
            const schema = { id: 'int', a: 'int', b: 'int', s: { struct: { k: 'int', a: 'int', b: 'int' } } }
            let { catalog, table } = await source(from, { schema, properties: MERGE_ON_READ[from] })
            const ids = { next: 0 }
            for (const [round, steps] of rounds.entries()) {
              await evolve(table, [{ kind: 'append' }], ids)
              await allowEvolution(table)
              await evolve(table, steps, ids)
              const expected = await read(table)
              const convert = () => catalog.convertTable(table.name, `db.round${round}`)
              const result = await convert().catch(async (error) => {
                expect(error).toMatchObject(naming('UNSUPPORTED_FEATURE', 'Rewrite the files first'))
                await table.optimize({ sortBy: ['id'] })
                return convert()
              })
              table = result.table
              expect(await read(table)).toEqual(expected)
              // The statistics must have followed their columns.
              for (const [column, value] of Object.entries(expected[0] ?? {}).filter(
                ([key]) => key !== 's',
              )) {
                const where = sql`${sql.column(column)} IS NOT DISTINCT FROM ${value}`
                expect(await read(table, where)).toEqual(expected.filter((each) => each[column] === value))
              }
              // No id or name of a dropped column may be given out again.
              await table.addColumn('probe', 'int')
              expect(await read(table, 'probe IS NULL')).toHaveLength(expected.length)
              await allowEvolution(table)
              await table.dropColumn('probe')
            }
          },
        ),
        { seed: 1, numRuns: 4, endOnFailure: true },
      ),
  )
})

test('an Iceberg table says what else stays behind', async () => {
  const { table, convert } = await source('iceberg', {
    sortBy: ['id'],
    properties: { 'format-version': '3' },
  })
  await table.append(rows(1))
  const { table: converted, leftBehind } = await convert()
  expect([leftBehind, await read(converted)]).toEqual([['the sort order', 'row lineage'], rows(1)])
})

sampled(test, { oneIn: 3 }).each([
  ['iceberg', 'partitioned by bucket(2, id)', { partitionBy: ['bucket(2, id)'] }],
  [
    'iceberg',
    'partitioned by s.k',
    { schema: { ...SCHEMA, s: { struct: { k: 'int' } } }, partitionBy: ['s.k'] },
  ],
  ['iceberg', '"key" has the type uuid', { schema: { ...SCHEMA, key: 'uuid' } }],
  ['iceberg', '"at.element" has the type time', { schema: { ...SCHEMA, at: { list: 'time' } } }],
  ['iceberg', '"N" differs from another only in letter case', { schema: { ...SCHEMA, N: 'int' } }],
  [
    'iceberg',
    'has a default value',
    { properties: { 'format-version': '3' } },
    (table) => table.addColumn('d', 'int', { default: 1 }),
  ],
  ['iceberg', 'before its partition columns changed', {}, (table) => table.addPartitionField('p')],
  ['iceberg', 'an empty value', { partitionBy: ['p'] }, (table) => table.append([{ id: 9, p: '' }])],
  ['delta', 'delta.appendOnly', { properties: { 'delta.appendOnly': 'true' } }],
  [
    'delta',
    '"tags.element" no field id',
    { schema: { ...SCHEMA, tags: { list: 'int' } }, properties: EVOLVING.delta },
  ],
])(
  'from %s, a table is refused with "%s", and nothing is left behind',
  async (format, words, definition, change) => {
    const { catalog, folder, table, convert } = await source(format, definition)
    await table.append(rows(1, 2))
    await change?.(table)
    const before = listing(folder)
    for (const location of [undefined, join(folder, 'chosen')])
      await expect(convert({ location })).rejects.toMatchObject(naming('UNSUPPORTED_FEATURE', words))
    expect([listing(folder), await catalog.listTables()]).toEqual([before, ['db.from']])
  },
)
