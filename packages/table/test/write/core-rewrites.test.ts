import { prepareSnapshot, StagedFiles } from '@firnlake/format'
import { branchHead } from '@firnlake/format/update/operation'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { planScan } from '@firnlake/planner'
import { codeOf } from '@firnlake/testkit/fixtures/core-catalog'
import { contested, row } from '@firnlake/testkit/fixtures/rivals'
import { deleteByKey, MERGE_ON_READ } from '@firnlake/testkit/fixtures/upkeep'
import { sampled } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { coreOf } from '../../src/catalog.js'

const byPosition = (id) => (rival) => rival.delete(`id = ${id}`)
const byKey = (id) => (rival) => deleteByKey(rival, [row(id)])

sampled(test, { oneIn: 3 }).each([
  ['a position delete in its file', '2', byPosition(1), false, 'COMMIT_CONFLICT'],
  ['a deletion vector for its file', '3', byPosition(1), true, 'COMMIT_CONFLICT'],
  ['an equality delete in its partition', '2', byKey(1), false, 'COMMIT_CONFLICT'],
  ['an equality delete that reaches its new file too', '2', byKey(1), true, undefined],
  ['a position delete elsewhere', '2', byPosition(11), false, undefined],
  ['an equality delete elsewhere', '2', byKey(11), false, undefined],
])('a rewrite through the core alone, beside %s', async (_, version, remove, keepsNumber, code) => {
  const { catalog, rival } = await contested({ ...MERGE_ON_READ, 'format-version': version })
  const core = coreOf(catalog)
  const { storage, runtime } = core
  const table = await core.loadTable('db.t')
  const snapshot = await branchHead(table, 'main')
  const { tasks } = await planScan({ storage, table, snapshot, predicate: ALWAYS })
  const task = tasks.find(({ file }) => file.partition[0] === 'a')
  const [files, path] = [new StagedFiles(storage), `${task.file.path}.copy.parquet`]
  await files.write(path, [await storage.read(task.file.path)])
  const rewrite = await prepareSnapshot(table, [{ ...task.file, path }], {
    files,
    runtime,
    removed: [task],
    keptSequenceNumber: keepsNumber ? snapshot.sequenceNumber : undefined,
  })
  await remove(rival)
  expect([await codeOf(core.commit('db.t', rewrite)), await rival.scan().count()]).toEqual([code, 5])
})
