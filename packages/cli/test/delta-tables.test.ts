import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { deltaTable } from '@firnlake/testkit/fixtures/delta-log'
import { expect, test } from 'vitest'
import { firnlake } from './support/command-line.js'

test('the command line works on a Delta table', async () => {
  const { folder, home, log } = await deltaTable({}, [{ id: 1 }])
  const run = async (...args) => {
    const { stdout, stderr } = await firnlake(folder, ...args)
    return stdout + stderr
  }
  const file = join(home, log.actions(1, 'add')[0].path)
  const copy = join(folder, 'copy.parquet')
  copyFileSync(file, copy)
  expect(await run('import', 'db.u', file, copy, '--table-format', 'delta')).toBe(
    'Imported 2 rows into db.u as version 0.\nCreated the table db.u. Did you mean db.t?\n',
  )
  await run('import', 'db.u', file)
  expect(await run('scan', 'db.u', '--table-version', '0', '--format', 'csv')).toBe('id\n1\n1\n')
  expect(await run('optimize', 'db.u')).toContain('in version 2.')
  expect(await run('rollback', 'db.u', '--snapshot', '1')).toContain('Use firnlake restore')
  expect(await run('restore', 'db.u', '--table-version', '0')).toContain(
    'To undo this, run it with --table-version 2',
  )
  expect(await run('vacuum', 'db.u', '--older-than', '0', '--force')).toMatch(/^Deleted 2 files/)
  const history = (await run('history', 'db.u', '--format', 'jsonl'))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  expect(history[3]).toMatchObject({
    version: 3,
    operation: 'RESTORE',
    added_rows: 0,
    removed_rows: 1,
    parameters: { version: '0' },
  })
  expect(await run('convert', 'db.u', 'db.i')).toContain('share 1 data file')
  expect(await run('verify', 'db.u')).toBe('Checked 5 versions and 1 file of db.u: 0 problems.\n')
})
