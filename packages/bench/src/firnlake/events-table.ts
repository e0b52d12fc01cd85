import type { Scan, ShortSchema } from 'firnlake'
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

/** Reads every row of the scan. */
export async function totalsOf(scan: Scan<unknown>): Promise<Totals> {
  const ids = new Set<bigint>()
  const totals = { rows: 0, idSum: 0, userIdSum: 0, centsSum: 0 }
  for await (const row of scan.rows()) {
    const { id, user_id, amount } = row as { id: bigint; user_id: number; amount: number }
    ids.add(id)
    totals.rows++
    totals.idSum += Number(id)
    totals.userIdSum += user_id
    totals.centsSum += Math.round(amount * 100)
  }
  return { ...totals, distinctIds: ids.size }
}
