import { spawnSync } from 'node:child_process'
import { existsSync, utimesSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { beforeSwap, once, until } from '@firnlake/testkit/faults/watched-storage'
import {
  append,
  codeOf,
  labels,
  NAME,
  stageAppend,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { SWEEP } from '@firnlake/testkit/sweep'
import { describe, expect, onTestFinished, test } from 'vitest'
import { sqliteDriver } from '../src/sqlite/driver.js'

describe('a locked catalog', () => {
  function lock(folder) {
    const connection = new (sqliteDriver())(join(folder, 'catalog.db'))
    onTestFinished(() => {
      connection.close()
    })
    connection.exec('BEGIN IMMEDIATE')
    return (statements = 'ROLLBACK') => connection.exec(statements)
  }

  test('is waited for without blocking the event loop, and can be read meanwhile', async () => {
    const { catalog, folder, clock, database } = await withTable()
    const unlock = lock(folder)
    const start = clock.time
    const commit = append(catalog, 'a')
    // The lock is held by this very thread, so a blocking wait would never get here.
    await until(() => clock.time > start + 5000)
    const timeouts = []
    database.onStatement = once(async (_, sql) => timeouts.push(...(await sql.all('PRAGMA busy_timeout'))))
    expect(await catalog.listTables()).toEqual([NAME])
    unlock()
    await commit
    expect(timeouts).toEqual([{ timeout: 0n }])
    expect(await labels(folder)).toEqual(['a'])
    expect(await strayFiles(folder)).toEqual([])
  })

  test('does not keep a commit from being aborted', async () => {
    const { catalog, folder, storage } = await withTable()
    lock(folder)
    const controller = new AbortController()
    beforeSwap(storage, () => controller.abort())
    const commit = catalog.commit(NAME, await stageAppend(catalog, 'a'), { signal: controller.signal })
    expect(await codeOf(commit)).toBe('ABORTED')
    expect(await strayFiles(folder)).toEqual([])
  })

  test('fails a commit after 12 seconds in which nothing was committed, and says why', async () => {
    const { catalog, folder, clock } = await withTable()
    const unlock = lock(folder)
    const start = clock.time
    await expect(append(catalog, 'a')).rejects.toMatchObject({
      code: 'CATALOG_FAILED',
      message: expect.stringMatching(/locked for 12 seconds without a commit.*stopped.*Resume or end it/),
    })
    expect(Math.floor((clock.time - start) / 1000)).toBe(12)
    expect(await strayFiles(folder)).toEqual([])
    unlock()
    await append(catalog, 'b')
    expect(await labels(folder)).toEqual(['b'])
  })

  test('is waited for as long as its holders keep committing', SWEEP, async () => {
    const { catalog, folder, clock } = await withTable()
    const run = lock(folder)
    const commit = append(catalog, 'a')
    for (let round = 0; round < 4; round++) {
      const start = clock.time
      await Promise.race([commit, until(() => clock.time > start + 8000)])
      run(`CREATE TABLE progress_${round} (a); COMMIT; BEGIN IMMEDIATE`)
    }
    run()
    await commit
    expect(await labels(folder)).toEqual(['a'])
  })

  test.each([
    ['whose process has ended', () => `${spawnSync(process.execPath, ['--version']).pid} ${hostname()}`, 0],
    ['in another container, once its lease is over', () => '1 elsewhere', 3000],
  ])('is not left so by a writer %s', async (_, holder, ageMs) => {
    const { catalog, folder } = await withTable()
    const file = join(folder, 'catalog.db-writer')
    writeFileSync(file, holder())
    utimesSync(file, new Date(), new Date(Date.now() - ageMs))
    await append(catalog, 'a')
    expect([await labels(folder), existsSync(file)]).toEqual([['a'], false])
  })

  test('is reported as locked if it stays so', async () => {
    const { catalog, folder } = await withTable()
    lock(folder)
    await expect(catalog.dropTable(NAME)).rejects.toMatchObject({
      code: 'CATALOG_FAILED',
      message: expect.stringContaining('locked'),
    })
  })
})
