import { type ErrorCode, FirnlakeError, messageOf } from '@firnlake/model/errors'
import { DatabaseBusy } from '../sql/database/database.js'

/** The server could not be reached, or the connection broke. */
export class Outage extends FirnlakeError {
  /** Whether the server itself said that it cannot serve just now. */
  readonly isAnnounced: boolean

  constructor(location: string, cause: Error, isAnnounced: boolean) {
    super(
      'CATALOG_FAILED',
      `Could not reach the catalog ${location}: ${cause.message}. Check the host, the port and sslmode, and that PostgreSQL is running.`,
      { file: location, cause },
    )
    this.isAnnounced = isAnnounced
  }
}

/** The server undid a transaction that collided with another. */
export class Collision extends FirnlakeError {}

/** The server's errors that need no class of their own, each with our code and a remedy. The last matches any. */
const OTHER_ERRORS: readonly [RegExp, ErrorCode, string][] = [
  [/^53100/, 'CATALOG_FAILED', "The server's disk is full: free space there."],
  [/^28/, 'ACCESS_DENIED', 'Check the user, the password and sslmode.'],
  [/^42501/, 'ACCESS_DENIED', 'Grant the role that right, or use another.'],
  [/^3D000/, 'CATALOG_NOT_FOUND', 'Check its name, or run CREATE DATABASE.'],
  [/^25006/, 'READ_ONLY', 'Connect to the primary, as a role that may write.'],
  [
    /^(22|54000)/,
    'INVALID_ARGUMENT',
    'PostgreSQL cannot store this name or value: shorten it, and leave out any NUL character.',
  ],
  [/^/, 'CATALOG_FAILED', "The server's log may say more."],
]

/** Our error for one of the driver's. The codes are those of the appendix "PostgreSQL Error Codes". */
export function explain(error: unknown, location: string): FirnlakeError {
  const { code = '', severity } = error as { code?: string; severity?: string }
  // The driver's own error can lead to its client, and so to the password.
  const cause = Object.assign(new Error(messageOf(error) || code), { code })
  const context = { file: location, cause }
  const saying = (remedy: string): string =>
    `Could not use the catalog ${location}: ${cause.message}. ${remedy}`

  if (/^SASL.*password/.test(cause.message)) {
    const message = `The catalog ${location} needs a password. Put it in the URL, or in PGPASSWORD.`
    return new FirnlakeError('ACCESS_DENIED', message, context)
  }
  if (severity === undefined) return new Outage(location, cause, false)
  if (/^(08|57P0[1235]|25P0[34]|53300)/.test(code)) return new Outage(location, cause, !code.startsWith('08'))
  if (code === '55P03') return new DatabaseBusy(location, cause)
  if (/^(40001|40P01|23505)/.test(code)) return new Collision('CATALOG_FAILED', saying('Try again.'), context)
  const [, errorCode, remedy] = OTHER_ERRORS.find(([codes]) => codes.test(code))!
  return new FirnlakeError(errorCode, saying(remedy), context)
}
