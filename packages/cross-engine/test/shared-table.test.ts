import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { range, readIds, sharedWarehouse } from './support/warehouse.js'

const ascending = (a, b) => a - b

/** Checks that the snapshots form one line, and that each added just its own row. */
async function expectLinearHistory(table, rowBySnapshot) {
  const history = await table.history()
  const ids = history.map(({ snapshotId }) => snapshotId)
  expect(ids.map(String).toSorted()).toEqual([...rowBySnapshot.keys()].toSorted())
  expect(history.map(({ parentId }) => parentId)).toEqual([null, ...ids.slice(0, -1)])
  expect(history.map(({ sequenceNumber }) => sequenceNumber)).toEqual(range(1, ids.length + 1))
  const rows = []
  for (const snapshotId of ids) {
    rows.push(rowBySnapshot.get(String(snapshotId)))
    expect(await readIds(table, { snapshotId })).toEqual(rows.toSorted(ascending))
  }
  return history
}

// The two kinds of file lock differently: ours has a write-ahead log, and PyIceberg's a rollback journal.
describe.each(['firnlake', 'PyIceberg'])('a table and catalog that %s created', (creator) => {
  const { folder, open } = sharedWarehouse()

  async function create(name) {
    if (creator === 'firnlake') return (await open()).createTable(name, { schema: { id: 'int' } })
    await pyiceberg(
      folder,
      `
      catalog.create_namespace_if_not_exists("db")
      catalog.create_table(args, pa.schema([("id", pa.int32())]))`,
      name,
    )
    return (await open()).loadTable(name)
  }

  test('takes appends from both in turn, and we follow its rollback', async () => {
    const table = await create('db.turns')
    const rowBySnapshot = new Map()
    for (const id of [0, 2]) {
      rowBySnapshot.set(String((await table.append([{ id }])).snapshotId), id)
      const { before, snapshotId } = await pyiceberg(
        folder,
        `
        table = catalog.load_table("db.turns")
        return {"before": ids(table.scan()), "snapshotId": append(table, [{"id": args}])}`,
        id + 1,
      )
      rowBySnapshot.set(snapshotId, id + 1)
      expect(before).toEqual(range(0, id + 1))
      expect(await readIds(table)).toEqual(range(0, id + 2))
      // So that no two commits share a millisecond.
      await sleep(3)
    }
    const history = await expectLinearHistory(table, rowBySnapshot)

    await pyiceberg(
      folder,
      'catalog.load_table("db.turns").manage_snapshots().rollback_to_snapshot(int(args)).commit()',
      history[1].snapshotId,
    )
    expect(await readIds(table)).toEqual([0, 1])
    expect((await table.history()).map((entry) => entry.isCurrentAncestor)).toEqual([
      true,
      true,
      false,
      false,
    ])
    for (const [index, { timestamp }] of history.entries()) {
      expect(await readIds(table, { asOf: timestamp })).toEqual(range(0, index + 1))
    }
  })

  test('takes appends from both at once', async () => {
    const table = await create('db.race')
    const [ready, go] = [join(folder, 'ready'), join(folder, 'go')]
    let running = true
    const theirs = pyiceberg(
      folder,
      `
      import os, time
      from pyiceberg.exceptions import CommitFailedException
      # Our first append lands between this load and its commit, so at least one race is certain.
      table = catalog.load_table("db.race")
      open(args["ready"], "w").close()
      deadline = time.monotonic() + 100
      while not os.path.exists(args["go"]):
          assert time.monotonic() < deadline, "the other writer never started"
          time.sleep(0.005)
      commits, tries, commit_table = [], [], catalog.commit_table
      catalog.commit_table = lambda *change: tries.append(change) or commit_table(*change)
      for n in range(1000, 1015):
          while True:
              try:
                  commits.append([append(table, [{"id": n}]), n])
                  break
              except CommitFailedException:
                  # Its own retries ran out.
                  table = catalog.load_table("db.race")
      return {"commits": commits, "lost": len(tries) - len(commits)}`,
      { ready, go },
    ).finally(() => {
      running = false
    })

    async function appendMeanwhile() {
      while (running && !existsSync(ready)) await sleep(5)
      const commits = []
      for (const id of range(0, 40)) {
        commits.push([String((await table.append([{ id }])).snapshotId), id])
        if (id === 0) writeFileSync(go, '')
        // Uneven pauses let the slower engine win some races and lose others.
        await sleep((id * 37) % 120)
      }
      return commits
    }
    const [{ commits, lost }, ours] = await Promise.all([theirs, appendMeanwhile()])

    const all = [...range(0, 40), ...range(1000, 1015)]
    expect(lost).toBeGreaterThan(0)
    expect(await readIds(table)).toEqual(all)
    expect(await pyiceberg(folder, 'return ids(catalog.load_table("db.race").scan())')).toEqual(all)
    await expectLinearHistory(table, new Map([...ours, ...commits]))
  })
})
