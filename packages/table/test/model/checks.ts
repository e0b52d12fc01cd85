import { inspect } from 'node:util'
import { positionOf } from '@firnlake/testkit/fixtures/formats'
import { expect } from 'vitest'
import { randomFilter } from './expressions.js'
import { rowObjects, without } from './model.js'

/** Rows as sorted lines, which keep their types and the order of their columns. */
const lines = (rows) => rows.map((row) => inspect(row, { breakLength: Infinity, compact: true })).sort()

/** The head of each branch, whole and under a filter. */
export async function checkHeads(run) {
  const { table, model } = run
  if (model.isDelta) expect((await table.describe()).version).toBe(model.version)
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
  const history = new Map((await table.history()).map((entry) => [positionOf(entry), entry]))
  expect(new Set(history.keys())).toEqual(new Set(model.snapshots.map(({ id }) => id)))

  for (const { id, parentId, columns } of model.snapshots) {
    const [label, entry, rows] = [`snapshot ${id}`, history.get(id), model.rowsAt(id, columns)]
    const expected = lines(rowObjects(rows, columns))
    expect(lines(await table.scan(model.selecting(id)).toArray()), label).toEqual(expected)
    const files = await table.inspect.files(model.selecting(id))
    checkFiles(files, rows.length, label)
    if (model.isDelta) {
      expect(lines(await table.scan({ asOf: entry.timestamp }).toArray()), label).toEqual(expected)
      const { 'added-records': added = 0, 'deleted-records': deleted = 0 } = entry.summary
      expect(added - deleted, label).toBe(rows.length - model.rowsAt(parentId).length)
    } else {
      expect(entry.parentId, label).toBe(parentId)
      checkTotals(files, entry.summary, label)
    }
    await checkChanges(table, model, model.snapshot(id), label)
  }
}

async function checkChanges(table, model, { id, parentId, columns: all }, label) {
  const from = model.snapshot(parentId)?.id ?? null
  const columns = model.unbrokenColumns(id, from ?? 0)
  const [rows, earlier] = [id, parentId].map((each) => model.rowsAt(each, columns))
  const expected = (some) => lines(rowObjects(some, columns))
  const select = columns.length < all.length ? columns.map(({ name }) => name) : undefined
  const changes = await table.changes({ from, to: id, select }).toArray()
  const [deleted, inserted] = ['delete', 'insert'].map((type) =>
    lines(changes.filter((change) => change.type === type).map(({ row }) => row)),
  )
  // Rows that differ only in a column that is left out come on both sides.
  expect(
    select ? [without(deleted, inserted), without(inserted, deleted)] : [deleted, inserted],
    label,
  ).toEqual([expected(without(earlier, rows)), expected(without(rows, earlier))])
}

const sum = (files, measure) => files.reduce((total, file) => total + file[measure], 0)
const byContent = (files) =>
  [true, false].map((isData) => files.filter(({ content }) => (content === 'data') === isData))

function checkTotals(files, summary, label) {
  const [data, deletes] = byContent(files)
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
}

function checkFiles(files, liveRows, label) {
  const [data, deletes] = byContent(files)
  expect(sum(data, 'recordCount') - sum(deletes, 'recordCount'), label).toBe(liveRows)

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
  const [table, model] = [run.table, run.model.copy()]
  if (model.isDelta) model.columns = model.unbrokenColumns(model.heads.main)
  const select = model.isDelta ? model.columns.map(({ name }) => name) : undefined
  const { where, holds } = randomFilter({ ...run, model }, [''], 0.5)
  const changes = await table.changes({ branch, where, select }).toArray()
  const replayed = []
  for (const { id } of model.ancestry(model.heads[branch]).reverse()) {
    while (changes.length > 0 && positionOf(changes[0]) === id) {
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
    for (const { path } of await table.inspect.files(model.selecting(id))) listed.add(path.split('/').at(-1))
  const names = onDisk
    .filter((path) => /\.(parquet|puffin|bin|tmp)$/.test(path) && !path.includes('.checkpoint.'))
    .map((path) => path.split('/').at(-1))
  expect(names.sort()).toEqual([...listed].sort())
}
