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
  const { heldBytes = HELD_BYTES } = rules
  const held: Batch[] = []
  let [others, bytes] = [right, 0]
  let shares: Shares | undefined
  for await (const batch of left) {
    if (!shares && bytes >= heldBytes) {
      if (splits < MAX_SPLITS) shares = new Shares(rules, splits)
      else {
        const waiting: SpilledBatch[] = []
        for await (const pairing of pairWith(held.splice(0), others, rules)) {
          if (pairing.left) yield pairing
          else waiting.push(await rules.spill(selected(pairing.right!)))
        }
        others = unspill(waiting)
        bytes = 0
      }
    }
    held.push(batch)
    bytes += byteSize(batch) + INDEX_BYTES * batch.length
    if (shares) for (const each of held.splice(0)) await shares.add(each)
  }
  if (!shares) return yield* pairWith(held.splice(0), others, rules)

  const lefts = await shares.finish()
  shares = new Shares(rules, splits)
  for await (const batch of right) await shares.add(batch)
  for (const [share, rights] of (await shares.finish()).entries())
    yield* pairRows(unspill(lefts[share]!), unspill(rights), rules, splits + 1)
}

/** Every row of a batch. */
export function allOf(batch: Batch): Selection {
  return { batch, rows: rowsWhere(batch.length, () => true) }
}

/** The rows of a selection, as a batch. */
export function selected({ batch, rows }: Selection): Batch {
  return take(batch, rows)
}

/** As `pairRows`, for a left side that fits in memory. It empties `batches`, so that they can be freed. */
export async function* pairWith(
  batches: Batch[],
  others: AsyncIterable<Batch> | Iterable<Batch>,
  { keysOf }: Pick<PairingRules, 'keysOf'>,
): AsyncGenerator<Pairing> {
  if (batches.length === 0) {
    for await (const batch of others) yield { right: allOf(batch) }
    return
  }
  const held = concat(batches.splice(0))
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

/** Spills each row to the share that some bits of its key's hash choose. Each level of splitting takes other bits. */
class Shares {
  readonly #rules: PairingRules
  readonly #level: number
  readonly #held = Array.from({ length: 2 ** SHARE_BITS }, (): Batch[] => [])
  readonly #spilled = this.#held.map((): SpilledBatch[] => [])
  #bytes = 0

  constructor(rules: PairingRules, level: number) {
    this.#rules = rules
    this.#level = level
  }

  async add(batch: Batch): Promise<void> {
    const shift = SHARE_BITS * this.#level
    const shares = hashRows(this.#rules.keysOf(batch)).map((hash) => (hash << shift) >>> (32 - SHARE_BITS))
    const { order, ends } = countingSort(shares, this.#held.length)
    const sorted = take(batch, order)
    for (const [share, end] of ends.entries()) {
      const start = ends[share - 1] ?? 0
      if (end > start) this.#held[share]!.push(sorted.slice(start, end - start))
    }
    this.#bytes += byteSize(batch)
    if (this.#bytes >= (this.#rules.heldBytes ?? HELD_BYTES)) await this.finish()
  }

  /** Spills what is held, and gives all of each share. */
  async finish(): Promise<readonly SpilledBatch[][]> {
    for (const [share, held] of this.#held.entries())
      if (held.length > 0) this.#spilled[share]!.push(await this.#rules.spill(concat(held.splice(0))))
    this.#bytes = 0
    return this.#spilled
  }
}

/** The rows in the order of their small numbers, and where each number's rows end. */
function countingSort(numbers: Int32Array, limit: number): { order: Int32Array; ends: Int32Array } {
  const [order, ends] = [new Int32Array(numbers.length), new Int32Array(limit + 1)]
  for (let row = 0; row < numbers.length; row++) ends[numbers[row]! + 1]!++
  for (let number = 1; number < limit; number++) ends[number]! += ends[number - 1]!
  for (let row = 0; row < numbers.length; row++) order[ends[numbers[row]!]!++] = row
  return { order, ends: ends.subarray(0, limit) }
}

async function* unspill(batches: readonly SpilledBatch[]): AsyncGenerator<Batch> {
  for (const load of batches) yield await load()
}
