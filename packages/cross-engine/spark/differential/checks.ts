import { expect } from 'vitest'
import { longsAsText } from '../../test/support/peer.js'
import { readRows } from '../../test/support/warehouse.js'
import { sparkName } from './fields.js'
import { dividingFilter, readableFields } from './filters.js'
import { KEY } from './model.js'
import { compare, ourRow, ourValue } from './values.js'

/** Spark fails on a snapshot in which a partition's source was a float, if it is a double now. */
function predatesWidenedPartition({ format, fields: today, sourceIds }, fields) {
  const typeNow = (id) => readableFields(today).find(({ field }) => field.id === id).field.type
  const sources =
    format === 'iceberg' ? readableFields(fields).filter(({ field }) => sourceIds.has(field.id)) : []
  return sources.some(({ field }) => field.type === 'float' && typeNow(field.id) === 'double')
}

/** Both engines read the model's rows. `ours` and `spark` say how each selects the version. */
async function checkRows(run, { fields, rows }, { ours = {}, spark = '' }, filter) {
  const kept = rows.filter(filter?.truth ?? Boolean).sort((a, b) => a[KEY] - b[KEY])
  const expected = kept.map((row) => ourRow(fields, row))
  const query = `SELECT * FROM ${run.name} ${spark} ${filter ? `WHERE ${filter.spark}` : ''}`
  expect(await readRows(run.table, { ...ours, where: filter?.ours }), `firnlake: ${query}`).toEqual(expected)
  if (predatesWidenedPartition(run.model, fields)) return
  expect(await run.spark.sql(query), `Spark: ${query}`).toEqual(longsAsText(expected))
}

/** Spark answers these from the counts and bounds in the metadata, where it can. */
async function checkAggregates({ random, model, name, spark, table }) {
  const exact = readableFields(model.fields).filter(({ field }) =>
    /int|long|decimal|date|timestamp/.test(field.type),
  )
  const { field, path, read } = random.pick(exact)
  const values = model.rows.map(read).filter((value) => value !== null)
  values.sort((a, b) => compare(field.type, a, b))
  const [least, most] = [values.at(0), values.at(-1)].map((value) =>
    longsAsText(ourValue(field, value ?? null)),
  )
  const column = sparkName(...path)
  const query = `SELECT count(*) AS count, min(${column}) AS least, max(${column}) AS most FROM ${name}`
  expect(await spark.sql(query), query).toEqual([{ count: String(model.rows.length), least, most }])
  expect(await table.scan().count()).toBe(model.rows.length)
}

/** An earlier version, and one of the ways to select it. */
function randomPast({ random, model, dialect }) {
  const byPosition = model.versions.map((version) => ({
    version,
    ours: dialect.selecting(version.position),
    spark: `VERSION AS OF ${version.position}`,
  }))
  // Spark refuses a time after a Delta table's last commit.
  const passed = model.moments.filter(({ version }) => version !== model.versions.at(-1))
  const byTime = passed.map(({ version, time }) => ({
    version,
    ours: { asOf: time },
    spark: `TIMESTAMP AS OF '${time.toISOString()}'`,
  }))
  const byTag = [...model.tags].map(([ref, version]) => ({
    version,
    ours: { ref },
    spark: `VERSION AS OF '${ref}'`,
  }))
  return random.pick([...byPosition, ...byTime, ...byTag, ...byTag])
}

/** The table now and in the past, whole and under filters. */
export async function checkTable(run) {
  const { model, table } = run
  const filterOf = ({ fields, rows }) => dividingFilter(run, fields, rows)
  await checkRows(run, model, {})
  await checkRows(run, model, {}, filterOf(model))
  await (run.random.chance(0.5) ? checkAggregates(run) : checkRows(run, model, {}, filterOf(model)))
  for (const isFiltered of [false, true]) {
    const past = randomPast(run)
    if (past) await checkRows(run, past.version, past, isFiltered ? filterOf(past.version) : undefined)
  }
  // A query reads the files with DuckDB, and so by other code than a scan.
  const queried = await run.catalog.sql(`SELECT * FROM ${table.name} ORDER BY id`)
  expect(queried.toArray({ timestamps: 'string' }), 'SQL').toEqual(await readRows(table))
  expect((await table.verify()).problems).toEqual([])
}
