const MAX_CHUNK_BYTES = 256 * 1024

/** Writes one record after another into shared chunks: https://avro.apache.org/docs/1.12.0/specification/#binary-encoding */
export class ByteWriter {
  #bytes: Buffer
  #start = 0
  #length = 0

  constructor(expectedBytes = 1024) {
    this.#bytes = Buffer.allocUnsafe(expectedBytes)
  }

  /** How many bytes `take` would give. */
  get length(): number {
    return this.#length - this.#start
  }

  /** An int or a long. */
  number(value: number): void {
    if (!Number.isSafeInteger(value)) throw new TypeError(`${value} is not a whole number that Avro can hold`)
    const bytes = this.#reserve(8)
    // The sign is the lowest bit. Doubling the value first would round a large one.
    const magnitude = value < 0 ? -value - 1 : value
    let byte = ((magnitude % 64) << 1) | Number(value < 0)
    for (let rest = Math.floor(magnitude / 64); rest > 0; rest = Math.floor(rest / 128)) {
      bytes[this.#length++] = byte | 0x80
      byte = rest % 128
    }
    bytes[this.#length++] = byte
  }

  bigint(value: bigint): void {
    if (BigInt.asIntN(64, value) !== value) throw new RangeError(`${value} does not fit in 64 bits`)
    const bytes = this.#reserve(10)
    let rest = (value << 1n) ^ (value >> 63n)
    for (; rest > 127n; rest >>= 7n) bytes[this.#length++] = Number(rest & 127n) | 0x80
    bytes[this.#length++] = Number(rest)
  }

  string(value: string): void {
    const length = Buffer.byteLength(value)
    this.number(length)
    this.#reserve(length).write(value, this.#length, length)
    this.#length += length
  }

  bytes(value: Uint8Array): void {
    this.number(value.length)
    this.encoded(value)
  }

  /** Something that is in Avro's encoding already. */
  encoded(value: Uint8Array): void {
    this.#reserve(value.length).set(value, this.#length)
    this.#length += value.length
  }

  /** A union of null and one other type, in that order. Says whether the caller has a value to write next. */
  isPresent<Value>(value: Value | undefined): value is Value {
    this.number(value === undefined ? 0 : 1)
    return value !== undefined
  }

  /** What has been written since the last call. */
  take(): Buffer {
    const record = this.#bytes.subarray(this.#start, this.#length)
    this.#start = this.#length
    return record
  }

  #reserve(more: number): Buffer {
    if (this.#length + more > this.#bytes.length) {
      const begun = this.take()
      const least = 2 * (begun.length + more)
      this.#bytes = Buffer.allocUnsafe(Math.max(least, Math.min(4 * this.#bytes.length, MAX_CHUNK_BYTES)))
      this.#start = 0
      this.#length = begun.copy(this.#bytes)
    }
    return this.#bytes
  }
}
