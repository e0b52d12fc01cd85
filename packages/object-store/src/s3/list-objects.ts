import { unescape as unescapeKey } from 'node:querystring'
import { joinLocation } from '@firnlake/model/storage/location'
import type { FoundFile } from '@firnlake/model/storage/storage'
import { addressOf } from './address.js'
import type { Connection } from './connection.js'
import { couldNot } from './failure.js'

/** Which of a folder's objects to list. */
interface Scope {
  readonly isDeep: boolean
  /** Only names that sort after this one. */
  readonly after?: string
}

/** The objects in a folder, from as many pages as it takes. Their locations start as the folder's is spelled. */
export async function listObjects(
  connection: Connection,
  folder: string,
  { isDeep, after }: Scope,
): Promise<FoundFile[]> {
  const address = addressOf(joinLocation(folder, ''))
  const { Bucket, Key: Prefix, location } = address
  const found: FoundFile[] = []
  let ContinuationToken: string | undefined
  do {
    const page = await connection.send(address, {
      verb: 'list',
      attempt: (client) =>
        client.listObjectsV2({
          Bucket,
          Prefix,
          ContinuationToken,
          Delimiter: isDeep ? undefined : '/',
          StartAfter: after && Prefix + after,
          // XML cannot carry every character that a key can.
          EncodingType: 'url',
        }),
    })
    ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined
    // A partial listing, if taken for whole, would make a table look empty or its log shorter.
    if (page.IsTruncated === undefined || (page.IsTruncated && !ContinuationToken))
      throw couldNot('list', folder, 'the answer is not an S3 listing. Check s3.endpoint')
    for (const { Key = '', Size = 0, LastModified, ETag } of page.Contents ?? []) {
      const key = page.EncodingType === 'url' ? unescapeKey(Key.replaceAll('+', ' ')) : Key
      // Consoles and Hadoop mark folders with empty objects.
      if (key.endsWith('/')) continue
      const modifiedMs = LastModified?.getTime() ?? Date.now()
      found.push({ location: location + key.slice(Prefix.length), size: Size, modifiedMs, tag: ETag })
    }
  } while (ContinuationToken)
  return found
}
