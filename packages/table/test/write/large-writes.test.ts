import { createHash } from 'node:crypto'
import { statSync } from 'node:fs'
import { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { rowsOf, times } from '@firnlake/testkit/fixtures/rows'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP } from '@firnlake/testkit/sweep'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'

async function createTable(schema, options) {
  const { catalog } = await openTestCatalog()
  return catalog.createTable('db.t', { schema, ...options })
}

describe.each([
  ['a plain table', []],
  ['a partitioned table', ['bucket(3, id)']],
])('%s', (_, partitionBy) => {
  test('takes a generator that reuses one object and one buffer', async () => {
    const table = await createTable({ id: 'int', bytes: 'binary', list: { list: 'int' } }, { partitionBy })
    function* rows() {
      const row = { id: 0, bytes: new Uint8Array(1), list: [0] }
      for (; row.id < 200; row.id++) {
        row.bytes[0] = row.list[0] = row.id
        yield row
      }
    }
    await table.append(rows())
    expect(await rowsOf(table)).toEqual(times(200, (id) => ({ id, bytes: Uint8Array.of(id), list: [id] })))
  })

  test('takes batches that reuse one buffer', async () => {
    const table = await createTable({ id: 'int' }, { partitionBy })
    async function* batches() {
      const id = new Int32Array(10)
      for (let start = 0; start < 50; start += 10) {
        id.set(times(10, (i) => start + i))
        yield arrow.makeTable({ id })
      }
    }
    await table.append(batches())
    expect(await rowsOf(table)).toEqual(times(50, (id) => ({ id })))
  })

  test('keeps nulls and nested values in place across batches and row groups', async () => {
    const schema = {
      id: 'int',
      ok: 'boolean',
      s: { struct: { t: 'string' } },
      m: { map: ['int', { list: 'boolean' }] },
    }
    const properties = { 'write.parquet.row-group-limit': '37' }
    const table = await createTable(schema, { partitionBy, properties })
    const rows = times(500, (id) => ({
      id,
      ok: id % 3 ? id % 2 === 0 : null,
      s: id % 5 ? { t: id % 7 ? `é${id}` : null } : null,
      m: id % 11 ? new Map(times(id % 3, (key) => [key, id % 4 ? [id % 2 === 0, null] : null])) : null,
    }))
    const source = await createTable(schema, { properties: { 'write.parquet.row-group-limit': '101' } })
    await source.append(rows)
    await table.append(source.scan())
    expect(await rowsOf(table)).toEqual(rows)
  })

  test('rolls files at the target size', async () => {
    const properties = { 'write.target-file-size-bytes': '40000' }
    const table = await createTable({ id: 'int', noise: 'string' }, { partitionBy, properties })
    const rows = times(8000, (id) => ({ id, noise: createHash('sha256').update(`${id}`).digest('base64') }))
    await table.append(rows)
    const files = await table.scan().plan()
    const sizes = files.map(({ path }) => statSync(fileURLToPath(path)).size)
    expect(files.map((file) => file.sizeInBytes)).toEqual(sizes)
    expect(files.length).toBeGreaterThanOrEqual(6)
    expect(Math.max(...sizes)).toBeLessThan(60_000)
    // Only the last file of a partition may be short.
    expect(sizes.filter((size) => size < 40_000).length).toBeLessThanOrEqual(partitionBy.length ? 3 : 1)
    expect(await rowsOf(table)).toEqual(rows)
  })
})

test('a Node stream may mix rows, arrays of rows and Arrow, in one commit and in order', async () => {
  const table = await createTable({ id: 'int' })
  const items = [{ id: 0 }, [{ id: 1 }, { id: 2 }], arrow.makeTable({ id: Int32Array.of(3) }), [], { id: 4 }]
  await table.append(Readable.from(items))
  expect(await table.scan().toArray()).toEqual(times(5, (id) => ({ id })))
  expect(await table.history()).toHaveLength(1)
})

test('an Arrow table of several internal batches keeps its order, and reports progress', async () => {
  const table = await createTable({ id: 'int' })
  const id = Int32Array.from({ length: 150_000 }, (_, i) => i)
  const reports = []
  const { summary } = await table.append(arrow.makeTable({ id }), {
    onProgress: (each) => reports.push(each),
  })
  const read = (await table.scan().toArrow()).getChild('id').toArray()
  expect([read.length, read.findIndex((value, i) => value !== i)]).toEqual([150_000, -1])
  expect(reports[0].rows).toBeLessThan(150_000)
  expect(reports.at(-1)).toEqual({ rows: 150_000, bytes: Number(summary['added-files-size']) })
  expect(await table.scan({ where: 'id >= 65535', limit: 2 }).toArray()).toEqual([
    { id: 65535 },
    { id: 65536 },
  ])
})

test('wide rows reach the disk before their stream ends', SWEEP, async () => {
  const table = await createTable({ text: 'string' })
  let bytes = 0
  let bytesBeforeEnd = 0
  function* rows() {
    for (let i = 0; i < 500; i++) yield { text: `${i}`.padEnd(100_000, 'x') }
    bytesBeforeEnd = bytes
  }
  const onProgress = (progress) => {
    bytes = progress.bytes
  }
  await table.append(rows(), { onProgress })
  expect(bytesBeforeEnd).toBeGreaterThan(0)
  expect(await table.scan().count()).toBe(500)
})

test('interleaved rows of many partitions make one file each', async () => {
  const table = await createTable({ id: 'int', p: 'int' }, { partitionBy: ['p'] })
  await table.append(times(900, (id) => ({ id, p: id % 300 })))
  expect(await table.scan().plan()).toHaveLength(300)
  expect(await table.scan({ where: 'p = 7', select: ['id'] }).toArray()).toEqual([
    { id: 7 },
    { id: 307 },
    { id: 607 },
  ])
})
