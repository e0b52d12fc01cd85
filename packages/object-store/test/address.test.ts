import { inspect } from 'node:util'
import { isS3Location } from '@firnlake/model/storage/location'
import { expect, test } from 'vitest'
import { addressOf } from '../src/s3/address.js'

test.each([
  ['s3://lake/db/t/a.parquet', 'lake', 'db/t/a.parquet'],
  ['s3a://my.lake-1/a', 'my.lake-1', 'a'],
  ['S3N://lake/A', 'lake', 'A'],
  ['s3://lake', 'lake', ''],
  ['s3://lake/db/', 'lake', 'db/'],
  ['s3://lake/p=a%20b+c#d?e', 'lake', 'p=a%20b+c#d?e'],
  ['s3://lake/.hidden/a..b/\n', 'lake', '.hidden/a..b/\n'],
])('%j is in the bucket %s, under %j', (location, Bucket, Key) => {
  expect([isS3Location(location), addressOf(location)]).toEqual([true, { location, Bucket, Key }])
})

test.each(['/lake/s3://a', 'file:///lake', 'gs://lake/a', 's3', 's3x://lake/a'])(
  '%s is not on S3',
  (location) => {
    expect(isS3Location(location)).toBe(false)
  },
)

test.each([
  ['s3://', 's3://bucket/path'],
  ['s3:/lake/a', 's3://bucket/path'],
  ['s3://me:hush@lake/a', 's3.secret-access-key'],
  ['s3://lake/a/../b', 'not a plain path'],
  ['s3://lake/./b', 'not a plain path'],
  ['s3://lake/a/..', 'not a plain path'],
  ['s3://lake/\ud800', 'valid Unicode'],
])('%j is refused, and no secret in it is shown', (location, words) => {
  expect(isS3Location(location)).toBe(true)
  let error: unknown
  try {
    addressOf(location)
  } catch (caught) {
    error = caught
  }
  expect(error).toMatchObject({ code: 'INVALID_ARGUMENT', message: expect.stringContaining(words) })
  expect(inspect(error)).not.toContain('hush')
})
