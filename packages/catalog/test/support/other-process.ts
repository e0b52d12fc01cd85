import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { expect } from 'vitest'

const BUILT = new URL('../../dist/sqlite/driver.js', import.meta.url).href

/** Runs one statement on the catalog file in a new process, which then closes the file or is killed. */
export function elsewhere(folder: string, statement: string, end: 'close' | 'kill' = 'close'): unknown[] {
  const script = `
    import { writeSync } from 'node:fs'
    import { sqliteDriver } from ${JSON.stringify(BUILT)}
    const [file, text, end] = process.argv.slice(1)
    const database = new (sqliteDriver())(file)
    const statement = database.prepare(text)
    writeSync(1, JSON.stringify(statement.reader ? statement.pluck().all() : [statement.run().changes]))
    end === 'kill' ? process.kill(process.pid, 'SIGKILL') : database.close()`
  const values = ['--input-type=module', '-e', script, join(folder, 'catalog.db'), statement, end]
  const { stdout, stderr } = spawnSync(process.execPath, values, { encoding: 'utf8' })
  expect(stderr).toBe('')
  return JSON.parse(stdout)
}
