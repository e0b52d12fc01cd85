import { localPath } from '@firnlake/model/storage/location'
import { codeOf, connect, schema } from '@firnlake/testkit/fixtures/core-catalog'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { expect, test } from 'vitest'

test('lists namespaces one level at a time, with the parents that they imply', async () => {
  const { catalog } = await connect()
  for (const name of ['b', 'a.y', 'a.x.deep', 'ab']) await catalog.createNamespace(name)
  expect(await catalog.listNamespaces()).toEqual(['a', 'ab', 'b'])
  expect(await catalog.listNamespaces('a')).toEqual(['a.x', 'a.y'])
  expect(await catalog.listNamespaces('a.x.deep')).toEqual([])
})

test('creating a namespace twice fails and keeps its properties', async () => {
  const { catalog } = await connect()
  await catalog.createNamespace('db', { owner: 'ann' })
  expect(await codeOf(catalog.createNamespace('db', { owner: 'bo' }))).toBe('NAMESPACE_EXISTS')
  expect(await catalog.namespaceProperties('db')).toEqual({ owner: 'ann' })
})

test('a namespace outlives its last property and its last table', async () => {
  const { catalog } = await connect()
  await catalog.createNamespace('a', { owner: 'ann' })
  await catalog.updateNamespaceProperties('a', { remove: ['owner', 'exists'] })
  await catalog.createTable('b.t', { schema })
  await catalog.dropTable('b.t')
  expect(await catalog.listNamespaces()).toEqual(['a', 'b'])
})

test('a change of properties applies whole or not at all', async () => {
  const { catalog } = await connect()
  await catalog.createNamespace('db', { owner: 'ann', tier: '1' })
  await catalog.updateNamespaceProperties('db', { set: { tier: '2', zone: 'eu' }, remove: ['owner'] })
  const bad = { set: { tier: '3', size: 4 }, remove: ['zone'] }
  expect(await codeOf(catalog.updateNamespaceProperties('db', bad))).toBe('INVALID_ARGUMENT')
  expect(await catalog.namespaceProperties('db')).toEqual({ tier: '2', zone: 'eu' })
})

test('only an empty namespace can be dropped', async () => {
  const { catalog } = await connect()
  await catalog.createTable('a.b.t', { schema })
  expect(await codeOf(catalog.dropNamespace('a'))).toBe('NAMESPACE_NOT_EMPTY')
  expect(await codeOf(catalog.dropNamespace('a.b'))).toBe('NAMESPACE_NOT_EMPTY')
  await catalog.dropTable('a.b.t')
  await catalog.dropNamespace('a.b')
  expect(await codeOf(catalog.listTables('a.b'))).toBe('NAMESPACE_NOT_FOUND')
})

test.each(['db.ns_', 'db.ns%', 'db.%', 'd_', 'DB.NS1', 'db.ns'])('%s does not match db.ns1', async (name) => {
  const { catalog } = await connect()
  await catalog.createTable('db.ns1.t', { schema })
  const calls = [
    catalog.listTables(name),
    catalog.listNamespaces(name),
    catalog.namespaceProperties(name),
    catalog.updateNamespaceProperties(name, { set: { a: 'b' } }),
    catalog.dropNamespace(name),
  ]
  expect(await Promise.all(calls.map(codeOf))).toEqual(calls.map(() => 'NAMESPACE_NOT_FOUND'))
  expect(await codeOf(catalog.dropTable(`${name}.t`))).toBe('TABLE_NOT_FOUND')
  expect(await catalog.listTables()).toEqual(['db.ns1.t'])
})

test('a namespace with wildcard characters holds only its own children', async () => {
  const { catalog } = await connect()
  for (const name of ['a_.x', 'ab.y', 'a%.z']) await catalog.createNamespace(name)
  expect(await catalog.listNamespaces('a_')).toEqual(['a_.x'])
  expect(await catalog.listNamespaces('a%')).toEqual(['a%.z'])
})

test("new tables go under their namespace's location", async () => {
  const { catalog } = await connect()
  const location = tempFolder()
  await catalog.createNamespace('db', { location })
  const { metadata } = await catalog.createTable('db.t', { schema })
  expect(localPath(metadata.location).startsWith(`${location}/t`)).toBe(true)
})

test('catalogs of different names share a file and nothing else', async () => {
  const { catalog, folder } = await connect()
  const { catalog: other } = await connect(folder, { name: 'other' })
  const ours = await catalog.createTable('db.t', { schema })
  expect(await other.listNamespaces()).toEqual([])
  await other.createTable('db.t', { schema })
  await other.renameTable('db.t', 'db.u')
  await other.dropTable('db.u')
  await other.dropNamespace('db')
  expect(await catalog.listTables('db')).toEqual(['db.t'])
  expect((await catalog.loadTable('db.t')).metadata).toEqual(ours.metadata)
})
