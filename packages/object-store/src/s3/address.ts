import { FirnlakeError, show } from '@firnlake/model/errors'

/** An object, as the user named it and as S3 does. */
export interface Address {
  readonly location: string
  readonly Bucket: string
  readonly Key: string
}

/** Whether a location is `s3://…`, or Hadoop's `s3a://…` or `s3n://…`. */
export function isS3Location(location: string): boolean {
  return /^s3[an]?:\//i.test(location)
}

/** As in other engines, a location is not a URL: `%`, `+`, `#` and `?` are part of the key. */
export function addressOf(location: string): Address {
  const [, Bucket, Key = ''] = /^s3[an]?:\/\/([a-z0-9][\w.-]*)(?:\/(.*))?$/is.exec(location) ?? []
  // Not shown, since what stands in the bucket's place may be a key and its secret.
  if (!Bucket) {
    throw new FirnlakeError(
      'INVALID_ARGUMENT',
      'An S3 location has the form s3://bucket/path. Give the server and the credentials as the properties s3.endpoint, s3.access-key-id and s3.secret-access-key.',
    )
  }
  // Stores and proxies disagree on whether these segments climb.
  if (/(^|\/)\.\.?(\/|$)/.test(Key) || !Key.isWellFormed()) {
    throw new FirnlakeError(
      'INVALID_ARGUMENT',
      `${show(location)} is not a plain path. Spell it without "." and "..", in valid Unicode.`,
      { file: location },
    )
  }
  return { location, Bucket, Key }
}
