import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { diskFull } from '@firnlake/testkit/faults/watched-storage'
import { IS_ZELDA, peopleTable, person, ZELDA } from '@firnlake/testkit/fixtures/erasure'
import { commitForeign } from '@firnlake/testkit/fixtures/foreign-files'
import { DELTA_VECTORS, isDelta } from '@firnlake/testkit/fixtures/formats'
import { POSITION_DELETES } from '@firnlake/testkit/fixtures/row-changes'
import { idsOf } from '@firnlake/testkit/fixtures/rows'
import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import { SWEEP } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const LAYOUTS = [
  ['Iceberg', POSITION_DELETES],
  ['Delta Lake', DELTA_VECTORS],
]
const ERASER = fileURLToPath(new URL('../support/dying-eraser.mjs', import.meta.url))

describe.each(LAYOUTS)('an erasure on %s that is cut off', (_, properties) => {
  /** Cuts one off at every `stride`th point, until `cutOff` says that it got to the end. */
  async function cutEverywhere(stride, cutOff) {
    for (let point = stride - 1; ; point += stride) {
      const made = await peopleTable({ properties, partitionBy: ['email'] })
      const { table, core, folder, expectErased } = made
      // Nothing but the metadata shows that another engine's file is the table's.
      const added = [person(7), { ...person(2), id: 8 }, { ...person(2), id: 9 }]
      await (isDelta(properties) ? table.append(added) : commitForeign(core, { data: added }))
      await table.delete('id = 8')
      if (!(await cutOff(made, point))) return expect(point).toBeGreaterThan(10)

      expect([
        [1, 2, 4, 5, 6, 7, 9],
        [1, 4, 5, 6, 7],
      ]).toContainEqual(await idsOf(table))
      expect(await table.verify({ deep: true })).toMatchObject({ problems: [] })
      if (!isDelta(properties)) expect((await tracesOf(ZELDA, folder)).join()).not.toContain('_firnlake')
      await table.append([person(10)])
      expect(await table.erase(IS_ZELDA)).toMatchObject({ keptFiles: [] })
      await expectErased()
      expect(await idsOf(table)).toEqual([1, 4, 5, 6, 7, 10])
      await made.catalog.close()
    }
  }

  async function byStorage({ table, storage }, point) {
    let calls = 0
    storage.before = () => calls++ >= point && Promise.reject(diskFull())
    await table.erase(IS_ZELDA).catch((error) => expect(error.message).toContain('The disk is full'))
    storage.before = undefined
    return calls > point
  }

  function byKill({ folder }, point) {
    const { signal, stderr } = spawnSync(process.execPath, [ERASER, folder, IS_ZELDA, point], {
      encoding: 'utf8',
    })
    expect(stderr).toBe('')
    return signal === 'SIGKILL'
  }

  const LONG = { ...SWEEP, timeout: 600_000 }
  test('by failing storage is finished by the next', () => cutEverywhere(37, byStorage))
  test('at every third call to storage is finished by the next', LONG, () => cutEverywhere(3, byStorage))
  test('by a kill at every third change to storage is finished by the next', LONG, () =>
    cutEverywhere(3, byKill),
  )
})
