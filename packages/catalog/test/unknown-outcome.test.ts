import { beforeSwap, connectionLost, once } from '@firnlake/testkit/faults/watched-storage'
import {
  allFiles,
  append,
  codeOf,
  connect,
  ids,
  labels,
  moveTo,
  NAME,
  onDisk,
  query,
  schema,
  stageAppend,
  strayFiles,
  withTable,
} from '@firnlake/testkit/fixtures/core-catalog'
import { describe, expect, test } from 'vitest'

const failOnce = (meanwhile = undefined) =>
  once(async () => {
    await meanwhile?.()
    throw connectionLost()
  })

describe('the swap lands, but the caller sees an error', () => {
  test('it is a success, and nothing is deleted', async () => {
    const { catalog, folder, storage, database } = await withTable()
    database.afterCommit = failOnce()
    const a = await append(catalog, 'a')
    expect(ids(onDisk(folder).snapshots)).toEqual([a])
    expect(storage.targets('delete')).toEqual([])
    expect(await labels(folder)).toEqual(['a'])
  })

  test('even when later commits have pushed it off the metadata log', async () => {
    const { catalog, rival, folder, database } = await withTable({
      'write.metadata.previous-versions-max': '1',
    })
    const later = []
    database.afterCommit = failOnce(async () => {
      for (const label of ['b', 'c', 'd']) later.push(await append(rival, label))
    })
    const a = await append(catalog, 'a')
    const e = await append(catalog, 'e')
    expect(ids(onDisk(folder).log)).toEqual([a, ...later, e])
    expect(await labels(folder)).toEqual(['a', 'b', 'c', 'd', 'e'])
  })

  test('a rollback is not applied again over the commit that followed it', async () => {
    const { catalog, rival, folder, database } = await withTable()
    const a = await append(catalog, 'a')
    await append(catalog, 'b')
    database.afterCommit = failOnce(() => append(rival, 'c'))
    expect((await catalog.commit(NAME, moveTo(a))).committed).toBe(true)
    expect(await labels(folder)).toEqual(['a', 'c'])
  })

  test('a drop does not take the next table of that name too', async () => {
    const { catalog, rival, database } = await withTable()
    database.afterCommit = failOnce(() => rival.createTable(NAME, { schema }))
    await catalog.dropTable(NAME)
    expect(await catalog.listTables()).toEqual([NAME])
  })

  test('a new table keeps its metadata file', async () => {
    const { catalog, folder, database } = await connect()
    database.afterCommit = failOnce()
    const { metadata } = await catalog.createTable(NAME, { schema })
    expect(onDisk(folder).metadata.tableUuid).toBe(metadata.tableUuid)
  })
})

describe('the swap does not land', () => {
  test.each(['beforeCommit', 'afterCommit'])(
    'a lost race with an error at %s is no success',
    async (hook) => {
      const { catalog, rival, folder, storage, database } = await withTable()
      beforeSwap(storage, () => append(rival, 'b'))
      database[hook] = failOnce()
      await append(catalog, 'a')
      expect(await labels(folder)).toEqual(['a', 'b'])
      expect(await strayFiles(folder)).toEqual([])
    },
  )

  test('a failed COMMIT is tried again, and lands once', async () => {
    const { catalog, folder, storage, database } = await withTable()
    database.beforeCommit = failOnce()
    const a = await append(catalog, 'a')
    expect(storage.targets('write').filter((file) => file.endsWith('.json'))).toHaveLength(2)
    expect(ids(await (await catalog.loadTable(NAME)).history.log())).toEqual([a])
    expect(await labels(folder)).toEqual(['a'])
    expect(await strayFiles(folder)).toEqual([])
  })

  test('a COMMIT that always fails ends in its own error, with the files deleted', async () => {
    const { catalog, folder, database } = await withTable()
    database.beforeCommit = () => Promise.reject(connectionLost())
    expect(await codeOf(append(catalog, 'a'))).toBe('CATALOG_FAILED')
    expect(await labels(folder)).toEqual([])
    expect(await strayFiles(folder)).toEqual([])
  })

  test('a commit that gave up does not use up the retries of the next', async () => {
    const { catalog, folder, database } = await withTable()
    database.beforeCommit = () => Promise.reject(connectionLost())
    await codeOf(append(catalog, 'a'))
    database.beforeCommit = failOnce()
    await append(catalog, 'b')
    expect(await labels(folder)).toEqual(['b'])
  })

  test('a statement that fails takes the moved pointer back with it', async () => {
    const { catalog, folder, database } = await withTable()
    database.onStatement = (text) => {
      if (text.startsWith('INSERT INTO firnlake_snapshot_log')) throw connectionLost()
    }
    expect(await codeOf(append(catalog, 'a'))).toBe('CATALOG_FAILED')
    expect(await (await catalog.loadTable(NAME)).history.snapshots()).toEqual([])
    expect(await strayFiles(folder)).toEqual([])
  })

  test('a table that was not created leaves no file', async () => {
    const { catalog, folder, database } = await connect()
    database.beforeCommit = failOnce()
    expect(await codeOf(catalog.createTable(NAME, { schema }))).toBe('CATALOG_FAILED')
    expect(await catalog.listTables()).toEqual([])
    expect(allFiles(folder)).toEqual([])
  })
})

describe('the outcome cannot be settled', () => {
  const goDown = (database) =>
    failOnce(() => {
      database.isDown = true
    })

  test.each([
    ['afterCommit', ['a', 'b']],
    ['beforeCommit', ['b']],
  ])('an outage from %s on is COMMIT_STATE_UNKNOWN, with no retry or deletion', async (hook, expected) => {
    const { catalog, folder, storage, database } = await withTable()
    const operation = await stageAppend(catalog, 'a')
    database[hook] = goDown(database)
    await expect(catalog.commit(NAME, operation)).rejects.toMatchObject({
      code: 'COMMIT_STATE_UNKNOWN',
      details: { table: NAME, snapshotId: operation.snapshotId },
    })
    expect(storage.targets('write')).toHaveLength(4)
    database.isDown = false
    await append(catalog, 'b')
    expect(storage.targets('delete')).toEqual([])
    expect(await labels(folder)).toEqual(expected)
  })

  test.each(['afterCommit', 'beforeCommit'])(
    'committing again after an outage from %s on adds its rows once',
    async (hook) => {
      const { catalog, folder, database } = await withTable()
      const operation = await stageAppend(catalog, 'a')
      database[hook] = goDown(database)
      expect(await codeOf(catalog.commit(NAME, operation))).toBe('COMMIT_STATE_UNKNOWN')
      database.isDown = false
      expect(await codeOf(catalog.commit(NAME, operation))).toBe(
        hook === 'afterCommit' ? 'INVALID_ARGUMENT' : undefined,
      )
      expect(await labels(folder)).toEqual(['a'])
    },
  )

  test('each member of a group is told its own snapshot id', async () => {
    const { catalog, folder, database } = await withTable()
    const operations = [await stageAppend(catalog, 'a'), await stageAppend(catalog, 'b')]
    database.afterCommit = goDown(database)
    const errors = await Promise.all(
      operations.map((each) => catalog.commit(NAME, each).catch((error) => error)),
    )
    expect(errors.map(({ details }) => details.snapshotId)).toEqual(ids(operations))
    expect(await labels(folder)).toEqual(['a', 'b'])
  })

  test('a receipt that may have been pruned is not taken for a failure', async () => {
    const { catalog, folder, database } = await withTable()
    database.afterCommit = failOnce(() => {
      query(folder, "INSERT INTO firnlake_receipts VALUES (50000, 'much later', 1)")
      query(folder, 'DELETE FROM firnlake_receipts WHERE position < 50000')
    })
    expect(await codeOf(append(catalog, 'a'))).toBe('COMMIT_STATE_UNKNOWN')
    expect(await labels(folder)).toEqual(['a'])
  })

  test('even if an earlier receipt landed after the pruning', async () => {
    const { catalog, folder, database } = await withTable()
    database.afterCommit = failOnce(() => {
      query(folder, "INSERT INTO firnlake_receipts VALUES (50000, 'much later', 1)")
      query(folder, 'DELETE FROM firnlake_receipts WHERE position < 50000')
      query(folder, "INSERT INTO firnlake_receipts VALUES (1, 'slow', 1)")
    })
    expect(await codeOf(append(catalog, 'a'))).toBe('COMMIT_STATE_UNKNOWN')
    expect(await labels(folder)).toEqual(['a'])
  })

  test('nor is one that was lost when the receipts were emptied', async () => {
    const { catalog, folder, database } = await withTable()
    database.afterCommit = failOnce(() => query(folder, 'DELETE FROM firnlake_receipts'))
    expect([undefined, 'COMMIT_STATE_UNKNOWN']).toContain(await codeOf(append(catalog, 'a')))
    expect(await labels(folder)).toEqual(['a'])
  })

  test('a table that may have been created keeps its file', async () => {
    const { catalog, folder, database } = await connect()
    database.afterCommit = goDown(database)
    expect(await codeOf(catalog.createTable(NAME, { schema }))).toBe('COMMIT_STATE_UNKNOWN')
    expect(onDisk(folder).snapshots).toEqual([])
  })
})

test('an operation that is committed a second time is refused, and keeps the files that it landed with', async () => {
  const { catalog, folder } = await withTable()
  const operation = await stageAppend(catalog, 'a')
  await catalog.commit(NAME, operation)
  await append(catalog, 'b')
  await expect(catalog.commit(NAME, operation)).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringContaining('already'),
  })
  expect(await labels(folder)).toEqual(['a', 'b'])
  expect(await strayFiles(folder)).toEqual([])
})
