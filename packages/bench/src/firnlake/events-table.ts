import type { RecordBatch } from 'apache-arrow'
import type { ShortSchema } from 'firnlake'
import type { Totals } from '../operations.js'

export const TABLE_NAME = 'bench.events'

export const SCHEMA = {
  id: 'long',
  ts: 'timestamptz',
  user_id: 'int',
  amount: 'double',
  country: 'string',
  note: 'string',
} as const satisfies ShortSchema

// One bit for each id, since a Set would outweigh what the memory workload measures.
const MOST_IDS = 2 ** 25

/** Adds up every row, and keeps none. */
export async function totalsOf(batches: Iterable<RecordBatch> | AsyncIterable<RecordBatch>): Promise<Totals> {
  const seen = new Uint8Array(MOST_IDS / 8)
  const totals = { rows: 0, distinctIds: 0, idSum: 0, userIdSum: 0, centsSum: 0 }
  for await (const batch of batches) {
    const ids: BigInt64Array = batch.getChild('id')!.toArray()
    const userIds: Int32Array = batch.getChild('user_id')!.toArray()
    const amounts: Float64Array = batch.getChild('amount')!.toArray()
    for (let row = 0; row < batch.numRows; row++) {
      const id = Number(ids[row])
      const bit = 1 << (id & 7)
      if ((seen[id >>> 3]! & bit) === 0) totals.distinctIds++
      seen[id >>> 3]! |= bit
      totals.idSum += id
      totals.userIdSum += userIds[row]!
      totals.centsSum += Math.round(amounts[row]! * 100)
    }
    totals.rows += batch.numRows
  }
  return totals
}
