import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, renameSync, rmSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { localPath } from '@firnlake/model/storage/location'
import { pointer } from '@firnlake/testkit/fixtures/core-catalog'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import {
  appendEach,
  dataPaths,
  filesIn,
  keptTable,
  plant,
  plantOrphan,
  tableIn,
} from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, onTestFinished, test } from 'vitest'
import { output as exactOutput, firnlake } from './support/command-line.js'

const MAIN = fileURLToPath(new URL('../dist/main.js', import.meta.url))
const HOLD = new URL('./support/held-at-progress.mjs', import.meta.url).href

/** What a command that succeeds prints, without sizes and snapshot ids. */
async function output(folder, ...args) {
  const printed = await exactOutput(folder, ...args)
  return printed.replace(/[\d.]+ (Ki)?B/g, 'SIZE').replace(/snapshot \d+/, 'snapshot ID')
}

async function fiveFiles(options) {
  const kept = await keptTable(options)
  await appendEach(kept.table, [1, 2, 3, 4, 5])
  return kept
}

test('optimize takes its flags, and says what it did', async () => {
  const { table, folder } = await fiveFiles()
  expect(await output(folder, 'optimize', 'db.t', '--where', 'id > 2', '--sort-by', 'v,id desc')).toBe(
    'Rewrote 3 files (SIZE) as 1 (SIZE) and dropped 0 delete files, in snapshot ID.\n',
  )
  expect((await table.scan().toArray()).map(({ id }) => id)).toEqual([1, 2, 5, 4, 3])
  expect(await output(folder, 'optimize', 'db.t', '--target-size', '100')).toBe(
    'There was nothing to optimize.\n',
  )
  expect(await output(folder, 'optimize', 'db.t', '--zorder-by', 'id,v')).toContain('Rewrote 3 files')
})

test('expire, remove-orphans and vacuum delete what the dry run lists', async () => {
  const { table, folder, home } = await fiveFiles()
  const now = ['--older-than', '0', '--force']
  const lists = (await table.inspect.snapshots()).map(({ manifestList }) => localPath(manifestList))
  const doomed = [await plantOrphan(table, join(home, 'data'), 0), ...lists.slice(0, 3)].sort()
  expect(await output(folder, 'vacuum', 'db.t', ...now, '--retain-last', '2', '--dry-run')).toBe(
    `${doomed.join('\n')}\nWould expire 3 snapshots and delete 4 files (SIZE).\n`,
  )
  expect(await output(folder, 'expire', 'db.t', ...now, '--retain-last', '2')).toBe(
    'Expired 3 snapshots and deleted 3 files (SIZE).\n',
  )
  expect(await output(folder, 'remove-orphans', 'db.t', '--older-than', '7d')).toContain(
    'deleted 1 file (SIZE)',
  )
  expect(doomed.filter(existsSync)).toEqual([])
})

test('maintain, verify and drop', async () => {
  const { table, folder, home } = await fiveFiles()
  expect(await output(folder, 'maintain', 'db.t', '--older-than', '2999-01-01', '--force')).toMatch(
    /^Rewrote 5 files .*\nExpired 5 snapshots and deleted 15 files/,
  )
  expect(await output(folder, 'verify', 'db.t', '--deep')).toBe(
    'Checked 1 snapshot and 3 files of db.t: 0 problems.\n',
  )
  const [path] = await dataPaths(table)
  rmSync(path)
  const { status, stdout } = await firnlake(folder, 'verify', 'db.t')
  expect([status, stdout.includes(path), stdout.endsWith(': 1 problem.\n')]).toEqual([1, true, true])
  expect(await output(folder, 'drop', 'db.t', '--purge')).toBe('Dropped db.t. Its files are deleted.\n')
  expect(existsSync(home)).toBe(false)
})

test('backup, relocate and rebuild', async () => {
  const { folder } = await fiveFiles()
  const [backup, moved] = ['backup', 'moved'].map((name) => join(tempFolder(), name))
  expect(await output(folder, 'backup', backup)).toBe(`Backed up 1 table to ${backup}: 18 files (SIZE).\n`)
  renameSync(backup, moved)
  expect(await output(moved, 'relocate', '--map', '/no/such=/folder')).toBe(
    `Relocated 1 table from ${backup}.\n`,
  )
  const location = pointer(moved)
  truncateSync(plant(localPath(location).replace(/[^/]*$/, '00099-torn.metadata.json')))
  rmSync(join(moved, 'catalog.db'))
  expect((await output(moved, 'rebuild')).split('\n').slice(0, 2)).toEqual([
    `db.t: ${location}`,
    expect.stringContaining('Uncertain: 00099-torn.metadata.json was passed over'),
  ])
  expect(await idsOf(await tableIn(moved))).toEqual([1, 2, 3, 4, 5])
})

test.each([
  [['vacuum', 'db.t', '--older-than', '2h'], 1, '--force'],
  [['vacuum', 'db.t', '--older-than', '7'], 2, 'needs a unit'],
  [['vacuum', 'db.t', '--older-than', '1w'], 2, 's, m, h or d'],
  [['vacuum', 'db.t', '--older-than', '1.5h'], 1, '--force'],
  [['optimize', 'db.t', '--target-size', 'big'], 2, '128MiB'],
  [['relocate', '--map', 'old'], 2, 'two parts'],
])('%j exits with %d', async (args, status, words) => {
  const { folder } = await keptTable()
  expect(await firnlake(folder, ...args)).toMatchObject({
    status,
    stdout: '',
    stderr: expect.stringContaining(words),
  })
})

sampled(test, ['optimize']).each([
  ['optimize', 'rewriting'],
  ['backup', 'copying'],
])('Ctrl-C stops %s, wipes its progress bar, and leaves no file', async (command, step) => {
  const { folder, home } = await fiveFiles()
  const [before, backup] = [filesIn(home), tempFolder()]
  const args = ['--import', HOLD, MAIN, '--catalog', folder, command, command === 'backup' ? backup : 'db.t']
  const child = spawn(process.execPath, args)
  onTestFinished(() => child.kill('SIGKILL'))
  let stderr = ''
  child.stderr.on('data', (text) => {
    stderr += text
  })
  child.stderr.once('data', () => child.kill('SIGINT'))

  expect(await once(child, 'close')).toEqual([130, null])
  const lines = stderr.split('\r\x1b[K')
  expect([lines[1], lines.at(-1)]).toEqual([
    `${step} [######------------------------] 20%`,
    expect.stringMatching(/^firnlake: .*\[ABORTED\]\n$/),
  ])
  expect([filesIn(home), readdirSync(backup)]).toEqual([before, []])
})
