import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { FORMATS, positionOf } from '@firnlake/testkit/fixtures/formats'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import {
  appendEach,
  DAY,
  dataPaths,
  filesIn,
  keptTable,
  MERGE_ON_READ,
  plantOrphan,
} from '@firnlake/testkit/fixtures/upkeep'
import { describe, expect, test } from 'vitest'
import { createProgram } from '../src/program.js'
import { firnlake, firnlakeWith, json, output } from './support/command-line.js'

const withSubcommands = (command, path = []) => [
  [path, command],
  ...command
    .createHelp()
    .visibleCommands(command)
    .filter((each) => each.name() !== 'help')
    .flatMap((each) => withSubcommands(each, [...path, each.name()])),
]

test('the help of every command has examples, whose commands and flags exist', async () => {
  const commands = withSubcommands(createProgram('0.0.0'))
  for (const [path] of commands) {
    const lines = (await output('unused', ...path, '--help')).match(/^ {2}firnlake .*/gm) ?? []
    expect(lines, path.join(' ')).not.toEqual([])
    for (const line of lines) {
      const words = line
        .replace(/"[^"]*"|'[^']*'|--catalog \S+ /g, '')
        .trim()
        .split(/ +/)
        .slice(1)
      const [found, command] = commands.findLast(([names]) => names.every((name, at) => words[at] === name))
      const known = [...command.options.map(({ long }) => long), '--json', '--help']
      expect(found, line).not.toEqual([])
      expect(known, line).toEqual(expect.arrayContaining(words.filter((word) => word.startsWith('--'))))
    }
  }
})

test('tables, namespaces, rename, drop and register', async () => {
  const { folder, catalog, table } = await keptTable()
  await catalog.createNamespace('db.inner')
  const { metadataLocation } = await table.describe()
  expect(await output(folder, 'namespaces')).toBe('db\ndb.inner\n')
  expect(await output(folder, 'rename', 'db.t', 'db.inner.u')).toBe('Renamed db.t to db.inner.u.\n')
  expect(await json(folder, 'tables')).toEqual([{ name: 'db.inner.u', namespace: 'db.inner', table: 'u' }])
  expect(await json(folder, 'drop', 'db.inner.u')).toEqual({ table: 'db.inner.u', purged: false })
  expect(await json(folder, 'tables')).toEqual([])
  expect(await output(folder, 'register', 'db.v', metadataLocation)).toBe('Registered db.v.\n')
  expect(await output(folder, 'tables')).toBe('db.v\n')
})

test('schema lists the fields of structs too', async () => {
  const { folder } = await keptTable({
    schema: {
      id: 'long not null',
      geo: { struct: { lat: 'double' } },
      m: { map: ['string', { list: 'int' }] },
    },
  })
  expect(
    (await json(folder, 'schema', 'db.t')).map(({ name, type, required }) => [name, type, required]),
  ).toEqual([
    ['id', 'long', true],
    ['geo', 'struct', false],
    ['geo.lat', 'double', false],
    ['m', 'map<string, list<int>>', false],
  ])
})

test('tags and branches are created, moved, listed and dropped', async () => {
  const { folder, table } = await keptTable()
  const [first, second] = (await appendEach(table, [1, 2])).map(String)
  expect(await output(folder, 'tag', 'create', 'db.t', 'v1', '--snapshot', first, '--retain', '2d')).toBe(
    `The tag v1 of db.t is at snapshot ${first}.\n`,
  )
  await output(
    folder,
    'branch',
    'create',
    'db.t',
    'audit',
    '--ref',
    'v1',
    '--min-snapshots',
    '3',
    '--max-snapshot-age',
    '1d',
  )
  expect(await json(folder, 'refs', 'db.t')).toMatchObject([
    { name: 'audit', type: 'branch', snapshot_id: first, min_snapshots: 3, max_snapshot_age_ms: DAY },
    { name: 'main', snapshot_id: second },
    { name: 'v1', type: 'tag', snapshot_id: first, max_ref_age_ms: 2 * DAY },
  ])
  expect((await firnlake(folder, 'tag', 'create', 'db.t', 'v1')).stderr).toContain('[REF_EXISTS]')
  expect(await json(folder, 'tag', 'create', 'db.t', 'v1', '--replace')).toMatchObject({
    snapshot_id: second,
  })
  await output(folder, 'tag', 'drop', 'db.t', 'v1')
  await output(folder, 'branch', 'drop', 'db.t', 'audit')
  expect((await table.inspect.refs()).map(({ name }) => name)).toEqual(['main'])
})

describe.each(FORMATS)('on %s', (format, properties) => {
  const commitColumn = format === 'delta' ? '_commit_version' : '_commit_snapshot_id'

  test('changes prints inserts and deletes, in the schema that the range ends with', async () => {
    const { folder, table } = await keptTable({ properties, schema: { id: 'int' } })
    const [a, b, c] = [
      await table.append([{ id: 1 }]),
      await table.append([{ id: 2 }]),
      await table.delete('id = 1'),
    ]
      .map(positionOf)
      .map(String)
    await table.addColumn('later', 'int')
    await table.append([{ id: 3, later: 4 }])
    expect(await output(folder, 'changes', 'db.t', '--from', a, '--to', c, '--format', 'csv')).toBe(
      `_change_type,${commitColumn},id\ninsert,${b},2\ndelete,${c},1\n`,
    )
    expect(await json(folder, 'changes', 'db.t', '--where', 'id = 3')).toMatchObject([{ id: 3, later: 4 }])
  })

  test('changes --follow prints each commit as it lands, and ends when its reader leaves', async () => {
    const { folder, table } = await keptTable({ properties })
    await appendEach(table, [1])
    let appended = null
    const onOutput = () => {
      if (appended) return Object.assign(new Error('write EPIPE'), { code: 'EPIPE' })
      appended = appendEach(table, [2])
    }
    const args = ['changes', 'db.t', '--follow', '--select', 'id', '--format', 'jsonl']
    const { status, stdout, stderr } = await firnlakeWith({ onOutput }, folder, ...args)
    await appended
    expect([status, stderr, stdout.match(/"id":\d/g)]).toEqual([0, '', ['"id":1', '"id":2']])
  })

  test('describe foretells what maintain then does, and changes nothing itself', async () => {
    const { folder, table, home } = await keptTable({ properties, partitionBy: ['part'] })
    for (const [id, part] of [...'aaaaabbbb'].entries()) await table.append([{ id, part }])
    await plantOrphan(table, join(home, format === 'delta' ? '' : 'data'), 0)
    const before = filesIn(home)
    const { maintenance, ...summary } = await json(folder, 'describe', 'db.t')
    expect(summary).toMatchObject({ format, rows: 9, data_files: 9, file_sizes: [{ below: 4096, files: 9 }] })
    expect(await output(folder, 'describe', 'db.t')).toMatch(
      /0 B to 4 KiB {2}9 {2}█{32}\n.*would:\n {2}- rewrite 5 data files .*- delete 1 unneeded file/s,
    )
    expect(filesIn(home)).toEqual(before)

    const { optimize, vacuum } = await json(folder, 'maintain', 'db.t')
    expect(maintenance).toMatchObject({
      files_to_rewrite: optimize.removed_files,
      bytes_to_rewrite: optimize.removed_bytes,
      files_to_delete: vacuum.deleted_files.length,
      bytes_to_delete: vacuum.deleted_bytes,
    })
    expect(await output(folder, 'describe', 'db.t')).toContain('None is needed.')
    expect(await json(folder, 'partitions', 'db.t')).toEqual(
      expect.arrayContaining([expect.objectContaining({ partition: { part: 'a' }, rows: 5, files: 1 })]),
    )
    expect(await json(folder, 'files', 'db.t')).toHaveLength(5)
  })
})

test('describe counts rows after deletes, and says why a table cannot be vacuumed', async () => {
  const { folder, table } = await keptTable({ properties: { ...MERGE_ON_READ, 'gc.enabled': 'false' } })
  expect(await output(folder, 'describe', 'db.t')).toContain('no snapshot yet')
  await table.append([{ id: 1 }, { id: 2 }])
  await table.delete('id = 1')
  expect(await output(folder, 'describe', 'db.t')).toMatch(
    /Rows +1\n.*1 delete file\n.*fold in the deletes of 1\n {2}It cannot be vacuumed: .*gc\.enabled/s,
  )
})

test('every command that reports a result does so as JSON, with ids as text', async () => {
  const { folder, table } = await keptTable()
  const [first, second] = (await appendEach(table, [1, 2])).map(String)
  for (const [args, result] of [
    [['scan', 'db.t', '--count'], { count: 2 }],
    [['rollback', 'db.t', '--snapshot', first], { snapshot_id: first, previous_snapshot_id: second }],
    [['restore', 'db.t', '--snapshot', second], { committed: true, snapshot_id: second }],
    [
      ['expire', 'db.t', '--older-than', '2999-01-01', '--force', '--dry-run'],
      { expired_snapshots: [first] },
    ],
    [['optimize', 'db.t'], { removed_files: 2, added_files: 1 }],
    [['convert', 'db.t', 'db.d'], { table: 'db.d', format: 'delta', shared_files: 1 }],
    [['verify', 'db.t'], { ok: true, problems: [] }],
    [['backup', tempFolder()], { tables: ['db.d', 'db.t'] }],
    [['relocate'], { tables: [] }],
  ])
    expect(await json(folder, ...args)).toMatchObject(result)
})

test('a failed verify exits with 1 even if nobody reads why', async () => {
  const { folder, table } = await keptTable()
  await appendEach(table, [1])
  rmSync((await dataPaths(table))[0])
  const onOutput = () => Object.assign(new Error('write EPIPE'), { code: 'EPIPE' })
  expect(await firnlakeWith({ onOutput }, folder, 'verify', 'db.t')).toMatchObject({ status: 1, stderr: '' })
})

test('a mistake gets one line and a status, in words or as JSON', async () => {
  const { folder, table, catalog } = await keptTable()
  await appendEach(table, [1])
  await table.createTag('audited')
  await catalog.createTable('db.delta', { schema: { id: 'int' }, format: 'delta' })
  for (const [args, code, words] of [
    [['scan', 'db.dleta'], 'TABLE_NOT_FOUND', 'Did you mean db.delta?'],
    [['describe', 'delta'], 'TABLE_NOT_FOUND', 'Did you mean db.delta?'],
    [['tables', 'dv'], 'NAMESPACE_NOT_FOUND', 'Did you mean db?'],
    [['scan', 'db.t', '--ref', 'audted'], 'REF_NOT_FOUND', 'Did you mean audited?'],
    [['tag', 'drop', 'db.t', 'audted'], 'REF_NOT_FOUND', 'Did you mean audited?'],
    [['scan', 'db.t', '--where', 'prt = 1'], 'UNKNOWN_COLUMN', 'Did you mean part?'],
    [['optimize', 'db.t', '--zorder-by', 'prt'], 'UNKNOWN_COLUMN', 'Did you mean part?'],
    [['sql', 'DELETE FROM db.t WHERE prt = 1'], 'UNKNOWN_COLUMN', 'Did you mean part?'],
    [['refs', 'db.delta'], 'UNSUPPORTED_FEATURE', 'firnlake history'],
    [['expire', 'db.delta'], 'UNSUPPORTED_FEATURE', 'Use firnlake vacuum'],
    [['sql', '--file', folder], 'STORAGE_FAILED', 'it is a folder'],
    [['sql', '--file', join(folder, 'no.sql')], 'FILE_NOT_FOUND', 'no.sql'],
    [['histroy'], 'USAGE', 'Did you mean history?'],
    [['scan', 'db.t', '--limt', '1'], 'USAGE', 'Did you mean --limit?'],
    [['create', 'table', 'x'], 'USAGE', 'firnlake sql'],
    [['changes', 'db.t', '--follow', '--to', '1'], 'USAGE', '--to cannot'],
    [['sql', 'SELECT 1', '--file', 'x'], 'USAGE', 'either'],
    [['sql', 'SELECT $a', '--param', 'a=1', '--param', 'a=2'], 'USAGE', '$a twice'],
    [['\x1b[2J\n'], 'USAGE', 'unknown command'],
  ]) {
    const expected = { status: code === 'USAGE' ? 2 : 1, stdout: '', stderr: expect.stringContaining(words) }
    const [plain, asJson] = [await firnlake(folder, ...args), await firnlake(folder, ...args, '--json')]
    expect([plain, asJson]).toEqual([expected, expected])
    expect(plain.stderr).toMatch(/^\P{Cc}+\n(\(Did you mean.*\n)?$/u)
    expect(JSON.parse(asJson.stderr)).toEqual({
      error: { code, message: expect.stringContaining(words), details: expect.any(Object) },
    })
  }
  expect((await firnlake(folder, 'scan', 'db.t', '--json', '--format', 'csv')).status).toBe(2)
})

test('a file where a folder belongs, or a catalog that is none, is an error without a stack', async () => {
  const [{ folder }, file] = [await keptTable(), join(tempFolder(), 'notes.txt')]
  writeFileSync(file, 'Not a database, though long enough to be taken for the header of one.'.repeat(4))
  for (const args of [
    [file, 'tables'],
    [file, 'rebuild'],
    [file, 'relocate'],
    [join(file, 'below'), 'sql', 'CREATE NAMESPACE db'],
    [folder, 'backup', file],
    [folder, 'register', 'db.u', file],
    [folder, 'convert', 'db.t', 'db.u', '--location', file],
  ])
    expect(await firnlake(...args)).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/^firnlake: .*\[[A-Z_]+\]\n$/),
    })
})

test('no command makes a warehouse that it cannot put a table in', async () => {
  const folder = join(tempFolder(), 'none')
  for (const args of [
    ...['describe', 'schema', 'files', 'partitions', 'refs', 'changes'].map((name) => [name, 'db.t']),
    ['namespaces'],
    ['tag', 'create', 'db.t', 'v1'],
    ['rename', 'db.t', 'db.u'],
    ['register', 'db.t', join(folder, 'nothing')],
    ['sql', 'SHOW TABLES'],
    ['sql', "SELECT 'CREATE' FROM db.t -- ; CREATE"],
    ['sql', 'INSERT INTO db.t VALUES (1)'],
    ['sql', 'CREATE TABEL db.t (id INT)'],
  ])
    expect([args, (await firnlake(folder, ...args)).status, existsSync(folder)]).toEqual([args, 1, false])
})

test.each([[[]], [['--json']]])('a catalog property without a key is not shown, with %j', async (flags) => {
  const { status, stderr } = await firnlake(tempFolder(), ...flags, '--catalog-property', 'hunter2', 'tables')
  expect(status).toBe(2)
  expect(stderr).toContain('--catalog-property takes key=value')
  expect(stderr).not.toContain('hunter2')
})
