import { DELTA_MODES, inFormat } from '@firnlake/testkit/fixtures/formats'
import { ICEBERG_MODES } from '@firnlake/testkit/fixtures/row-changes'
import { expect, test } from 'vitest'
import { deltaName, sparkWarehouse } from './support/spark.js'

const { catalog, spark } = await sparkWarehouse()

/** Statements with the rows that each inserts, updates and deletes. `isKnown` says where history must have all three. */
const stepsOn = (t, isDelta) => [
  [`INSERT INTO ${t} SELECT id, id % 2, 0 FROM range(20)`, [20, 0, 0], true],
  [`DELETE FROM ${t} WHERE id < 3`, [0, 0, 3], isDelta],
  [`UPDATE ${t} SET v = 1 WHERE id IN (4, 5)`, [0, 2, 0], isDelta],
  [
    `MERGE INTO ${t} t USING (SELECT id, id % 2 AS part, 2 AS v FROM VALUES 6, 7, 8, 50 AS ids(id)) s ON t.id = s.id
    WHEN MATCHED AND s.id = 6 THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
    WHEN NOT MATCHED BY SOURCE AND t.id = 19 THEN DELETE`,
    [1, 2, 2],
    true,
  ],
  [`DELETE FROM ${t} WHERE part = 1`, [0, 0, 8], isDelta],
  ...(isDelta
    ? [[`INSERT INTO ${t} REPLACE WHERE id BETWEEN 10 AND 14 VALUES (10, 0, 3)`, [1, 0, 3], true]]
    : []),
  [`INSERT OVERWRITE ${t} VALUES (1, 1, 4), (2, 0, 4)`, [2, 0, isDelta ? 6 : 8], isDelta],
]

test.each([...ICEBERG_MODES, ...DELTA_MODES])(
  "history has the true counts of Spark's commits, or none: %s",
  async (mode, properties) => {
    const schema = { id: 'int', part: 'int', v: 'int' }
    const table = await catalog.createTable(
      `db.${mode.replace(/\W/g, '_')}`,
      inFormat({ schema, partitionBy: ['part'], properties }),
    )
    const isDelta = table.format === 'delta'
    const name = isDelta ? await deltaName(table) : `lake.${table.name}`
    for (const [statement, [inserted, updated, deleted], isKnown] of stepsOn(name, isDelta)) {
      await spark.sql(statement)
      const entry = (await table.history()).at(-1)
      const truth = {
        insertedRows: inserted,
        updatedRows: updated,
        deletedRows: deleted,
        netRows: inserted - deleted,
      }
      for (const [count, rows] of Object.entries(truth))
        expect(isKnown ? [rows] : [rows, null], `${count} of ${statement}`).toContain(entry[count])
    }
  },
)

test("Spark shows our message and author in a Delta table's history, and we show its message", async () => {
  const table = await catalog.createTable('db.noted', { format: 'delta', schema: { id: 'int' } })
  const name = await deltaName(table)
  await table.append([{ id: 1 }], { message: 'ours', author: 'ada' })
  const [ours] = await spark.sql(`DESCRIBE HISTORY ${name} LIMIT 1`)
  expect(ours).toMatchObject({ userMetadata: 'ours', userName: 'ada' })
  await spark.set({ 'spark.databricks.delta.commitInfo.userMetadata': '{"job":7}' })
  await spark.sql(`INSERT INTO ${name} VALUES (2)`)
  expect((await table.history()).at(-1)).toMatchObject({ message: '{"job":7}', author: null })
})
