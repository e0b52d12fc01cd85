import { newUuid, type Runtime } from '@firnlake/model/runtime'
import { DiskFull } from '@firnlake/model/storage/disk-errors'
import { changeUnknown } from '../../api/errors.js'
import { NotCommitted, type SqlDatabase, type SqlTransaction, type SqlWriteOptions } from './database.js'

const RECEIPTS_KEPT = 10_000n
const PRUNE_EVERY = 100n
const SETTLE_ATTEMPTS = 4

/** How a transaction ended when it did not simply throw. */
type WriteOutcome<Result> =
  | { readonly kind: 'committed'; readonly result: Result }
  /** Its commit failed, and it is now certain never to take effect. */
  | { readonly kind: 'fenced'; readonly cause: unknown }
  | { readonly kind: 'unknown'; readonly cause: unknown }

/**
 * Runs a transaction that also inserts a receipt, a row with a unique token, so that an error from its COMMIT can be
 * settled. If the receipt is there, the transaction committed. If not, we insert the token ourselves, after which it
 * never can commit. Any error that this function throws means that the transaction did not commit.
 */
export async function writeWithReceipt<Result>(
  { database, runtime }: { readonly database: SqlDatabase; readonly runtime: Runtime },
  token: string,
  work: (sql: SqlTransaction) => Promise<Result>,
  options?: SqlWriteOptions,
): Promise<WriteOutcome<Result>> {
  let sent: { result: Result; position: bigint } | undefined
  try {
    await database.write(async (sql) => {
      sent = undefined
      const result = await work(sql)
      sent = { result, position: await addReceipt(sql, token, true) }
    }, options)
    return { kind: 'committed', result: sent!.result }
  } catch (cause) {
    if (!sent || cause instanceof NotCommitted || cause instanceof DiskFull) throw cause
    const { result, position } = sent
    for (let attempt = 0; attempt < SETTLE_ATTEMPTS; attempt++) {
      // Taking the same locks waits for the transaction in doubt, should the server still be running it.
      const settled = await database
        .write((sql) => settle(sql, token, position), { tables: options?.tables })
        .catch(() => undefined)
      if (settled) return settled === 'committed' ? { kind: settled, result } : { kind: settled, cause }
      await runtime.sleep(25 * 2 ** attempt)
    }
    return { kind: 'unknown', cause }
  }
}

/** Like `writeWithReceipt`, for a change that is not retried: any error but `COMMIT_STATE_UNKNOWN` means that it did not land. */
export async function writeCertainly(
  context: { readonly database: SqlDatabase; readonly runtime: Runtime },
  work: (sql: SqlTransaction) => Promise<void>,
): Promise<void> {
  const outcome = await writeWithReceipt(context, newUuid(context.runtime), work)
  if (outcome.kind === 'fenced') throw outcome.cause
  if (outcome.kind === 'committed') return
  throw changeUnknown(outcome.cause)
}

async function addReceipt(sql: SqlTransaction, token: string, committed: boolean): Promise<bigint> {
  const [row] = await sql.all<{ position: bigint }>(
    'INSERT INTO firnlake_receipts (token, committed) VALUES (?, ?) RETURNING position',
    token,
    Number(committed),
  )
  const { position } = row!
  if (position % PRUNE_EVERY === 0n) {
    await sql.run('DELETE FROM firnlake_receipts WHERE position <= ?', position - RECEIPTS_KEPT)
  }
  return position
}

async function settle(
  sql: SqlTransaction,
  token: string,
  position: bigint,
): Promise<WriteOutcome<unknown>['kind']> {
  const [receipt] = await sql.all<{ committed: bigint }>(
    'SELECT committed FROM firnlake_receipts WHERE token = ?',
    token,
  )
  if (receipt) return receipt.committed ? 'committed' : 'fenced'
  // Absence proves nothing once the receipts from that time may have been pruned. The oldest receipt
  // does not show that: where writes run side by side, an early receipt can commit after the pruning.
  const [kept] = await sql.all<{ oldest: bigint | null; newest: bigint | null }>(
    `SELECT (SELECT MIN(position) FROM firnlake_receipts) AS oldest,
     (SELECT MAX(position) FROM firnlake_receipts) AS newest`,
  )
  const { oldest, newest } = kept!
  if (oldest === null ? position > 1n : oldest > position || newest! - RECEIPTS_KEPT >= position)
    return 'unknown'
  await addReceipt(sql, token, false)
  return 'fenced'
}
