import { expect, test } from 'vitest'
import { exactRowsOf, idsOf } from '../fixtures/rows.js'
import { metadataOf, sharedTable } from '../fixtures/shared-table.js'

test('properties are set and removed in one commit, and only if that changes them', async () => {
  const { table, other } = await sharedTable({ id: 'int' }, { properties: { a: '1', b: '2' } })
  const change = { set: { a: '', ['__proto__']: 'x' }, remove: ['b', 'absent'] }
  expect(await table.updateProperties(change)).toEqual({ committed: true })
  const own = Object.entries((await other.describe()).properties).filter(([key]) => !key.includes('.'))
  expect(own).toEqual([
    ['a', ''],
    ['__proto__', 'x'],
  ])
  expect(await table.updateProperties(change)).toEqual({ committed: false })
  expect(await table.updateProperties({})).toEqual({ committed: false })
})

test("a property governs another connection's next write", async () => {
  const { table, other } = await sharedTable({ id: 'int' })
  await other.append([{ id: 1 }])
  await table.updateProperties({ set: { 'write.metadata.metrics.default': 'counts' } })
  await other.append([{ id: 2 }])
  expect((await table.inspect.files()).map(({ columns }) => columns.id.lower)).toEqual([1, null])
})

test("a namespace's properties are set and removed", async () => {
  const { catalog } = await sharedTable({ id: 'int' })
  await catalog.createNamespace('sales', { properties: { owner: 'a', team: 'b' } })
  await catalog.updateNamespaceProperties('sales', { set: { owner: 'c' }, remove: ['team'] })
  expect(await catalog.namespaceProperties('sales')).toEqual({ owner: 'c' })
})

test('a table goes from format version 1 to 3 with its rows, deletes and history', async () => {
  const properties = { 'write.delete.mode': 'merge-on-read' }
  const { table, other } = await sharedTable({ id: 'int' }, { version: 1, properties })
  const first = await table.append([{ id: 1 }, { id: 2 }, { id: 3 }])

  expect(await table.upgradeFormatVersion(2)).toEqual({ committed: true })
  const second = await metadataOf(table)
  expect(second).toMatchObject({ 'format-version': 2, 'last-sequence-number': 0 })
  expect(Object.keys(second)).not.toContain('schema')
  await other.append([{ id: 4 }])
  await other.delete('id = 1')
  expect((await table.inspect.files()).map((file) => [file.content, file.sequenceNumber]).sort()).toEqual([
    ['data', 0],
    ['data', 1],
    ['position-deletes', 2],
  ])

  await table.upgradeFormatVersion(3)
  expect(await table.upgradeFormatVersion(3)).toEqual({ committed: false })
  expect(await metadataOf(table)).toMatchObject({ 'format-version': 3, 'next-row-id': 0 })
  await other.delete('id = 2')
  expect(await idsOf(table)).toEqual([3, 4])
  expect((await table.scan().plan())[0].deletes).toMatchObject([{ recordCount: 2 }])
  expect(await idsOf(table, { snapshotId: first.snapshotId })).toEqual([1, 2, 3])
})

test('rows get ids with the first commit after an upgrade to version 3, and keep them', async () => {
  const { table } = await sharedTable({ id: 'int' }, { version: 1 })
  const rowIds = async () =>
    (await exactRowsOf(table, { select: ['id', '_row_id'] })).map((row) => row._row_id)
  await table.append([{ id: 1 }, { id: 2 }])
  await table.upgradeFormatVersion(3)
  expect(await rowIds()).toEqual([null, null])
  await table.append([{ id: 3 }])
  expect(await rowIds()).toEqual([1n, 2n, 0n])
  await table.append([{ id: 4 }])
  expect(await rowIds()).toEqual([1n, 2n, 0n, 3n])
})

test('a table rolled back to a version 1 snapshot takes writes in its new version', async () => {
  const { table } = await sharedTable({ id: 'int' }, { version: 1 })
  const { snapshotId } = await table.append([{ id: 1 }])
  await table.upgradeFormatVersion(3)
  await table.append([{ id: 2 }])
  await table.rollbackToSnapshot(snapshotId)
  await table.append([{ id: 3 }])
  expect(await idsOf(table)).toEqual([1, 3])
  expect((await table.history()).map(({ sequenceNumber }) => sequenceNumber)).toEqual([0, 1, 2])
})
