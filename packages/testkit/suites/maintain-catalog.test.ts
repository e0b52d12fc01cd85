import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { coreOf } from '@firnlake/table/catalog'
import { describe, expect, onTestFinished, test } from 'vitest'
import { connectionLost, until } from '../faults/watched-storage.js'
import { backendStorage } from '../fixtures/backend.js'
import { appendEach, DAY, keptTable, range, SCHEMA } from '../fixtures/upkeep.js'

function listenTo(name) {
  const events = []
  const listener = (event) => event.task === 'maintain' && events.push(event)
  subscribe(name, listener)
  onTestFinished(() => unsubscribe(name, listener))
  return events
}

test('tends the tables that need it, goes on past one that fails, and commits nothing to an idle one', async () => {
  const { table, catalog } = await keptTable()
  const [done, failed] = [listenTo('firnlake:upkeep'), listenTo('firnlake:upkeep-error')]
  const [broken, idle] = [
    await catalog.createTable('db.broken', { schema: SCHEMA }),
    await catalog.createTable('other.idle', { schema: SCHEMA }),
  ]
  for (const each of [broken, idle]) await appendEach(each, [1])
  await appendEach(table, range(5))
  await backendStorage().delete((await broken.inspect.snapshots())[0].manifestList)
  const before = await idle.describe()

  const reported = []
  const { ok, tables } = await catalog.maintain({ onTable: (outcome) => reported.push(outcome) })
  expect(tables).toMatchObject([
    { table: 'db.broken', error: { code: 'FILE_NOT_FOUND' } },
    { table: 'db.t', changed: true, optimize: { removedFiles: 5 } },
    { table: 'other.idle', changed: false },
  ])
  expect([ok, new Set(reported), await idle.describe()]).toEqual([false, new Set(tables), before])
  expect(done).toMatchObject([{ table: 'db.t', counts: { removedFiles: 5, addedFiles: 1 } }])
  expect(failed).toMatchObject([{ table: 'db.broken', error: tables[0].error }])
})

test('refuses wrong options, and ends with the error of its signal or its callback', async () => {
  const { catalog } = await keptTable()
  const wrong = [{ dryRun: true }, { intervalMs: 5 }, { watch: true, intervalMs: 0 }, { onTable: 1 }]
  for (const options of [...wrong, { watch: true, olderThan: 0 }, { olderThan: 'soon' }])
    await expect(catalog.maintain(options)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
  await expect(catalog.maintain({ signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'ABORTED' })
  await expect(catalog.maintain({ onTable: () => Promise.reject(new Error('mine')) })).rejects.toThrow('mine')
})

describe('a watch', () => {
  test('passes over a table that has not changed, yet expires it in time, and finds new tables', async () => {
    const { table, catalog, rivalCatalog, clock, storage } = await keptTable()
    await appendEach(table, [1, 2])
    const [outcomes, controller] = [[], new AbortController()]
    const onTable = (outcome) => outcomes.push(outcome)
    const watching = catalog.maintain({ watch: true, intervalMs: 1, signal: controller.signal, onTable })
    await until(() => outcomes.length === 1)
    const [startMs, callCount] = [clock.time, storage.calls.length]
    await until(() => clock.time > startMs + 5)
    expect(outcomes).toHaveLength(1)
    expect(storage.calls.slice(callCount).filter(({ method }) => method !== 'stat')).toEqual([])

    await rivalCatalog.createTable('db.new', { schema: SCHEMA })
    await until(() => outcomes.some((outcome) => outcome.table === 'db.new'))
    clock.time += 6 * DAY
    await until(() => outcomes.some(({ vacuum }) => vacuum.expiredSnapshots.length === 1))
    controller.abort()
    expect(await watching).toMatchObject({ ok: true, tables: [{ table: 'db.new' }, { table: 'db.t' }] })
  })

  test('outlasts a catalog that is away, and resolves when the catalog is closed', async () => {
    const { catalog } = await keptTable()
    const [core, errors, outcomes] = [coreOf(catalog), [], []]
    core.listTables = () => Promise.reject(connectionLost())
    const watching = catalog.maintain({
      watch: true,
      intervalMs: 1,
      onTable: (outcome) => outcomes.push(outcome),
      onError: (error) => errors.push(error.code) === 2 && delete core.listTables,
    })
    await until(() => outcomes.length > 0)
    await catalog.close()
    expect([errors, (await watching).ok]).toEqual([['CATALOG_FAILED', 'CATALOG_FAILED'], true])
  })
})
