import { createHash } from 'node:crypto'
import {
  DELTA,
  DELTA_MAPPED,
  DELTA_VECTORS,
  FORMATS,
  isDelta,
  namesOf,
  positionOf,
  selecting,
} from '@firnlake/testkit/fixtures/formats'
import { row } from '@firnlake/testkit/fixtures/rivals'
import { exactRowsOf, idsOf } from '@firnlake/testkit/fixtures/rows'
import {
  abortedAt,
  appendEach,
  dataPaths,
  deleteByKey,
  filesIn,
  keptTable,
  MERGE_ON_READ,
  range,
} from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const BY_PART = { partitionBy: ['part'] }
const bytesOf = (files) => files.reduce((sum, { sizeInBytes }) => sum + sizeInBytes, 0)
const contentsOf = async (table) => (await table.inspect.files()).map(({ content }) => content).sort()
const noisy = (id) => ({ id, part: createHash('sha256').update(String(id)).digest('base64') })

sampled(test, { oneIn: 3 }).each([
  ...['1', '2', '3'].map((version) => [`v${version}`, { 'format-version': version }]),
  ['delta', DELTA],
])('on %s, each partition’s small files become one', async (_, properties) => {
  const { table, strays } = await keptTable({ ...BY_PART, properties })
  await appendEach(table, [1, 11, 2, 12, 3])
  const before = (await table.history()).at(-1)
  const [inputs, progress] = [await table.scan().plan(), []]
  const result = await table.optimize({ onProgress: (each) => progress.push(each) })

  const outputs = await table.scan().plan()
  expect(outputs.map(({ partition, recordCount }) => [partition.part, recordCount])).toEqual([
    ['a', 3],
    ['b', 2],
  ])
  expect(result).toMatchObject({
    committed: true,
    removedFiles: 5,
    removedBytes: bytesOf(inputs),
    addedFiles: 2,
    addedBytes: bytesOf(outputs),
    summary: { 'added-records': '5', 'deleted-records': '5' },
  })
  expect((await table.history()).at(-1)).toMatchObject(
    isDelta(properties)
      ? { operation: 'OPTIMIZE' }
      : { operation: 'replace', summary: { 'total-data-files': '2' } },
  )
  expect(progress).toEqual(range(5, 1).map((done) => ({ step: 'rewriting', done, total: 5 })))
  expect(await exactRowsOf(table)).toEqual(await exactRowsOf(table, selecting(before)))
  expect(await table.changes({ from: positionOf(before) }).toArray()).toEqual([])
  expect(await table.optimize()).toMatchObject({ committed: false, ...namesOf(result) })
  expect(await strays()).toEqual([])
})

describe.each(FORMATS)('%s', (_, properties) => {
  test.each([
    ['merged', 20, 500],
    ['split', 1, 10_000],
  ])('files are %s to the target size, and then left alone', async (_, commits, rows) => {
    const { table } = await keptTable({
      properties: { ...properties, 'write.parquet.row-group-limit': '500' },
    })
    for (const commit of range(commits)) await table.append(range(rows, commit * rows).map(noisy))
    const targetFileBytes = 64 * 1024
    await table.optimize({ targetFileBytes })

    const shares = (await table.scan().plan()).map(({ sizeInBytes }) => sizeInBytes / targetFileBytes)
    expect(shares.length).toBeGreaterThan(3)
    expect(shares.slice(0, -1).filter((share) => share < 0.75 || share > 1.8)).toEqual([])
    expect(await idsOf(table)).toEqual(range(10_000))
    expect((await table.optimize({ targetFileBytes })).committed).toBe(false)
  })

  test('an empty table, and a partition with too few files, are left alone', async () => {
    const { table } = await keptTable({ ...BY_PART, properties })
    expect(await table.optimize()).toMatchObject({ committed: false, snapshotId: null, removedFiles: 0 })
    await appendEach(table, [1, 2, 3, 11, 12])
    expect(await table.optimize({ minInputFiles: 3 })).toMatchObject({ removedFiles: 3, addedFiles: 1 })
  })

  test('where chooses files, and leaves none of their rows out', async () => {
    const { table } = await keptTable({ properties })
    for (const id of [1, 3, 5]) await table.append([row(id), row(id + 1)])
    const [untouched] = await dataPaths(table)
    expect(await table.optimize({ where: 'id > 3' })).toMatchObject({ removedFiles: 2, addedFiles: 1 })
    expect(await dataPaths(table)).toEqual([untouched, expect.any(String)])
    expect(await idsOf(table)).toEqual(range(6, 1))
  })

  sampled(test, { oneIn: 3 }).each([1, 3, 4])(
    'an abort after %d of 4 files leaves no file and no snapshot',
    async (count) => {
      const { table, home } = await keptTable({ ...BY_PART, properties })
      await appendEach(table, [1, 2, 11, 12])
      const before = filesIn(home)
      await expect(table.optimize(abortedAt(count))).rejects.toMatchObject({ code: 'ABORTED' })
      expect(filesIn(home)).toEqual(before)
    },
  )

  test.each([
    [{ sortBy: ['id'], zOrderBy: ['v'] }, 'INVALID_ARGUMENT'],
    [{ sortBy: [] }, 'INVALID_ARGUMENT'],
    [{ zOrderBy: range(9).map(() => 'id') }, 'INVALID_ARGUMENT'],
    [{ zOrderBy: ['nope'] }, 'UNKNOWN_COLUMN'],
    [{ targetFileBytes: 0 }, 'INVALID_ARGUMENT'],
    [{ dryRun: true }, 'INVALID_ARGUMENT'],
    [{ branch: 'nope' }, isDelta(properties) ? 'UNSUPPORTED_FEATURE' : 'REF_NOT_FOUND'],
  ])('%j is refused', async (options, code) => {
    const { table } = await keptTable({ properties })
    await expect(table.optimize(options)).rejects.toMatchObject({ code })
  })
})

describe.each([
  ['position deletes', MERGE_ON_READ, (table, id) => table.delete(`id = ${id}`)],
  ['vectors', { ...MERGE_ON_READ, 'format-version': '3' }, (table, id) => table.delete(`id = ${id}`)],
  ['vectors on Delta', DELTA_VECTORS, (table, id) => table.delete(`id = ${id}`)],
  ['equality deletes', {}, (table, id) => deleteByKey(table, [row(id)])],
])('%s', (_, properties, remove) => {
  test('are folded in, and stay for files that are not rewritten', async () => {
    const { table } = await keptTable({ ...BY_PART, properties })
    await table.append([1, 2, 11, 12].map((id) => row(id)))
    for (const id of [2, 12]) await remove(table, id)
    const from = positionOf((await table.history()).at(-1))

    const counts = { removedFiles: 1, addedFiles: 1, removedDeleteFiles: 1 }
    expect(await table.optimize({ where: "part = 'a'" })).toMatchObject(counts)
    expect(await idsOf(table)).toEqual([1, 11])
    expect(await table.optimize()).toMatchObject({
      ...counts,
      summary: isDelta(properties) ? {} : { 'total-delete-files': '0' },
    })
    expect([await idsOf(table), await contentsOf(table)]).toEqual([
      [1, 11],
      ['data', 'data'],
    ])
    expect(await table.changes({ from }).toArray()).toEqual([])
  })
})

test('a key that was deleted and added again keeps its new row only', async () => {
  const { table } = await keptTable()
  await table.append([row(1), row(2)])
  await deleteByKey(table, [row(1)])
  await table.append([row(1, 9)])
  await table.optimize()
  expect(await exactRowsOf(table)).toEqual([row(1, 9), row(2)])
})

test('a file without a live row, and a delete file that reaches nothing, go without replacement', async () => {
  const { table } = await keptTable(BY_PART)
  await deleteByKey(table, [row(11)])
  await table.append([row(11)])
  expect(await table.optimize()).toMatchObject({ removedFiles: 0, addedFiles: 0, removedDeleteFiles: 1 })
  await table.append([row(1)])
  await deleteByKey(table, [row(1)])
  expect(await table.optimize()).toMatchObject({ removedFiles: 1, addedFiles: 0, removedDeleteFiles: 1 })
  expect([await idsOf(table), await contentsOf(table)]).toEqual([[11], ['data']])
})

test.each([
  ['finer', {}, (table) => table.addPartitionField('part'), [{ part: 'a' }, { part: 'b' }]],
  ['coarser', { partitionBy: ['id'] }, (table) => table.dropPartitionField('id'), [{}]],
])('files of an old spec are merged into a %s one', async (_, options, evolve, partitions) => {
  const { table } = await keptTable(options)
  await appendEach(table, [1, 11, 2, 12])
  await evolve(table)
  await table.optimize()
  expect(await table.inspect.files()).toMatchObject(partitions.map((partition) => ({ partition, specId: 1 })))
  expect(await idsOf(table)).toEqual([1, 2, 11, 12])
})

test.each([
  ['iceberg', { 'format-version': '3' }, 8n],
  ['delta', DELTA_MAPPED, undefined],
])('on %s, files of several schemas give the values that a scan did', async (_, properties, fallback) => {
  const { table } = await keptTable({ properties })
  await table.append([row(1, 5)])
  await table.renameColumn('part', 'label')
  await table.dropColumn('v')
  await table.addColumn('v', 'long', { default: fallback })
  await table.append([{ id: 2, label: 'x', v: null }])
  await table.optimize()
  expect(await exactRowsOf(table)).toEqual([
    { id: 1, label: 'a', v: fallback ?? null },
    { id: 2, label: 'x', v: null },
  ])
})

test.each([[{}], [{ sortBy: ['id desc'] }], [{ zOrderBy: ['v', 'id'] }]])(
  'with %j rows keep their lineage',
  async (options) => {
    const { table } = await keptTable({ properties: { 'format-version': '3', ...MERGE_ON_READ } })
    await table.append([row(1), row(2)])
    await table.append([row(3)])
    await table.update({ set: { v: 1 }, where: 'id = 1' })
    expect((await table.optimize(options)).addedFiles).toBe(1)
    const rows = await exactRowsOf(table, { select: ['id', '_row_id', '_last_updated_sequence_number'] })
    expect(rows.map(Object.values)).toEqual([
      [1, 0n, 3n],
      [2, 1n, 1n],
      [3, 2n, 2n],
    ])
  },
)

test('a branch is optimized apart from main', async () => {
  const { table } = await keptTable()
  await appendEach(table, [1, 2])
  await table.createBranch('side')
  await appendEach(table, [3], { branch: 'side' })
  const main = await dataPaths(table)
  expect(await table.optimize({ branch: 'side' })).toMatchObject({ removedFiles: 3, addedFiles: 1 })
  expect([await dataPaths(table), await idsOf(table, { ref: 'side' })]).toEqual([main, [1, 2, 3]])
})

test('rewriteManifests regroups by partition, and keeps files, sequence numbers and row ids', async () => {
  const { table } = await keptTable({ ...BY_PART, properties: { 'format-version': '3' } })
  await appendEach(table, [11, 1, 12])
  await deleteByKey(table, [row(12), row(2)])
  const from = (await appendEach(table, [2])).at(-1)
  const files = async () => (await table.inspect.files()).sort((a, b) => (a.path < b.path ? -1 : 1))
  const before = await files()

  expect((await table.rewriteManifests()).summary).toMatchObject({
    operation: 'replace',
    'manifests-replaced': '4',
    'manifests-created': '1',
    'manifests-kept': '1',
  })
  expect([await files(), await idsOf(table)]).toEqual([before, [1, 2, 11]])
  expect(await table.changes({ from }).toArray()).toEqual([])
  expect((await table.rewriteManifests()).committed).toBe(false)
})

test('optimize regroups many manifests even if no file needs rewriting', async () => {
  const { table } = await keptTable({ partitionBy: ['id'] })
  await appendEach(table, range(10))
  expect(await table.optimize()).toMatchObject({ committed: true, removedFiles: 0 })
  expect(await table.inspect.manifests()).toMatchObject([{ existingFiles: 10 }])
})

test('an application’s version outlives the snapshot that recorded it', async () => {
  const { table, everything } = await keptTable({ partitionBy: ['id'] })
  const txn = { appId: 'job', version: 7 }
  await table.append([row(1)], { txn })
  await appendEach(table, [1, 2])
  await table.optimize()
  await table.rewriteManifests()
  expect((await table.vacuum(everything())).expiredSnapshots).toHaveLength(4)
  expect(await table.txnVersion('job')).toBe(7n)
  expect((await table.append([row(1)], { txn })).committed).toBe(false)
})
