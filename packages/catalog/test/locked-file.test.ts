import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { sqliteDriver } from '../src/sqlite/driver.js'
import { beforeSwap, once, until } from './support/faults.js'
import { append, codeOf, labels, NAME, stageAppend, strayFiles, withTable } from './support/tables.js'

describe('a locked catalog', () => {
  function lock(folder) {
    const connection = new (sqliteDriver())(join(folder, 'catalog.db'))
    onTestFinished(() => {
      connection.close()
    })
    connection.exec('BEGIN IMMEDIATE')
    return () => connection.exec('ROLLBACK')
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

  test('is reported as locked if it stays so', async () => {
    const { catalog, folder } = await withTable()
    lock(folder)
    await expect(catalog.dropTable(NAME)).rejects.toMatchObject({
      code: 'CATALOG_FAILED',
      message: expect.stringContaining('locked'),
    })
  })
})
