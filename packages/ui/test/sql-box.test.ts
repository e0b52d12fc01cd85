import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Lease } from '@firnlake/sql/duckdb/connections'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { expect, test, vi } from 'vitest'
import { served } from './support/served.js'

test('it changes nothing and reaches no file, whatever the catalog allows', async () => {
  const { catalog } = await openTestCatalog(tempFolder(), { sql: { allowFiles: true } })
  const { call } = await served({ catalog })
  const table = await catalog.createTable('db.t', { schema: { id: 'int' }, data: [{ id: 1 }] })
  const [existing, fresh] = ['existing.csv', 'fresh.csv'].map((name) => join(tempFolder(), name))
  writeFileSync(existing, 'a\n1\n')
  const refusals = {
    'DELETE FROM db.t': 'READ_ONLY',
    'SELECT 1; DROP TABLE db.t': 'READ_ONLY',
    'CREATE TEMPORARY VIEW t AS SELECT 2 AS id': 'READ_ONLY',
    'SELECT 1; SELECT 2': 'INVALID_ARGUMENT',
    [`SELECT * FROM read_csv('${existing}')`]: 'ACCESS_DENIED',
    [`COPY db.t TO '${fresh}'`]: expect.any(String),
  }
  for (const [sql, code] of Object.entries(refusals))
    for (const name of ['query', 'download'])
      await expect(call(name, { sql }), sql).rejects.toMatchObject({ code })
  expect(await table.scan().toArray()).toEqual([{ id: 1 }])
  expect(existsSync(fresh)).toBe(false)
})

test('a result is capped and says so, and its download is whole', async () => {
  const { call, post } = await served()
  const sql = 'SELECT * FROM range(100000) AS r(n)'
  const { items, hasMore } = await call('query', { sql })
  expect([items.length, hasMore]).toEqual([500, true])
  const lines = (await (await post('download', { sql })).text()).split('\n')
  expect([lines.length, lines[0], lines.at(-2)]).toEqual([100_002, 'n', '99999'])
})

test('a result without rows keeps its columns', async () => {
  const { call, post } = await served()
  const sql = 'SELECT 1 AS b, 2 AS "7" WHERE false'
  expect((await call('query', { sql })).columns.map(({ name }) => name)).toEqual(['b', '7'])
  expect(await (await post('download', { sql })).text()).toBe('b,7\n')
})

test('a download that fails after its first rows does not look whole', async () => {
  const { post } = await served()
  const sql =
    "SELECT CASE WHEN n < 300000 THEN repeat('x', 200) ELSE error('late') END AS x FROM range(400000) AS r(n)"
  const response = await post('download', { sql })
  expect(response.ok).toBe(true)
  await expect(response.text()).rejects.toThrow()
})

test.each(['query', 'download'])('leaving a %s stops DuckDB', async (name) => {
  const { post } = await served()
  using ends = vi.spyOn(Lease.prototype, 'end')
  const leaving = new AbortController()
  const before = process.cpuUsage().user
  const answer = post(
    name,
    { sql: 'SELECT sum(hash(n)) FROM range(1000000000000000) AS r(n)' },
    leaving.signal,
  )
  await expect.poll(() => process.cpuUsage().user - before, { timeout: 60_000 }).toBeGreaterThan(500_000)
  ends.mockClear()
  leaving.abort()
  await expect(answer).rejects.toThrow('aborted')
  // It would run for years.
  await expect.poll(() => ends.mock.calls, { timeout: 60_000 }).toContainEqual([false])
})
