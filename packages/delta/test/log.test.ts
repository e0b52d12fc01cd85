import { copyFileSync, cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { openTable, sql } from '@firnlake/firnlake'
import { systemRuntime } from '@firnlake/format'
import { DAY, deltaTable, filesUnder, idsIn, oneEach } from '@firnlake/testkit/fixtures/delta-log'
import { naming } from '@firnlake/testkit/fixtures/errors'
import { describe, expect, test } from 'vitest'
import { DeltaLog } from '../src/log/delta-log.js'

const EVERY_THIRD = { properties: { 'delta.checkpointInterval': '3' } }

describe('replay', () => {
  test('an open table reads only the commits that are new to it', async () => {
    const { table, reads, reopen } = await deltaTable(EVERY_THIRD, ...oneEach(1, 2, 3, 4))
    const other = await reopen()
    for (const rows of oneEach(5, 6)) await other.append(rows)
    reads.length = 0
    expect(await table.scan().count()).toBe(6)
    expect(reads.map((path) => path.slice(-6))).toEqual(['5.json', '6.json', '7.json'])
  })

  test('a table that was deleted and made again is not taken for the old one', async () => {
    const { home, reopen } = await deltaTable({}, ...oneEach(1, 2))
    const other = await deltaTable({}, ...oneEach(7, 8, 9))
    const handle = await reopen()
    expect(await idsIn(handle)).toEqual([1, 2])
    rmSync(home, { recursive: true })
    await expect(idsIn(handle)).rejects.toMatchObject({ code: 'TABLE_NOT_FOUND' })
    await expect(handle.append([{ id: 3 }])).rejects.toMatchObject({ code: 'TABLE_NOT_FOUND' })
    expect(existsSync(home)).toBe(false)
    cpSync(other.home, home, { recursive: true })
    expect(await idsIn(handle)).toEqual([7, 8, 9])
  })

  test('unknown actions and members, blank lines, CRLF and a missing last newline are all fine', async () => {
    const { log, reopen } = await deltaTable({}, [{ id: 1 }])
    const [add] = log.actions(1, 'add')
    const lines = [
      { cdc: { path: 'x' } },
      { add: { ...add, future: [1] }, txn: null },
      { commitInfo: 'free text' },
    ]
    writeFileSync(log.path(1), lines.map((line) => JSON.stringify(line)).join('\r\n\r\n'))
    const table = await reopen()
    expect(await idsIn(table)).toEqual([1])
    expect((await table.history())[1]).toMatchObject({ operation: null, parameters: {} })
  })

  test('a file without statistics is counted from its footer, and never skipped', async () => {
    const { log, reopen } = await deltaTable({}, [{ id: 1 }, { id: 2 }], [{ id: 3 }])
    log.edit(1, 'add', () => ({ stats: undefined }))
    log.edit(2, 'add', () => ({ stats: '{"numRecords":' }))
    const table = await reopen()
    expect(await table.scan().count()).toBe(3)
    expect(await table.delete('id = 2')).toMatchObject({ deletedRows: 1 })
    expect(await idsIn(table, { where: 'id < 9' })).toEqual([1, 3])
  })

  test('an absolute path is followed, and a remove matches it in another spelling', async () => {
    const { log, home, folder, reopen } = await deltaTable({}, [{ id: 1 }], [{ id: 2 }])
    const [{ path }] = log.actions(1, 'add')
    renameSync(join(home, path), join(folder, 'a b.parquet'))
    log.edit(1, 'add', () => ({ path: `file://${folder}/a%20b.parquet` }))
    expect(await idsIn(await reopen())).toEqual([1, 2])
    log.append({ remove: { path: `file:${folder}/a%20b.parquet`, dataChange: true } })
    expect(await idsIn(await reopen())).toEqual([2])
  })

  test("an inline deletion vector in Delta's first layout is read", async () => {
    const { log, reopen } = await deltaTable(
      {},
      Array.from({ length: 30 }, (_, id) => ({ id })),
    )
    const features = ['deletionVectors']
    log.edit(0, 'protocol', () => ({
      minReaderVersion: 3,
      minWriterVersion: 7,
      readerFeatures: features,
      writerFeatures: features,
    }))
    // The protocol's own example.
    const pathOrInlineDv = 'wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L'
    log.edit(1, 'add', () => ({
      deletionVector: { storageType: 'i', pathOrInlineDv, sizeInBytes: 40, cardinality: 6 },
    }))
    const left = await idsIn(await reopen())
    expect(Array.from({ length: 30 }, (_, id) => id).filter((id) => !left.includes(id))).toEqual([
      3, 4, 7, 11, 18, 29,
    ])
  })
})

describe('checkpoints', () => {
  test.each([
    ['stale', '{"version":3,"size":5}'],
    ['about a checkpoint that is not there', '{"version":99,"size":5}'],
    ['damaged', '{"vers'],
  ])('a _last_checkpoint that is %s does no harm', async (_, text) => {
    const { log, reopen } = await deltaTable(EVERY_THIRD, ...oneEach(1, 2, 3, 4, 5, 6, 7))
    const hint = join(log.folder, '_last_checkpoint')
    expect(JSON.parse(readFileSync(hint, 'utf8'))).toMatchObject({ version: 6, size: 8, numOfAddFiles: 6 })
    writeFileSync(hint, text)
    for (const version of [0, 1, 2, 3, 4, 5]) rmSync(log.path(version))
    expect(await idsIn(await reopen())).toEqual([1, 2, 3, 4, 5, 6, 7])
  })

  test('a checkpoint that lacks a part is passed over for the last complete one', async () => {
    const { log, reopen } = await deltaTable(EVERY_THIRD, ...oneEach(1, 2, 3, 4, 5))
    // Taken for whole, this part would hide the last two rows.
    copyFileSync(log.path(3, '.checkpoint.parquet'), log.path(5, '.checkpoint.0000000001.0000000002.parquet'))
    writeFileSync(join(log.folder, '_last_checkpoint'), '{"version":5,"size":7,"parts":2}')
    for (const version of [0, 1, 2]) rmSync(log.path(version))
    expect(await idsIn(await reopen())).toEqual([1, 2, 3, 4, 5])
  })

  test('a damaged checkpoint is passed over while the commits are there, and named once they are not', async () => {
    const { log, reopen } = await deltaTable(EVERY_THIRD, ...oneEach(1, 2, 3, 4))
    const file = log.path(3, '.checkpoint.parquet')
    writeFileSync(file, readFileSync(file).subarray(0, 500))
    expect(await idsIn(await reopen())).toEqual([1, 2, 3, 4])
    expect((await (await reopen()).verify()).problems).toMatchObject([
      { file: expect.stringContaining(file) },
    ])
    rmSync(log.path(0))
    await expect(idsIn(await reopen())).rejects.toMatchObject(naming('CORRUPT_LOG', file))
  })

  test('after a checkpoint and clean-up the state equals a full replay, transaction ids and domains included', async () => {
    const properties = { ...EVERY_THIRD.properties, 'delta.feature.domainMetadata': 'supported' }
    const { table, log, home, storage, reopen } = await deltaTable({ properties })
    await table.append([{ id: 1 }, { id: 2 }], { txn: { appId: 'job', version: 2n ** 62n } })
    const domain = (name, removed) => ({
      domainMetadata: { domain: name, configuration: '{"k":1}', removed },
    })
    log.append(domain('kept', false), domain('gone', false))
    await table.delete('id = 1')
    log.append(domain('gone', true))
    for (const rows of oneEach(3, 4, 5, 6)) await table.append(rows)

    async function stateAt8() {
      const state = await new DeltaLog({ name: 't', location: home, storage, runtime: systemRuntime }).at(8)
      const { live, tombstones } = state.files()
      const files = [...live.values()].map(({ dataChange: _, ...add }) => add)
      return { ...state, files, tombstones: [...tombstones.keys()] }
    }
    const aside = [3, 6].map((version) => log.path(version, '.checkpoint.parquet'))
    for (const file of aside) renameSync(file, `${file}.aside`)
    const replayed = await stateAt8()
    for (const file of aside) renameSync(`${file}.aside`, file)

    for (let version = 0; version <= 7; version++) log.date(version, Date.now() - 40 * DAY + version)
    await (await reopen()).append([{ id: 7 }])
    expect([log.commits(), log.checkpoints()]).toEqual([
      [6, 7, 8, 9],
      [6, 9],
    ])
    expect(await stateAt8()).toEqual(replayed)
    expect([[...replayed.domains.keys()], replayed.tombstones.length]).toEqual([['kept'], 1])
    expect(await (await reopen()).txnVersion('job')).toBe(2n ** 62n)
    await expect(idsIn(table, { version: 5 })).rejects.toMatchObject(
      naming('SNAPSHOT_EXPIRED', 'oldest version left is 6'),
    )
    expect((await table.history()).map(({ version }) => version)).toEqual([6, 7, 8, 9])
  })

  test.each([
    ['within retention', {}, 29],
    ['with clean-up turned off', { 'delta.enableExpiredLogCleanup': 'false' }, 40],
  ])('the log stays %s', async (_, properties, days) => {
    const { table, log } = await deltaTable(
      { properties: { ...EVERY_THIRD.properties, ...properties } },
      ...oneEach(1, 2, 3, 4, 5),
    )
    for (const version of log.commits()) log.date(version, Date.now() - days * DAY + version)
    await table.append([{ id: 6 }])
    expect(log.commits()).toEqual([0, 1, 2, 3, 4, 5, 6])
  })

  test('compaction files go up to the kept checkpoint, and checksums with their files', async () => {
    const properties = { ...EVERY_THIRD.properties, 'delta.logRetentionDuration': 'interval 1 day' }
    const { table, log } = await deltaTable({ properties }, ...oneEach(1, 2, 3, 4, 5))
    const compacted = [3, 4].map((start) => log.path(start, `.${'5'.padStart(20, '0')}.compacted.json`))
    const checksums = ['2', '3'].map((version) => join(log.folder, `.${version.padStart(20, '0')}.json.crc`))
    const files = [...compacted, ...checksums]
    for (const file of files) writeFileSync(file, '')
    for (const version of [0, 1, 2, 3]) log.date(version, Date.now() - 2 * DAY + version)
    await table.append([{ id: 6 }])
    expect(files.map(existsSync)).toEqual([false, true, false, true])
  })

  test('a handle that slept through a clean-up does not write into the hole', async () => {
    const properties = { ...EVERY_THIRD.properties, 'delta.logRetentionDuration': 'interval 0 seconds' }
    const { table, log, reopen } = await deltaTable({ properties }, [{ id: 1 }])
    const other = await reopen()
    for (const rows of oneEach(2, 3, 4, 5, 6)) await other.append(rows)
    expect(log.commits()).toEqual([6])
    expect(await table.append([{ id: 7 }])).toMatchObject({ version: 7 })
    expect(await idsIn(await reopen())).toEqual([1, 2, 3, 4, 5, 6, 7])
  })
})

describe('time', () => {
  const START = Date.UTC(2024, 0, 1)
  const versionAt = async (table, asOf) => (await table.scan({ asOf }).explain()).version

  test("a commit is dated by its file, and one that seems older than its parent by the parent's", async () => {
    const { log, reopen } = await deltaTable({}, ...oneEach(1, 2, 3))
    for (const [version, seconds] of [0, 20, 10, 30].entries()) log.date(version, START + seconds * 1000)
    const table = await reopen()
    expect((await table.history()).map(({ timestamp }) => timestamp - START)).toEqual([
      0, 20_000, 20_001, 30_000,
    ])
    const found = []
    for (const ms of [0, 19_999, 20_000, 20_001, 30_000, DAY]) found.push(await versionAt(table, START + ms))
    expect(found).toEqual([0, 0, 1, 2, 3, 3])
    await expect(versionAt(table, START - 1)).rejects.toMatchObject(
      naming('TIME_BEFORE_FIRST_SNAPSHOT', '2024-01-01T00:00:00.000Z'),
    )
  })

  test('in-commit timestamps count from the version that took them up, and survive a copy', async () => {
    const { table, log, home, folder } = await deltaTable({}, [{ id: 1 }])
    await table.updateProperties({ set: { 'delta.enableInCommitTimestamps': 'true' } })
    for (const rows of oneEach(2, 3)) await table.append(rows)
    const recorded = [2, 3, 4].map((version) => log.read(version)[0].commitInfo.inCommitTimestamp)
    expect(recorded[0] < recorded[1] && recorded[1] < recorded[2]).toBe(true)
    expect((await table.describe()).properties).toMatchObject({
      'delta.inCommitTimestampEnablementVersion': '2',
      'delta.inCommitTimestampEnablementTimestamp': String(recorded[0]),
    })

    log.date(0, START)
    log.date(1, START + 1000)
    for (const version of [2, 3, 4]) log.date(version, START - DAY)
    cpSync(home, join(folder, 'copy'), { recursive: true })
    const copy = await openTable(join(folder, 'copy'))
    expect(await versionAt(table, START + 500)).toBe(0)
    for (const each of [table, copy]) {
      const found = []
      for (const ms of [recorded[0] - 1, ...recorded]) found.push(await versionAt(each, ms))
      expect(found).toEqual([1, 2, 3, 4])
    }
  })

  test("history has each operation and its parameters, without a filter's bound values", async () => {
    const { table } = await deltaTable({ schema: { id: 'int', p: 'string' }, partitionBy: ['p'] })
    await table.append(
      [
        { id: 1, p: 'a' },
        { id: 2, p: 'a' },
      ],
      { summary: { job: 'nightly' } },
    )
    await table.delete(sql`id = ${1}`)
    await table.upsert([{ id: 2, p: 'b' }], { on: ['id'] })
    await table.restore({ version: 1 })
    expect(await table.history()).toMatchObject([
      { version: 0, operation: 'CREATE TABLE', parameters: { partitionBy: '["p"]' }, isCurrent: false },
      {
        operation: 'WRITE',
        parameters: { mode: 'Append' },
        summary: { 'added-records': '2', job: 'nightly' },
      },
      { operation: 'DELETE', parameters: { predicate: 'id = ?' }, summary: { numDeletedRows: '1' } },
      { operation: 'MERGE', parameters: { predicate: 'target.id = source.id' } },
      { version: 4, operation: 'RESTORE', parameters: { version: '1' }, isCurrent: true, snapshotId: null },
    ])
  })
})

describe('a bad log', () => {
  test('a gap is an error for the versions behind it, and no write fills it', async () => {
    const { table: stale, log, reopen } = await deltaTable({}, [{ id: 1 }])
    const other = await reopen()
    for (const rows of oneEach(2, 3)) await other.append(rows)
    rmSync(log.path(2))
    for (const table of [stale, await reopen()]) {
      const gap = { ...naming('LOG_GAP', 'version 2 is missing'), details: { version: 2 } }
      await expect(idsIn(table)).rejects.toMatchObject(gap)
      await expect(table.append([{ id: 4 }])).rejects.toMatchObject(gap)
      expect((await table.history()).map(({ version }) => version)).toEqual([0, 1, 3])
      expect(await idsIn(table, { version: 1 })).toEqual([1])
    }
    expect((await stale.verify()).problems).toMatchObject([
      { message: expect.stringContaining('version 2 is missing') },
    ])
    expect(log.commits()).toEqual([0, 1, 3])
  })

  test('a hole of several commits is not taken for the end of the log', async () => {
    const { table: stale, home, log, reopen } = await deltaTable({}, [{ id: 1 }])
    const other = await reopen()
    for (const rows of oneEach(2, 3, 4, 5)) await other.append(rows)
    for (const version of [2, 3]) rmSync(log.path(version))
    const files = filesUnder(home)
    for (const call of [
      () => idsIn(stale),
      () => stale.append([{ id: 9 }]),
      () => stale.vacuum({ olderThan: Date.now() + DAY, force: true }),
    ])
      await expect(call()).rejects.toMatchObject(naming('LOG_GAP', 'version 2 is missing'))
    expect(filesUnder(home)).toEqual(files)
  })

  test('an idle handle writes after the checkpoint when another engine cleans the log in no order', async () => {
    const { table: stale, log, reopen } = await deltaTable(EVERY_THIRD, [{ id: 1 }])
    const other = await reopen()
    for (const rows of oneEach(2, 3, 4, 5, 6)) await other.append(rows)
    for (const version of [2, 3, 4]) rmSync(log.path(version))
    expect(await stale.append([{ id: 7 }])).toMatchObject({ version: 7 })
    expect(await idsIn(await reopen())).toEqual([1, 2, 3, 4, 5, 6, 7])
  })

  test('a log that has lost its end is read, but fails verify and is not vacuumed', async () => {
    const { home, log, reopen } = await deltaTable(EVERY_THIRD, ...oneEach(1, 2, 3))
    for (const file of [log.path(2), log.path(3), log.path(3, '.checkpoint.parquet')]) rmSync(file)
    const [table, files] = [await reopen(), filesUnder(home)]
    const words = 'says that it reached 3'
    expect(await idsIn(table)).toEqual([1])
    expect((await table.verify()).problems).toMatchObject([{ message: expect.stringContaining(words) }])
    await expect(table.vacuum({ olderThan: Date.now() + DAY, force: true })).rejects.toMatchObject(
      naming('LOG_GAP', words),
    )
    expect(filesUnder(home)).toEqual(files)
  })

  test('a log that starts late without a checkpoint has a gap', async () => {
    const { log, reopen } = await deltaTable({}, ...oneEach(1, 2))
    rmSync(log.path(0))
    await expect(idsIn(await reopen())).rejects.toMatchObject(naming('LOG_GAP', 'version 0'))
  })

  test.each([
    ['cut short', (text) => text.slice(0, -20), 'on line 2'],
    ['empty', () => '', 'it is empty'],
    ['all zeros', (text) => '\0'.repeat(text.length), 'on line 1'],
    ['not UTF-8', (text) => Buffer.concat([Buffer.from(text), Buffer.of(0xff)]), 'not UTF-8'],
    ['without a path', (text) => text.replace('"path"', '"road"'), 'add.path is missing'],
  ])('a commit that is %s is named', async (_, damage, words) => {
    const { log, reopen } = await deltaTable({}, ...oneEach(1, 2))
    writeFileSync(log.path(2), damage(readFileSync(log.path(2), 'utf8')))
    const table = await reopen()
    for (const call of [
      () => idsIn(table),
      () => table.append([{ id: 3 }]),
      () => table.history(),
      () => table.vacuum(),
    ]) {
      const error = await call().catch((thrown) => thrown)
      expect(error).toMatchObject(naming('CORRUPT_LOG', words))
      expect(error.details.file).toContain(log.path(2))
    }
    expect(await idsIn(table, { version: 1 })).toEqual([1])
  })

  test.each([
    [99, 'SNAPSHOT_NOT_FOUND', 'Its latest is 1'],
    [-1, 'INVALID_ARGUMENT', 'not a version'],
    [0.5, 'INVALID_ARGUMENT', 'not a version'],
    [null, 'INVALID_ARGUMENT', 'not a version'],
  ])('the version %s is refused', async (version, code, words) => {
    const { table } = await deltaTable({}, [{ id: 1 }])
    await expect(idsIn(table, { version })).rejects.toMatchObject(naming(code, words))
    await expect(table.restore({ version })).rejects.toMatchObject(naming(code, words))
  })
})
