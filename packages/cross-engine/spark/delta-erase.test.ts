import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { openTable } from 'firnlake'
import { expect, test } from 'vitest'
import { filesIn } from '../test/support/warehouse.js'
import { sparkWarehouse } from './support/spark.js'

const SECRET = 'aa-quokka@example.com'
const { folder, spark } = await sparkWarehouse()

/** The files that hold the secret in their names, their text, or the rows that Spark reads from them. */
async function tracesIn(home) {
  const traces = []
  for (const file of filesIn(home)) {
    const rows =
      file.endsWith('.parquet') &&
      (await spark.python('return spark.read.parquet(args).toJSON().collect()', file))
    if (`${file} ${readFileSync(file, 'latin1')} ${rows}`.includes(SECRET.split('@')[0])) traces.push(file)
  }
  return traces
}

test.each([
  [
    'deletion vectors and version 2 checkpoints',
    "TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.checkpointPolicy' = 'v2', ",
  ],
  [
    'partitions by the value and a change data feed',
    "PARTITIONED BY (email) TBLPROPERTIES ('delta.enableChangeDataFeed' = true, ",
  ],
  [
    'mapped columns and a change data feed',
    "TBLPROPERTIES ('delta.columnMapping.mode' = 'id', 'delta.enableChangeDataFeed' = true, ",
  ],
])(
  'Spark, with the table cached, reads each version after an erasure from one with %s',
  async (title, clauses) => {
    const home = join(folder, title.replaceAll(' ', '-'))
    const name = `delta.\`${home}\``
    const hasFeed = clauses.includes('ChangeDataFeed')
    await spark.sql(
      `CREATE TABLE ${name} (id INT, email STRING, v SMALLINT) USING delta ${clauses} 'delta.checkpointInterval' = 3)`,
      `INSERT INTO ${name} SELECT id, if(id % 3 = 0, '${SECRET}', 'p@example.com'), 0 FROM range(1, 10, 1, 1)`,
      `DELETE FROM ${name} WHERE email = '${SECRET}' AND id = 3`,
      `UPDATE ${name} SET v = 1 WHERE id IN (5, 6)`,
      `DELETE FROM ${name} WHERE id = 7`,
      `ALTER TABLE ${name} SET TBLPROPERTIES ('delta.enableChangeDataFeed' = false)`,
    )
    const table = await openTable(home)
    const history = await table.history()
    const others = (rows) => rows.filter(({ email }) => email !== SECRET)
    const read = async () => {
      const sources = [
        name,
        ...history.map(({ version }) => `${name} VERSION AS OF ${version}`),
        `${name} TIMESTAMP AS OF '${history[2].timestamp.toISOString()}'`,
      ]
      const found = []
      for (const source of sources) found.push(await spark.sql(`SELECT * FROM ${source} ORDER BY id`))
      const changes = `SELECT id, email, _change_type FROM table_changes('${name}', 3, 4) ORDER BY 1, 3`
      return hasFeed ? [...found, await spark.sql(changes)] : found
    }
    const before = await read()
    expect(await tracesIn(home)).not.toEqual([])

    expect(await table.erase(`email = '${SECRET}'`)).toMatchObject({ currentRows: 2, keptFiles: [] })
    expect(await tracesIn(home)).toEqual([])
    expect(await read()).toEqual(before.map(others))

    await spark.sql(`RESTORE ${name} VERSION AS OF 1`, `INSERT INTO ${name} VALUES (10, 'q@example.com', 0)`)
    expect((await table.scan().toArray()).map(({ id }) => id).sort((a, b) => a - b)).toEqual([
      1, 2, 4, 5, 7, 8, 10,
    ])
    expect(await tracesIn(home)).toEqual([])
    expect((await table.verify({ deep: true })).problems).toEqual([])
  },
)
