import { describe, expect, test } from 'vitest'
import { backendStorage } from '../fixtures/backend.js'
import { idsOf } from '../fixtures/rows.js'
import { appendEach, keptTable, range } from '../fixtures/upkeep.js'
import { SWEEP } from '../sweep.js'

const MIB = 1024 * 1024

/** The metadata files that are not the latest, and the names that the latest logs. */
async function superseded(table) {
  const { location, metadataLocation } = await table.describe()
  const storage = backendStorage()
  const files = (await storage.walk(location)).filter(
    (file) => file.location.endsWith('.metadata.json') && file.location !== metadataLocation,
  )
  const log = JSON.parse(Buffer.from(await storage.read(metadataLocation)).toString())['metadata-log']
  return {
    files: files.map((file) => file.location).sort(),
    bytes: files.reduce((sum, { size }) => sum + size, 0),
    logged: log.map((entry) => entry['metadata-file']),
  }
}

test('large metadata files never come to 64 MiB, and the log names about 16 MiB of them', SWEEP, async () => {
  const { table } = await keptTable({ properties: { padding: 'x'.repeat(2 * MIB) } })
  let most = 0
  for (const id of range(50)) {
    await appendEach(table, [id])
    most = Math.max(most, (await superseded(table)).bytes)
  }
  const { files, logged } = await superseded(table)
  expect(most).toBeLessThan(64 * MIB)
  expect(logged).toHaveLength(7)
  expect(files).toEqual(expect.arrayContaining(logged))
  // Those that have just left the log are still there, for an engine that is about to open one.
  expect(files.length).toBeGreaterThan(logged.length + 10)
})

describe('maintain', () => {
  test('leaves only the version before the latest, and then has nothing to commit', async () => {
    const { table } = await keptTable()
    await appendEach(table, range(6))
    const { upkeep } = await table.maintain()
    const { files, logged } = await superseded(table)
    expect([files, upkeep.deletedMetadataFiles]).toEqual([logged, 7])
    expect(files).toHaveLength(1)

    const { metadataLocation } = await table.describe()
    await table.maintain()
    expect(await table.describe()).toMatchObject({ metadataLocation })
  })

  test.each([
    [{ 'write.metadata.previous-versions-max': '3' }, 3],
    [{ 'write.metadata.delete-after-commit.enabled': 'false' }, 4],
    [{ 'gc.enabled': 'false' }, 4],
  ])('keeps the versions that %o asks for', async (properties, count) => {
    const { table } = await keptTable({ properties })
    await appendEach(table, range(4))
    await table.maintain()
    const { files, logged } = await superseded(table)
    expect([files.length, files]).toEqual([count, logged])
  })

  test.each(['1', '2'])('leaves a read view its refs and history, in format version %s', async (version) => {
    const { table, catalog, clock } = await keptTable({ properties: { 'format-version': version } })
    const [, second] = await appendEach(table, [1, 2])
    await table.createBranch('side')
    const asOf = clock.time
    await appendEach(table, [3])
    const [view] = await catalog.readView([table])
    const { metadataLocation } = await view.describe()
    await appendEach(table, [4, 5])
    await appendEach(table, [6], { branch: 'side' })
    await table.maintain({ olderThan: (await table.history())[1].timestamp, force: true })

    expect((await superseded(table)).files).not.toContain(metadataLocation)
    expect(await idsOf(view)).toEqual([1, 2, 3])
    for (const selector of [{ ref: 'side' }, { asOf }, { snapshotId: second }])
      expect(await view.scan(selector).count()).toBe(2)
    expect(await view.scan({ asOf: clock.time }).count()).toBe(3)
    expect((await view.history()).at(-1)).toMatchObject({ isCurrent: true })
  })

  test('lets a transaction on a branch outlast its metadata file', async () => {
    const { table, rival } = await keptTable()
    await appendEach(table, range(3))
    await table.createBranch('side')
    await table.transaction(async (draft) => {
      await appendEach(rival, [3], { branch: 'side' })
      await appendEach(rival, [4, 5])
      await rival.maintain()
      await appendEach(draft, [6], { branch: 'side' })
    })
    expect(await table.scan({ ref: 'side' }).count()).toBe(5)
  })
})
