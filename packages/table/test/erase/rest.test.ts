import { Readable } from 'node:stream'
import { openRestCatalog } from '@firnlake/catalog'
import { serveCatalog } from '@firnlake/firnlake'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { snapshotToJson } from '@firnlake/format/metadata/snapshot'
import { stringifyJson } from '@firnlake/model/json'
import { IS_ZELDA, peopleTable, person } from '@firnlake/testkit/fixtures/erasure'
import { hostedCatalog, isCommit, refusal } from '@firnlake/testkit/fixtures/hosted-catalog'
import { ICEBERG_MODES } from '@firnlake/testkit/fixtures/row-changes'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import { dataPaths } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, onTestFinished, test } from 'vitest'

/** The table through a server that offers only the protocol, and passes on no header of firnlake's. */
async function hosted({ catalog }, properties = {}) {
  const server = await serveCatalog(catalog, { port: 0 })
  onTestFinished(() => server.close())
  const host = await hostedCatalog(server.url)
  const client = catalogOn(await openRestCatalog(host.url, { properties }))
  onTestFinished(() => client.close())
  return { host, remote: await client.loadTable('db.t') }
}

sampled(test, { oneIn: 3 }).each(ICEBERG_MODES)(
  "with %s, another vendor's catalog keeps each ref, and the snapshots that never had the row",
  async (_, properties) => {
    const made = await peopleTable({ properties })
    const { table, folder, commits, traceless } = made
    const { host, remote } = await hosted(made)
    const late = { ...person(8), email: 'zz-late@hyrule.example' }
    const held = [await table.append([person(7), late], { txn: { appId: 'job', version: 3 } })]
    await table.createTag('tagged')
    held.push(await table.delete('id = 7'), await table.append([person(9)]))
    await table.createBranch('audit')
    held.push(await table.append([person(10)], { branch: 'audit' }))
    for await (const commit of table.consume('mirror')) {
      await commit.ack()
      break
    }

    const where = `email = '${late.email}'`
    const planned = await traceless(() => remote.erase(where, { dryRun: true }))
    expect(planned).toMatchObject({
      currentRows: 1,
      rewrittenSnapshots: 0,
      droppedSnapshots: held.map(({ snapshotId }) => snapshotId),
      refs: ['audit', 'main', 'tagged'],
    })
    expect(await remote.erase(where)).toMatchObject({
      droppedSnapshots: planned.droppedSnapshots,
      keptFiles: [],
    })
    expect(host.requests.map(({ body }) => body).join()).not.toMatch(/replace-snapshots|hyrule/)
    expect(await tracesOf(late.email, folder)).toEqual([])
    expect(await idsOf(remote, { snapshotId: commits[0].snapshotId })).toEqual([1, 2, 3, 4])
    expect(await idsOf(remote, { ref: 'tagged' })).toEqual([1, 2, 4, 5, 6, 7])
    expect(await idsOf(remote)).toEqual([1, 2, 4, 5, 6, 9])
    expect(await remote.txnVersion('job')).toBe(3n)
    expect(await remote.verify({ deep: true })).toMatchObject({ problems: [] })
    await remote.fastForward('main', 'audit')
    for await (const commit of remote.consume('mirror')) {
      expect(await Readable.from(commit.changes).toArray()).toMatchObject([
        { type: 'insert', row: person(10) },
      ])
      break
    }
  },
)

test.each([
  ['an append', (table) => table.append([person(7)]), [1, 4, 5, 6, 7]],
  ['a delete', (table) => table.delete('id = 4'), [1, 5, 6]],
])('the server refuses %s that was built on a snapshot before it was rewritten', async (_, write, ids) => {
  const made = await peopleTable({ properties: ICEBERG_MODES[1][1] })
  const { table, storage, expectErased } = made
  const { host, remote } = await hosted(made)
  // Main is behind a branch, so it keeps its snapshot, and the client's requirements still hold.
  await table.createBranch('ahead', { snapshotId: made.commits[2].snapshotId })
  const { snapshotId } = await table.append([person(8)], { branch: 'ahead', summary: { 'wap.id': 'w' } })
  await table.dropBranch('ahead')
  host.intercept = async (request) => {
    if (!isCommit(request)) return
    host.intercept = undefined
    // The erasure has committed, and has yet to delete the old files.
    storage.before = ({ method, target }) =>
      method === 'delete' && target.endsWith('.parquet') && Promise.reject(new Error('Cut off.'))
    await expect(table.erase(IS_ZELDA)).rejects.toThrow('Cut off')
    storage.before = undefined
  }
  await write(remote)
  expect(host.requests.filter(isCommit).map(({ answer }) => answer.status)).toEqual([409, 200])
  await table.erase(IS_ZELDA)
  await expectErased()
  expect([await idsOf(table), await idsOf(table, { snapshotId })]).toEqual([ids, [1, 4, 5, 6, 8]])
})

test('an erasure that adds no snapshot, and that a proxy delivers twice, keeps its new files', async () => {
  const made = await peopleTable()
  const { table, expectErased } = made
  await table.createBranch('staged')
  await table.append([person(8)], { branch: 'staged', summary: { 'wap.id': 'w' } })
  await table.dropBranch('staged')
  const { host, remote } = await hosted(made, { 'firnlake.replaces-snapshots': 'true' })
  host.intercept = async (request, forward) => {
    if (!isCommit(request)) return undefined
    await forward()
    return refusal(409)
  }
  expect(await remote.erase(IS_ZELDA)).toMatchObject({ rewrittenSnapshots: 4, keptFiles: [] })
  expect(await table.history()).toHaveLength(4)
  await expectErased()
})

test('the server replaces only the manifest list and summary of a snapshot that it has', async () => {
  const { catalog, core, table, storage, traceless } = await peopleTable()
  const [server, reader] = await Promise.all(
    [false, true].map((readOnly) => serveCatalog(catalog, { port: 0, readOnly })),
  )
  onTestFinished(() => Promise.all([server.close(), reader.close()]))
  const [lost] = await dataPaths(table, { where: 'id = 5' })
  await storage.delete(lost)
  const raise = { action: 'set-properties', updates: { 'firnlake.erased-at-ms': '1' } }
  const [snapshot, damaged] = await (await core.loadTable('db.t')).history.snapshots()
  for (const [change, status, others = [raise], { url } = server] of [
    [{ sequenceNumber: 9 }, 400],
    [{ manifestList: `${snapshot.manifestList}.missing` }, 400],
    [{ manifestList: `${tempFolder()}/snap-1.avro` }, 403],
    [{ snapshotId: 1n }, 409],
    [{ manifestList: damaged.manifestList }, 400],
    [{}, 400, []],
    [{}, 403, [raise], reader],
  ]) {
    const updates = [
      { action: 'replace-snapshots', snapshots: [snapshotToJson({ ...snapshot, ...change })] },
      ...others,
    ]
    const request = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: stringifyJson({ requirements: [], updates }),
    }
    expect(await traceless(() => fetch(`${url}/v1/namespaces/db/tables/t`, request))).toMatchObject({
      status,
    })
  }
})
