import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import { checkHeads, checkHistory, checkNoStrayFiles, checkReplay } from './support/model/checks.js'
import { Model } from './support/model/model.js'
import { seededRandom } from './support/model/random.js'
import { ROW_STEPS } from './support/model/row-steps.js'
import { TABLE_STEPS } from './support/model/table-steps.js'
import { TYPES } from './support/model/types.js'
import { openTestCatalog, tableFiles, tempFolder } from './support/warehouse.js'

/** Several seeds may be given, with commas between them. */
const SEEDS = (process.env.FIRNLAKE_SEED ?? '1').split(',')
const STEP_COUNT = 50

/** Some steps in one transaction, which now and then gives up at its end. */
async function transaction(run) {
  const { random, log } = run
  const model = run.model.copy()
  const giveUp = random.chance(0.2) ? new Error('Never mind.') : undefined
  log.push('begin')
  const failure = await run.table
    .transaction(async (table) => {
      const inside = startRun(table, model, random, log)
      const steps = STEPS.filter(({ fitsTransaction }) => fitsTransaction)
      for (const step of random.several(2, 4, () => random.weighted(steps))) await step.take(inside)
      await checkHeads(inside)
      if (giveUp) throw giveUp
    })
    .catch((error) => (error === giveUp ? error : Promise.reject(error)))
  expect(failure).toBe(giveUp)
  log.push(giveUp ? 'give up' : 'commit')
  if (!giveUp) run.model = model
}

/** Each step's `take(run)` does one thing to both `run.table` and `run.model`. Add new operations here. */
const STEPS = [...ROW_STEPS, ...TABLE_STEPS, { name: 'transaction', weight: 4, take: transaction }]

function startRun(table, model, random, log) {
  const call = (method, ...args) => {
    const shown = args.map((arg) => inspect(arg, { depth: 6, breakLength: Infinity, compact: true }))
    log.push(`${method}(${shown.join(', ')})`)
    return table[method](...args)
  }
  return { table, model, random, log, call }
}

const CASES = SEEDS.flatMap((seed) =>
  [1, 2, 3].flatMap((version) => ['copy-on-write', 'merge-on-read'].map((mode) => ({ seed, version, mode }))),
)

test.each(CASES)('random operations match a model: version $version, $mode, seed $seed', async (options) => {
  const { seed, version, mode } = options
  const random = seededRandom(`${seed} ${version} ${mode}`)
  const model = new Model(version)
  model.addColumn({ name: 'id', type: 'int', required: true })
  for (const name of ['a', 'b', 'c']) model.addColumn({ name, type: random.pick(Object.keys(TYPES)) })
  const { catalog, folder } = await openTestCatalog(tempFolder(), { durable: false })
  const table = await catalog.createTable('db.t', {
    schema: Object.fromEntries(
      model.columns.map(({ name, type, required }) => [
        name,
        required ? `${type} not null` : TYPES[type].declared,
      ]),
    ),
    properties: {
      'format-version': String(version),
      'write.delete.mode': mode,
      'write.update.mode': mode,
      'write.merge.mode': mode,
      'write.parquet.row-group-limit': random.pick(['3', '1000']),
      'commit.manifest.min-count-to-merge': random.pick(['2', '5', '100']),
    },
  })

  const run = startRun(table, model, random, [inspect(model.columns)])
  try {
    for (let count = 0; count < STEP_COUNT; count++) {
      await random.weighted(STEPS).take(run)
      await checkHeads(run)
    }
    await checkHistory(run)
    for (const branch of Object.keys(run.model.heads)) await checkReplay(run, branch)
    await checkNoStrayFiles(run, tableFiles(folder))
  } catch (error) {
    console.error(`With FIRNLAKE_SEED=${seed}, after:\n${run.log.join('\n')}`)
    throw error
  }
})
