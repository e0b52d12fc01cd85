import { totalLength } from '../bytes.js'
import { type JsonObject, stringifyJson } from '../json.js'

const MAX_CHUNKS = 8

/** The inside of a JSON array, held as bytes so that adding to it never parses what is there. */
export class EncodedList {
  static readonly EMPTY: EncodedList = new EncodedList([])

  readonly chunks: readonly Uint8Array[]
  readonly byteLength: number

  constructor(chunks: readonly Uint8Array[]) {
    this.chunks = chunks
    this.byteLength = totalLength(chunks)
  }

  append(items: readonly JsonObject[]): EncodedList {
    if (items.length === 0) return this
    const added = Buffer.from((this.byteLength > 0 ? ',' : '') + items.map(stringifyJson).join(','))
    const chunks = [...this.chunks, added]
    return new EncodedList(chunks.length > MAX_CHUNKS ? [Buffer.concat(chunks)] : chunks)
  }
}
