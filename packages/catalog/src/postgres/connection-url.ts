import { type FirnlakeError, invalidArgument } from '@firnlake/model/errors'

// With an @ further on, a password has an unescaped / or ?, and its parts would be shown as host and database.
const SHAPE = /^postgres(?:ql)?(?:\+\w+)?:\/\/([^/?#]*(?:[/?][^@#]*)?)$/i

/** Whether a location is meant for PostgreSQL, even if malformed, and so must not be taken for a folder. */
export function isPostgresUrl(location: string): boolean {
  // A file of environment variables may leave its spaces and quotes in the value.
  return /^[\s'"]*(jdbc:)?postgres(ql)?(\+\w+)?:/i.test(location)
}

/** The URL as the driver takes it. */
export function connectionString(url: string): string {
  const [, rest] = SHAPE.exec(url) ?? []
  if (rest === undefined || /\p{Cc}|%00/u.test(rest)) throw malformedUrl()
  return `postgres://${rest}`
}

/** The message shows none of the URL, since in a malformed URL any part may be the password. */
export function malformedUrl(): FirnlakeError {
  return invalidArgument(
    'The PostgreSQL URL is malformed. Write it as postgres://user:password@host:5432/database, without quotes or spaces around it, and with any @ / ? # or % within a part percent-encoded.',
  )
}
