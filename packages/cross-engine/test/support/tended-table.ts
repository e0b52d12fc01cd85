import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { setTimeout } from 'node:timers/promises'
import { openSqliteCatalog } from '@firnlake/catalog/sqlite/open-sqlite-catalog'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { systemRuntime } from '@firnlake/model/runtime'
import { expect, onTestFinished } from 'vitest'
import { range } from './warehouse.js'

export const MINUTE_MS = 60_000
/** The member of each snapshot's summary that says how many writes it holds. */
export const WRITES_MEMBER = 'firnlake.txn.stream'

/** Every third write changes one of five rows, and the others add one. */
const rowOf = (write) => ({ id: write % 3 === 0 ? write % 5 : write + 5, value: write })

/** The rows after so many writes, in order of `id`. */
export function rowsAfter(writes) {
  const latest = new Map(range(1, Number(writes) + 1).map((write) => [rowOf(write).id, rowOf(write)]))
  return [...latest.values()].sort((a, b) => a.id - b.id)
}

/**
 * An Iceberg table whose writer has upserted, compacted, thinned and deleted files for over an hour, and is still open.
 * Its clock started four hours behind the real one, since other engines refuse a commit from their future.
 */
export async function tendedTable(folder, name, properties = {}) {
  let behindMs = 240 * MINUTE_MS
  const runtime = { ...systemRuntime, now: () => Date.now() - behindMs }
  const catalog = catalogOn(await openSqliteCatalog(folder, { runtime, durable: false }))
  const table = await catalog.createTable(name, { schema: { id: 'int not null', value: 'int' }, properties })
  /** The jobs of upkeep that have done something, and for each write a time at which it was the latest. */
  const [done, errors, times] = [[], [], [undefined]]
  const listeners = Object.entries({
    'firnlake:upkeep': ({ table, task }) => table === name && done.push(task),
    'firnlake:upkeep-error': ({ table, error }) => table === name && errors.push(error),
  })
  for (const listener of listeners) subscribe(...listener)
  onTestFinished(async () => {
    await catalog.close()
    for (const listener of listeners) unsubscribe(...listener)
    expect(errors).toEqual([])
  })

  const writer = table.writer({ on: ['id'] })
  const skip = (ms) => {
    behindMs = Math.max(behindMs - ms, 0)
  }
  async function write(thenSkipMs = 0) {
    await writer.write(rowOf(times.length), { txn: { appId: 'stream', version: times.length } })
    times.push(runtime.now())
    await setTimeout(2)
    skip(thenSkipMs)
  }
  /** Writes until a job of upkeep has done something more. */
  async function writeUntil(task, stepMs = 0) {
    for (const before = done.length; !done.includes(task, before); ) await write(stepMs)
  }

  await writeUntil('thin', 5000)
  skip(61 * MINUTE_MS)
  await writeUntil('delete-files')
  for (const _ of range(0, 45)) await write(1000)
  return {
    table,
    writer,
    times,
    skip,
    write,
    writeUntil,
    /** Goes on writing until another engine's work is done, and resolves to its result. */
    async writeDuring(work) {
      let isDone = false
      const ended = Promise.allSettled([work]).then(() => (isDone = true))
      while (!isDone) await write().then(() => Promise.race([ended, setTimeout(200)]))
      return work
    },
  }
}
