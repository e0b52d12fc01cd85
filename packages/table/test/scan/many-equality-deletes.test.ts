import { linkSync, mkdirSync } from 'node:fs'
import { prepareSnapshot, StagedFiles } from '@firnlake/format'
import { ALWAYS } from '@firnlake/model/expression/predicate'
import { localPath } from '@firnlake/model/storage/location'
import { planScan } from '@firnlake/planner'
import { commitForeign } from '@firnlake/testkit/fixtures/foreign-files'
import { tableWith } from '@firnlake/testkit/fixtures/row-changes'
import { times } from '@firnlake/testkit/fixtures/rows'
import { SWEEP } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'

// With long paths, a few hundred files of each kind have more text in their pairs than a string can hold.
const FILES = 410

test.runIf(process.platform === 'linux')(
  'optimize folds in equality deletes that each reach every file',
  SWEEP,
  async () => {
    const { table, core } = await tableWith({ schema: { id: 'int' } }, [{ id: 1 }, { id: 2 }])
    const { storage, runtime } = core
    const snapshotId = await commitForeign(core, { equality: [{ id: 1 }] })
    const state = await core.loadTable('db.t')
    const snapshot = await state.history.snapshot(snapshotId)
    const [task] = (await planScan({ storage, table: state, snapshot, predicate: ALWAYS })).tasks

    const folder = `${localPath(state.metadata.location)}${`/${'deep'.repeat(60)}`.repeat(14)}`
    mkdirSync(folder, { recursive: true })
    for (const { file } of [task, task.deletes[0]]) {
      const copies = times(FILES, (index) => ({
        ...file,
        path: `${folder}/${file.content}-${index}.parquet`,
      }))
      for (const { path } of copies) linkSync(localPath(file.path), path)
      const context = { files: new StagedFiles(storage), runtime }
      await core.commit('db.t', await prepareSnapshot(await core.loadTable('db.t'), copies, context))
    }

    expect(await table.optimize()).toMatchObject({ removedFiles: FILES + 1, removedDeleteFiles: FILES + 1 })
    expect(await table.scan().toArray()).toEqual(times(FILES + 1, () => ({ id: 2 })))
  },
)
