import { describe, expect, test } from 'vitest'
import { sqlWarehouse } from '../fixtures/sql.js'

describe.each(['iceberg', 'delta'])('%s', (format) => {
  test('a table is created, described, shown as SQL that makes it again, renamed and dropped', async () => {
    const { catalog, rows, tuples, column, refuses } = await sqlWarehouse()
    await rows(`CREATE TABLE db.t (id BIGINT NOT NULL COMMENT 'it''s the key', \`a b\` ARRAY<STRUCT<x: INT>>, ts TIMESTAMP)
      USING ${format} PARTITIONED BY (day DATE) TBLPROPERTIES ('owner' = 'me')`)
    expect(await (await catalog.loadTable('db.t')).describe()).toMatchObject({ format, partitionBy: ['day'] })
    const columns = [
      ['id', 'BIGINT', false, "it's the key"],
      ['a b', 'ARRAY<STRUCT<x: INT>>', true, null],
      ['ts', 'TIMESTAMP', true, null],
      ['day', 'DATE', true, null],
    ]
    expect(await tuples('DESCRIBE db.t')).toEqual(columns)
    expect(await tuples('SHOW TBLPROPERTIES db.t')).toContainEqual(['owner', 'me'])
    await refuses('CREATE TABLE db.t (a INT)', 'TABLE_EXISTS')
    await rows('CREATE TABLE IF NOT EXISTS db.t (a INT)')

    const [statement] = await column('SHOW CREATE TABLE db.t')
    await rows(`ALTER TABLE db.t RENAME TO old; ${statement}`)
    expect(await column('SHOW CREATE TABLE db.t')).toEqual([statement])
    expect(await tuples("SHOW TABLES IN db LIKE 'o*'")).toEqual([['db', 'old']])
    await rows('DROP TABLE db.old PURGE; DROP TABLE db.t; DROP TABLE IF EXISTS db.t; DROP NAMESPACE db')
    expect(await rows('SHOW NAMESPACES')).toEqual([])
  })

  test('CREATE TABLE AS SELECT makes a table with its rows, or none', async () => {
    const { catalog, rows, tuples, refuses } = await sqlWarehouse()
    await rows(
      `CREATE TABLE t USING ${format} PARTITIONED BY (odd) AS SELECT range AS n, range % 2 = 1 AS odd FROM range(5)`,
    )
    expect(await tuples('SELECT odd, sum(n) FROM t GROUP BY ALL ORDER BY 1')).toEqual([
      [false, 6n],
      [true, 4n],
    ])
    await refuses(
      `CREATE TABLE u USING ${format} AS SELECT CAST('x' || n AS INT) AS n FROM t`,
      'QUERY_FAILED',
      /convert/,
    )
    await refuses(`CREATE TABLE u (n INT NOT NULL) USING ${format} AS SELECT NULL`, 'NULL_IN_REQUIRED_COLUMN')
    expect(await catalog.listTables()).toEqual(['default.t'])
  })

  test('ALTER TABLE changes columns, and several at once or none', async () => {
    const { rows, column, refuses } = await sqlWarehouse()
    await rows(`CREATE TABLE t (a INT NOT NULL, b STRING, s STRUCT<x: INT>) USING ${format};
      ALTER TABLE t SET TBLPROPERTIES (delta.columnMapping.mode = name, 'delta.enableTypeWidening' = true, k = 1);
      INSERT INTO t VALUES (1, 'old', {x: 1});
      ALTER TABLE t UNSET TBLPROPERTIES ('k');
      ALTER TABLE t RENAME COLUMN a TO id;
      ALTER TABLE t ALTER COLUMN id TYPE BIGINT;
      ALTER TABLE t ALTER COLUMN id DROP NOT NULL;
      ALTER TABLE t DROP COLUMN b;
      ALTER TABLE t ADD COLUMNS (b STRING FIRST, s.y DOUBLE);
      ALTER TABLE t ADD COLUMN IF NOT EXISTS b INT;
      ALTER TABLE t DROP COLUMN IF EXISTS nothing`)
    await refuses('ALTER TABLE t ADD COLUMNS (c INT, id INT)', 'INVALID_SCHEMA')
    expect(await rows('SELECT * FROM t')).toEqual([{ b: null, id: 1n, s: { x: 1, y: null } }])
    expect(await column('SHOW COLUMNS IN t')).toEqual(['b', 'id', 's'])
    expect(await column('SHOW TBLPROPERTIES t')).not.toContain('k')
  })
})

test("ALTER TABLE changes an Iceberg table's partitions and order", async () => {
  const { rows } = await sqlWarehouse()
  await rows(`CREATE TABLE t (id INT, ts TIMESTAMP) PARTITIONED BY (days(ts), bucket(4, id));
    ALTER TABLE t REPLACE PARTITION FIELD days(ts) WITH hours(ts);
    ALTER TABLE t DROP PARTITION FIELD bucket(4, id);
    ALTER TABLE t ADD PARTITION FIELD id;
    ALTER TABLE t WRITE ORDERED BY ts DESC`)
  expect(await rows('DESCRIBE DETAIL t')).toMatchObject([
    { format: 'iceberg', partitioned_by: ['hour(ts)', 'id'], sorted_by: [expect.stringMatching(/^ts desc/)] },
  ])
})

test('a bare name is in the default namespace, or the one that is chosen', async () => {
  const { catalog, rows, column, refuses } = await sqlWarehouse()
  await rows('CREATE TABLE t AS SELECT 1 AS a; CREATE SCHEMA db; USE db; CREATE TABLE t AS SELECT 2 AS a')
  expect(await column('SELECT a FROM t')).toEqual([1])
  expect(await column('SELECT T.A FROM T', [], { namespace: 'db' })).toEqual([2])
  expect(await column('SELECT db.t.a FROM db.t')).toEqual([2])
  expect(await column('WITH t AS (SELECT a + 10 AS a FROM t) SELECT a FROM t')).toEqual([11])
  expect(await column('FROM t', [], { tables: { t: await catalog.loadTable('db.t') } })).toEqual([2])
  await refuses('USE nowhere', 'NAMESPACE_NOT_FOUND')
})

test("DESCRIBE gives a query's columns", async () => {
  const { tuples } = await sqlWarehouse()
  expect(await tuples('DESCRIBE SELECT count(*), [1.5] AS l')).toEqual([
    ['count(*)', 'BIGINT', true, null],
    ['l', 'ARRAY<DECIMAL(2,1)>', true, null],
  ])
})
