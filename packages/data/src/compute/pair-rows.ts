import { type Batch, byteSize } from '../arrow/column.js'
import { concat, rowsWhere, take } from '../arrow/kernels.js'
import { hashRows, RowIndex } from '../arrow/row-identity.js'

// A Grace hash join in which a row has at most one partner: https://en.wikipedia.org/wiki/Hash_join#Grace_hash_join

const HELD_BYTES = 64 * 1024 * 1024
const SHARE_BITS = 6
/** Rows that are still too many after this many splits mostly have one key, which no split parts. */
const MAX_SPLITS = 2
/** What the index takes for each row, which can outweigh a narrow one. */
const INDEX_BYTES = 32

/** Some rows of a batch. */
export interface Selection {
  readonly batch: Batch
  readonly rows: Int32Array
}

/** Rows of both sides that are partners, in the same order, or rows of one side that have none. */
export interface Pairing {
  readonly left?: Selection
  readonly right?: Selection
}

/** How to pair rows. */
export interface PairingRules {
  /** The columns that partners agree in. A null agrees with a null. */
  keysOf(batch: Batch): Batch
  /** Takes a batch out of memory, and returns the function that gives it back, once. */
  spill(batch: Batch): Promise<SpilledBatch>
  readonly heldBytes?: number
}

/** Gives a spilled batch back. */
export type SpilledBatch = () => Promise<Batch>

/** Yields each row of both sides once. Rows with the same key pair off in their order. Only the left side is held. */
export async function* pairRows(
  left: AsyncIterable<Batch>,
  right: AsyncIterable<Batch>,
  rules: PairingRules,
  splits = 0,
): AsyncGenerator<Pairing> {
  const chunks = inChunks(left, rules)
  try {
    let others = right
    for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
      const { batch, isLast } = next.value
      if (isLast) return yield* pairWith(batch, others, rules)
      if (splits < MAX_SPLITS) {
        const [lefts, rights]: [SpilledBatch[][], SpilledBatch[][]] = [[], []]
        await split(batch, lefts, rules, splits)
        for await (const more of chunks) await split(more.batch, lefts, rules, splits)
        for await (const more of inChunks(right, rules)) await split(more.batch, rights, rules, splits)
        for (let share = 0; share < 2 ** SHARE_BITS; share++)
          yield* pairRows(unspill(lefts[share]), unspill(rights[share]), rules, splits + 1)
        return
      }
      const waiting: SpilledBatch[] = []
      for await (const pairing of pairWith(batch, others, rules)) {
        if (pairing.left) yield pairing
        else waiting.push(await rules.spill(selected(pairing.right!)))
      }
      others = unspill(waiting)
    }
    for await (const batch of others) yield { right: { batch, rows: rowsWhere(batch.length, () => true) } }
  } finally {
    await chunks.return(undefined)
  }
}

/** The rows of a selection, as a batch. */
export function selected({ batch, rows }: Selection): Batch {
  return take(batch, rows)
}

async function* pairWith(
  held: Batch,
  others: AsyncIterable<Batch>,
  { keysOf }: PairingRules,
): AsyncGenerator<Pairing> {
  const index = new RowIndex(keysOf(held))
  // The unpaired rows of each key form a list, whose head is kept at the key's first row.
  const [heads, nexts] = [new Int32Array(held.length).fill(-1), new Int32Array(held.length)]
  for (let row = held.length - 1; row >= 0; row--) {
    nexts[row] = heads[index.firsts[row]!]!
    heads[index.firsts[row]!] = row
  }
  const isPaired = new Uint8Array(held.length)
  for await (const batch of others) {
    const partners = index.find(keysOf(batch))
    for (let row = 0; row < batch.length; row++) {
      const first = partners[row]!
      const partner = first < 0 ? -1 : heads[first]!
      partners[row] = partner
      if (partner < 0) continue
      heads[first] = nexts[partner]!
      isPaired[partner] = 1
    }
    const paired = rowsWhere(batch.length, (row) => partners[row]! >= 0)
    if (paired.length > 0)
      yield {
        left: { batch: held, rows: paired.map((row) => partners[row]!) },
        right: { batch, rows: paired },
      }
    if (paired.length < batch.length)
      yield { right: { batch, rows: rowsWhere(batch.length, (row) => partners[row]! < 0) } }
  }
  const unpaired = rowsWhere(held.length, (row) => isPaired[row] === 0)
  if (unpaired.length > 0) yield { left: { batch: held, rows: unpaired } }
}

/** The rows in batches of about as many bytes as may be held. */
async function* inChunks(
  batches: AsyncIterable<Batch>,
  { heldBytes = HELD_BYTES }: PairingRules,
): AsyncGenerator<{ readonly batch: Batch; readonly isLast: boolean }> {
  const held: Batch[] = []
  let bytes = 0
  for await (const batch of batches) {
    if (bytes >= heldBytes) {
      yield { batch: concat(held.splice(0)), isLast: false }
      bytes = 0
    }
    held.push(batch)
    bytes += byteSize(batch) + INDEX_BYTES * batch.length
  }
  if (held.length > 0) yield { batch: concat(held.splice(0)), isLast: true }
}

/** Spills each row to the share that some bits of its key's hash choose. Each level of splitting takes other bits. */
async function split(
  batch: Batch,
  shares: SpilledBatch[][],
  rules: PairingRules,
  level: number,
): Promise<void> {
  const members = Array.from({ length: 2 ** SHARE_BITS }, (): number[] => [])
  const hashes = hashRows(rules.keysOf(batch))
  for (let row = 0; row < batch.length; row++)
    members[(hashes[row]! << (SHARE_BITS * level)) >>> (32 - SHARE_BITS)]!.push(row)
  for (const [share, rows] of members.entries()) {
    shares[share] ??= []
    if (rows.length > 0) shares[share].push(await rules.spill(take(batch, Int32Array.from(rows))))
  }
}

async function* unspill(batches: readonly SpilledBatch[] = []): AsyncGenerator<Batch> {
  for (const load of batches) yield await load()
}
