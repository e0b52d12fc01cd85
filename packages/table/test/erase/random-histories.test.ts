import { commitForeign } from '@firnlake/testkit/fixtures/foreign-files'
import { goBack, isDelta, selecting } from '@firnlake/testkit/fixtures/formats'
import { seededRandom } from '@firnlake/testkit/fixtures/random'
import { MODES, modeProperties, tableWith } from '@firnlake/testkit/fixtures/row-changes'
import { rowsOf, times } from '@firnlake/testkit/fixtures/rows'
import { tracesOf } from '@firnlake/testkit/fixtures/traces'
import { sampled } from '@firnlake/testkit/sweep'
import { describe, expect, test } from 'vitest'

const LAYOUTS = [['version 1', modeProperties(1, 'copy-on-write')], ...MODES]
const SEED = process.env.FIRNLAKE_SEED ?? '1'
const CASES = Number(process.env.FIRNLAKE_CASES ?? 12)
const USERS = ['ann@one.example', 'bob@two.example', 'cyd@three.example', 'dee@four.example']
const byId = (a, b) => a.id - b.id

/** A table and a plain model of it: the rows of each branch, and of every commit. */
async function randomHistory(properties, random) {
  const partitionBy = random.pick([[], ['user'], isDelta(properties) ? ['n'] : ['bucket(2, id)']])
  const made = await tableWith({ schema: { id: 'int', user: 'string', n: 'int' }, partitionBy, properties })
  const { table, core } = made
  const model = { heads: new Map([['main', []]]), commits: [], erased: new Set() }
  let [nextId, formatVersion] = [0, Number(properties['format-version'])]
  const someUser = () => random.pick(USERS.filter((user) => !model.erased.has(user)))
  const newRow = (id = nextId++) => ({ id, user: someUser(), n: random.below(3) })
  const note = (result, rows, branch = 'main') => {
    model.heads.set(branch, rows.toSorted(byId))
    if (result.snapshotId !== null || result.version !== undefined)
      model.commits.push({ ...selecting(result), rows: model.heads.get(branch) })
  }
  const upserted = (rows) => {
    const given = [newRow(), ...(rows.length > 0 ? [newRow(random.pick(rows).id)] : [])]
    return [given, [...rows.filter(({ id }) => !given.some((row) => row.id === id)), ...given]]
  }

  /** Each gives the write's result, and the rows that the branch should have after it. */
  const writes = {
    async append(rows, options) {
      const added = random.several(2, 7, () => newRow())
      return [await table.append(added, options), [...rows, ...added]]
    },
    async delete(rows, options) {
      const rest = random.below(4)
      return [await table.delete(`id % 4 = ${rest}`, options), rows.filter(({ id }) => id % 4 !== rest)]
    },
    async update(rows, options) {
      const [rest, set] = [random.below(3), random.pick([{ n: random.below(3) }, { user: someUser() }])]
      const result = await table.update({ set, where: `id % 3 = ${rest}`, ...options })
      return [result, rows.map((row) => (row.id % 3 === rest ? { ...row, ...set } : row))]
    },
    async upsert(rows, options) {
      const [given, after] = upserted(rows)
      await using writer = table.writer({ on: ['id'], history: 'all', ...options })
      return [await writer.write(given), after]
    },
    optimize: async (rows, options) => [await table.optimize({ minInputFiles: 2, ...options }), rows],
  }
  const others = {
    async rollback() {
      const commit = random.pick(model.commits)
      const back = isDelta(properties) ? goBack(table, commit) : table.setCurrentSnapshot(commit.snapshotId)
      note(await back, commit.rows)
    },
    ...(!isDelta(properties) && {
      async branch() {
        const name = `b${model.heads.size}`
        await table.createBranch(name)
        model.heads.set(name, model.heads.get('main'))
      },
      async deleteByKey() {
        const [rows, key] = [model.heads.get('main'), random.pick(['id', 'user'])]
        if (formatVersion === 1 || rows.length === 0) return
        const gone = random.several(1, 2, () => random.pick(rows))
        const columns = [...new Set([key, ...partitionBy.map((term) => (term === 'user' ? term : 'id'))])]
        const equality = gone.map((row) => Object.fromEntries(columns.map((name) => [name, row[name]])))
        const isGone = (row) => gone.some((each) => columns.every((name) => each[name] === row[name]))
        note(
          { snapshotId: await commitForeign(core, { equality }) },
          rows.filter((row) => !isGone(row)),
        )
      },
      rewriteManifests: async () => note(await table.rewriteManifests(), model.heads.get('main')),
      async upgrade() {
        if (formatVersion < 3 && random.chance(0.3)) await table.upgradeFormatVersion(++formatVersion)
      },
      async expire() {
        if (random.chance(0.6)) return
        const { expiredSnapshots } = await table.expireSnapshots({
          olderThan: new Date(),
          retainLast: 3,
          force: true,
        })
        model.commits = model.commits.filter(({ snapshotId }) => !expiredSnapshots.includes(snapshotId))
      },
    }),
  }

  async function step(
    name = random.pick([...Object.keys({ ...writes, ...others }), ...Object.keys(writes)]),
  ) {
    if (others[name]) return others[name]()
    const branch = random.pick([...model.heads.keys()])
    note(...(await writes[name](model.heads.get(branch), branch === 'main' ? {} : { branch })), branch)
  }
  await step('append')
  return { ...made, model, step, someUser }
}

describe.each(LAYOUTS)('random histories with %s', (layout, properties) => {
  sampled(test, { oneIn: 6 }).each(times(CASES, (index) => index))(
    'case %i reads as before, less the erased rows',
    async (index) => {
      const random = seededRandom(`${index} ${layout} ${SEED}`)
      const { table, folder, model, step, someUser } = await randomHistory(properties, random)
      const lineage = async (user) =>
        (await table.describe()).formatVersion === 3 && !isDelta(properties)
          ? rowsOf(table, {
              select: ['id', '_row_id', '_last_updated_sequence_number'],
              where: `user != '${user}'`,
            })
          : []

      for (let round = 0; round < 2; round++) {
        for (let count = 0; count < 9; count++) await step()
        const user = someUser()
        const where = `user = '${user}'`
        const without = (rows) => rows.filter((row) => row.user !== user)
        const [main, ids] = [model.heads.get('main'), await lineage(user)]

        const planned = await table.erase(where, { dryRun: true })
        const report = await table.erase(where)
        expect(report).toEqual({ ...planned, dryRun: false })
        expect(report).toMatchObject({
          currentRows: main.length - without(main).length,
          keptFiles: [],
          droppedSnapshots: [],
        })
        model.erased.add(user)
        for (const commit of model.commits) commit.rows = without(commit.rows)
        for (const [name, rows] of model.heads) model.heads.set(name, without(rows))

        expect(await tracesOf(user, folder)).toEqual([])
        for (const { rows, ...commit } of model.commits) expect(await rowsOf(table, commit)).toEqual(rows)
        for (const [ref, rows] of model.heads)
          expect(await rowsOf(table, ref === 'main' ? {} : { ref })).toEqual(rows)
        if (ids.every((row) => row._row_id !== null)) expect(await lineage(user)).toEqual(ids)
        expect(await table.verify({ deep: true })).toMatchObject({ problems: [] })
        expect(await table.erase(where)).toMatchObject({
          pastRows: 0,
          rewrittenSnapshots: 0,
          deletedFiles: 0,
        })
      }
    },
  )
})
