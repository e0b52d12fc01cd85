import { readFileSync } from 'node:fs'
import { LocalStorage, StagedFiles } from '@firnlake/format'
import { fuzz, mutateBytes, mutateTree, storageOf, zigzag } from '@firnlake/testkit/faults/fuzz'
import { mutateAvro, record } from '@firnlake/testkit/fixtures/avro-files'
import { dataFile, schemaOf } from '@firnlake/testkit/fixtures/metadata'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { expect } from 'vitest'
import { encodeDeletionVector, readDeletionVector } from '../src/puffin/deletion-vector.js'
import { openPlainParquet } from '../src/read/plain-parquet.js'
import { readPositionDeletes } from '../src/read/position-deletes.js'
import { writePositionFile } from '../src/write/delete-writers.js'
import { parquetOf, parquetParts, readAs, sealedVector, vectorFile } from './support/damage.js'
import { times } from './support/files.js'

const codes = ['CORRUPT_DATA_FILE', 'UNSUPPORTED_FEATURE']
const COLUMNS = {
  id: 'long',
  ok: 'boolean',
  amount: 'decimal(20,2)',
  ts: 'timestamptz',
  note: 'string',
  key: 'uuid',
  l: { type: 'list', 'element-id': 11, 'element-required': false, element: 'double' },
  m: { type: 'map', 'key-id': 12, key: 'string', 'value-id': 13, 'value-required': false, value: 'int' },
  s: { type: 'struct', fields: [{ id: 14, name: 'd', required: true, type: 'date' }] },
}
const rowOf = (i) =>
  i % 4 === 3
    ? {}
    : {
        id: i % 5,
        ok: i % 2 === 0,
        amount: '9.99',
        ts: '2024-03-10T10:00:00Z',
        note: `é${i % 3}`,
        key: new Uint8Array(16),
        l: [0.5, null],
        m: { k: i % 2 },
        s: { d: '2024-03-10' },
      }
const WHERE = "id >= 0 AND amount > 1 AND note < 'ü' AND ts > '2000-01-01' AND s.d IS NOT NULL"

/** Larger files have dictionaries. */
async function parquetFiles() {
  const files = []
  for (const codec of ['uncompressed', 'zstd', 'snappy', 'gzip', 'lz4'])
    for (const count of [8, 260]) files.push(await parquetOf(COLUMNS, times(count, rowOf), codec))
  return [...files, ...times(3, () => files.slice(0, 2)).flat()]
}

/** The footer stays Thrift, but says other things. */
function withOtherFooter(random, { footer, join }) {
  for (;;) {
    const changed = mutateTree(random, footer, [3, 4, 5, 6, 7, 8, 12, 16])
    try {
      return join({ footer: changed })
    } catch {
      // Not every value can be encoded in every place.
    }
  }
}

const DAMAGE = {
  'its pages': (random, { pages, join }) => join({ pages: mutateBytes(random, pages, { resize: false }) }),
  "its footer's values": withOtherFooter,
  "its footer's bytes": (random, { pages, bytes }) =>
    Buffer.concat([pages, mutateBytes(random, bytes.subarray(pages.length), { resize: false })]),
}

for (const [part, damage] of Object.entries(DAMAGE)) {
  fuzz(
    `Parquet with damage to ${part} is read or refused, and harms no other`,
    { cases: 250, codes },
    async () => {
      const files = await parquetFiles()
      const expected = await files[0].read(files[0].bytes)
      return async (random) => {
        const file = random.pick(files)
        const bytes = damage(random, file)
        try {
          if (!random.oneIn(4)) await file.read(bytes, random.pick([undefined, WHERE]))
          else for await (const batch of await openPlainParquet(storageOf(bytes), '/f')) batch.numRows
        } finally {
          await expect(files[0].read(files[0].bytes)).resolves.toEqual(expected)
        }
      }
    },
  )
}

fuzz('a damaged position delete file is read or refused', { cases: 300, codes }, async () => {
  const target = {
    files: new StagedFiles(new LocalStorage({ durable: false })),
    folder: tempFolder(),
    newFileName: () => 'd',
    properties: { 'write.parquet.compression-codec': 'uncompressed' },
  }
  const lists = ['/a', '/b'].map((path) => [path, Int32Array.of(0, 5, 70_000)])
  const file = await writePositionFile(target, { spec: { fields: [] }, fields: [] }, [], lists)
  const parts = parquetParts(readFileSync(file.path))
  return async (random) => {
    const damaged = random.pick(Object.values(DAMAGE))(random, parts)
    const positions = [...(await readPositionDeletes(storageOf(damaged), file)).values()].flat()
    expect(positions.filter((position) => position !== (position & 0x7fffffff))).toEqual([])
  }
})

fuzz('a damaged Avro data file is read or refused', { cases: 1000, codes }, () => {
  const schema = record('row', {
    id: 'long',
    ok: 'boolean',
    amount: { type: 'bytes', logicalType: 'decimal', precision: 20, scale: 2 },
    ts: { type: 'long', logicalType: 'timestamp-micros' },
    note: ['null', 'string'],
    key: ['null', { type: 'fixed', name: 'key', size: 16 }],
    l: { type: 'array', items: ['null', 'double'], 'element-id': 11 },
    m: { type: 'map', values: 'int', 'key-id': 12, 'value-id': 13 },
    s: {
      type: 'record',
      name: 's',
      fields: [{ name: 'd', 'field-id': 14, type: { type: 'int', logicalType: 'date' } }],
    },
  })
  const row = [
    zigzag(1),
    [1],
    [2, 99],
    zigzag(1e15),
    [2, 2, 97],
    [0],
    [4, 0, 0, 0],
    [2, 2, 107, 2, 0],
    zigzag(19_000),
  ]
  const block = Buffer.concat([...row, ...row].map((bytes) => Buffer.from(bytes)))
  const file = dataFile('/f.avro', { format: 'avro', recordCount: 2 })
  return async (random) =>
    expect(
      await readAs(schemaOf(COLUMNS), file, mutateAvro(random, { schema, count: 2, block })),
    ).toHaveLength(2)
})

fuzz(
  'a damaged deletion vector is refused, or gives ascending positions',
  { cases: 2000, codes },
  async () => {
    const lists = [
      Int32Array.of(1, 5, 9, 70_000),
      Int32Array.from(times(400, (i) => i + (i >> 6) * 40_000)),
      Int32Array.from(times(5000, (i) => i * 2)),
    ]
    const blobs = await Promise.all(lists.map(encodeDeletionVector))
    const read = (blob, count) => readDeletionVector(storageOf(blob), vectorFile(blob, count))
    return async (random) => {
      const index = random.below(lists.length)
      const content = blobs[index].subarray(4, -4)
      const head = random.pick([40, content.length])
      const blob = sealedVector(
        Buffer.concat([mutateBytes(random, content.subarray(0, head)), content.subarray(head)]),
      )
      try {
        const positions = await read(blob, lists[index].length)
        expect(positions.findIndex((position, at) => position <= positions[at - 1])).toBe(-1)
      } finally {
        await expect(read(blobs[0], 4)).resolves.toEqual(Uint32Array.from(lists[0]))
      }
    }
  },
)
