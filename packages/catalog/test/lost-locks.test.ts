// The other processes load the built product, so these tests need `npm run build` first.

import { execFileSync } from 'node:child_process'
import { once as nextEvent } from 'node:events'
import { copyFileSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { systemRuntime } from '@firnlake/format'
import { once } from '@firnlake/testkit/faults/watched-storage'
import {
  append,
  codeOf,
  connect,
  labels,
  NAME,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { sqliteDriver } from '../src/sqlite/driver.js'
import { elsewhere } from './support/other-process.js'

const POINTER = 'SELECT metadata_location FROM iceberg_tables'
const ADD_NAMESPACE =
  "INSERT INTO iceberg_namespace_properties VALUES ('default', 'theirs', 'exists', 'true')"
const BUILT = new URL('../dist/index.js', import.meta.url).href
const onLinux = test.runIf(process.platform === 'linux')

/** What a copy of the folder does to this process's locks. */
function dropLocks(folder: string, endings = ['', '-shm']): void {
  for (const ending of endings) readFileSync(join(folder, `catalog.db${ending}`))
}

/** Has another process take itself for the last, and delete the write-ahead log. */
function loseLog(folder: string): void {
  dropLocks(folder)
  elsewhere(folder, POINTER)
}

async function expectSeenElsewhere(catalog, folder: string, expected: string[]): Promise<void> {
  expect(elsewhere(folder, POINTER)).toEqual([(await catalog.loadTable(NAME)).metadataLocation])
  expect(await labels(folder)).toEqual(expected)
  expect(await strayFiles(folder)).toEqual([])
}

describe.skipIf(process.platform === 'win32')('after a process has lost its locks', () => {
  sampled(test, { oneIn: 3 }).each([[['']], [['-shm']], [['', '-wal', '-shm']]])(
    'on %j, all its handles commit where others look',
    async (endings) => {
      const { catalog, rival, folder } = await withTable()
      await append(catalog, 'a')
      dropLocks(folder, endings)
      elsewhere(folder, POINTER)
      await append(catalog, 'b')
      await append(rival, 'c')
      await expectSeenElsewhere(catalog, folder, ['a', 'b', 'c'])
    },
  )

  onLinux('it takes them again, so that nobody can delete the log', async () => {
    const { catalog, folder } = await withTable()
    dropLocks(folder)
    await catalog.listTables()
    elsewhere(folder, POINTER)
    expect(readFileSync(join(folder, 'catalog.db-wal')).length).toBeGreaterThan(0)
  })

  test('it reads what others have committed since', async () => {
    const { catalog, folder } = await withTable()
    loseLog(folder)
    elsewhere(folder, ADD_NAMESPACE)
    expect(await catalog.listNamespaces()).toEqual(['db', 'theirs'])
  })

  test('closing does not delete the log that a crashed process left', async () => {
    const { catalog, rival, folder } = await withTable()
    loseLog(folder)
    elsewhere(folder, ADD_NAMESPACE, 'kill')
    await Promise.all([catalog.close(), rival.close()])
    expect(await (await connect(folder)).catalog.listNamespaces()).toEqual(['db', 'theirs'])
  })

  test('within a transaction, the commit lands once', async () => {
    const { catalog, folder, database } = await withTable()
    database.beforeCommit = once(() => loseLog(folder))
    await append(catalog, 'a')
    await expectSeenElsewhere(catalog, folder, ['a'])
  })

  test('within a transaction, our writers in other processes still wait for it to end', SWEEP, async () => {
    const { catalog, folder, database } = await withTable()
    // The system's clock stands still, so that no lease runs out, and the catalog's runs ahead, so that it gives up.
    const writer = `
      import { openSqliteCatalog } from ${JSON.stringify(BUILT)}
      let time = (await import('node:fs')).statSync(process.argv[1]).mtimeMs
      const frozen = time
      Date.now = () => frozen
      const runtime = { now: () => (time += 1000), sleep: async () => {}, randomBytes: (n) => crypto.getRandomValues(new Uint8Array(n)) }
      const catalog = await openSqliteCatalog(${JSON.stringify(folder)}, { runtime })
      console.log(await catalog.createNamespace('theirs').then(() => 'got in', (error) => error.message))`
    let outcome = ''
    database.beforeCommit = once(() => {
      dropLocks(folder)
      const values = ['--input-type=module', '-e', writer, join(folder, 'catalog.db-writer')]
      outcome = execFileSync(process.execPath, values, { encoding: 'utf8' })
    })
    await append(catalog, 'a')
    expect(outcome).toMatch(/has been locked/)
    await expectSeenElsewhere(catalog, folder, ['a'])
  })

  test.each(['before', 'after'])(
    'between the last look and the next, just %s COMMIT, it lands once',
    async (when) => {
      const { catalog, folder, database } = await withTable()
      const memory = new (sqliteDriver())(':memory:')
      const statements = Object.getPrototypeOf(memory.prepare('SELECT 1'))
      memory.close()
      const { run } = statements
      database.beforeCommit = once(() => {
        const spy = vi.spyOn(statements, 'run').mockImplementation(function (...values) {
          if (this.source !== 'COMMIT') return run.apply(this, values)
          spy.mockRestore()
          if (when === 'before') loseLog(folder)
          const result = run.apply(this, values)
          if (when === 'after') loseLog(folder)
          return result
        })
      })
      await append(catalog, 'a')
      await expectSeenElsewhere(catalog, folder, ['a'])
    },
  )

  onLinux("another thread's idle handle gives way", SWEEP, async () => {
    const { catalog, folder } = await withTable({}, { runtime: systemRuntime })
    const worker = new Worker(
      `const { parentPort, workerData: [built, folder] } = require('node:worker_threads')
      import(built).then(({ openSqliteCatalog }) => openSqliteCatalog(folder)).then((catalog) => {
        parentPort.on('message', async () => parentPort.postMessage(await catalog.loadTable('db.t').then((t) => t.metadataLocation)))
        parentPort.postMessage('open')
      })`,
      {
        eval: true,
        execArgv: [],
        workerData: [BUILT, folder],
      },
    )
    onTestFinished(async () => void (await worker.terminate()))
    await nextEvent(worker, 'message')
    loseLog(folder)
    await append(catalog, 'a')
    await expectSeenElsewhere(catalog, folder, ['a'])
    worker.postMessage('load')
    expect(await nextEvent(worker, 'message')).toEqual(elsewhere(folder, POINTER))
  })

  onLinux(
    "calls fail until the program's own connection, which keeps the locks lost, is closed",
    SWEEP,
    async () => {
      const { catalog, folder } = await withTable()
      const own = new (sqliteDriver())(join(folder, 'catalog.db'), { readonly: true })
      own.prepare(POINTER).all()
      loseLog(folder)
      await expect(append(catalog, 'a')).rejects.toThrow(/lost its locks.*Close the process's other SQLite/)
      own.close()
      await append(catalog, 'b')
      await expectSeenElsewhere(catalog, folder, ['b'])
    },
  )
})

describe.skipIf(process.platform === 'win32')('under an open handle', () => {
  test.each([
    ['deleted', (file) => rmSync(file)],
    [
      'replaced',
      (file) => {
        copyFileSync(file, `${file}.new`)
        renameSync(`${file}.new`, file)
      },
    ],
  ])('a catalog file that is %s can be neither read nor written', async (_, change) => {
    const { catalog, folder } = await withTable()
    change(join(folder, 'catalog.db'))
    expect(await codeOf(catalog.createNamespace('lost'))).toBe('CATALOG_NOT_FOUND')
    await expect(catalog.loadTable(NAME)).rejects.toThrow('deleted, moved or replaced')
  })

  onLinux.each([[['-wal']], [['-shm']], [['-wal', '-shm']]])(
    'deleting %j loses no commit',
    async (endings) => {
      const { catalog, folder } = await withTable()
      await append(catalog, 'a')
      for (const ending of endings) rmSync(join(folder, `catalog.db${ending}`))
      await append(catalog, 'b')
      await expectSeenElsewhere(catalog, folder, ['a', 'b'])
    },
  )
})
