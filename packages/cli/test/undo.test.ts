import { copyFileSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { sqliteDriver } from '@firnlake/catalog/sqlite/driver'
import { EVOLVING_FORMATS, positionOf, selecting } from '@firnlake/testkit/fixtures/formats'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import { dataPaths, keptTable } from '@firnlake/testkit/fixtures/upkeep'
import { describe, expect, test } from 'vitest'
import { HistoryFile } from '../src/shell/history-file.js'
import { firnlake, json, output } from './support/command-line.js'

const words = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => line.trim().replace(/ +/g, ' '))

describe.each(EVOLVING_FORMATS)('on %s', (format, properties) => {
  /** `db.t`, whose commit `bad` has updated one row and inserted one since the commit `good`. */
  async function afterBadJob() {
    const { table, folder } = await keptTable({ properties })
    const first = await table.append([1, 2, 3].map((id) => ({ id, part: 'a', v: 0 })))
    const second = await table.upsert([{ id: 1, part: '=b\x1b' }, { id: 4 }], { on: ['id'] })
    const [good, bad] = [first, second].map((each) => String(positionOf(each)))
    const values = async (options) =>
      (await table.scan(options).toArray()).map(({ id, part }) => `${id} ${part}`).sort()
    return { table, folder, first, good, bad, values }
  }

  test('diff shows the last commit that changed rows, with its changed cells', async () => {
    const { table, folder, bad } = await afterBadJob()
    await table.optimize({ sortBy: ['id'] })
    const lines = words(await output(folder, 'diff', 'db.t', '--on', 'id'))
    expect(lines[0]).toContain(` ${bad} (`)
    expect(lines.slice(4, 6).sort()).toEqual(['insert 4 NULL NULL', 'update 1 a → =b\\u001b 0'])
    expect(await output(folder, 'diff', 'db.t', '--on', 'id', '--commit', bad)).toContain('(2 rows)')
  })

  test('on a screen, diff shows a long cell where it changed', async () => {
    const { table, folder } = await keptTable({ properties })
    const part = (word) => `${'-'.repeat(200)}${word}${'-'.repeat(200)}`
    for (const word of ['old', 'new']) await table.overwrite([1, 2].map((id) => ({ id, part: part(word) })))
    const diff = () => output(folder, 'diff', 'db.t', '--on', 'id')
    expect(await diff()).toContain(`${part('old')} → ${part('new')}`)
    const { isTTY, columns } = process.stdout
    Object.assign(process.stdout, { isTTY: true, columns: 80 })
    const shown = await diff().finally(() => Object.assign(process.stdout, { isTTY, columns }))
    expect(shown).toMatch(/…-+old-+… → …-+new-+…/)
  })

  test('diff compares two versions in every format', async () => {
    const { folder, good, bad } = await afterBadJob()
    const diff = ['diff', 'db.t', good, '--on', 'id', '--where', 'id < 3']
    expect(await json(folder, ...diff)).toEqual([
      {
        _change_type: 'update',
        id: 1,
        part: '=b\x1b',
        v: 0,
        _changed_columns: ['part'],
        _before: { id: 1, part: 'a', v: 0 },
      },
    ])
    expect(await output(folder, ...diff, '--format', 'csv')).toMatch(
      /^_change_type,id,part,v,_changed_columns,_before\nupdate,1,"?'=b/,
    )
    expect(await json(folder, 'diff', 'db.t', bad, good, '--summary')).toMatchObject({
      inserted_rows: 1,
      deleted_rows: 2,
    })
    expect(await json(folder, 'diff', 'db.t', '2999-01-01', 'main')).toEqual([])
  })

  test('diff says how the columns changed, and sums up', async () => {
    const { table, folder, good } = await afterBadJob()
    await table.renameColumn('part', 'shop')
    await table.addColumn('note', 'string')
    await table.append([{ id: 5 }])
    expect(words(await output(folder, 'diff', 'db.t', good, '--on', 'id', '--summary')).slice(1)).toEqual([
      'The column part (string) became shop (string).',
      'The column note (string) was added.',
      '2 rows inserted, 1 updated and 0 deleted.',
      'Updates by column:',
      'shop 1',
    ])
    expect((await firnlake(folder, 'diff', 'db.t', good, '--format', 'jsonl')).stderr).toContain('was added')
  })

  test('diff refuses what names no version', async () => {
    const { folder, good } = await afterBadJob()
    for (const args of [['77'], ['nightly'], ['--commit', '77'], ['9000d']])
      expect(await firnlake(folder, 'diff', 'db.t', ...args)).toMatchObject({ status: 1, stdout: '' })
    expect((await firnlake(folder, 'diff', 'db.t', good, '--commit', good)).status).toBe(2)
  })

  test('revert undoes a commit, and says how to undo that', async () => {
    const { table, folder, bad, values } = await afterBadJob()
    const before = await values()
    const revert = ['revert', 'db.t', bad, '--on', 'id']
    expect(await output(folder, ...revert, '--dry-run')).toMatch(
      /^Would revert .*: 0 rows inserted, 1 updated and 1 deleted/,
    )
    expect(await values()).toEqual(before)
    const [, undo] = /To undo this, revert (\d+)/.exec(
      await output(folder, ...revert, '-m', 'oops', '--author', 'ada'),
    )
    expect(await values()).toEqual(['1 a', '2 a', '3 a'])
    expect((await table.history()).at(-1)).toMatchObject({ message: 'oops', author: 'ada', updatedRows: 1 })
    await output(folder, 'revert', 'db.t', undo)
    expect(await values()).toEqual(before)
    const compaction = String(positionOf(await table.optimize({ sortBy: ['id'] })))
    expect(await output(folder, 'revert', 'db.t', compaction)).toContain('changed no rows')
  })

  test('revert shows conflicts as rows, and fails', async () => {
    const { table, folder, bad } = await afterBadJob()
    await table.update({ set: { v: 9 }, where: 'id = 4' })
    for (const flags of [[], ['--dry-run']]) {
      const { status, stdout } = await firnlake(folder, 'revert', 'db.t', bad, '--on', 'id', ...flags)
      expect(status).toBe(1)
      expect(words(stdout)).toContain('update 4 NULL NULL → 9')
    }
    const { status, stdout } = await firnlake(
      folder,
      'revert',
      'db.t',
      bad,
      '--on',
      'id',
      '--dry-run',
      '--json',
    )
    expect([status, JSON.parse(stdout)]).toMatchObject([
      1,
      { conflict_count: 1, conflicts: [{ row: { id: 4, v: 9 } }] },
    ])
  })

  test('without a terminal, erase needs --yes', async () => {
    const { folder, first, values } = await afterBadJob()
    const erase = ['erase', 'db.t', '--where', 'id = 2']
    expect(await output(folder, ...erase, '--dry-run')).toMatch(
      /^Would erase 1 row of db.t.*Rows: 4 now, 3 afterwards/s,
    )
    expect(await firnlake(folder, ...erase)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/Would erase.*--yes/s),
    })
    expect(await values(selecting(first))).toContain('2 a')
    expect(await output(folder, ...erase, '--yes')).toMatch(
      /^Erased 1 row of db.t.*Out of its reach.*Backups/s,
    )
    expect(await values()).not.toContain('2 a')
    expect(await output(folder, ...erase)).toContain('nothing to erase')
    expect((await firnlake(folder, 'erase', 'db.t', '--yes')).status).toBe(2)
  })

  test('erase fails while a file is kept, also when it has nothing else to do', async () => {
    const { table, folder } = await afterBadJob()
    const [file] = await dataPaths(table, { where: 'id = 2' })
    copyFileSync(file, join(dirname(file), 'copy.parquet'))
    for (const flags of [['--yes'], []])
      expect(await firnlake(folder, 'erase', 'db.t', '--where', 'id = 2', ...flags)).toMatchObject({
        status: 1,
        stdout: expect.stringMatching(/incomplete.*copy\.parquet/s),
      })
  })

  test('import and restore take a message', async () => {
    const { table, folder, good } = await afterBadJob()
    const file = join(tempFolder(), 'more.csv')
    writeFileSync(file, 'id\n7\n8\n')
    for (const name of ['db.t', 'db.new']) {
      await firnlake(folder, 'import', name, file, '-m', 'more', '--author', 'ada', '--table-format', format)
      expect((await json(folder, 'history', name)).at(-1)).toMatchObject({
        inserted_rows: 2,
        message: 'more',
        author: 'ada',
      })
    }
    const { stderr } = await firnlake(
      folder,
      'restore',
      'db.t',
      format === 'delta' ? '--table-version' : '--snapshot',
      good,
      '-m',
      'back',
    )
    if (format === 'delta') expect((await table.history()).at(-1).message).toBe('back')
    else expect(stderr).toContain('without a new commit')
  })
})

test("the shell's history file keeps no erase", () => {
  const path = join(tempFolder(), 'history')
  const history = new HistoryFile(path)
  for (const entry of ['SELECT 1;', "call system.ERASE('t',\n'id = 7');", "CALL erase('t' 'id = 7');"])
    history.add(entry)
  expect(readFileSync(path, 'utf8')).toBe('"SELECT 1;"\n')
  expect(history.entries).toHaveLength(3)
})

test('erase again wipes a catalog that a reader was holding, though no row is left', async () => {
  const { table, folder } = await keptTable()
  await table.append([{ id: 1, part: 'zelda', v: 0 }], { message: 'For zelda' })
  const reader = new (sqliteDriver())(join(folder, 'catalog.db'))
  reader.exec('BEGIN; SELECT * FROM iceberg_tables')
  await table.erase("part = 'zelda'").finally(() => reader.close())
  expect(await tracesOf('zelda', folder)).not.toEqual([])
  expect(await output(folder, 'erase', 'db.t', '--where', "part = 'zelda'")).toContain('nothing to erase')
  expect(await tracesOf('zelda', folder)).toEqual([])
})
