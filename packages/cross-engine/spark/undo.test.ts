import { DELTA_MODES, inFormat, positionOf } from '@firnlake/testkit/fixtures/formats'
import { ICEBERG_MODES } from '@firnlake/testkit/fixtures/row-changes'
import { expect, test } from 'vitest'
import { deltaName, sparkWarehouse } from './support/spark.js'

const { catalog, spark } = await sparkWarehouse()

const texts = (rows) => rows.map(({ id, v }) => `${id}:${v}`).sort()

test.each([...ICEBERG_MODES.slice(0, 2), DELTA_MODES[1]])(
  "Spark's commits are compared as Spark compares them, and one is reverted: %s",
  async (mode, properties) => {
    const definition = inFormat({ schema: { id: 'int', v: 'int' }, properties })
    const table = await catalog.createTable(`db.${mode.replace(/\W/g, '_')}`, definition)
    const t = table.format === 'delta' ? await deltaName(table) : `lake.${table.name}`
    const commit = async (statement) => {
      await spark.sql(statement)
      return positionOf((await table.history()).at(-1))
    }
    const first = await commit(`INSERT INTO ${t} SELECT id, 0 FROM range(8)`)
    const bad =
      await commit(`MERGE INTO ${t} t USING (SELECT * FROM VALUES 1, 2, 50 AS ids(id)) s ON t.id = s.id
      WHEN MATCHED AND s.id = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET v = 9 WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, 9)`)
    await commit(`UPDATE ${t} SET v = 5 WHERE id = 5`)
    await spark.sql(
      table.format === 'delta'
        ? `OPTIMIZE ${t}`
        : `CALL lake.system.rewrite_data_files(table => '${table.name}', options => map('rewrite-all', 'true'))`,
    )
    const last = await commit(`DELETE FROM ${t} WHERE id = 7`)

    const found = await table.diff({ from: first }).toArray()
    for (const [type, one, other] of [
      ['insert', last, first],
      ['delete', first, last],
    ]) {
      const theirs = await spark.sql(
        `SELECT * FROM ${t} VERSION AS OF ${one} EXCEPT ALL SELECT * FROM ${t} VERSION AS OF ${other}`,
      )
      expect(texts(found.flatMap((each) => (each.type === type ? each.row : [])))).toEqual(texts(theirs))
    }

    await table.revert(bad, { on: ['id'] })
    await spark.sql(`REFRESH TABLE ${t}`)
    expect(texts(await spark.sql(`SELECT * FROM ${t}`))).toEqual([
      '0:0',
      '1:0',
      '2:0',
      '3:0',
      '4:0',
      '5:5',
      '6:0',
    ])
  },
)
