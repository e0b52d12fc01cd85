import { type Batch, byteSize } from '../arrow/column.js'
import { concat, rowsWhere } from '../arrow/kernels.js'
import { commonPrefix } from '../arrow/row-identity.js'
import { allOf, type Pairing, type PairingRules, pairWith } from './pair-rows.js'

const FIRST_WINDOW = 1024
/** If windows of this many bytes share no row, the two sides are taken to have another order, or other rows. */
const MAX_WINDOW_BYTES = 16 * 1024 * 1024

/**
 * Walks two sides in step, as a text diff does, and yields the rows that it finds no equal for. A rewrite keeps the
 * order of its rows, so nearly all pair off here, without hashing or being held. Those yielded may still have equals.
 */
export async function* outOfStep(
  left: AsyncIterable<Batch>,
  right: AsyncIterable<Batch>,
  keysOf: PairingRules['keysOf'],
): AsyncGenerator<Pairing> {
  const [ours, theirs] = [new Cursor(left), new Cursor(right)]
  try {
    for (let window = FIRST_WINDOW; ; ) {
      const [a, b] = [await ours.peek(window), await theirs.peek(window)]
      if (!a || !b) break
      const run = commonPrefix(keysOf(a), keysOf(b))
      let ends = [run, run]
      if (run === 0) {
        const sides = [a, b].map((batch) => batch.slice(0, Math.min(window, batch.length)))
        const masks = await pairedRows(sides[0]!, sides[1]!, keysOf)
        ends = masks.map((mask) => mask.lastIndexOf(1) + 1)
        if (ends[0] === 0) {
          if (Math.max(a.length, b.length) < window || Math.max(...sides.map(byteSize)) > MAX_WINDOW_BYTES)
            break
          window *= 4
          continue
        }
        const [skipped, others] = masks.map((mask, side) => rowsWhere(ends[side]!, (row) => mask[row] === 0))
        if (skipped!.length > 0) yield { left: { batch: a, rows: skipped! } }
        if (others!.length > 0) yield { right: { batch: b, rows: others! } }
      }
      ours.skip(ends[0]!)
      theirs.skip(ends[1]!)
      window = FIRST_WINDOW
    }
    for await (const batch of ours.rest()) yield { left: allOf(batch) }
    for await (const batch of theirs.rest()) yield { right: allOf(batch) }
  } finally {
    await Promise.all([ours.close(), theirs.close()])
  }
}

/** For each of two batches, a byte for each row that is 1 if it has a partner. */
async function pairedRows(a: Batch, b: Batch, keysOf: PairingRules['keysOf']): Promise<Uint8Array[]> {
  const masks = [new Uint8Array(a.length), new Uint8Array(b.length)]
  for await (const { left, right } of pairWith([a], [b], { keysOf }))
    for (const [side, { rows }] of left && right ? [left, right].entries() : [])
      for (const row of rows) masks[side]![row] = 1
  return masks
}

/** The rows of a stream that have not been passed yet. */
class Cursor {
  readonly #source: AsyncIterator<Batch>
  #held: Batch | undefined

  constructor(batches: AsyncIterable<Batch>) {
    this.#source = batches[Symbol.asyncIterator]()
  }

  /** At least so many of the next rows, if that many are left. */
  async peek(rows: number): Promise<Batch | undefined> {
    const parts = this.#held ? [this.#held] : []
    let [count, bytes] = [this.#held?.length ?? 0, this.#held ? byteSize(this.#held) : 0]
    while (count < rows && bytes <= MAX_WINDOW_BYTES) {
      const { done, value } = await this.#source.next()
      if (done) break
      parts.push(value)
      count += value.length
      bytes += byteSize(value)
    }
    this.#held = parts.length > 1 ? concat(parts) : parts[0]
    return this.#held
  }

  skip(rows: number): void {
    const left = this.#held!.length - rows
    this.#held = left > 0 ? this.#held!.slice(rows, left) : undefined
  }

  async *rest(): AsyncGenerator<Batch> {
    for (let batch = await this.peek(1); batch; batch = await this.peek(1)) {
      this.skip(batch.length)
      yield batch
    }
  }

  async close(): Promise<void> {
    await this.#source.return?.()
  }
}
