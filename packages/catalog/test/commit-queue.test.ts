import { spawn, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { setImmediate } from 'node:timers/promises'
import { beforeSwap, fakeClock, until } from '@firnlake/testkit/faults/watched-storage'
import {
  append,
  codeOf,
  connect,
  ids,
  labels,
  NAME,
  onDisk,
  query,
  schema,
  stageAppend,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { describe, expect, onTestFinished, test } from 'vitest'

const FOREVER = 1e12
const line = (folder) => query(folder, 'SELECT * FROM firnlake_turns ORDER BY ticket')
const endedPid = () => spawnSync(process.execPath, ['--version']).pid

function holdTurn(folder, { host = hostname(), pid = process.pid, leaseMs = FOREVER } = {}) {
  const text = `INSERT INTO firnlake_turns (catalog_name, table_namespace, table_name, host, pid, lease_ms)
    VALUES ('default', 'db', 't', ?, ?, ?) RETURNING ticket`
  return query(folder, text, host, pid, leaseMs)[0].ticket
}

describe('the commit queue', () => {
  test('a writer that is alone takes none', async () => {
    const { catalog, database } = await withTable()
    const statements = []
    database.onStatement = (text) => statements.push(text)
    await append(catalog, 'a')
    expect(statements).toContainEqual(expect.stringContaining('UPDATE iceberg_tables'))
    expect(statements).not.toContainEqual(expect.stringContaining('INTO firnlake_turns'))
  })

  test('writers are served in the order in which they came, and none loses a race', async () => {
    const { folder } = await withTable()
    const holder = holdTurn(folder)
    const writers = []
    for (const label of ['a', 'b', 'c', 'd']) {
      const { catalog, storage } = await connect(folder)
      writers.push({ storage, commit: append(catalog, label) })
      await until(() => line(folder).length === writers.length + 1)
    }
    // No lease may run out here, however the tasks are scheduled.
    query(folder, 'UPDATE firnlake_turns SET lease_ms = ?', FOREVER)
    expect(await labels(folder)).toEqual([])
    query(folder, 'DELETE FROM firnlake_turns WHERE ticket = ?', holder)
    const expected = await Promise.all(writers.map(({ commit }) => commit))
    expect(ids(onDisk(folder).snapshots)).toEqual(expected)
    expect(writers.flatMap(({ storage }) => storage.targets('delete'))).toEqual([])
    expect(line(folder)).toEqual([])
  })

  test('a holder whose process has ended is removed long before its lease ends', async () => {
    const { catalog, folder, clock } = await withTable()
    holdTurn(folder, { pid: endedPid(), leaseMs: 30_000 })
    const start = clock.time
    await append(catalog, 'a')
    expect(clock.time - start).toBeLessThan(1000)
    expect(line(folder)).toEqual([])
  })

  test.runIf(process.platform === 'linux')('so is a holder whose process is stopped', async () => {
    const { catalog, folder, clock } = await withTable()
    const holder = spawn(process.execPath, ['-e', 'process.kill(process.pid, "SIGSTOP")'])
    onTestFinished(() => void holder.kill('SIGKILL'))
    await until(() => readFileSync(`/proc/${holder.pid}/status`, 'utf8').includes('(stopped)'))
    holdTurn(folder, { pid: holder.pid, leaseMs: 30_000 })
    const start = clock.time
    await append(catalog, 'a')
    expect(clock.time - start).toBeLessThan(1000)
  })

  test.each([
    ['that has stalled', () => ({})],
    ['on another host', () => ({ host: `not-${hostname()}`, pid: endedPid() })],
  ])('a holder %s is removed when its lease ends, and no sooner', async (_, holder) => {
    const { catalog, folder, clock } = await withTable()
    holdTurn(folder, { ...holder(), leaseMs: 2000 })
    const start = clock.time
    await append(catalog, 'a')
    expect(clock.time - start).toBeGreaterThan(2000)
    expect(clock.time - start).toBeLessThan(3000)
    expect(line(folder)).toEqual([])
  })

  test('a clock that stands still does not stretch a lease', async () => {
    const runtime = { ...fakeClock(), sleep: () => setImmediate() }
    const { catalog, folder } = await withTable({}, { runtime })
    holdTurn(folder, { leaseMs: 2000 })
    await append(catalog, 'a')
    expect(line(folder)).toEqual([])
  })

  test('a holder that was removed while it stalled still commits, once', async () => {
    const { catalog, rival, folder, storage } = await withTable()
    holdTurn(folder, { leaseMs: 1 })
    const seen = []
    beforeSwap(storage, async () => {
      seen.push(line(folder).length)
      await append(rival, 'b')
      seen.push(line(folder).length)
    })
    await append(catalog, 'a')
    expect(seen).toEqual([1, 0])
    expect(await labels(folder)).toEqual(['a', 'b'])
    expect(await strayFiles(folder)).toEqual([])
  })

  test('a writer that aborts leaves the line, and the holder keeps its turn', async () => {
    const { catalog, folder } = await withTable()
    const holder = holdTurn(folder)
    const controller = new AbortController()
    const commit = catalog.commit(NAME, await stageAppend(catalog, 'a'), { signal: controller.signal })
    await until(() => line(folder).length === 2)
    controller.abort()
    expect(await codeOf(commit)).toBe('ABORTED')
    await catalog.close()
    expect(line(folder).map(({ ticket }) => ticket)).toEqual([holder])
    expect(await strayFiles(folder)).toEqual([])
  })

  test("one table's line does not hold up another table", async () => {
    const { catalog, folder } = await withTable()
    await catalog.createTable('db.u', { schema })
    holdTurn(folder, { leaseMs: 2000 })
    await append(catalog, 'a', 'db.u')
    expect(line(folder)).toHaveLength(1)
  })
})
