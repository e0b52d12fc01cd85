import type { Batch } from '../arrow/column.js'
import { concat, setRows, take } from '../arrow/kernels.js'
import { hashRows, RowIndex } from '../arrow/row-identity.js'

/** Rows that can be read again, in the same order. */
export type RowSource = () => AsyncIterable<Batch>

/**
 * Pairs off rows that are the same on both sides, such as those that a rewrite carried over. Gives, for
 * each side, a mask for each of its batches of the rows that are left. The left side is held in memory,
 * one of `passes` shares at a time.
 */
export async function unpairedRows(
  left: RowSource,
  right: RowSource,
  passes: number,
): Promise<[Uint8Array[], Uint8Array[]]> {
  const masks: [Uint8Array[], Uint8Array[]] = [[], []]
  async function* share(
    side: 0 | 1,
    pass: number,
  ): AsyncGenerator<{ rows: Int32Array; batch: Batch; mask: Uint8Array }> {
    let index = 0
    for await (const batch of [left, right][side]!()) {
      const mask = masks[side][index] ?? new Uint8Array(batch.length).fill(1)
      masks[side][index++] = mask
      const rows = setRows(
        passes > 1
          ? Uint8Array.from(hashRows(batch), (hash) => Number((hash >>> 8) % passes === pass))
          : mask,
      )
      yield { rows, mask, batch: passes > 1 ? take(batch, rows) : batch }
    }
  }

  for (let pass = 0; pass < passes; pass++) {
    const held = []
    for await (const piece of share(0, pass)) held.push(piece)
    const index = held.length > 0 ? new RowIndex(concat(held.map(({ batch }) => batch))) : undefined
    const firsts = index?.firsts ?? new Int32Array(0)
    const unpaired = new Int32Array(firsts.length)
    for (const first of firsts) unpaired[first]!++

    for await (const { rows, batch, mask } of share(1, pass)) {
      index?.find(batch).forEach((first, at) => {
        if (first < 0 || unpaired[first] === 0) return
        unpaired[first]!--
        mask[rows[at]!] = 0
      })
    }
    let at = 0
    for (const { rows, mask } of held)
      for (const row of rows) mask[row] = Number(unpaired[firsts[at++]!]!-- > 0)
  }
  return masks
}
