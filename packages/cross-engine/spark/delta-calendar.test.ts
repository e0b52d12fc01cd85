import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { importFiles } from 'firnlake'
import { describe, expect, test } from 'vitest'
import { deltaName, sparkWarehouse } from './support/spark.js'

const { folder, catalog, spark } = await sparkWarehouse()

const rebaseModes = (direction, mode) => ({
  [`spark.sql.parquet.datetimeRebaseModeIn${direction}`]: mode,
  [`spark.sql.parquet.int96RebaseModeIn${direction}`]: mode,
})
const DAYS = [
  '0001-01-01',
  '1000-03-01',
  '1582-10-04',
  '1582-10-15',
  '1850-06-01',
  '1899-12-31',
  '2024-03-10',
]
const timeOn = (day) => new Date(`${day}T12:34:56.789Z`)
const ROWS = [
  ...DAYS.map((day, id) => ({ id, day, at: timeOn(day), inner: { days: [day], at: timeOn(day) } })),
  { id: DAYS.length, day: null, at: null, inner: null },
]
const VALUES = ROWS.map(({ id, day, at }) =>
  day ? `(${id}, DATE'${day}', TIMESTAMP'${at.toISOString()}')` : `(${id}, NULL, NULL)`,
)
const SELECT = `SELECT /*+ COALESCE(1) */ *, if(day IS NULL, NULL, named_struct('days', array(day), 'at', at)) AS inner
  FROM VALUES ${VALUES} AS v(id, day, at)`

async function legacyTable(name, zone, type) {
  await spark.set({
    ...rebaseModes('Write', 'LEGACY'),
    'spark.sql.session.timeZone': zone,
    'spark.sql.parquet.outputTimestampType': type,
  })
  await spark.sql(`CREATE TABLE delta.\`${join(folder, name)}\` USING delta AS ${SELECT}`)
  return catalog.registerTable(`db.${name}`, join(folder, name))
}
const firstFile = async (table) => fileURLToPath((await table.scan().plan())[0].path)

describe.each([
  ['pacific', 'America/Los_Angeles', 'INT96'],
  ['india', 'Asia/Kolkata', 'TIMESTAMP_MICROS'],
  ['offset', '+08:00', 'TIMESTAMP_MILLIS'],
])("Spark's legacy calendar: %s, %s, %s", (name, zone, type) => {
  test('scans, filters and queries read what Spark was given', async () => {
    const table = await legacyTable(name, zone, type)
    expect(await table.scan().toArray()).toEqual(ROWS)
    for (const row of ROWS.slice(0, -1)) {
      const time = `'${row.at.toISOString()}'`
      for (const where of [`day = '${row.day}'`, `"at" = ${time}`, `"inner"."at" = ${time}`]) {
        expect(await table.scan({ where }).toArray(), where).toEqual([row])
        expect(await (await catalog.sql(`SELECT id FROM db.${name} WHERE ${where}`)).toArray()).toEqual([
          { id: row.id },
        ])
      }
    }
  })

  test('an Iceberg table takes the rows, and not the file', async () => {
    const path = await firstFile(await catalog.loadTable(`db.${name}`))
    const { table: copy } = await importFiles(catalog, `db.${name}_copy`, [path])
    expect(await copy.scan().toArray()).toEqual(ROWS)
    await expect(copy.addFiles([path])).rejects.toThrow(
      type === 'TIMESTAMP_MILLIS' ? 'milliseconds' : 'legacy calendar',
    )
    await expect(catalog.convertTable(`db.${name}`, `db.${name}_iceberg`)).rejects.toThrow('legacy calendar')
  })

  test('a rewrite keeps the values, whatever mode Spark then reads in', async () => {
    const table = await catalog.loadTable(`db.${name}`)
    await table.delete(`id = ${DAYS.length}`)
    await spark.set(rebaseModes('Read', type === 'INT96' ? 'LEGACY' : 'EXCEPTION'))
    const sameRows = `SELECT id FROM (SELECT * FROM ${await deltaName(table)} INTERSECT ${SELECT})`
    expect(await spark.sql(sameRows)).toHaveLength(DAYS.length)
    await catalog.convertTable(`db.${name}`, `db.${name}_iceberg`)
  })
})

test('bounds that Spark logged without the seconds of their offset hide no row', async () => {
  await spark.set({
    ...rebaseModes('Write', 'CORRECTED'),
    'spark.sql.session.timeZone': 'America/Los_Angeles',
    'spark.sql.files.supportSecondOffsetFormat': 'false',
  })
  const path = join(folder, 'bounds')
  await spark.sql(`CREATE TABLE delta.\`${path}\` USING delta AS SELECT TIMESTAMP'1850-06-01 12:00:00Z' AS t`)
  const table = await catalog.registerTable('db.bounds', path)
  expect(await table.scan({ where: "t = '1850-06-01T12:00:00Z'" }).count()).toBe(1)
})

test('a file of Spark 2 gives its dates, but not its ancient times, since it names no time zone', async () => {
  const table = await legacyTable('old', 'UTC', 'INT96')
  const path = await firstFile(table)
  const version = await spark.python('return spark.version')
  const file = readFileSync(path, 'latin1').replace(version, '2.4.8')
  writeFileSync(
    path,
    file.replace(/spark\.(legacy|timeZone)/g, (key) => key.toUpperCase()),
    'latin1',
  )
  expect(await table.scan({ select: ['day'] }).toArray()).toEqual(ROWS.map(({ day }) => ({ day })))
  await expect(table.scan().toArray()).rejects.toThrow("without knowing its writer's time zone")
})
