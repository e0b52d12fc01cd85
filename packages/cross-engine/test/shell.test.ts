import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { openCatalog } from 'firnlake'
import { expect, onTestFinished, test } from 'vitest'
import { sharedWarehouse } from './support/warehouse.js'

const MAIN = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url))
const IN_TERMINAL = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'
const [UP, LEFT, CTRL_C, CTRL_D] = ['\x1b[A', '\x1b[D', '\x03', '\x04']
const PATIENT = { timeout: 100_000 }

const { folder } = sharedWarehouse()
const [warehouse, temporary] = ['lake', 'tmp'].map((name) => join(folder, name))

/** The command in a real terminal. */
function open(...args) {
  const env = { ...process.env, TERM: 'xterm', FIRNLAKE_HISTORY: join(folder, 'history'), TMPDIR: temporary }
  const child = spawn(
    'python3',
    ['-c', IN_TERMINAL, process.execPath, MAIN, '--catalog', warehouse, ...args],
    { env },
  )
  onTestFinished(() => child.kill('SIGKILL'))
  let screen = ''
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text
  })
  return {
    /** Types, and waits until what is printed from then on matches. */
    async type(keys, pattern) {
      screen = ''
      child.stdin.write(keys)
      // biome-ignore lint/suspicious/noControlCharactersInRegex: these move the cursor.
      await expect.poll(() => screen.replace(/\x1b\[\d*[A-Z]|\r/g, ''), PATIENT).toMatch(pattern)
    },
    status: once(child, 'close').then(([status]) => status),
  }
}

test('a sitting at the shell, and the next', async () => {
  mkdirSync(temporary)
  const { type, status } = open('sql')
  await type('', /no warehouse.*firnlake> $/s)
  await type('SELECT 6 *\r', /\.\.\.> $/)
  await type('7 AS n;\r', /\n42\n\(1 row\)\nfirnlake> $/)
  await type('SELECT * FROM db.events;\r', /CATALOG_NOT_FOUND.*firnlake> $/s)
  expect(existsSync(warehouse)).toBe(false)

  // One paste, with a tab, an error, a semicolon in a string, and a last line that is not finished.
  await type(
    "CREATE TABLE db.events (\r\n\tnote STRING);\nSELEC 1;\nINSERT INTO db.events VALUES ('a;\nb');\n.format csv\nSELECT * FROM db.ev",
    /Done\..*Did you mean SELECT\?.*inserted_rows.*firnlake> SELECT \* FROM db\.ev$/s,
  )
  await type('\t', /ents$/)
  await type(';\r', /note\n"a;\nb"\nfirnlake> $/)

  // A metadata table reaches DuckDB as a temporary file, which shows that the query has begun.
  await type(
    'SELECT sum(hash(range, snapshot_id)) FROM range(1000000000000000), db.events.snapshots;\r',
    /;\n/,
  )
  await expect.poll(() => readdirSync(temporary), PATIENT).not.toEqual([])
  await type(`DROP TABLE db.events;\r${CTRL_C}`, /^Cancelled\.\nfirnlake> $/)
  expect(readdirSync(temporary)).toEqual([])
  await type('DROP TABLE\rdb.events', /db\.events$/)
  await type(CTRL_C, /\^C\nfirnlake> $/)
  await type(';\r.tables\r', /\ndb\.events\nfirnlake> $/)

  await type('FROM range(101);\r', /\n99\nThere are more than the 100 rows.*firnlake> $/s)
  await type('.limit off\rFROM range(101);\r', /\n100\nfirnlake> $/)
  await type('.tabels\r', /Did you mean \.tables\?.*firnlake> $/s)
  await type('SELECT 20 +\r3 AS n;\r', /\n23\nfirnlake> $/)
  await type(CTRL_D, /\n$/)
  expect(await status).toBe(0)

  const next = open('shell', '--namespace', 'db')
  await next.type('', /firnlake:db> $/)
  await next.type(`${UP}\r`, /SELECT 20 \+\n.*3 AS n;.*\n23\n\(1 row\)\nfirnlake:db> $/s)
  // What is pasted into the middle of a recalled statement goes where the cursor is.
  await next.type(`${UP}${LEFT.repeat(' AS n;'.length)}00\t+ 1\r`, /\n321\n\(1 row\)\nfirnlake:db> $/)
  await next.type('.quit\r', /\n$/)
  expect(await next.status).toBe(0)
})

test('erase shows its dry run, and goes ahead only after a yes', async () => {
  await using catalog = await openCatalog(warehouse)
  const table = await catalog.createTable('db.users', { schema: { id: 'int' }, data: [{ id: 1 }, { id: 2 }] })
  for (const [keys, outcome, expected] of [
    ['\r', /Nothing was erased/, { status: 1, rows: 2 }],
    [CTRL_C, /Nothing was erased/, { status: 1, rows: 2 }],
    [CTRL_D, /Nothing was erased/, { status: 1, rows: 2 }],
    ['y\r', /Erased 1 row/, { status: 0, rows: 1 }],
  ]) {
    const { type, status } = open('erase', 'db.users', '--where', 'id = 1')
    await type('', /Would erase 1 row.*\[y\/N\] $/s)
    await type(keys, outcome)
    expect({ status: await status, rows: await table.scan().count() }).toEqual(expected)
  }
})
