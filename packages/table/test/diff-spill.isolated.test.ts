import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { openCatalog } from '@firnlake/firnlake'
import { positionOf } from '@firnlake/testkit/fixtures/formats'
import { times } from '@firnlake/testkit/fixtures/rows'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { expect, onTestFinished, test, vi } from 'vitest'

// Every comparison of more than one batch spills.
vi.mock('@firnlake/data/compute/pair-rows', async (original) => {
  const { pairRows, ...others } = await original()
  return { ...others, pairRows: (left, right, rules) => pairRows(left, right, { ...rules, heldBytes: 1 }) }
})

test.each(['iceberg', 'delta'])(
  'on %s, diff and revert spill to the folder of the catalog',
  async (format) => {
    const spillFolder = join(tempFolder(), 'spill')
    const catalog = await openCatalog(tempFolder(), { durable: false, sql: { spillFolder } })
    onTestFinished(() => catalog.close())
    const table = await catalog.createTable('db.t', { schema: { id: 'int', n: 'int' }, format })
    for (const id of [0, 1]) await table.append([{ id, n: 0 }])
    const commit = positionOf(await table.overwrite(times(2, (id) => ({ id, n: 1 }))))
    await table.append([{ id: 2, n: 1 }])
    await table.optimize({ minInputFiles: 2 })

    vi.stubEnv('TMPDIR', join(tempFolder(), 'missing'))
    onTestFinished(() => vi.unstubAllEnvs())
    expect(await table.diff({ commit, on: ['id'] }).summary()).toMatchObject({ updatedRows: 2 })
    await table.transaction(async (draft) => {
      expect(await draft.revert(commit, { on: ['id'] })).toMatchObject({ updatedRows: 2 })
    })
    expect(readdirSync(spillFolder)).toEqual([])
  },
)
