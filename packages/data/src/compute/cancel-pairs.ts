import { type Batch, byteSize } from '../arrow/column.js'
import { concat, rowsWhere, take } from '../arrow/kernels.js'
import { hashRows, RowIndex } from '../arrow/row-identity.js'

/** Rows that can be read again, in the same order. */
export type RowSource = () => AsyncIterable<Batch>

/** A file's size says little about its rows': a file of one megabyte can hold gigabytes of repeated text. */
const MAX_HELD_BYTES = 512 * 1024 * 1024

/** Rows taken from one input batch, with their positions in that batch and the whole batch's mask. */
interface Piece {
  readonly batch: Batch
  readonly rows: Int32Array
  readonly mask: Uint8Array
}

/**
 * Pairs off rows that are the same on both sides, such as those that a rewrite carried over. Gives, for
 * each side, a mask for each of its batches of the rows that are left. The left side is held in memory,
 * split by hash into `passes` shares. A share larger than `maxHeldBytes` is itself held in parts.
 */
export async function unpairedRows(
  left: RowSource,
  right: RowSource,
  passes: number,
  maxHeldBytes: number = MAX_HELD_BYTES,
): Promise<[Uint8Array[], Uint8Array[]]> {
  const masks: [Uint8Array[], Uint8Array[]] = [[], []]
  async function* share(side: 0 | 1, pass: number): AsyncGenerator<Piece> {
    let index = 0
    for await (const batch of [left, right][side]!()) {
      const mask = masks[side][index] ?? new Uint8Array(batch.length).fill(1)
      masks[side][index++] = mask
      const hashes = passes > 1 ? hashRows(batch) : undefined
      const rows = rowsWhere(
        batch.length,
        (row) => mask[row] === 1 && (!hashes || (hashes[row]! >>> 8) % passes === pass),
      )
      yield { rows, mask, batch: rows.length < batch.length ? take(batch, rows) : batch }
    }
  }

  for (let pass = 0; pass < passes; pass++) {
    const held: Piece[] = []
    let heldBytes = 0
    for await (const piece of share(0, pass)) {
      if (heldBytes >= maxHeldBytes) {
        await pairOff(held.splice(0), share(1, pass))
        heldBytes = 0
      }
      held.push(piece)
      heldBytes += byteSize(piece.batch)
    }
    await pairOff(held, share(1, pass))
  }
  return masks
}

/** Clears the masks of both rows of each pair. */
async function pairOff(held: readonly Piece[], others: AsyncIterable<Piece>): Promise<void> {
  const index = held.length > 0 ? new RowIndex(concat(held.map(({ batch }) => batch))) : undefined
  const firsts = index?.firsts ?? new Int32Array(0)
  const unpaired = new Int32Array(firsts.length)
  for (const first of firsts) unpaired[first]!++

  for await (const { rows, batch, mask } of others) {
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
