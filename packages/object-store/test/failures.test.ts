import { inspect } from 'node:util'
import { s3Error, startS3Proxy } from '@firnlake/testkit/servers/s3-proxy'
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { S3Storage } from '../src/s3/s3-storage.js'

const FILE = 's3://lake/t/a'
const OK = { status: 200, body: 'a' }
const TAKEN = s3Error(412, 'PreconditionFailed')
const CUT = undefined

/** A proxy with no store behind it, so that every answer is the test's. */
let mock: Awaited<ReturnType<typeof startS3Proxy>>
let storage: S3Storage

/** Gives the next requests these answers, and repeats the last. */
function answer(...answers) {
  mock.reset()
  mock.intercept = async () => (answers.length > 1 ? answers.shift() : answers[0])
}
const failure = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  )

beforeAll(async () => {
  vi.stubEnv('AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED', 'true')
  mock = await startS3Proxy({
    properties: {
      's3.access-key-id': 'hush-id',
      's3.secret-access-key': 'hush-secret',
      's3.region': 'us-east-1',
      's3.retry.num-retries': '2',
    },
  })
})
afterAll(() => {
  mock.stop()
  vi.unstubAllEnvs()
})
beforeEach(() => {
  storage = new S3Storage({ properties: mock.properties })
})

test.each([
  ['a missing key', s3Error(404, 'NoSuchKey'), 'FILE_NOT_FOUND', 'it does not exist', 1],
  ['a missing bucket', s3Error(404, 'NoSuchBucket'), 'STORAGE_FAILED', 'has no bucket lake', 1],
  ['a wrong secret', s3Error(403, 'SignatureDoesNotMatch'), 'ACCESS_DENIED', 'refused the credentials', 1],
  ['an expired token', s3Error(400, 'ExpiredToken'), 'ACCESS_DENIED', 'session token is still valid', 1],
  ['a denial', s3Error(403, 'AccessDenied', '<Message>Not hush-id</Message>'), 'ACCESS_DENIED', 'Not ***', 1],
  ['a bad request', s3Error(400, 'InvalidRequest'), 'STORAGE_FAILED', 'the other s3.* properties', 1],
  ['a missing feature', s3Error(501, 'NotImplemented'), 'STORAGE_FAILED', 'answered 501', 1],
  ['throttling', s3Error(429, 'TooManyRequests'), 'STORAGE_FAILED', 'Try again later', 3],
  ['a server error', s3Error(500, 'InternalError'), 'STORAGE_FAILED', 'Try again later', 3],
  ['a cut connection', CUT, 'STORAGE_FAILED', 'no usable answer', 3],
])('%s is explained, and retried only if it may pass', async (_name, given, code, words, requests) => {
  answer(given)
  const error = await failure(storage.read(FILE))
  expect(error).toMatchObject({ code, message: expect.stringContaining(words), details: { file: FILE } })
  expect(inspect(error, { depth: 9 })).not.toContain('hush')
  expect(mock.seen).toHaveLength(requests)
})

test('a failure that passes is not noticed', async () => {
  answer(s3Error(503, 'SlowDown'), CUT, OK)
  expect(Buffer.from(await storage.read(FILE)).toString()).toBe('a')
})

test('a range is cut from the answer of a server that ignores ranges', async () => {
  answer({ status: 200, body: '0123456789' })
  expect(Buffer.from(await storage.read(FILE, { offset: 2, length: 3 })).toString()).toBe('234')
  const { bytes, size } = await storage.readTail(FILE, 2)
  expect([Buffer.from(bytes).toString(), size]).toEqual(['89', 10])
})

test('a listing that is cut off, with no way to go on, is an error and not a shorter list', async () => {
  const page = '<IsTruncated>true</IsTruncated><Contents><Key>t/a</Key></Contents>'
  answer({ status: 200, body: `<ListBucketResult>${page}</ListBucketResult>` })
  expect((await failure(storage.list('s3://lake/t'))).message).toContain('not an S3 listing')
})

describe('a conditional write', () => {
  /** The answers of a sound store to the test that comes first: a write, a refused overwrite, and a delete. */
  const PROBE = [OK, TAKEN, { status: 204 }]
  const put = () => storage.putIfAbsent(FILE, Buffer.from('a'))
  const realPuts = () => mock.seen.filter(({ url }) => url.startsWith('/lake/t/a'))

  test('tests the bucket once, and reports a name that is taken', async () => {
    answer(...PROBE, OK, TAKEN)
    expect([await put(), await put()]).toMatchObject([{ size: 1 }, undefined])
    expect(mock.seen).toHaveLength(PROBE.length + 2)
    expect(realPuts().map(({ headers }) => headers['if-none-match'])).toEqual(['*', '*'])
  })

  test.each([
    ['ignores', OK],
    ['rejects', s3Error(501, 'NotImplemented')],
  ])('is never sent to a store that %s the condition', async (_name, given) => {
    answer(given)
    expect([(await failure(put())).code, realPuts()]).toEqual(['UNSUPPORTED_FEATURE', []])
  })

  test.each([
    ['is denied', [s3Error(403, 'AccessDenied')], 'ACCESS_DENIED'],
    ['is throttled', [s3Error(429, 'TooManyRequests')], 'STORAGE_FAILED'],
    ['gets no answer', [CUT], 'COMMIT_STATE_UNKNOWN'],
    [
      'meets a server error, and then a denial',
      [s3Error(500, 'InternalError'), s3Error(403, 'AccessDenied')],
      'COMMIT_STATE_UNKNOWN',
    ],
  ])('that %s says whether it may have landed', async (_name, answers, code) => {
    answer(...PROBE, ...answers)
    expect((await failure(put())).code).toBe(code)
  })
})
