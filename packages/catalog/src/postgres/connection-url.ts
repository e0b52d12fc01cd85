import { FirnlakeError } from '@firnlake/model/errors'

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

/** It shows none of the URL, in which nobody can tell where the password is. */
export function malformedUrl(): FirnlakeError {
  return new FirnlakeError(
    'INVALID_ARGUMENT',
    'The PostgreSQL URL is malformed. Write it as postgres://user:password@host:5432/database, without quotes or spaces around it, and with any @ / ? # or % within a part percent-encoded.',
  )
}
