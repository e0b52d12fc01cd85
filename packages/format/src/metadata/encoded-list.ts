import { crc32 } from 'node:zlib'
import { type JsonObject, stringifyJson } from '@firnlake/model/json'

/** The inside of a JSON array, held as bytes so that an append never parses or encodes the items before it. */
export class EncodedList {
  static readonly EMPTY: EncodedList = new EncodedList([], 0, 0)

  readonly chunks: readonly Uint8Array[]
  readonly byteLength: number
  /** The CRC-32 of the bytes. */
  readonly checksum: number

  constructor(chunks: readonly Uint8Array[], byteLength: number, checksum: number) {
    this.chunks = chunks
    this.byteLength = byteLength
    this.checksum = checksum
  }

  append(items: readonly JsonObject[]): EncodedList {
    if (items.length === 0) return this
    return this.followedBy(Buffer.from((this.byteLength > 0 ? ',' : '') + items.map(stringifyJson).join(',')))
  }

  /** This list with encoded items added. The bytes include their leading comma. */
  followedBy(bytes: Uint8Array): EncodedList {
    if (bytes.length === 0) return this
    // Each chunk stays larger than all after it, so they are few, and a byte is copied only as the list doubles.
    const chunks = [...this.chunks]
    const joined = [bytes]
    for (let length = bytes.length; chunks.length > 0 && chunks.at(-1)!.length <= 2 * length; ) {
      joined.unshift(chunks.pop()!)
      length += joined[0]!.length
    }
    chunks.push(joined.length > 1 ? Buffer.concat(joined) : bytes)
    return new EncodedList(chunks, this.byteLength + bytes.length, crc32(bytes, this.checksum))
  }
}
