import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { readParquet } from 'firnlake'
import { describe, expect, test } from 'vitest'
import { unordered } from '../test/support/peer.js'
import { SAMPLE_WRITERS } from './support/parquet-samples.js'
import { deltaName, sparkWarehouse } from './support/spark.js'

const { catalog, folder, spark } = await sparkWarehouse()

const TIMES = '[datetime.datetime(1, 1, 2), datetime.datetime(2024, 1, 2, 3, 4, 5, 6000)]'
const TIME = "TIMESTAMP '2024-01-02 03:04:05.006'"
const DECIMALS = '[decimal.Decimal("-1.5"), decimal.Decimal("2.25")]'
const uuid = (digit) => `'${digit}0000000-0000-4000-8000-000000000000'`
const uuids = (...digits) => `pa.uuid(), [${digits.map((digit) => `uuid.UUID(${uuid(digit)}).bytes`)}]`
const byArrow = (...parts) => ['by_arrow', parts.join(', ')]
const byJava = (declaration, fill, codec = 'UNCOMPRESSED') => [
  'by_java',
  `"${declaration}", lambda record: record.${fill}, "${codec}"`,
]
const text = (options) => byArrow('pa.string(), ["a", "é"]', options)
const encoded = (encoding) => `column_encoding={"c": "${encoding}"}`
const list = (inner) => `optional group c (LIST) { repeated ${inner} }`
const PAIR = 'required int32 key; optional int32 value;'
const ONE_PAIR = 'addGroup("c").addGroup("map").append("key", 6).append("value", 7)'

/** Each has its writer, a value to filter by, and the table's type if that is not the file's own. */
const PORTABLE = {
  int8: [byArrow('pa.int8(), [-1, 100]'), '100', 'long'],
  float: [byArrow('pa.float32(), [-1, 1.5]'), '1.5D', 'double'],
  decimal: [byArrow('pa.decimal128(5, 2)', DECIMALS), '2.25', 'decimal(30,2)'],
  zoneless: [byArrow('pa.timestamp("us")', TIMES), TIME, 'timestamptz'],
  int96: [byArrow('pa.timestamp("us")', TIMES, 'use_deprecated_int96_timestamps=True'), TIME],
  listed_millis: [byArrow(`pa.list_(pa.timestamp("ms")), [${TIMES}]`)],
  nested_runs: [byArrow('pa.struct([("a", pa.bool_())]), [{"a": True}], data_page_version="2.0"')],
  low_uuids: [byArrow(uuids(1, 2)), uuid(2)],
  json: [byArrow('pa.json_(), ["{}", "[1]"]'), "'{}'"],
  enum: [byJava('optional binary c (ENUM);', 'add("c", "x")'), "'x'"],
  v2_lz4: [text('data_page_version="2.0", compression="lz4"'), "'é'"],
  hadoop_lz4: [byJava('optional binary c (UTF8);', 'add("c", "x")', 'LZ4'), "'x'"],
  prefixes: [text(encoded('DELTA_BYTE_ARRAY')), "'é'"],
  lengths: [text(encoded('DELTA_LENGTH_BYTE_ARRAY')), "'é'"],
  deltas: [byArrow('pa.int64(), [1, 100]', encoded('DELTA_BINARY_PACKED')), '100'],
  split: [byArrow('pa.decimal128(30, 2)', DECIMALS, encoded('BYTE_STREAM_SPLIT')), '2.25'],
  bag: [byJava(list('group bag { optional int32 a; }'), 'addGroup("c").addGroup("bag").add("a", 6)')],
  old_map: [byJava(`optional group c (MAP) { repeated group map (MAP_KEY_VALUE) { ${PAIR} } }`, ONE_PAIR)],
}

/** Each has words of its refusal first. */
const MISREAD = {
  millis: ['milliseconds', byArrow('pa.timestamp("ms", "UTC")', TIMES), TIME],
  uuids: ['UUIDs', byArrow(uuids(1, 9)), uuid(1)],
  uint8: ['unsigned', byArrow('pa.uint8(), [1, 200]'), '200'],
  uint16: ['unsigned', byArrow('pa.list_(pa.uint16()), [[1]]')],
  nulls: ['nulls', byArrow('pa.null(), [None]'), undefined, 'int'],
  runs: ['RLE', byArrow('pa.bool_(), [False, True], data_page_version="2.0"'), 'true'],
  brotli: ['Brotli', text('compression="brotli"'), "'é'"],
  bson: ['BSON', byJava('optional binary c (BSON);', 'add("c", "x")')],
  varying: ['varying', byJava('optional binary c (DECIMAL(20,2));', 'add("c", binary(bytes([1, 0])))')],
  repeated: ['repeated', byJava('repeated int32 c;', 'append("c", 5).append("c", 6)')],
  two_levels: ['two levels', byJava(list('int32 element;'), 'addGroup("c").add("element", 6)')],
  tuple: [
    'two levels',
    byJava(list('group c_tuple { optional int32 a; }'), 'addGroup("c").addGroup("c_tuple").add("a", 6)'),
  ],
  pairs: [
    'MAP_KEY_VALUE',
    byJava(`optional group c (MAP_KEY_VALUE) { repeated group map { ${PAIR} } }`, ONE_PAIR),
  ],
}

const writers = [
  ...Object.entries(PORTABLE).map(([name, [writer]]) => [name, writer]),
  ...Object.entries(MISREAD).map(([name, [, writer]]) => [name, writer]),
]
const calls = writers.map(([name, [call, parts]]) => `"${name}": ${call}("${name}", ${parts})`)
const paths = await spark.python(`${SAMPLE_WRITERS}\nreturn {${calls.join(', ')}}`, folder)

async function emptyTable(name, file, type) {
  const schema = type ? { id: 'int', c: type } : (await readParquet(file)).schema
  return catalog.createTable(`db.${name}`, { schema })
}

/** A table with the rows that we read from a sample, in files of our own. */
async function appended(name, type) {
  const table = await emptyTable(`${name}_appended`, paths[name][0], type)
  for (const path of paths[name]) await table.append(await readParquet(path))
  return `lake.${table.name}`
}

/** What Spark's vectorized reader and its row reader give for a table, whole and filtered. */
async function readings(table, value) {
  const filters = ['true', ...(value ? [`c = ${value}`, `c < ${value}`] : ['c IS NOT NULL'])]
  const selects = filters.map((where, n) => `SELECT ${n} AS n, id, string(c) FROM ${table} WHERE ${where}`)
  const found = []
  for (const isVectorized of ['true', 'false']) {
    await spark.set({ 'spark.sql.iceberg.vectorization.enabled': isVectorized })
    found.push(unordered(await spark.sql(selects.join(' UNION ALL '))))
  }
  return found
}

test.each(Object.keys(PORTABLE))('Spark reads the added sample %s as we do', async (name) => {
  const [, value, type] = PORTABLE[name]
  const table = await emptyTable(name, paths[name][0], type)
  await table.addFiles(paths[name])
  expect(await readings(`lake.${table.name}`, value)).toEqual(
    await readings(await appended(name, type), value),
  )
})

test.each(Object.keys(MISREAD))('the sample %s is refused, since Spark would misread it', async (name) => {
  const [words, , value, type] = MISREAD[name]
  const table = await emptyTable(name, paths[name][0], type)
  await expect(table.addFiles(paths[name])).rejects.toThrow(new RegExp(`${words}.*readParquet`))

  // Java lists the files without a look at them. If Spark ever reads them rightly, the refusal can go.
  await spark.python(
    `
    import os
    import pyarrow.parquet as pq
    iceberg = jvm.org.apache.iceberg
    table = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, args["table"])
    mapping = iceberg.mapping.NameMappingParser.toJson(iceberg.mapping.MappingUtil.create(table.schema()))
    table.updateProperties().set("schema.name-mapping.default", mapping).commit()
    append = table.newAppend()
    for path in args["paths"]:
        file = iceberg.DataFiles.builder(table.spec()).withPath(path).withFileSizeInBytes(os.path.getsize(path))
        append.appendFile(file.withRecordCount(pq.read_metadata(path).num_rows).build())
    append.commit()`,
    { table: `lake.${table.name}`, paths: paths[name] },
  )
  const ours = await appended(name, type)
  const rowsOf = async (each) => unordered(await (await catalog.loadTable(each.slice(5))).scan().toArray())
  expect(await rowsOf(`lake.${table.name}`)).toEqual(await rowsOf(ours))
  expect(await readings(`lake.${table.name}`, value).catch(String)).not.toEqual(await readings(ours, value))
})

describe('converting', () => {
  test('a Delta table with timestamps in milliseconds is refused until it is rewritten', async () => {
    const location = `${folder}/delta-millis`
    await spark.set({ 'spark.sql.parquet.outputTimestampType': 'TIMESTAMP_MILLIS' })
    await spark.sql(`CREATE TABLE delta.\`${location}\` USING delta AS SELECT 1 AS id, ${TIME} AS c`)
    const source = await catalog.registerTable('db.delta_millis', location)
    await expect(catalog.convertTable(source.name, 'db.converted')).rejects.toThrow(/milliseconds.*optimize/)
    await source.optimize({ sortBy: ['id'] })
    await catalog.convertTable(source.name, 'db.converted')
    expect(await spark.sql(`SELECT id FROM lake.db.converted WHERE c = ${TIME}`)).toEqual([{ id: 1 }])
  })

  test('a table with Brotli files is refused', async () => {
    await expect(catalog.convertTable('db.brotli', 'db.brotli_delta')).rejects.toThrow(/Brotli.*optimize/)
  })

  test.each(['millis', 'uint8', 'two_levels'])('Spark reads the sample %s in a Delta table', async (name) => {
    await catalog.convertTable(`db.${name}`, `db.${name}_delta`)
    const table = await deltaName(await catalog.loadTable(`db.${name}_delta`))
    const value = MISREAD[name][2]
    const read = async (from) =>
      unordered(await spark.sql(`SELECT id, string(c) FROM ${from} WHERE ${value ? `c = ${value}` : 'true'}`))
    expect(await read(table)).toEqual(await read(`lake.db.${name}_appended`))
  })
})

test.each(['added', 'converted'])("Spark's DELETE spares the NaN of a file that was %s", async (how) => {
  const [path] = await spark.python(
    `${SAMPLE_WRITERS}
path = f"{args}/nan-${how}.parquet"
pq.write_table(pa.table({"id": pa.array([1, 2], pa.int32()), "c": [1.5, float("nan")]}), path)
return [path]`,
    folder,
  )
  const [name, source] = [`db.nan_${how}`, await readParquet(path)]
  if (how === 'added') await (await catalog.createTable(name, { schema: source.schema })).addFiles([path])
  else {
    const table = await catalog.createTable('db.nan_delta', {
      format: 'delta',
      schema: source.schema,
      data: source,
    })
    // These are the statistics that delta-rs logs for such a file.
    const stats = { numRecords: 2, minValues: { c: 1.5 }, maxValues: { c: 1.5 }, nullCount: { c: 0 } }
    const log = `${(await table.describe()).location.replace('file://', '')}/_delta_log`
    const { add } = readdirSync(log)
      .filter((file) => file.endsWith('.json'))
      .flatMap((file) => readFileSync(`${log}/${file}`, 'utf8').trim().split('\n'))
      .map((line) => JSON.parse(line))
      .find((action) => action.add)
    const next = String((await table.history()).length).padStart(20, '0')
    writeFileSync(
      `${log}/${next}.json`,
      `${JSON.stringify({ add: { ...add, tags: undefined, stats: JSON.stringify(stats) } })}\n`,
    )
    await catalog.convertTable('db.nan_delta', name)
  }
  await spark.sql(`DELETE FROM lake.${name} WHERE c < 2`)
  expect(await spark.sql(`SELECT id FROM lake.${name}`)).toEqual([{ id: 2 }])
})
