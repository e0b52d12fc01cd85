import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { startMinio } from '@firnlake/testkit/servers/minio'
import { startS3Proxy } from '@firnlake/testkit/servers/s3-proxy'
import { openCatalog } from 'firnlake'
import { expect, onTestFinished, test } from 'vitest'

const FORMATS = { iceberg: 'Iceberg', delta: 'Delta Lake' }

/** Counts the requests of some work. They are let through in rounds, each of all that are waiting when no more come. */
async function count(proxy, work) {
  proxy.reset()
  let [rounds, round] = [0, undefined]
  const gather = async () => {
    for (let quiet = 0, seen = 0; quiet < 8; seen = proxy.seen.length) {
      await sleep(4)
      quiet = proxy.seen.length === seen ? quiet + 1 : 0
    }
    rounds++
    round = undefined
  }
  const underWay = new Set()
  proxy.intercept = async (_call, forward) => {
    const answer = forward()
    underWay.add(answer)
    round ??= gather()
    await round
    // Answers leave together, or a slow one would split the next round in two.
    await Promise.all(underWay)
    return answer
  }
  await work()
  const { seen } = proxy
  proxy.reset()
  const counts = ['GET', 'PUT', 'LIST'].map((wanted) => seen.filter(({ kind }) => kind === wanted).length)
  return [...counts, seen.length, rounds]
}

test('the docs give the requests that commits and scans make', async () => {
  const minio = await startMinio()
  const proxy = await startS3Proxy(minio)
  const folder = mkdtempSync(join(tmpdir(), 'firnlake-s3-'))
  onTestFinished(async () => {
    proxy.stop()
    await minio.stop()
    rmSync(folder, { recursive: true })
  })
  const options = { warehouse: await minio.newBucket(), properties: proxy.properties }
  const counted = []
  for (const [format, title] of Object.entries(FORMATS)) {
    const catalog = await openCatalog(folder, options)
    const table = await catalog.createTable(`db.${format}`, { schema: { id: 'int' }, format })
    const note = async (call, work) => counted.push([title, call, ...(await count(proxy, work))].join(' | '))
    for (const id of [1, 2, 3]) await table.append([{ id }])
    await note('Append', () => table.append([{ id: 4 }, { id: 5 }]))
    await note('Scan', () => table.scan().toArray())
    await note('Scan that prunes to one file', () => table.scan({ where: 'id = 2' }).toArray())
    const cold = await openCatalog(folder, options)
    await note('Load and scan, cold', async () => (await cold.loadTable(`db.${format}`)).scan().toArray())
    await note('Delete of one row', () => table.delete('id = 5'))
    await Promise.all([catalog.close(), cold.close()])
  }
  const page = readFileSync(new URL('../../../docs/object-storage.md', import.meta.url), 'utf8')
  const documented = page.match(/(?<=^\| )(Iceberg|Delta Lake) +\| [A-Z].*\d(?= +\|$)/gm) ?? []
  expect(counted).toEqual(documented.map((row) => row.replace(/ +/g, ' ')))
})
