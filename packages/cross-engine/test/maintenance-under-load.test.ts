import { fork } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { openCatalog } from 'firnlake'
import { expect, onTestFinished, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { filesIn, range, readIds, sharedWarehouse } from './support/warehouse.js'

const { folder } = sharedWarehouse()

function startWriter(job, start) {
  const script = new URL('support/steady-writer.mjs', import.meta.url)
  const child = fork(script, [folder, job, String(start)], { execArgv: [] })
  const [ids, ended] = [[], once(child, 'close')]
  child.on('message', (id) => ids.push(id))
  onTestFinished(() => child.kill('SIGKILL'))
  return { child, ids, ended, nextCommit: () => Promise.race([once(child, 'message'), ended]) }
}

test('1,000 small files become a few while four processes append and one deletes', async () => {
  const catalog = await openCatalog(folder, { durable: false })
  onTestFinished(() => catalog.close())
  const table = await catalog.createTable('db.t', {
    schema: { id: 'int', part: 'int' },
    partitionBy: ['part'],
    properties: { 'write.delete.mode': 'merge-on-read' },
  })
  await Promise.all(
    range(0, 500).map((n) => table.append([0, 1].map((part) => ({ id: 2 * n + part, part })))),
  )
  const { currentSnapshotId: before, location } = await table.describe()
  expect(await table.scan().plan()).toHaveLength(1000)

  const writers = [startWriter('delete', 0), ...range(1, 5).map((n) => startWriter('append', n * 100_000))]
  await Promise.all(writers.map(({ nextCommit }) => nextCommit()))
  const { removedFiles, addedFiles } = await table.optimize()
  await Promise.all(writers.map(({ nextCommit }) => nextCommit()))
  for (const { child } of writers) child.send('stop')
  expect(await Promise.all(writers.map(({ ended }) => ended))).toEqual(writers.map(() => [0, null]))

  const [deleted, ...appended] = writers.map(({ ids }) => ids)
  const expected = [...range(deleted.length, 1000), ...appended.flat()]
  expect([addedFiles, removedFiles >= 1000 - deleted.length]).toEqual([2, true])
  expect(await readIds(table)).toEqual(expected)
  expect(await readIds(table, { snapshotId: before })).toEqual(range(0, 1000))

  await table.optimize()
  await table.vacuum({ olderThan: Date.now() + 1000, force: true })
  await expect(readIds(table, { snapshotId: before })).rejects.toMatchObject({ code: 'SNAPSHOT_NOT_FOUND' })
  expect([await readIds(table), (await table.verify({ deep: true })).problems]).toEqual([expected, []])
  const files = filesIn(fileURLToPath(location)).filter((path) => !path.includes('/.firnlake-name-'))
  expect(files.filter((path) => path.endsWith('.parquet'))).toHaveLength(2)

  const seen = await pyiceberg(
    folder,
    `
    from reachable import reachable
    table = catalog.load_table("db.t")
    return [ids(table.scan()), reachable(table)]`,
  )
  expect(seen).toEqual([expected, files])
})
