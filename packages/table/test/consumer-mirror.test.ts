import { hasCode } from '@firnlake/model/errors'
import {
  asWriter,
  drain,
  mirrorOf,
  rowsOf,
  sync,
  thin,
  thinningSoon,
} from '@firnlake/testkit/fixtures/consumers'
import { DELTA, DELTA_VECTORS, selecting } from '@firnlake/testkit/fixtures/formats'
import { seededRandom } from '@firnlake/testkit/fixtures/random'
import { HOUR, keptTable, MERGE_ON_READ, range } from '@firnlake/testkit/fixtures/upkeep'
import { SWEEP } from '@firnlake/testkit/sweep'
import { expect, test } from 'vitest'
import { adapterOf } from '../src/table.js'

const FIRST_SEED = Number(process.env.FIRNLAKE_SEED ?? 1)
const CASES = Number(process.env.FIRNLAKE_CASES ?? 6)
const LAYOUTS = [
  {},
  DELTA,
  MERGE_ON_READ,
  DELTA_VECTORS,
  { 'format-version': '3', ...MERGE_ON_READ },
  { 'format-version': '1' },
]
/** A consumer applies at most this many commits before it dies, so that none of them is merged by thinning. */
const MAX_UNACKNOWLEDGED = 3

test.each(range(CASES, FIRST_SEED))('a mirror equals its source: FIRNLAKE_SEED=%i', SWEEP, async (seed) => {
  const { below } = seededRandom(`mirror ${seed} of many`)
  const properties = thinningSoon(LAYOUTS[seed % LAYOUTS.length], 20)
  const { table, rival, catalog, clock, everything } = await keptTable({ properties })
  const mirror = await mirrorOf(catalog, below(2) ? 'delta' : 'iceberg')
  await sync(table, mirror)
  let nextId = 0
  const fresh = () => ({ id: nextId++, part: 'a', v: below(3) })
  const old = () => below(nextId + 1) - 1
  const undoable = []
  const restore = (commit) =>
    table.restore(selecting(commit)).then(
      ({ previousSnapshotId: snapshotId, previousVersion: version }) =>
        undoable.push({ snapshotId, version }),
      (error) =>
        expect(
          hasCode(error, 'SNAPSHOT_NOT_FOUND', 'SNAPSHOT_EXPIRED', 'VERSION_VACUUMED'),
          error.message,
        ).toBe(true),
    )
  /** Applies some commits through another connection, acknowledges some of those, and dies. */
  const consumeSome = async () => {
    const unread = (await table.consumers())[0].unreadCommits
    const commits = rival.consume('mirror')
    for (const _ of range(Math.min(unread, 1 + below(MAX_UNACKNOWLEDGED)))) {
      const { value } = await commits.next()
      await mirror.applyChanges(value, { on: ['id'] })
      if (below(2)) await value.ack()
    }
    await commits.return()
  }
  const steps = {
    append: () => table.append([fresh(), fresh()]),
    appendTogether: () => Promise.all(range(3).map(() => table.append([fresh()]))),
    upsert: () => table.upsert([{ id: old(), v: below(3) }, fresh()], { on: ['id'] }),
    delete: () => table.delete(`id % 5 = ${below(5)}`),
    compact: () => table.optimize({ minInputFiles: 2 }),
    async rollBack() {
      const history = (await table.history()).slice(-12)
      if (history.length > 0) await restore(history[below(history.length)])
    },
    undo: () => undoable.length > 0 && restore(undoable.pop()),
    vacuum: () => table.vacuum(everything()),
    async stream() {
      const writer = asWriter(table)
      for (const _ of range(70)) {
        const kind = below(12)
        if (kind === 0) await writer.optimize({ minInputFiles: 2 })
        else
          await (kind < 3
            ? writer.upsert([{ id: old(), v: below(3) }], { on: ['id'] })
            : writer.append([fresh()]))
        await adapterOf(writer).upkeep.checkpoint?.(undefined)
      }
      clock.time += HOUR
      await thin(table, clock)
    },
    consumeSome,
    consumeMore: consumeSome,
    async catchUp() {
      await sync(table, mirror)
      expect(await rowsOf(mirror)).toEqual(await rowsOf(table))
    },
  }
  const names = Object.keys(steps).filter((name) => name !== 'stream')
  const plan = range(45).map((at) => (at % 20 === 10 ? 'stream' : names[below(names.length)]))
  for (const name of [...plan, 'catchUp']) await steps[name]()
  expect(await drain(table, 'mirror')).toEqual([])
})
