// The child script loads the built product, so these tests need `npm run build` first.

import { execFileSync, fork } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { backupWarehouse } from '@firnlake/firnlake'
import { query } from '@firnlake/testkit/fixtures/core-catalog'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { openTestCatalog } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { describe, expect, onTestFinished, test } from 'vitest'

const EXPECTED = {
  iceberg: [1, 2],
  delta: [3],
  query: [{ total: 3 }],
  write: expect.stringMatching(/^READ_ONLY: .*read-only.*backupWarehouse/),
}

/** A warehouse that is still open, so that all its commits are in the write-ahead log. */
async function openWarehouse() {
  const { catalog, folder } = await openTestCatalog()
  const table = await catalog.createTable('db.iceberg', { schema: { id: 'int' }, data: [{ id: 1 }] })
  await table.append([{ id: 2 }])
  await catalog.createTable('db.delta', { schema: { id: 'int' }, data: [{ id: 3 }], format: 'delta' })
  return { catalog, folder, table }
}

const setWritable = (folder: string, isWritable: boolean) =>
  execFileSync('chmod', ['-R', isWritable ? 'u+w' : 'a+rX,a-w', folder])

/** Starts a process that cannot write the folder. `next` resolves to its next report. */
function visit(folder: string) {
  const restored = tempFolder()
  chmodSync(restored, 0o777)
  setWritable(folder, false)
  const script = new URL('../support/unprivileged.mjs', import.meta.url)
  const child = fork(script, [folder, restored, tempFolder()], { execArgv: [] })
  const ended = once(child, 'exit')
  onTestFinished(async () => {
    child.kill()
    await ended
    setWritable(folder, true)
  })
  return { child, restored, next: async () => (await Promise.race([once(child, 'message'), ended]))[0] }
}

describe.skipIf(process.platform === 'win32')('a warehouse that cannot be written', () => {
  sampled(test, ['a backup']).each([
    ['a backup', (from, to) => backupWarehouse(from, to)],
    ['a copy with its -wal and -shm files', (from, to) => cpSync(from, to, { recursive: true })],
    [
      'a copy with only its -wal file',
      (from, to) => {
        cpSync(from, to, { recursive: true })
        rmSync(join(to, 'catalog.db-shm'))
      },
    ],
  ])('is read, queried and restored from, as %s', async (kind, copy) => {
    const [{ folder }, readOnly] = [await openWarehouse(), tempFolder()]
    await copy(folder, readOnly)
    const { next, restored } = visit(readOnly)
    const moved = { ...EXPECTED, write: expect.stringMatching(/^WAREHOUSE_MOVED/) }
    expect(await next()).toEqual(kind === 'a backup' ? EXPECTED : moved)
    const table = await (await openTestCatalog(restored)).catalog.loadTable('db.iceberg')
    await table.append([{ id: 4 }])
    expect(await table.scan().count()).toBe(3)
  })

  test('is read even if another engine made it, and it lacks our tables', SWEEP, async () => {
    const { catalog, folder } = await openWarehouse()
    await catalog.close()
    for (const table of ['snapshots', 'receipts', 'catalog']) query(folder, `DROP TABLE firnlake_${table}`)
    query(folder, 'PRAGMA journal_mode = DELETE')
    expect(await visit(folder).next()).toEqual(EXPECTED)
  })

  test('shows what its owner commits later', SWEEP, async () => {
    const { catalog, folder } = await openWarehouse()
    await catalog.close()
    const { child, next } = visit(folder)
    expect(await next()).toEqual(EXPECTED)
    setWritable(folder, true)
    await (await (await openTestCatalog(folder)).catalog.loadTable('db.iceberg')).append([{ id: 4 }])
    child.send('again')
    expect(await next()).toEqual([1, 2, 4])
  })
})
