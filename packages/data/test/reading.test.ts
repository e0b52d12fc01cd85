import { createHash } from 'node:crypto'
import { partitioningOf } from '@firnlake/format'
import { newTable, schemaOf } from '@firnlake/testkit/fixtures/metadata'
import { expect, test } from 'vitest'
import { chunkValueRange } from '../src/parquet/statistics.js'
import { times, writeFiles } from './support/files.js'

const noise = (i) => createHash('sha512').update(String(i)).digest('base64')

test('only the wanted columns and row groups are read from storage', async () => {
  const rows = times(20_000, (id) => ({ id, noise: noise(id) }))
  const properties = { 'write.parquet.row-group-limit': '2000' }
  const { file, read } = await writeFiles({ id: 'int', noise: 'string' }, rows, { properties })
  expect((await read()).bytes).toBeGreaterThanOrEqual(file.sizeInBytes * 0.99)

  const oneColumn = await read({ select: ['id'] })
  expect(oneColumn.rows).toEqual(rows.map(({ id }) => ({ id })))
  expect(oneColumn.bytes).toBeLessThan(file.sizeInBytes / 5)

  const oneGroup = await read({ where: 'id = 4000' })
  expect(oneGroup.rows).toEqual([rows[4000]])
  expect(oneGroup.bytes).toBeLessThan(file.sizeInBytes / 5)
})

test('a footer longer than the first read is fetched whole', async () => {
  const names = times(150, (i) => `c${i}`)
  const rows = times(10, (row) => Object.fromEntries(names.map((name) => [name, noise(row).slice(0, 40)])))
  const columns = Object.fromEntries(names.map((name) => [name, 'string']))
  const { read } = await writeFiles(columns, rows, { properties: { 'write.parquet.row-group-limit': '1' } })
  expect((await read()).rows).toEqual(rows)
})

test('columns and their statistics are matched by id, and widened', async () => {
  const { read } = await writeFiles({ a: 'int', b: 'float' }, [{ a: -1, b: 1.5 }])
  const as = schemaOf({ b: 'long', x: 'double', a: 'int' })
  expect((await read({ as, where: 'b = -1 AND x = 1.5 AND a IS NULL' })).rows).toEqual([
    { b: -1n, x: 1.5, a: null },
  ])
})

test('a column that the file lacks takes its identity partition value, even a falsy one', async () => {
  const { file, read } = await writeFiles({ id: 'int' }, [{ id: 1 }])
  const columns = { id: 'int', n: 'int', s: 'string', b: 'boolean' }
  const layout = partitioningOf(newTable(columns, { partitionBy: ['n', 's', 'b'] }).metadata)
  const { rows } = await read({
    as: schemaOf(columns),
    layout,
    from: [{ ...file, partition: [0, '', false] }],
  })
  expect(rows).toEqual([{ id: 1, n: 0, s: '', b: false }])
})

test.each([
  [{ format: 'orc' }, 'UNSUPPORTED_FEATURE', 'ORC'],
  [{ format: 'avro' }, 'CORRUPT_DATA_FILE', 'not an Avro file'],
  [{ keyMetadata: Uint8Array.of(1) }, 'UNSUPPORTED_FEATURE', 'encryption'],
  [{ recordCount: 2 }, 'CORRUPT_DATA_FILE', 'recorded 2'],
])('a file described as %j is refused by name', async (change, code, words) => {
  const { file, read } = await writeFiles({ id: 'int' }, [{ id: 1 }])
  await expect(read({ from: [{ ...file, ...change }] })).rejects.toMatchObject({
    code,
    message: expect.stringContaining(words),
    details: { file: file.path },
  })
})

test('a footer without a null count does not rule out nulls', () => {
  const mayHaveNull = (statistics) =>
    chunkValueRange({ kind: 'int' }, { name: 'c', type: 1 }, { valueCount: 3, statistics }).mayHaveNull
  expect([undefined, {}, { nullCount: 0 }].map(mayHaveNull)).toEqual([true, true, false])
})
