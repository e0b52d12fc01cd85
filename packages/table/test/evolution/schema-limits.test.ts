import { writeFileSync } from 'node:fs'
import { openTable } from '@firnlake/firnlake'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { exactRowsOf } from '@firnlake/testkit/fixtures/rows'
import { expectRefused, metadataOf, sharedTable } from '@firnlake/testkit/fixtures/shared-table'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'

const LEVELS = 31
const WORDS = `limit of ${LEVELS} levels`

/** Something of that many levels, of which `leaf` is one. */
const nest = (levels, leaf, wrap) => Array.from({ length: levels - 1 }, (_, i) => i + 2).reduce(wrap, leaf)
const lists = (levels) => nest(levels, 'int', (list) => ({ list }))
const listValue = (levels) => nest(levels, 7, (item) => [item])
const jsonLists = (levels) =>
  nest(levels, 'int', (element, id) => ({
    type: 'list',
    'element-id': id,
    'element-required': false,
    element,
  }))
const jsonSchema = (type) => ({ type: 'struct', fields: [{ id: 1, name: 'c', required: false, type }] })

test.each([
  ['structs', (a) => ({ struct: { a } }), (a) => ({ a })],
  ['lists', (list) => ({ list }), (item) => [item]],
  ['maps', (value) => ({ map: ['string', value] }), (value) => new Map([['k', value]])],
])('%s nested to the limit are written, rewritten and read back', async (_, wrapType, wrapValue) => {
  const { table } = await sharedTable({ id: 'int', c: nest(LEVELS, 'timestamptz', wrapType) })
  const c = nest(LEVELS, '2024-03-10T10:00:00.000001+00:00', wrapValue)
  await table.append([{ id: 1, c }, { id: 2 }, { id: 3, c }])
  await table.delete('id = 3')
  expect(await exactRowsOf(table)).toEqual([
    { id: 1, c },
    { id: 2, c: null },
  ])
})

describe.each([
  ['the short form', (levels) => ({ c: lists(levels) })],
  ['Iceberg JSON', (levels) => jsonSchema(jsonLists(levels))],
  [
    'an Arrow schema',
    (levels) => {
      const field = (type) => new arrow.Field('c', type, true)
      return new arrow.Schema([nest(levels, field(new arrow.Int32()), (item) => field(new arrow.List(item)))])
    },
  ],
])('%s', (_, schemaOf) => {
  test('may nest to the limit, and no further', async () => {
    const { catalog } = await openTestCatalog(undefined)
    for (const levels of [LEVELS + 1, 1000]) {
      await expect(catalog.createTable('db.t', { schema: schemaOf(levels) })).rejects.toMatchObject({
        ...naming('INVALID_SCHEMA', WORDS),
        details: { column: 'c' },
      })
    }
    const table = await catalog.createTable('db.t', { schema: schemaOf(LEVELS) })
    await table.append([{ c: listValue(LEVELS) }])
    expect(await table.scan().toArray()).toEqual([{ c: listValue(LEVELS) }])
  })
})

test('addColumn counts the levels above the new field', async () => {
  const shared = await sharedTable({ s: { struct: { a: 'int' } } })
  await expectRefused(shared, (table) => table.addColumn('s.c', lists(LEVELS)), 'INVALID_SCHEMA', WORDS)
  await shared.table.addColumn('s.c', lists(LEVELS - 1))
  await shared.table.append([{ s: { c: listValue(LEVELS - 1) } }])
  expect(await exactRowsOf(shared.table)).toEqual([{ s: { a: null, c: listValue(LEVELS - 1) } }])
})

test('a write adds a column up to the limit, and none beyond', async () => {
  const shared = await sharedTable({ id: 'int' })
  const append = (levels) => (table) => table.append([{ id: 1, c: listValue(levels) }], { mergeSchema: true })
  for (const levels of [LEVELS + 1, 80]) await expectRefused(shared, append(levels), 'INVALID_SCHEMA', WORDS)
  await append(LEVELS)(shared.table)
  expect(await exactRowsOf(shared.table)).toEqual([{ id: 1, c: listValue(LEVELS) }])
})

test("another engine's table opens up to the limit, and not beyond", async () => {
  const { table, folder, catalog } = await sharedTable({ c: 'int' })
  const metadata = await metadataOf(table)
  const written = (levels) => {
    const path = `${folder}/v${levels}.metadata.json`
    writeFileSync(path, JSON.stringify({ ...metadata, schemas: [jsonSchema(jsonLists(levels))] }))
    return path
  }
  expect((await (await openTable(written(LEVELS))).schema()).fields[0].type).toEqual(jsonLists(LEVELS))
  const refusal = naming('UNSUPPORTED_FEATURE', WORDS)
  await expect(openTable(written(LEVELS + 1))).rejects.toMatchObject(refusal)
  await expect(catalog.registerTable('db.deep', written(LEVELS + 1))).rejects.toMatchObject(refusal)
})

test.each([
  ['the short form', (type) => ({ c: type })],
  ['Iceberg JSON', jsonSchema],
])('a fixed column in %s may be 65,536 bytes wide, and no wider', async (_, schemaOf) => {
  const { table, catalog } = await sharedTable(schemaOf('fixed[65536]'))
  const rows = [{ c: new Uint8Array(65_536).fill(1) }, { c: null }]
  await table.append(rows)
  expect(await table.scan().toArray()).toEqual(rows)
  await expect(catalog.createTable('db.wide', { schema: schemaOf('fixed[65537]') })).rejects.toMatchObject(
    naming('INVALID_SCHEMA', 'limit of 65536 bytes'),
  )
})

test.each([
  ['table', (name) => `db."${name}"`],
  ['namespace', (name) => `"${name}".t`],
  [
    'table and namespace, all in quotes,',
    (name) => `"${name.replaceAll('x', '""')}".`.repeat(2).slice(0, -1),
  ],
])('the name of a %s may have 255 characters, and no more', async (_, nameWith) => {
  const { catalog } = await openTestCatalog(undefined)
  const create = (length) => catalog.createTable(nameWith('x'.repeat(length)), { schema: { id: 'int' } })
  await expect(create(256)).rejects.toMatchObject(naming('INVALID_ARGUMENT', 'at most 255 characters'))
  expect(await (await create(255)).scan().count()).toBe(0)
})
