import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { watchedStorage } from '@firnlake/testkit/faults/watched-storage'
import { openCore } from '@firnlake/testkit/fixtures/backend'
import { inFormat } from '@firnlake/testkit/fixtures/formats'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { onTestFinished } from 'vitest'

/** `db.t` on storage that a test can watch. `rival` gives it through another connection. */
export async function writtenTable(properties, definition = {}, options = {}) {
  const [folder, storage] = [tempFolder(), watchedStorage()]
  const catalog = catalogOn(await openCore(folder, { storage, ...options }))
  onTestFinished(() => catalog.close())
  const schema = { id: 'int', v: 'string' }
  const table = await catalog.createTable('db.t', inFormat({ schema, properties, ...definition }))
  const rival = async () => catalogOn(await openCore(folder)).loadTable('db.t')
  return { table, catalog, storage, rival, folder }
}

/** For each write, `written`, `skipped`, or its error's code and row. */
export async function outcomesOf(writes) {
  return (await Promise.allSettled(writes)).map(({ value, reason }) => {
    if (value) return value.committed ? 'written' : 'skipped'
    return [reason.code ?? reason.message, reason.details?.row].filter((part) => part !== undefined).join(' ')
  })
}

/** The ids of a table's rows, in the order that they are stored in. */
export const storedIds = async (table, options) => (await table.scan(options).toArray()).map(({ id }) => id)

/** The events that are published on a channel until the test ends. */
export function listenTo(name) {
  const events = []
  const listener = (event) => events.push(event)
  subscribe(name, listener)
  onTestFinished(() => void unsubscribe(name, listener))
  return events
}
