import { FirnlakeError } from '../errors.js'
import type { Runtime } from '../runtime.js'
import { settings } from './table-properties.js'

/** How a commit has fared so far. */
interface RetryRecord {
  readonly failedAttempts: number
  readonly startedMs: number
  /** The true conflict that ended the last attempt, if any. */
  readonly conflict?: unknown
}

/** Ends a commit that has failed more often, or tried for longer, than its table allows. */
export function requireRetryAllowed(
  table: string,
  properties: Readonly<Record<string, string>>,
  { failedAttempts, startedMs, conflict }: RetryRecord,
  runtime: Runtime,
): void {
  const isTooOften = failedAttempts > settings.maxRetries(properties)
  if (!isTooOften && runtime.now() - startedMs <= settings.retryTimeoutMs(properties)) return
  if (conflict) throw conflict
  throw new FirnlakeError(
    'COMMIT_RETRIES_EXHAUSTED',
    `Gave up committing to ${table} after ${failedAttempts} attempts, and changed nothing. Raise or remove the table property commit.retry.${isTooOften ? 'num-retries' : 'total-timeout-ms'}.`,
    { table },
  )
}
