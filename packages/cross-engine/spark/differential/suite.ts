import { expect, test } from 'vitest'
import { range } from '../../test/support/warehouse.js'
import { sparkWarehouse } from '../support/spark.js'
import { stepsOf, takeTurns } from './run.js'

const FIRST_SEED = Number(process.env.FIRNLAKE_SEED ?? 1)

/** Defines a test for each seed. `FIRNLAKE_CASES` asks for another number of tables. */
export async function testTakingTurns(dialect, { tables }) {
  const warehouse = await sparkWarehouse()
  await warehouse.spark.set({
    // No two tables have one schema, so compiling their expressions would cost more than it saves.
    'spark.sql.codegen.factoryMode': 'NO_CODEGEN',
    // Otherwise its `rewrite_manifests` moves a partition of 1582-10-10 to 1582-10-15.
    'spark.sql.datetime.java8API.enabled': 'true',
    // Clean-up is told to keep nothing that is unneeded, however young, which Spark allows only with these.
    'spark.sql.legacy.setCommandRejectsSparkCoreConfs': 'false',
    'spark.testing': 'true',
    'spark.databricks.delta.retentionDurationCheck.enabled': 'false',
  })
  const seeds = range(FIRST_SEED, FIRST_SEED + Number(process.env.FIRNLAKE_CASES ?? tables))
  const taken = []
  test.each(seeds)(`Spark and firnlake agree with a model on ${dialect.format}, seed %i`, async (seed) => {
    taken.push(...(await takeTurns(warehouse, dialect, seed)))
  })

  test.skipIf(seeds.length < tables)('no kind of step was always passed over', () => {
    expect(Object.keys(stepsOf(dialect)).filter((step) => !taken.includes(step))).toEqual([])
  })
}
