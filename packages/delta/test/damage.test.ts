import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { backupWarehouse, openCatalog } from '@firnlake/firnlake'
import { DAY, deltaTable, filesUnder, idsIn, oneEach } from '@firnlake/testkit/fixtures/delta-log'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { describe, expect, onTestFinished, test, vi } from 'vitest'

const NOTE = '_firnlake_last_commit'
const PARTITIONED = { schema: { id: 'int', p: 'int' }, partitionBy: ['p'] }
const THREE_FILES = [1, 2, 3].map((id) => ({ id, p: id }))
const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1)
const withoutLastLine = (text) => text.replace(/[^\n]*\n$/, '')

/** Changes a file, and gives the function that restores it. */
function damage(file, change) {
  const text = readFileSync(file, 'utf8')
  if (change) writeFileSync(file, change(text))
  else rmSync(file)
  return () => writeFileSync(file, text)
}

async function expectNoWrite(table, home, error) {
  const files = filesUnder(home)
  for (const call of [
    () => table.append([{ id: 99 }]),
    () => table.delete('id = 1'),
    () => table.addColumn('more', 'int'),
    () => table.restore({ version: 0 }),
    () => table.transaction((draft) => draft.append([{ id: 99 }])),
    () => table.vacuum({ olderThan: Date.now() + DAY, force: true }),
  ])
    await expect(call()).rejects.toMatchObject(error)
  expect([filesUnder(home), (await table.verify()).ok]).toEqual([files, false])
}

describe('a commit that is still valid JSON', () => {
  test.each([
    ['lost its last line', withoutLastLine],
    ['kept only its first line', (text) => `${text.split('\n')[0]}\n`],
    ["has a flipped bit in an action's name", (text) => text.replace('{"add"', '{"ade"')],
    ['has a flipped bit in a partition value', (text) => text.replace('{"p":"2"}', '{"p":"3"}')],
  ])('but %s stops every handle until it is restored', async (_, change) => {
    const { table: warm, home, log, reopen } = await deltaTable(PARTITIONED, THREE_FILES)
    const mend = damage(log.path(1), change)
    log.date(1, Date.now() + 1000)
    const cold = await reopen()
    for (const table of [warm, cold]) await expectNoWrite(table, home, naming('CORRUPT_LOG', 'checksum'))
    mend()
    for (const table of [warm, cold]) await table.append([{ id: 4 }])
    expect(await idsIn(await reopen())).toEqual([1, 2, 3, 4, 4])
  })

  test('and has no checksum is held against the files that it counts', async () => {
    const { log, reopen } = await deltaTable(PARTITIONED, THREE_FILES)
    log.edit(1, 'commitInfo', () => ({ firnlakeCrc32: undefined }))
    expect(await idsIn(await reopen())).toEqual([1, 2, 3])
    damage(log.path(1), withoutLastLine)
    await expect(idsIn(await reopen())).rejects.toMatchObject(naming('CORRUPT_LOG', 'fewer files'))
  })

  test('with other line ends is whole', async () => {
    const { log, reopen } = await deltaTable(PARTITIONED, THREE_FILES)
    damage(log.path(1), (text) => text.replaceAll('\n', '\r\n'))
    expect(await idsIn(await reopen())).toEqual([1, 2, 3])
  })
})

test.each([
  ['lost', undefined, 'LOG_GAP'],
  ['cut short', withoutLastLine, 'CORRUPT_LOG'],
])('a commit that was %s after a handle had read past it stops its writes', async (_, change, code) => {
  const { table, home, log } = await deltaTable({}, ...oneEach(1, 2, 3))
  const mend = damage(log.path(2), change)
  await expectNoWrite(table, home, { code })
  mend()
  expect(await table.append([{ id: 4 }])).toMatchObject({ version: 4 })
})

describe('a log too long to list at every look', () => {
  async function longLog() {
    const made = await deltaTable({}, ...oneEach(...upTo(40)))
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 1000)
    onTestFinished(() => clock.mockRestore())
    await made.table.scan().count()
    return made
  }

  test('shows a hole at once', async () => {
    const { table, home, log, reopen } = await longLog()
    const other = await reopen()
    for (const rows of oneEach(41, 42, 43, 44)) await other.append(rows)
    const mends = [41, 42, 43].map((version) => damage(log.path(version)))
    await expect(idsIn(table)).rejects.toMatchObject(naming('LOG_GAP', 'version 41 is missing'))
    await expectNoWrite(table, home, naming('LOG_GAP', 'version 41 is missing'))
    for (const mend of mends) mend()
    expect(await table.append([{ id: 45 }])).toMatchObject({ version: 45 })
  })

  test('shows at once that it has lost commits which the handle never saw', async () => {
    const { table, home, log, reopen } = await longLog()
    await (await reopen()).append([{ id: 41 }])
    damage(log.path(41))
    await expectNoWrite(table, home, naming('LOG_GAP', 'says that it reached 41'))
  })

  test.each([
    ['lost', undefined, 'LOG_GAP'],
    ['cut short', withoutLastLine, 'CORRUPT_LOG'],
    ['zeroed', (text) => '\0'.repeat(text.length), 'CORRUPT_LOG'],
  ])('shows at once that a commit was %s after the handle had read past it', async (_, change, code) => {
    const { table, log } = await longLog()
    await table.append([{ id: 41 }])
    damage(log.path(30), change)
    await expect(table.append([{ id: 42 }])).rejects.toMatchObject({ code })
  })

  test('is not listed for a commit, even after those of others', async () => {
    const { table, storage, reopen } = await longLog()
    const [other, list] = [await reopen(), vi.spyOn(storage, 'list')]
    for (const writer of [table, other, table, table]) await writer.append([{ id: 0 }])
    expect(list).not.toHaveBeenCalled()
  })
})

describe('a log that has lost its end', () => {
  const filesToDelete = ({ message }) => /delete (.*?)(, and open|\.$)/.exec(message)[1].split(' and ')

  test.each([
    ['our note', NOTE, undefined],
    ['_last_checkpoint', '_last_checkpoint', '{"version":3,"size":5}'],
    ["Spark's checksum file", `${'3'.padStart(20, '0')}.crc`, '{}'],
    ['part of a checkpoint', `${'3'.padStart(20, '0')}.checkpoint.0000000001.0000000002.parquet`, ''],
  ])('is known by %s, and goes on once that is deleted', async (_, name, text) => {
    const { home, log, reopen } = await deltaTable({}, ...oneEach(1, 2, 3))
    for (const version of [2, 3]) rmSync(log.path(version))
    if (name !== NOTE) {
      rmSync(join(log.folder, NOTE))
      writeFileSync(join(log.folder, name), text)
    }
    const table = await reopen()
    await expectNoWrite(table, home, naming('LOG_GAP', `${name} says that it reached 3`))
    for (const file of filesToDelete(await table.append([{ id: 4 }]).catch((error) => error)))
      rmSync(new URL(file))
    expect(await table.append([{ id: 4 }])).toMatchObject({ version: 2 })
    expect([await idsIn(await reopen()), (await table.verify()).ok]).toEqual([[1, 4], true])
  })

  test('because a damaged commit was given up goes on from the version before that', async () => {
    const { log, reopen } = await deltaTable(
      { properties: { 'delta.checkpointInterval': '2' } },
      ...oneEach(1, 2, 3),
    )
    damage(log.path(2), withoutLastLine)
    for (const name of log.names()) if (Number.parseInt(name, 10) >= 2) rmSync(join(log.folder, name))
    const table = await reopen()
    for (const file of filesToDelete(await table.append([{ id: 4 }]).catch((error) => error)))
      rmSync(new URL(file))
    await table.append([{ id: 4 }])
    expect([await idsIn(await reopen()), (await table.verify()).ok]).toEqual([[1, 4], true])
  })

  test('goes on once the commits are restored', async () => {
    const { table, home, log } = await deltaTable({}, ...oneEach(1, 2))
    const mend = damage(log.path(2))
    await expectNoWrite(table, home, naming('LOG_GAP', 'ends at version 1'))
    mend()
    expect(await table.append([{ id: 3 }])).toMatchObject({ version: 3 })
  })

  test('is known by a handle that saw it longer, until the table is opened anew', async () => {
    const { table, home, log, reopen } = await deltaTable({}, ...oneEach(1, 2))
    for (const file of [log.path(2), join(log.folder, NOTE)]) rmSync(file)
    await expectNoWrite(table, home, naming('LOG_GAP', 'open the table anew'))
    expect(await (await reopen()).append([{ id: 3 }])).toMatchObject({ version: 2 })
  })

  test('while a write reads its rows fails that write', async () => {
    const { table, log } = await deltaTable({}, ...oneEach(1, 2))
    function* rows() {
      rmSync(log.path(2))
      yield { id: 3 }
    }
    await expect(table.append(rows())).rejects.toMatchObject(naming('LOG_GAP', 'ends at version 1'))
    expect(log.commits()).toEqual([0, 1])
  })
})

test.each([
  ['a note that a power cut left empty', NOTE, ''],
  ["another table's note", NOTE, '{"version":9,"tableId":"other"}'],
  ['an upload that delta-rs has begun', `${'9'.padStart(20, '0')}.json#1`, ''],
])('%s is no sign of a lost end', async (_, name, text) => {
  const { log, reopen } = await deltaTable({}, [{ id: 1 }])
  writeFileSync(join(log.folder, name), text)
  expect(await (await reopen()).append([{ id: 2 }])).toMatchObject({ version: 2 })
})

test('a backup leaves out the note, which may speak of a commit that came during the copy', async () => {
  const { folder, log } = await deltaTable({}, [{ id: 1 }])
  damage(join(log.folder, NOTE), (text) => text.replace('"version":1', '"version":2'))
  const copy = join(tempFolder(), 'copy')
  await backupWarehouse(folder, copy)
  const catalog = await openCatalog(copy)
  onTestFinished(() => catalog.close())
  expect(await (await catalog.loadTable('db.t')).append([{ id: 2 }])).toMatchObject({ version: 2 })
})

test('a purge takes the note too', async () => {
  const { catalog, home } = await deltaTable({}, [{ id: 1 }])
  await catalog.dropTable('db.t', { purge: true })
  expect(existsSync(home)).toBe(false)
})
