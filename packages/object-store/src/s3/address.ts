import { invalidArgument, show } from '@firnlake/model/errors'

/** An object, as the user named it and as S3 does. */
export interface Address {
  readonly location: string
  readonly Bucket: string
  readonly Key: string
}

/** As in other engines, a location is not a URL: `%`, `+`, `#` and `?` are part of the key. */
export function addressOf(location: string): Address {
  const [, Bucket, Key = ''] = /^s3[an]?:\/\/([a-z0-9][\w.-]*)(?:\/(.*))?$/is.exec(location) ?? []
  // The message leaves the location out, since `s3://key:secret@bucket` would put a secret in it.
  if (!Bucket) {
    throw invalidArgument(
      'An S3 location has the form s3://bucket/path. Give the server and the credentials as the properties s3.endpoint, s3.access-key-id and s3.secret-access-key.',
    )
  }
  // Stores and proxies disagree on whether `.` and `..` in a key are names or steps in a path.
  if (/(^|\/)\.\.?(\/|$)/.test(Key) || !Key.isWellFormed()) {
    throw invalidArgument(
      `${show(location)} is not a plain path. Spell it without "." and "..", in valid Unicode.`,
      { file: location },
    )
  }
  return { location, Bucket, Key }
}
