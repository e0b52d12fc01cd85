import { crc32, deflateRawSync } from 'node:zlib'
import avro from 'avsc'
import { parseJson, stringifyJson } from '../../src/internal.js'
import { mutateBytes, mutateTree, zigzag } from './fuzz.js'

const SYNC = Buffer.alloc(16, 7)
const HEADER = avro.Type.forSchema({ type: 'map', values: 'bytes' })

const littleEndian = (value, width) => Buffer.from(Array.from({ length: width }, (_, i) => value / 256 ** i))

/** One Zstandard block. Its kind is 0 for plain bytes, 1 for a run and 2 for compressed ones. */
export const zstdBlock = (kind, size, bytes, isLast = true) =>
  Buffer.concat([littleEndian(size * 8 + kind * 2 + Number(isLast), 3), Buffer.from(bytes)])

/** A Zstandard frame that states either its content's size or its window's. */
export function zstdFrame({ size, windowLog = 17 }, blocks) {
  const header = size === undefined ? [0, (windowLog - 10) << 3] : [0xa0, ...littleEndian(size, 4)]
  return Buffer.concat([Buffer.of(0x28, 0xb5, 0x2f, 0xfd, ...header), ...blocks])
}

/** A Snappy block as Avro frames it, from its elements. */
export function snappyBlock(size, elements, checksum = 0) {
  const length = size % 2 === 0 ? zigzag(size / 2) : zigzag(-(size + 1) / 2)
  return Buffer.concat([length, ...elements, littleEndian(checksum, 4).reverse()])
}

/** Each codec's simplest encoding of a block. */
export const CODECS = {
  null: (plain) => plain,
  deflate: deflateRawSync,
  snappy: (plain) =>
    snappyBlock(plain.length, [Buffer.of(63 << 2), littleEndian(plain.length - 1, 4), plain], crc32(plain)),
  zstandard: (plain) => zstdFrame({}, [zstdBlock(0, plain.length, plain)]),
}

/** An Avro file of one block, which is given as the codec has encoded it. */
export function avroFile({ schema, count = 1, block, codec = 'null' }) {
  const header = {
    'avro.schema': Buffer.from(stringifyJson(schema ?? null)),
    'avro.codec': Buffer.from(codec),
  }
  const framed = [zigzag(count), zigzag(block.length), Buffer.from(block), SYNC]
  return Buffer.concat([Buffer.from('Obj\x01'), HEADER.toBuffer(header), SYNC, ...framed])
}

/** The parts of an uncompressed file of one block. */
export function avroParts(bytes) {
  const { value, offset } = HEADER.decode(bytes, 4)
  const count = avro.Type.forSchema('long').decode(bytes, offset + SYNC.length)
  const block = avro.Type.forSchema('bytes').decode(bytes, count.offset).value
  return { schema: parseJson(String(value['avro.schema'])), count: count.value, block }
}

/** A record type whose fields are numbered from 1. */
export const record = (name, types) => ({
  type: 'record',
  name,
  fields: Object.entries(types).map(([field, type], i) => ({ name: field, type, 'field-id': i + 1 })),
})

const TYPES = [
  ...['null', 'boolean', 'int', 'long', 'double', 'bytes', 'string', 't0', 'r2', 'row', 'manifest_entry'],
  ...['decimal', 'uuid', 'date', 'timestamp-millis', 'map'],
  ['null', 'long', 'string'],
  { type: 'array', items: 'null' },
  { type: 'map', values: 'long' },
  { type: 'fixed', name: 'f', size: 0 },
  { type: 'enum', name: 'e', symbols: ['A'] },
  record('empty', {}),
]

/** The file with damage to its schema, its records, its compressed block or its framing. */
export function mutateAvro(random, { schema, count, block }) {
  const codec = random.pick(Object.keys(CODECS))
  const file = (changes) => avroFile({ schema, count, codec, block: CODECS[codec](block), ...changes })
  return random.pick([
    () => file({ schema: mutateTree(random, schema, TYPES) }),
    () => file({ block: CODECS[codec](mutateBytes(random, block)) }),
    () => file({ block: CODECS[codec](mutateBytes(random, block, { resize: false })) }),
    () => file({ block: mutateBytes(random, CODECS[codec](block)) }),
    () => mutateBytes(random, file({})),
  ])()
}
