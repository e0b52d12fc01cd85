import { positionOf } from '@firnlake/testkit/fixtures/formats'
import { seededRandom } from '@firnlake/testkit/fixtures/random'
import { MODES, tableWith } from '@firnlake/testkit/fixtures/row-changes'
import { times } from '@firnlake/testkit/fixtures/rows'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

// The model is a list of rows for each commit. A row is the text `id:part:v`, and may be there more than once.

const FIRST_SEED = Number(process.env.FIRNLAKE_SEED ?? 0)
const SEEDS = times(Number(process.env.FIRNLAKE_CASES ?? 6), (index) => FIRST_SEED + index)

const textOf = ({ id, part, v }) => `${id}:${part}:${v}`
const idOf = (text) => Number(text.split(':')[0])
const withValue = (text, v) => text.replace(/[^:]*$/, v)

/** The rows of `one` that are left once each of `other` has taken a copy away. */
function minus(one, other) {
  const rest = [...other]
  return one.filter((row) => !rest.includes(row) || !rest.splice(rest.indexOf(row), 1))
}

async function play(properties, seed, hasKey) {
  const random = seededRandom(`undo ${seed} ${hasKey}`)
  const schema = { id: 'int', part: 'int', v: 'string' }
  const { table } = await tableWith({ schema, properties, partitionBy: random.chance(0.5) ? ['part'] : [] })
  const on = hasKey ? ['id'] : []
  const commits = []
  const tally = { reverted: 0, refused: 0 }
  let rows = []
  const anyValue = () => random.pick(['a', 'b', null])
  const newRow = (id) => ({ id, part: id % 2, v: anyValue() })
  const someIds = () => [...new Set(random.several(1, 4, () => random.below(hasKey ? 24 : 8)))]

  const steps = {
    append() {
      const ids = someIds().filter((id) => !hasKey || !rows.some((row) => idOf(row) === id))
      const added = ids.map(newRow)
      rows = [...rows, ...added.map(textOf)]
      return table.append(added)
    },
    delete() {
      const ids = someIds()
      rows = rows.filter((row) => !ids.includes(idOf(row)))
      return table.delete(`id IN (${ids})`)
    },
    update() {
      const [ids, v] = [someIds(), anyValue()]
      rows = rows.map((row) => (ids.includes(idOf(row)) ? withValue(row, v) : row))
      return table.update({ set: { v }, where: `id IN (${ids})` })
    },
    async optimize() {
      await table.optimize({ minInputFiles: 1 })
      return {}
    },
    async revert() {
      const at = Math.max(0, commits.length - 1 - random.below(6))
      const [before, after] = [commits[at - 1]?.rows ?? [], commits[at].rows]
      const [put, taken] = [minus(after, before), minus(before, after)]
      const identity = hasKey ? idOf : String
      const isTakenBack = minus(rows, after).some((row) =>
        taken.some((old) => identity(old) === identity(row)),
      )
      const isChanged = minus(after, rows).some((row) => put.includes(row))
      const later = commits.slice(at + 1).map(({ rows, isRevert }, index) => {
        const previous = commits[at + index].rows
        return { isRevert, lost: minus(previous, rows), gained: minus(rows, previous) }
      })
      const meets = (some, others) => some.some((row) => others.includes(row))
      const backBefore = (index) =>
        later.slice(0, index).flatMap(({ isRevert, gained }) => (isRevert ? gained : []))
      const isRedone = later.some(
        ({ isRevert, lost, gained }, index) =>
          !isRevert &&
          (meets(gained, put) ||
            meets(
              lost,
              taken.filter((row) => backBefore(index).includes(row)),
            )),
      )
      const preview = await table.revert(commits[at].position, { on, dryRun: true })
      // Of two identical rows, the files may show that it was the other which a later commit changed.
      if (hasKey || isTakenBack || !(isChanged || isRedone))
        expect(preview.conflictCount > 0).toBe(isTakenBack || isChanged || isRedone)
      expect(preview.conflictingCommits.length > 0).toBe(preview.conflictCount > 0)
      const outcome = await table.revert(commits[at].position, { on }).catch((error) => error)
      if (preview.conflictCount > 0) {
        expect(outcome).toMatchObject({ code: 'REVERT_CONFLICT', details: { conflicts: preview.conflicts } })
        tally.refused++
        return {}
      }
      const updatedRows = hasKey
        ? put.filter((row) => taken.some((old) => idOf(old) === idOf(row))).length
        : 0
      const counts = {
        insertedRows: taken.length - updatedRows,
        updatedRows,
        deletedRows: put.length - updatedRows,
      }
      expect(preview).toMatchObject(counts)
      expect(outcome).toMatchObject(counts)
      expect(minus(put, rows)).toEqual([])
      rows = [...minus(rows, put), ...taken]
      tally.reverted++
      return { ...outcome, isRevert: true }
    },
  }

  const weights = { append: 3, delete: 2, update: 2, optimize: 1, revert: 4 }
  const kinds = Object.entries(weights).map(([name, weight]) => ({ name, weight }))
  for (let step = 0; step < 30; step++) {
    const result = await steps[commits.length < 3 ? 'append' : random.weighted(kinds).name]()
    if (result.committed) commits.push({ position: positionOf(result), rows, isRevert: result.isRevert })
    expect((await table.scan().toArray()).map(textOf).sort()).toEqual(rows.toSorted())
  }

  for (let round = 0; round < 8; round++) {
    const [from, to] = [random.pick(commits), random.pick(commits)]
    const found = await table.diff({ from: from.position, to: to.position, on }).toArray()
    const lost = found.flatMap(({ type, row, before }) => (type === 'insert' ? [] : textOf(before ?? row)))
    const gained = found.flatMap(({ type, row }) => (type === 'delete' ? [] : textOf(row)))
    expect(lost.sort()).toEqual(minus(from.rows, to.rows).sort())
    expect(gained.sort()).toEqual(minus(to.rows, from.rows).sort())
    const ids = found.map(({ row }) => row.id)
    if (hasKey) expect(ids).toEqual([...new Set(ids)])
  }
  expect(tally.reverted).toBeGreaterThan(0)
  return tally
}

describe.each(MODES)('with %s', (_, properties) => {
  sampled(test, { oneIn: 6 }).each(SEEDS)(
    'diff and revert agree with a model: FIRNLAKE_SEED=%i',
    async (seed) => {
      const [keyed, plain] = [await play(properties, seed, true), await play(properties, seed, false)]
      expect(keyed.refused + plain.refused).toBeGreaterThan(0)
    },
  )
})
