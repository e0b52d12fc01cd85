import { readFileSync, writeFileSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { pyiceberg } from './support/pyiceberg.js'
import { range, readIds, readRows, sharedWarehouse } from './support/warehouse.js'

const { folder, open } = sharedWarehouse()
const load = async (name) => (await open()).loadTable(`db.${name}`)
const CODECS = ['null', 'deflate', 'snappy', 'zstandard']
const MANIFEST_CODECS = ['null', 'gzip', 'zstd']
const SCHEMA = {
  id: 'int not null',
  big: 'long',
  x: 'float',
  d: 'decimal(9,2)',
  day: 'date',
  ts: 'timestamptz',
  key: 'uuid',
  s: 'string',
  geo: { struct: { lat: 'double' } },
  tags: { list: 'string' },
  named: { map: ['string', 'int'] },
  numbered: { map: ['int', 'boolean'] },
}
const FULL = {
  big: 2n ** 63n - 1n,
  x: Number.NaN,
  d: '-1.28',
  day: '1969-12-31',
  ts: '1969-12-31T23:59:59.999999+00:00',
  key: 'f79c3e09-677c-4bbd-a479-3f349cb785e7',
  s: 'a💰',
  geo: { lat: -0 },
  tags: ['t', null],
  named: new Map([['k', 1]]),
  numbered: new Map([[2, false]]),
}
const EMPTY = Object.fromEntries(Object.keys(FULL).map((name) => [name, null]))
const ROWS = range(0, 40).map((id) => ({ id, ...(id % 2 ? EMPTY : FULL) }))

beforeAll(async () => {
  const catalog = await open()
  const files = {
    ...Object.fromEntries([...CODECS, 'xz'].map((codec) => [codec, codec])),
    cut: 'null',
    changed: 'null',
    flipped: 'snappy',
  }
  for (const name of Object.keys(files)) await catalog.createTable(`db.${name}`, { schema: SCHEMA })
  await pyiceberg(
    folder,
    `
    import decimal, os, uuid, zlib
    import fastavro
    from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
    from pyiceberg.typedef import Record

    # fastavro has no snappy library here, so pyarrow's does the work.
    def snappy(file, block, level):
        checksum = zlib.crc32(block).to_bytes(4, "big")
        fastavro.schemaless_writer(file, "bytes", pa.compress(block, "snappy", asbytes=True) + checksum)
    fastavro._write.BLOCK_WRITERS["snappy"] = snappy

    def optional(id, name, kind):
        return {"name": name, "type": ["null", kind], "default": None, "field-id": id}
    pair = [{"name": "key", "type": "int", "field-id": 17}, optional(18, "value", "boolean")]
    schema = {"type": "record", "name": "row", "fields": [
        {"name": "id", "type": "int", "field-id": 1},
        optional(2, "big", "long"),
        optional(3, "x", "float"),
        optional(4, "d", {"type": "fixed", "name": "d", "size": 4, "logicalType": "decimal", "precision": 9, "scale": 2}),
        optional(5, "day", {"type": "int", "logicalType": "date"}),
        optional(6, "ts", {"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": True}),
        optional(7, "key", {"type": "fixed", "name": "u", "size": 16, "logicalType": "uuid"}),
        optional(8, "earlier_name", "string"),
        optional(9, "geo", {"type": "record", "name": "r9", "fields": [optional(13, "lat", "double")]}),
        optional(10, "tags", {"type": "array", "items": ["null", "string"], "element-id": 14}),
        optional(11, "named", {"type": "map", "values": ["null", "int"], "key-id": 15, "value-id": 16}),
        optional(12, "numbered", {"type": "array", "logicalType": "map", "items": {"type": "record", "name": "kv", "fields": pair}}),
    ]}
    full = {
        "big": 2**63 - 1, "x": float("nan"), "d": decimal.Decimal("-1.28"), "day": -1, "ts": -1,
        "key": uuid.UUID(args["key"]).bytes, "earlier_name": "a💰", "geo": {"lat": -0.0}, "tags": ["t", None],
        "named": {"k": 1}, "numbered": [{"key": 2, "value": False}],
    }
    for name, codec in args["files"].items():
        path = f"{args['folder']}/{name}.avro"
        with open(path, "wb") as file:
            records = [{"id": n, **({} if n % 2 else full)} for n in range(40)]
            fastavro.writer(file, schema, records, codec=codec, sync_interval=500)
        added = DataFile.from_args(
            content=DataFileContent.DATA, file_path=path, file_format=FileFormat.AVRO, partition=Record(),
            record_count=40, file_size_in_bytes=os.path.getsize(path), spec_id=0,
        )
        with catalog.load_table(f"db.{name}").transaction() as transaction:
            with transaction.update_snapshot().fast_append() as commit:
                commit.append_data_file(added)

    for codec in args["manifests"]:
        properties = {"write.avro.compression-codec": codec}
        append(catalog.create_table(f"db.manifests_{codec}", pa.schema([("id", pa.int32())]), properties=properties), [{"id": 1}])`,
    { folder, files, manifests: MANIFEST_CODECS, key: FULL.key },
  )
})

test.each(CODECS)('an Avro data file with the codec %s is read by field id', async (codec) => {
  const table = await load(codec)
  expect(await readRows(table)).toEqual(ROWS)
  expect(await readIds(table, { where: "s = 'a💰' AND id < 5" })).toEqual([0, 2, 4])
})

test.each(MANIFEST_CODECS)(
  "PyIceberg's manifests with the codec %s are read, and built on",
  async (codec) => {
    const table = await load(`manifests_${codec}`)
    await table.append([{ id: 2 }])
    expect(await readIds(table)).toEqual([1, 2])
  },
)

test('a codec that Iceberg does not use is refused by name', async () => {
  await expect(readIds(await load('xz'))).rejects.toMatchObject({
    code: 'UNSUPPORTED_FEATURE',
    message: expect.stringContaining('"xz"'),
  })
})

test('a table of Avro files takes evolution and deletes', async () => {
  const table = await load('changed')
  await table.widenColumn('id', 'long')
  await table.addColumn('geo.alt', 'int')
  await table.update({ set: { s: 'set' }, where: 'id = 0' })
  await table.delete('id > 1')
  expect(await table.scan({ timestamps: 'string' }).toArray()).toEqual([
    { ...FULL, id: 0n, s: 'set', geo: { lat: -0, alt: null } },
    { ...EMPTY, id: 1n },
  ])
})

test.each([
  [
    'cut',
    'between two blocks',
    (bytes) => bytes.subarray(0, bytes.lastIndexOf(bytes.subarray(-16), -17) + 16),
  ],
  ['flipped', 'under a checksum', (bytes) => bytes.fill('b', bytes.indexOf('a💰'), bytes.indexOf('a💰') + 1)],
])('a file that is %s %s is named', async (name, _, damage) => {
  const file = `${folder}/${name}.avro`
  writeFileSync(file, damage(readFileSync(file)))
  await expect(readIds(await load(name))).rejects.toMatchObject({
    code: 'CORRUPT_DATA_FILE',
    details: { file },
  })
})
