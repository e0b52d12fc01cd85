/** Reads Avro's binary encoding in place. Past the end it finds zeros, so callers check `at` afterwards. */
export class ByteCursor {
  readonly bytes: Buffer
  at: number

  constructor(bytes: Buffer, at = 0) {
    this.bytes = bytes
    this.at = at
  }

  /** An int or a long. NaN if a `number` cannot hold it. */
  number(): number {
    const first = this.bytes[this.at++] ?? 0
    if (first < 0x80) return (first >>> 1) ^ -(first & 1)
    let magnitude = (first & 0x7f) >>> 1
    for (let scale = 64, byte = first; byte >= 0x80; scale *= 128) {
      byte = this.bytes[this.at++] ?? 0
      magnitude += (byte & 0x7f) * scale
    }
    const value = first & 1 ? -magnitude - 1 : magnitude
    // Arithmetic leaves a double, which would take memory of its own in every object that holds it.
    return (value | 0) === value ? value | 0 : Number.isSafeInteger(value) ? value : Number.NaN
  }

  skipNumbers(count: number): void {
    const { bytes } = this
    let { at } = this
    for (let left = count; left > 0; ) left -= 1 - (bytes[at++]! >> 7)
    this.at = at
  }

  /** Passes over a string or bytes, and gives where its content starts. */
  skipBytes(): number {
    const length = this.number()
    const start = this.at
    if (!(length >= 0 && length <= this.bytes.length - start)) throw new Error('it ends inside a record')
    this.at = start + length
    return start
  }

  string(): string {
    return this.bytes.toString(undefined, this.skipBytes(), this.at)
  }

  /** The number of items in a list's next run, or 0 at its end. */
  runLength(): number {
    const signed = this.number()
    if (signed < 0) this.skipNumbers(1)
    const count = Math.abs(signed)
    if (count <= this.bytes.length - this.at) return count
    throw new Error('it ends inside a list or map')
  }
}
