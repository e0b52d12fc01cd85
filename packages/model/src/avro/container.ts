import { promisify } from 'node:util'
import { deflateRaw } from 'node:zlib'
import avro from 'avsc'
import { asBuffer, startsWithBytes, totalLength } from '../bytes.js'
import { blockDecompressor, decompressOnPool } from './block-codecs.js'
import { boundedType } from './bounded-types.js'
import { ByteWriter } from './byte-writer.js'
import { isSealed, requireSealedContent, SYNC_BYTES, sealMarkers } from './sync-marker.js'

// The framing is done here because avsc's own would drop the field ids from the header's schema.
const MAGIC = Buffer.from('Obj\x01', 'latin1')
const BLOCK_BYTES = 1 << 20
// Below this, compressing costs a commit more time than writing the bytes does.
const COMPRESS_FROM_BYTES = 64 * 1024
/** Enough for the rest of most headers, so that a small file is made in one buffer. */
const HEADER_ROOM_BYTES = 2048

const LONG = avro.Type.forSchema('long')
const HEADER = boundedType({ type: 'map', values: 'bytes' })

type OnBytes = (record: Uint8Array, block: Uint8Array) => void

/** Some records, one after another. */
export interface AvroBlock {
  readonly count: number
  readonly bytes: Buffer
}

/** An Avro file whose header has been read. */
export interface AvroFile {
  /** The writer's schema, as JSON text. */
  readonly schema: string
  metadata(key: string): string | undefined
  /** Decodes the records with a type of the writer's layout, showing `onBytes` each one's encoding and block. Any damage throws. */
  records<Record>(type: avro.Type, onBytes?: OnBytes): Generator<Record>
  /** The blocks, for a caller that decodes them itself. Large ones are decompressed off the thread. */
  blocks(): AsyncGenerator<AvroBlock>
}

/** Reads the header of a file: https://avro.apache.org/docs/1.12.0/specification/#object-container-files */
export async function openAvroFile(source: Uint8Array, file: string): Promise<AvroFile> {
  const bytes = asBuffer(source)
  if (!startsWithBytes(bytes, MAGIC)) throw new Error('it is not an Avro file')
  const [header, headerEnd] = decodeAt<Record<string, Buffer | undefined>>(HEADER, bytes, MAGIC.length)
  const sync = bytes.subarray(headerEnd, headerEnd + SYNC_BYTES)
  if (sync.length < SYNC_BYTES) throw new Error('it ends inside its header')
  if (isSealed(sync))
    requireSealedContent(bytes, [headerEnd, ...Array.from(storedBlocks(), ({ end }) => end)])
  const codec = String(header['avro.codec'] ?? 'null')
  const decompress = await blockDecompressor(codec, file, storedBlocks())

  function* storedBlocks(): Generator<AvroBlock & { readonly end: number }> {
    for (let position = headerEnd + SYNC_BYTES; position < bytes.length; ) {
      const [count, sizeAt] = decodeAt<number>(LONG, bytes, position)
      const [size, start] = decodeAt<number>(LONG, bytes, sizeAt)
      position = start + size + SYNC_BYTES
      if (size < 0 || !bytes.subarray(start + size, position).equals(sync))
        throw new Error('a block is cut short')
      yield { count, bytes: bytes.subarray(start, start + size), end: start + size }
    }
  }

  async function* blocks(): AsyncGenerator<AvroBlock> {
    for (const stored of storedBlocks()) {
      const pooled = await decompressOnPool(codec, stored.bytes)
      yield { count: stored.count, bytes: pooled ?? decompress(stored.bytes) }
    }
  }

  function* records<Record>(type: avro.Type, onBytes?: OnBytes): Generator<Record> {
    for (const { count, bytes: stored } of storedBlocks()) {
      const block = decompress(stored)
      let offset = 0
      for (let index = 0; index < count; index++) {
        const [record, end] = decodeAt<Record>(type, block, offset)
        // A count in a few bytes could claim billions of empty records.
        if (end === offset) throw new Error('its records take no bytes')
        onBytes?.(block.subarray(offset, end), block)
        offset = end
        yield record
      }
      if (offset !== block.length) throw new Error('a block does not match its record count')
    }
  }
  return {
    schema: String(header['avro.schema']),
    metadata: (key) => header[key]?.toString(),
    records,
    blocks,
  }
}

/** The value at a position, and where it ends. */
export function decodeAt<Value>(type: avro.Type, bytes: Buffer, position: number): [Value, number] {
  const { value, offset } = type.decode(bytes, position)
  if (offset < 0) throw new Error('it ends inside a record')
  return [value, offset]
}

/** What `encodeAvroFile` writes. */
interface AvroContent {
  readonly schema: string
  readonly metadata: Readonly<Record<string, string>>
  /** Each record, already encoded. */
  readonly records: readonly Uint8Array[]
  /** 16 random bytes, from which the marker between the blocks is made. */
  readonly sync: Uint8Array
}

/** The bytes of an Avro object container file. */
export async function encodeAvroFile({ schema, metadata, records, sync }: AvroContent): Promise<Buffer> {
  const size = totalLength(records)
  const compress = size >= COMPRESS_FROM_BYTES
  const header = Object.entries({
    ...metadata,
    'avro.schema': schema,
    'avro.codec': compress ? 'deflate' : 'null',
  })
  const out = new ByteWriter(schema.length + (compress ? 0 : size) + HEADER_ROOM_BYTES)
  out.encoded(MAGIC)
  out.number(header.length)
  for (const [key, text] of header) {
    out.string(key)
    out.string(text)
  }
  out.number(0)
  const markers = [out.length]
  out.encoded(sync)

  for (let start = 0, end = 0; start < records.length; start = end) {
    let length = 0
    while (end < records.length && length < BLOCK_BYTES) length += records[end++]!.length
    const block = records.slice(start, end)
    out.number(block.length)
    if (compress)
      out.bytes(await promisify(deflateRaw)(Buffer.concat(block), { level: 1, chunkSize: BLOCK_BYTES / 2 }))
    else {
      out.number(length)
      for (const record of block) out.encoded(record)
    }
    markers.push(out.length)
    out.encoded(sync)
  }
  const bytes = out.take()
  sealMarkers(bytes, markers)
  return bytes
}
