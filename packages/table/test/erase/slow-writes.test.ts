import { copyFileSync, existsSync, readdirSync } from 'node:fs'
import { basename } from 'node:path'
import { gate } from '@firnlake/testkit/faults/watched-storage'
import { ZELDA } from '@firnlake/testkit/fixtures/erasure'
import { FORMATS } from '@firnlake/testkit/fixtures/formats'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import { dataPaths, keptTable, range } from '@firnlake/testkit/fixtures/upkeep'
import { tableFromArrays } from 'apache-arrow'
import { expect, onTestFinished, test, vi } from 'vitest'

const WHERE = `part = '${ZELDA}'`
const ROWS = 150_000

/** A table with one row to erase, and an append of other rows that has stopped in the middle of a file. */
async function besidePausedAppend(properties = {}) {
  const kept = await keptTable({ properties: { ...properties, 'write.parquet.row-group-limit': '50000' } })
  const { table, clock, home } = kept
  await table.append([{ id: -1, part: ZELDA, v: 0 }])
  const [resumed, unfinished] = [
    gate(),
    () => readdirSync(home, { recursive: true }).filter((name) => name.endsWith('.parquet')).length > 1,
  ]
  onTestFinished(resumed.open)
  async function* source() {
    yield tableFromArrays({ id: Int32Array.from(range(ROWS)) })
    await resumed.opened
  }
  const append = table.append(source())
  await expect.poll(unfinished, { timeout: 10_000 }).toBe(true)
  // The erasure waits for another process, which goes by the real time.
  clock.time = Date.now()
  clock.sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
  return { ...kept, finish: () => resumed.open() ?? append }
}

test.each(FORMATS)('on %s, an append that pauses in the middle of a file lands', async (_, properties) => {
  const { table, rival, folder, finish } = await besidePausedAppend(properties)
  expect(await rival.erase(WHERE)).toMatchObject({ currentRows: 1, keptFiles: [] })
  await finish()
  expect((await idsOf(table)).length).toBe(ROWS)
  expect(await tracesOf(ZELDA, folder)).toEqual([])
})

test.each(FORMATS)("on %s, a crashed write's file waits for that append", async (_, properties) => {
  const { table, rival, folder, finish } = await besidePausedAppend(properties)
  const [holder] = await dataPaths(table)
  const orphan = holder.replace('-00000.', '-00001.')
  copyFileSync(holder, orphan)
  const { keptFiles, unreached } = await rival.erase(WHERE)
  expect(keptFiles).toEqual([
    {
      file: expect.stringContaining(basename(orphan)),
      reason: expect.stringContaining('a write in progress'),
    },
  ])
  expect(unreached.join()).toContain('A write is in progress')
  await finish()
  expect(await rival.erase(WHERE)).toMatchObject({ keptFiles: [] })
  expect([existsSync(orphan), await table.scan().count()]).toEqual([false, ROWS])
  expect(await tracesOf(ZELDA, folder)).toEqual([])
})

test('an append whose process has stopped for long commits nothing', async () => {
  vi.useFakeTimers({ toFake: ['setInterval'] })
  onTestFinished(() => void vi.useRealTimers())
  const { table, rival, clock, finish } = await besidePausedAppend()
  clock.time += 60_000
  await rival.erase(WHERE)
  await expect(finish()).rejects.toMatchObject({ code: 'STORAGE_FAILED' })
  expect(await idsOf(table)).toEqual([])
})
