import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { openTable } from '@firnlake/firnlake'
import { localPath } from '@firnlake/model/storage/location'
import { DELTA, FORMATS } from '@firnlake/testkit/fixtures/formats'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { appendEach, keptTable, range, SCHEMA } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, onTestFinished, test } from 'vitest'
import { firnlake, json, output } from './support/command-line.js'

const MAIN = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url))

test.each(FORMATS)('health reports on a table in %s, as text and as JSON', async (format, properties) => {
  const { folder, table, home } = await keptTable({ properties })
  expect(await output(folder, 'health', 'db.t')).toMatch(/What to run\n {2}Nothing\.\n$/)
  await appendEach(table, range(5))
  expect(await output(folder, 'health', 'db.t')).toMatch(
    /^db\.t .*Live data .*% {2}█.*Data files +5, .*Restorable +back to .*firnlake maintain db\.t\n {2}- Scans/s,
  )
  const { bytes, ...rest } = await json(folder, 'health', 'db.t')
  expect(rest).toMatchObject({ format, files: { data_files: 5 }, restorable: { is_thinned: false } })

  const moved = join(tempFolder(), 'moved')
  renameSync(home, moved)
  expect((await (await openTable(moved, { relocate: { [home]: moved } })).health()).bytes).toEqual(bytes)
})

test("health gives the statement that makes Spark keep what a Delta table's consumers may need", async () => {
  const properties = { ...DELTA, 'delta.deletedFileRetentionDuration': 'interval 2 days' }
  const { folder, table } = await keptTable({ properties })
  await appendEach(table, [1])
  for await (const commit of table.consume('billing')) {
    await commit.ack()
    break
  }
  expect(await output(folder, 'health', 'db.t')).toMatch(
    /billing +up to date +with a limit of 7 days.*only 48 hours/s,
  )
  const [{ command }] = (await table.health()).advice
  await output(folder, 'sql', /^firnlake sql "(.*)"$/.exec(command)[1])
  expect((await table.health()).advice).toEqual([])
})

test('maintain --all reports each table, and exits with 1 if one failed', async () => {
  const { folder, table, catalog } = await keptTable({ properties: DELTA })
  await appendEach(table, range(5))
  expect(await output(folder, 'maintain', '--all')).toMatch(
    /^db\.t: Rewrote 5 files .*\nLooked at 1 table: 1 maintained, 0 needed nothing, 0 failed\.\n$/,
  )
  const broken = await catalog.createTable('db.broken', { schema: SCHEMA })
  rmSync(localPath((await broken.describe()).metadataLocation))
  expect(await firnlake(folder, 'maintain', '--all')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^firnlake: db\.broken: .*\[FILE_NOT_FOUND\]\n$/),
  })
  const { status, stdout } = await firnlake(folder, 'maintain', '--all', '--json')
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    { ok: false, tables: [{ error: { code: 'FILE_NOT_FOUND' } }, { table: 'db.t', changed: false }] },
  ])
  for (const flags of [[], ['db.t', '--all'], ['db.t', '--watch'], ['--all', '--interval', '1m']])
    expect((await firnlake(folder, 'maintain', ...flags)).status).toBe(2)
})

sampled(test, ['SIGTERM']).each(['SIGINT', 'SIGTERM'])('%s ends a watch cleanly', async (signal) => {
  const { folder, table } = await keptTable({ properties: DELTA })
  await appendEach(table, range(5))
  const child = spawn(process.execPath, [MAIN, '--catalog', folder, '--json', 'maintain', '--all', '--watch'])
  onTestFinished(() => void child.kill('SIGKILL'))
  const [line] = await once(child.stdout, 'data')
  expect(JSON.parse(line)).toMatchObject({ table: 'db.t', optimize: { removed_files: 5 } })
  child.kill(signal)
  expect(await once(child, 'exit')).toEqual([0, null])
})
