/** From this length, one native copy beats a loop, although it has to make a view first. */
const LONG_BYTES = 96

/** Copies many short runs of bytes from one array to another, as text columns need. */
export class ByteCopier {
  readonly #source: Uint8Array
  readonly #target: Uint8Array
  readonly from: DataView
  readonly to: DataView

  constructor(source: Uint8Array, target: Uint8Array) {
    this.#source = source
    this.#target = target
    this.from = new DataView(source.buffer, source.byteOffset, source.byteLength)
    this.to = new DataView(target.buffer, target.byteOffset, target.byteLength)
  }

  copy(start: number, at: number, length: number): void {
    if (length >= LONG_BYTES) {
      this.#target.set(this.#source.subarray(start, start + length), at)
      return
    }
    const { from, to } = this
    let done = 0
    for (; done + 4 <= length; done += 4) to.setInt32(at + done, from.getInt32(start + done, true), true)
    for (; done < length; done++) to.setUint8(at + done, from.getUint8(start + done))
  }
}
