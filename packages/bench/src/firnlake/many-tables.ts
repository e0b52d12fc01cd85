import type { RecordBatch } from 'apache-arrow'
import { type Format, openCatalog } from 'firnlake'
import { eventRows, ROWS_PER_APPEND } from '../events.js'
import type { Reply, Request } from '../operations.js'
import { SCHEMA, TABLE_NAME, totalsOf } from './events-table.js'

/** Creates the tables of a sweep. */
export async function createTables(
  format: Format,
  { folder, count }: Request<'createTables'>,
): Promise<void> {
  await using catalog = await openCatalog(folder)
  for (let index = 0; index < count; index++) {
    const name = `${TABLE_NAME}_${index}`
    await catalog.createTable(name, { schema: SCHEMA, format })
    await (await catalog.loadTable(name)).append(eventRows(index * ROWS_PER_APPEND, ROWS_PER_APPEND))
  }
}

/** Times `maintain()` on a catalog that has nothing cached. */
export async function sweep({ folder }: Request<'sweep'>): Promise<Reply<'sweep'>> {
  await using catalog = await openCatalog(folder, { create: false })
  const start = performance.now()
  const { tables } = await catalog.maintain()
  const ms = performance.now() - start
  for (const { error } of tables) if (error) throw error
  async function* batches(): AsyncGenerator<RecordBatch> {
    for (const { table } of tables) yield* (await catalog.loadTable(table)).scan()
  }
  return { ms, maintained: tables.length, totals: await totalsOf(batches()) }
}
