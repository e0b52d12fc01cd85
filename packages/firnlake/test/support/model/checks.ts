import { inspect } from 'node:util'
import { expect } from 'vitest'
import { randomFilter } from './expressions.js'
import { rowObjects, without } from './model.js'

/** Rows as sorted lines, which keep their types and the order of their columns. */
const lines = (rows) => rows.map((row) => inspect(row, { breakLength: Infinity, compact: true })).sort()

/** The head of each branch, whole and under a filter. */
export async function checkHeads(run) {
  const { table, model } = run
  for (const [ref, id] of Object.entries(model.heads)) {
    const rows = model.rowsAt(id)
    expect(lines(await table.scan({ ref }).toArray()), ref).toEqual(lines(rowObjects(rows, model.columns)))
    const { where, holds } = randomFilter(run, [''], 0.2)
    expect(await table.scan({ ref, where }).count(), where).toBe(
      rows.filter((row) => holds({ '': row })).length,
    )
  }
}

/** Every retained snapshot: its rows, its summary and its changes. */
export async function checkHistory({ table, model }) {
  const history = new Map((await table.history()).map((entry) => [entry.snapshotId, entry]))
  expect(new Set(history.keys())).toEqual(new Set(model.snapshots.map(({ id }) => id)))

  for (const { id: snapshotId, parentId, columns } of model.snapshots) {
    const label = `snapshot ${snapshotId}`
    const [rows, earlier] = [snapshotId, parentId].map((id) => model.rowsAt(id, columns))
    const expected = (some) => lines(rowObjects(some, columns))
    expect(history.get(snapshotId).parentId, label).toBe(parentId)
    expect(lines(await table.scan({ snapshotId }).toArray()), label).toEqual(expected(rows))
    checkFiles(await table.inspect.files({ snapshotId }), history.get(snapshotId).summary, rows.length, label)

    const from = model.snapshot(parentId)?.id ?? null
    const changes = await table.changes({ from, to: snapshotId }).toArray()
    const ofType = (type) => lines(changes.filter((change) => change.type === type).map(({ row }) => row))
    expect({ deleted: ofType('delete'), inserted: ofType('insert') }, label).toEqual({
      deleted: expected(without(earlier, rows)),
      inserted: expected(without(rows, earlier)),
    })
  }
}

function checkFiles(files, summary, liveRows, label) {
  const sum = (some, measure) => some.reduce((total, file) => total + file[measure], 0)
  const data = files.filter(({ content }) => content === 'data')
  const deletes = files.filter(({ content }) => content !== 'data')
  const totals = {
    'total-data-files': data.length,
    'total-records': sum(data, 'recordCount'),
    'total-delete-files': deletes.length,
    'total-position-deletes': sum(deletes, 'recordCount'),
    'total-equality-deletes': 0,
    // A deletion vector counts with its own size, not that of the file that it shares.
    ...(files.every(({ format }) => format !== 'puffin') && {
      'total-files-size': sum(files, 'sizeInBytes'),
    }),
  }
  expect(Object.fromEntries(Object.keys(totals).map((key) => [key, Number(summary[key])])), label).toEqual(
    totals,
  )
  expect(totals['total-records'] - totals['total-position-deletes'], label).toBe(liveRows)

  // With one writer, a data file has at most one delete file, which never outlives it.
  const targets = deletes.map(({ referencedDataFile }) => referencedDataFile)
  expect(targets.sort(), label).toEqual(
    data
      .map(({ path }) => path)
      .filter((path) => targets.includes(path))
      .sort(),
  )
}

/** Applying a branch's changes in order, under a filter, passes through each of its snapshots. */
export async function checkReplay(run, branch) {
  const { table, model } = run
  const { where, holds } = randomFilter(run, [''], 0.5)
  const changes = await table.changes({ branch, where }).toArray()
  const replayed = []
  for (const { id } of model.ancestry(model.heads[branch]).reverse()) {
    while (changes[0]?.snapshotId === id) {
      const { type, row } = changes.shift()
      const [line] = lines([row])
      if (type === 'insert') replayed.push(line)
      else {
        expect(replayed).toContain(line)
        replayed.splice(replayed.indexOf(line), 1)
      }
    }
    const rows = model.rowsAt(id).filter((row) => holds({ '': row }))
    expect(replayed.sort(), `snapshot ${id} where ${where}`).toEqual(lines(rowObjects(rows, model.columns)))
  }
  expect(changes).toEqual([])
}

/** No file is left that no snapshot has. */
export async function checkNoStrayFiles({ table, model }, onDisk) {
  const listed = new Set()
  for (const { id } of model.snapshots)
    for (const { path } of await table.inspect.files({ snapshotId: id })) listed.add(path.split('/').at(-1))
  const names = onDisk
    .filter((path) => /\.(parquet|puffin)$/.test(path))
    .map((path) => path.split('/').at(-1))
  expect(names.sort()).toEqual([...listed].sort())
}
