import { setImmediate, setTimeout } from 'node:timers/promises'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { ignoring } from '@firnlake/model/errors'
import { describe, expect, test } from 'vitest'
import { backendStorage, openCore } from '../fixtures/backend.js'
import { isDelta, selecting } from '../fixtures/formats.js'
import { seededRandom } from '../fixtures/random.js'
import { MODES, tableWith } from '../fixtures/row-changes.js'
import { idsOf } from '../fixtures/rows.js'
import { tracesOf } from '../fixtures/traces.js'
import { range } from '../fixtures/upkeep.js'
import { SWEEP } from '../sweep.js'

// A seed gives the table, the work and how often it stalls. The machine decides the rest, so a failure may take many runs to replay.
const SEEDS = range(Number(process.env.FIRNLAKE_CASES ?? 1), Number(process.env.FIRNLAKE_SEED ?? 1))
const ERASED = [2, 5, 8]
const MAX_REPEATS = 30

const person = (id) => ({ id, email: `person-${id}@example.com`, visits: 0 })
const spared = (ids) => ids.filter((id) => !ERASED.includes(id))

/** The table, through a connection whose storage stalls at random. */
async function stallingTable(folder, random) {
  const [storage, share] = [backendStorage(), random.pick([0, 0.02, 0.1])]
  storage.before = () => (random.chance(share) ? setTimeout(random.below(40)) : setImmediate())
  return catalogOn(await openCore(folder, { storage })).loadTable('db.t')
}

describe.each(MODES)('three erasures at once with %s', (mode, properties) => {
  test.each(SEEDS)(
    'leave no trace and lose nothing else, beside other work (seed %i)',
    SWEEP,
    async (seed) => {
      const random = seededRandom(`${seed} ${mode}`)
      const { table, folder } = await tableWith({
        schema: { id: 'int', email: 'string', visits: 'int' },
        partitionBy: random.pick([[], ['email']]),
        properties: { ...properties, ...(isDelta(properties) && { 'delta.checkpointInterval': '3' }) },
      })
      const commits = [
        await table.append(range(6, 1).map(person)),
        await table.append([7, 8].map(person)),
        await table.delete('id = 3'),
        await table.update({ set: { visits: 1 }, where: 'id IN (2, 4)' }),
        await table.append([person(9)]),
      ]
      const pastOf = () => Promise.all(commits.map((commit) => idsOf(table, selecting(commit))))
      const past = (await pastOf()).map(spared)
      const open = () => stallingTable(folder, random)

      let [isErasing, lastId, visits] = [true, 100, 0]
      const added = []
      const add = async (write) => {
        const id = ++lastId
        await write([person(id)])
        added.push(id)
      }
      const writes = [
        (each) => add((rows) => each.append(rows)),
        async (each) => {
          await using writer = each.writer({ flushMs: 0, history: 'all' })
          await add((rows) => writer.write(rows))
        },
        (each) => each.update({ set: { visits: visits + 1 }, where: 'id = 1' }).then(() => visits++),
        (each) => each.optimize({ minInputFiles: 2 }),
      ]
      const jobs = [
        // An erasure takes a write that stalls with a matching row for a crashed one, and fences it.
        ...writes.map((write) => (each) => write(each).catch(ignoring('COMMIT_CONFLICT'))),
        async (each) => {
          const [at, reader] = [random.below(commits.length), random.chance(0.5) ? each : await open()]
          expect(spared(await idsOf(reader, selecting(commits[at])))).toEqual(past[at])
        },
        (each) => each.vacuum(),
        (each) => each.health(),
        (each) => each.erase('id = 6', { dryRun: true }),
        async (each) => expect((await each.verify({ deep: true })).problems).toEqual([]),
      ]
      const repeat = async (job) => {
        const each = await open()
        for (let left = MAX_REPEATS; isErasing && left > 0; left--) {
          await job(each)
          await setTimeout(random.below(100))
        }
      }
      const erase = async (id) => {
        await setTimeout(random.below(random.pick([1, 300])))
        return (await open()).erase(`id = ${id}`)
      }

      const work = Promise.allSettled(jobs.filter(() => random.chance(0.35)).map(repeat))
      const erasures = await Promise.allSettled(ERASED.map(erase))
      isErasing = false
      expect([...erasures, ...(await work)].flatMap(({ reason }) => reason?.stack ?? [])).toEqual([])

      for (const [at, { value: report }] of erasures.entries()) {
        // The report asks for this if it has spared a file for a write in progress.
        if (report.keptFiles.length > 0) await table.erase(`id = ${ERASED[at]}`)
        expect(await tracesOf(person(ERASED[at]).email, folder)).toEqual([])
      }
      expect(await pastOf()).toEqual(past)
      expect(await idsOf(table)).toEqual([...past.at(-1), ...added.sort()])
      expect(await table.scan({ where: 'id = 1' }).toArray()).toMatchObject([{ visits }])
      expect((await table.verify({ deep: true })).problems).toEqual([])
    },
  )
})
