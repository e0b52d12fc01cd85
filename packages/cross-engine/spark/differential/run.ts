import { setTimeout } from 'node:timers/promises'
import { seededRandom } from '@firnlake/testkit/fixtures/random'
import { checkTable } from './checks.js'
import { ourSchema, randomFields, sparkColumns, typesOf } from './fields.js'
import { Model } from './model.js'
import { ROW_STEPS } from './row-steps.js'
import { SCHEMA_STEPS, sparkProperties } from './schema-steps.js'

/** With FIRNLAKE_SPARK_ALONE, Spark also takes our turns, but for declaring columns. That shows whose fault a failure is. */
const isOurTurn = ({ engine }, step) =>
  engine === 'ours' && (step === 'addColumn' || !process.env.FIRNLAKE_SPARK_ALONE)

const engineAt = (turn) => (turn % 2 ? 'ours' : 'spark')

export const stepsOf = (dialect) => ({ ...ROW_STEPS, ...SCHEMA_STEPS, ...dialect.steps })

const shuffled = (random, items) =>
  items
    .map((item) => [random.below(2 ** 30), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item)

/** The step that makes the table. Its types are dealt like cards, so that few come twice. */
function create(run, seed) {
  const { random, model, dialect, engine, name } = run
  const types = shuffled(random, typesOf(model.format, engine))
  const nextType = () => types.pop() ?? random.pick(typesOf(model.format, engine))
  const properties = dialect.properties(random, seed)
  model.properties = properties
  model.fields = [...model.fields, ...randomFields(run, 6, nextType)]
  const terms = dialect.partitioning(run)
  const partitioned = terms.length > 0 ? `PARTITIONED BY (${terms.map(({ spark }) => spark)})` : ''
  return {
    options: { schema: ourSchema(model.fields), partitionBy: terms.map(({ ours }) => ours), properties },
    spark: `CREATE TABLE ${name} (${sparkColumns(model.fields)}) USING ${model.format} ${partitioned} ${sparkProperties(properties)}`,
  }
}

/** Notes the moment, with room on both sides for the coarse clock that dates files. */
async function record({ model, dialect, table }) {
  await setTimeout(15)
  model.record(dialect.position(await table.describe()), new Date())
  await setTimeout(15)
}

/**
 * Spark and firnlake take turns on one table, through every step in a random order and some more changes of
 * rows. After each, both must read what the model holds. Resolves to the steps taken.
 */
export async function takeTurns({ folder, catalog, spark }, dialect, seed) {
  const random = seededRandom(`${dialect.format} ${seed}`)
  const tableName = `db.${dialect.format}_${seed}`
  const name = dialect.sparkName(folder, tableName)
  const run = {
    random,
    dialect,
    catalog,
    spark,
    name,
    model: new Model(dialect.format),
    engine: engineAt(seed),
  }
  const steps = stepsOf(dialect)
  const order = shuffled(random, [...Object.keys(steps), 'append', 'append', 'append', 'delete', 'update'])
  const [taken, log] = [[], []]
  const note = (step, statements) => {
    taken.push(step)
    log.push(`-- ${run.engine}: ${step}\n${[statements].flat().join(';\n')}`)
  }

  try {
    const creation = create(run, seed)
    note('create', creation.spark)
    if (run.engine === 'ours') run.table = await dialect.create(catalog, folder, tableName, creation.options)
    else run.table = await spark.sql(creation.spark).then(() => dialect.adopt(catalog, folder, tableName))
    await record(run)

    for (const step of ['append', 'append', ...order]) {
      run.engine = engineAt(seed + taken.length)
      const turn = await steps[step](run)
      if (!turn) continue
      note(step, turn.spark)
      await (isOurTurn(run, step) ? turn.ours(run.table) : spark.sql(...[turn.spark].flat()))
      await turn.check?.()
      await record(run)
      await checkTable(run)
    }
  } catch (error) {
    const shown = log.map((entry) => entry.replace(/(?<=VALUES .{100}).*/s, '…')).join('\n')
    console.error(`With FIRNLAKE_SEED=${seed}, after these steps, given in Spark's SQL:\n${shown}`)
    throw error
  }
  return taken
}
