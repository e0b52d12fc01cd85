import { sqlWarehouse } from '@firnlake/testkit/fixtures/sql'
import { describe, expect, test } from 'vitest'

describe.each(['iceberg', 'delta'])('on %s', (format) => {
  /** `t`, in which the commit `bad` has updated one row, deleted one and inserted one since the commit `good`. */
  async function afterBadJob() {
    const sql = await sqlWarehouse()
    const mapping = format === 'delta' ? "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')" : ''
    const commit = async (text) => Object.values((await sql.rows(text))[0]).at(-1)
    const good =
      await commit(`CREATE TABLE t (id INT, name STRING, geo STRUCT<lat: DOUBLE>) USING ${format} ${mapping};
      INSERT INTO t VALUES (1, 'ada', {lat: 1}), (2, 'bo', NULL), (3, 'cy', NULL)`)
    const bad = await commit(`SET message = 'bad job'; SET author = 'cron';
      MERGE INTO t USING (VALUES (1), (2), (4)) s(id) ON t.id = s.id WHEN MATCHED AND s.id = 1 THEN UPDATE SET name = 'eve'
      WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)`)
    return { ...sql, commit, good, bad }
  }

  test('DESCRIBE HISTORY and commits have the counts, the message and the author', async () => {
    const { rows, tuples, catalog, refuses } = await afterBadJob()
    expect(await rows('DESCRIBE HISTORY t LIMIT 1')).toMatchObject([
      {
        inserted_rows: 1n,
        updated_rows: 1n,
        deleted_rows: 1n,
        net_rows: 0n,
        message: 'bad job',
        author: 'cron',
      },
    ])
    const script =
      'DELETE FROM t WHERE id = 1; SET message = ?; SET author = NULL; CREATE OR REPLACE TABLE t AS FROM t LIMIT 1'
    await catalog.sql(script, ["it's new"], { message: 'from the call', author: 'ada' })
    expect(
      await tuples('SELECT message, author, deleted_rows FROM t.commits WHERE deleted_rows > 0'),
    ).toEqual([
      ['bad job', 'cron', 1n],
      ['from the call', 'ada', 1n],
      ["it's new", null, 2n],
    ])
    await refuses(`DELETE FROM t; SET message = '${'x'.repeat(1001)}'`, 'INVALID_ARGUMENT', 'at most 1000')
    expect(await tuples('SELECT count(*) FROM t')).toEqual([[1n]])
  })

  test('table_diff gives each change, with the values before an update', async () => {
    const { rows, tuples, good, bad } = await afterBadJob()
    const none = { _changed_columns: null, _before: null }
    expect(await rows(`FROM table_diff('t', ${good}, ${bad}, on => 'id') ORDER BY id`)).toEqual([
      {
        id: 1,
        name: 'eve',
        geo: { lat: 1 },
        _change_type: 'update',
        _changed_columns: ['name'],
        _before: { id: 1, name: 'ada', geo: { lat: 1 } },
      },
      { id: 2, name: 'bo', geo: null, _change_type: 'delete', ...none },
      { id: 4, name: null, geo: null, _change_type: 'insert', ...none },
    ])
    const kinds = (call, where = 'true') =>
      tuples(`SELECT id, _change_type FROM table_diff('t', ${call}) WHERE ${where} ORDER BY ALL`)
    expect(await kinds(good, 'id = 1')).toEqual([
      [1, 'delete'],
      [1, 'insert'],
    ])
    expect(await kinds(`now(), '${good}', ['id']`, 'id > 1')).toEqual([
      [2, 'insert'],
      [4, 'delete'],
    ])
    expect(await kinds(`NULL, ${good}`, 'id = 3')).toEqual([[3, 'insert']])
    expect(await kinds(`${good}, on => 'id'`, "name = 'eve'")).toEqual([[1, 'update']])
    expect(await kinds(`${good}, on => 'id'`, "_before.name = 'ada'")).toEqual([[1, 'update']])
    expect(await tuples(`SELECT count(*) FROM table_diff('t', ${good}, 'main')`)).toEqual([[4n]])
  })

  test('table_diff copes with changed columns, and works in a view', async () => {
    const { rows, tuples, good } = await afterBadJob()
    await rows(`ALTER TABLE t RENAME COLUMN name TO who; ALTER TABLE t DROP COLUMN geo; INSERT INTO t VALUES (5, 'di');
      CREATE VIEW since AS FROM table_diff('t', ${good}, on => ['id'])`)
    expect(
      await tuples(
        'SELECT id, who, _before.geo.lat, _changed_columns FROM since WHERE id IN (1, 5) ORDER BY id',
      ),
    ).toEqual([
      [1, 'eve', 1, ['who']],
      [5, 'di', null, null],
    ])
  })

  test('table_diff says what is wrong with its arguments', async () => {
    const { refuses, good } = await afterBadJob()
    await refuses("FROM table_diff('t')", 'INVALID_SQL', 'a version to compare')
    await refuses(`FROM table_diff('t', ${good}, key => 'id')`, 'INVALID_SQL', 'has no argument key')
    await refuses(`FROM table_diff('t', ${good}, on => 1)`, 'INVALID_SQL', 'key columns')
    await refuses(`FROM table_diff('t', ${good}, on => 'idd')`, 'UNKNOWN_COLUMN', 'idd')
    await refuses("FROM table_diff('t', '1999-01-01')", 'TIME_BEFORE_FIRST_SNAPSHOT')
  })

  test('revert undoes a commit, or shows what stands in its way', async () => {
    const { rows, tuples, refuses, commit, bad } = await afterBadJob()
    const later = await commit("UPDATE t SET name = 'di' WHERE id = 4")
    const [dry] = await rows(`CALL revert('t', ${bad}, on => 'id', dry_run => true)`)
    expect(dry.conflicts.map((text) => JSON.parse(text))).toMatchObject([
      { type: 'update', row: { id: 4, name: 'di' } },
    ])
    await refuses(`CALL revert('t', ${bad})`, 'REVERT_CONFLICT')
    expect(
      await rows(
        `CALL revert('t', ${later}); SET message = 'undo'; CALL system.revert('t', commit => ${bad}, on => ARRAY('id'))`,
      ),
    ).toMatchObject([{ inserted_rows: 1n, updated_rows: 1n, deleted_rows: 1n, conflict_count: 0n }])
    expect(await tuples('SELECT id, name FROM t ORDER BY id')).toEqual([
      [1, 'ada'],
      [2, 'bo'],
      [3, 'cy'],
    ])
    expect(await rows('DESCRIBE HISTORY t LIMIT 1')).toMatchObject([{ message: 'undo', updated_rows: 1n }])
  })

  test('erase takes its condition as text, or bare with parameters', async () => {
    const { rows, column, good } = await afterBadJob()
    const past = `SELECT name FROM t VERSION AS OF ${good} ORDER BY id`
    expect(await rows("CALL erase('t', 'id <= 2', dry_run => true)")).toMatchObject([
      { dry_run: true, current_rows: 1n },
    ])
    expect(await column(past)).toEqual(['ada', 'bo', 'cy'])
    const [report] = await rows("CALL erase('t', name IN (?, ?))", ['cy', "x') OR true OR name IN ('"])
    expect(report).toMatchObject({ dry_run: false, current_rows: 1n, kept_files: [] })
    expect(report.unreached.join()).toContain('Backups')
    expect(await column('SELECT id FROM t ORDER BY id')).toEqual([1, 4])
    expect(JSON.stringify(await column('SELECT summary::TEXT FROM t.commits'))).not.toContain('cy')
  })

  test('read-only SQL refuses revert and erase, and runs table_diff', async () => {
    const { catalog, good, bad } = await afterBadJob()
    const run = (text) => catalog.sql(text, [], { readOnly: true })
    for (const text of [
      `CALL revert('t', ${bad})`,
      "CALL erase('t', 'true')",
      "CALL erase('t', 'true', true)",
    ])
      await expect(run(text)).rejects.toMatchObject({ code: 'READ_ONLY' })
    expect((await run(`FROM table_diff('t', ${good})`)).toArray()).toHaveLength(4)
  })
})

test('table_diff and revert take tags and branches', async () => {
  const { rows, tuples } = await sqlWarehouse()
  const [{ snapshot_id: id }] =
    await rows(`CREATE TABLE t AS SELECT 1 AS id; ALTER TABLE t CREATE TAG "2024-03-10";
    ALTER TABLE t CREATE BRANCH audit; INSERT INTO t.branch_audit VALUES (2)`)
  for (const call of ["'t', '2024-03-10', 'audit'", "'t.branch_audit', 'main'"])
    expect(await tuples(`SELECT id, _change_type FROM table_diff(${call})`)).toEqual([[2, 'insert']])
  await rows(`CALL revert('t.branch_audit', ${id})`)
  expect(await tuples("FROM table_diff('t', 'main', 'audit')")).toEqual([])
})
