import { randomBytes } from 'node:crypto'
import { inspect } from 'node:util'
import { inDeleteBatches } from '@firnlake/model/storage/delete-batches'
import { StagedFiles } from '@firnlake/model/storage/staged-files'
import { startMinio } from '@firnlake/testkit/servers/minio'
import { makePublic, s3Error, startS3Proxy } from '@firnlake/testkit/servers/s3-proxy'
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { S3Storage } from '../src/s3/s3-storage.js'

const MIB = 2 ** 20
let minio: Awaited<ReturnType<typeof startMinio>>
let proxy: Awaited<ReturnType<typeof startS3Proxy>>
let storage: S3Storage
let bucket: string
const open = (more, refresh) => new S3Storage({ properties: { ...proxy.properties, ...more }, refresh })
const put = (location, text) => storage.write(location, [Buffer.from(text)])
const text = async (...args) => Buffer.from(await storage.read(...args)).toString()
const failure = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  )
const openUploads = async () =>
  (await minio.client.listMultipartUploads({ Bucket: bucket.slice(5) })).Uploads ?? []
/** Intercepts the first request that `matches`, and no other. */
const onFirst = (matches, handle) => {
  let isDone = false
  proxy.intercept = async (call, forward) => {
    if (isDone || !matches(call)) return forward()
    isDone = true
    return handle(forward)
  }
}

beforeAll(async () => {
  minio = await startMinio({ region: 'eu-north-1' })
  proxy = await startS3Proxy(minio)
})
afterAll(async () => {
  proxy?.stop()
  await minio?.stop()
})
beforeEach(async () => {
  proxy.reset()
  bucket = await minio.newBucket()
  storage = open({ 's3.multipart.part-size-bytes': String(5 * MIB) })
})

describe('reading', () => {
  test('a range past the end comes back short, and an empty file has a size', async () => {
    await put(`${bucket}/a`, '0123456789')
    await put(`${bucket}/empty`, '')
    const range = (offset, length) => text(`${bucket}/a`, { offset, length })
    expect(await Promise.all([range(2, 3), range(8, 9), range(10, 1), range(3, 0)])).toEqual([
      '234',
      '89',
      '',
      '',
    ])
    expect(await storage.stat(`${bucket}/a`)).toMatchObject({ size: 10 })
    expect(await storage.stat(`${bucket}/empty`)).toMatchObject({ size: 0 })
    for (const call of ['read', 'stat'])
      expect((await failure(storage[call](`${bucket}/none`))).code).toBe('FILE_NOT_FOUND')
  })

  test.each([false, true])('a body that ends midway is fetched again (stalling: %s)', async (stalls) => {
    await put(`${bucket}/a`, 'x'.repeat(100_000))
    storage = open({ 's3.request-timeout': '0.3' })
    onFirst(
      () => true,
      async (forward) => ({ ...(await forward()), cutAt: 5000, stalls }),
    )
    expect(await text(`${bucket}/a`)).toBe('x'.repeat(100_000))
  })

  test('any key survives, and a listing keeps the scheme', async () => {
    const folder = `${bucket.replace('s3:', 's3a:')}/p=a b+%2F`
    const names = ['a b', 'a+b', 'a%20b', '100%', 'a#b?c', 'é🧊', `<&'">`, 'a=b;c'].sort()
    for (const name of names) await put(`${folder}/${name}`, name)
    for (const name of names) await storage.link(`${folder}/${name}`, `${folder}/copy/${name}`)
    expect((await storage.list(folder)).sort()).toEqual(names)
    const found = (await storage.walk(`${folder}/copy`)).map(({ location }) => location).sort()
    expect(found).toEqual(names.map((name) => `${folder}/copy/${name}`))
    expect(await Promise.all(found.map((location) => text(location)))).toEqual(names)
    await storage.delete(...(await storage.walk(folder)).map(({ location }) => location))
    expect(await storage.walk(bucket)).toEqual([])
  })

  test('a bucket in another region is found, once', async () => {
    storage = open({ 's3.region': 'us-west-2' })
    await put(`${bucket}/a`, 'a')
    expect(await text(`${bucket}/a`)).toBe('a')
    expect(proxy.seen.map(({ kind }) => kind)).toEqual(['PUT', 'PUT', 'GET'])
  })

  test('a public bucket needs no credentials', async () => {
    await put(`${bucket}/a`, 'a')
    await makePublic(minio, bucket)
    storage = open({ 's3.anonymous': 'true', 's3.access-key-id': '', 's3.secret-access-key': '' })
    expect(await text(`${bucket}/a`)).toBe('a')
    expect(proxy.seen.at(-1).headers.authorization).toBeUndefined()
  })
})

test('many files are written a bounded number at a time, listed in pages and deleted in batches', async () => {
  const locations = Array.from({ length: 1005 }, (_, index) => `${bucket}/many/${1000 + index}`)
  let [busy, most] = [0, 0]
  proxy.intercept = async (_call, forward) => {
    most = Math.max(most, ++busy)
    return forward().finally(() => busy--)
  }
  await Promise.all(locations.map((location) => put(location, '')))
  expect(most).toBeLessThanOrEqual(64)
  proxy.reset()
  expect((await storage.walk(`${bucket}/many`)).map(({ location }) => location)).toEqual(locations)
  await inDeleteBatches(storage, locations)
  expect(proxy.seen.map(({ kind }) => kind)).toEqual(['LIST', 'LIST', 'POST', 'POST'])
  expect(await storage.walk(bucket)).toEqual([])
})

test('keys that XML cannot carry are deleted too, and no others in their place', async () => {
  const doomed = ['a', 'b', 'c\u0001', 'd\r', 'e\uffff'].map((name) => `${bucket}/${name}`)
  for (const location of [...doomed, `${bucket}/d\n`]) await put(location, '')
  await storage.delete(...doomed)
  expect(await storage.list(bucket)).toEqual(['d\n'])
})

test('a key that cannot be deleted is named, and one that met a busy store is tried again', async () => {
  const refusing = (code) => async () => ({
    status: 200,
    body: `<DeleteResult><Error><Key>b</Key><Code>${code}</Code></Error></DeleteResult>`,
  })
  await put(`${bucket}/b`, 'b')
  onFirst(() => true, refusing('AccessDenied'))
  expect(await failure(storage.delete(`${bucket}/a`, `${bucket}/b`))).toMatchObject({
    code: 'ACCESS_DENIED',
    message: expect.stringContaining(`1 of 2 files: ${bucket}/b (AccessDenied)`),
  })
  onFirst(() => true, refusing('SlowDown'))
  await storage.delete(`${bucket}/a`, `${bucket}/b`)
  expect(await storage.walk(bucket)).toEqual([])
})

describe('a large file', () => {
  const bytes = randomBytes(11 * MIB)
  const isPart = ({ url }) => url.includes('partNumber')

  test('goes in equal parts, and lands though the answer to its completion is lost', async () => {
    onFirst(
      ({ kind, url }) => kind === 'POST' && url.includes('uploadId'),
      async (forward) => void (await forward()),
    )
    const writer = storage.create(`${bucket}/large`)
    for (let at = 0; at < bytes.length; at += 3 * MIB + 1)
      await writer.append([bytes.subarray(at, at + 3 * MIB + 1)])
    await writer.close()
    expect(
      proxy.seen
        .filter(isPart)
        .map(({ body }) => body.length / MIB)
        .sort(),
    ).toEqual([1, 5, 5])
    expect(bytes.equals(await storage.read(`${bucket}/large`))).toBe(true)
  })

  test('leaves no parts when it is discarded, or fails', async () => {
    const staged = new StagedFiles(storage)
    await staged.create(`${bucket}/large`).append([bytes])
    await staged.discard()
    onFirst(isPart, async () => s3Error(403, 'AccessDenied'))
    expect((await failure(storage.write(`${bucket}/large`, [bytes]))).code).toBe('ACCESS_DENIED')
    expect(proxy.seen.filter(({ kind, url }) => kind === 'DELETE' && url.includes('uploadId'))).toHaveLength(
      2,
    )
    expect([await openUploads(), await storage.walk(bucket)]).toEqual([[], []])
  })
})

test('encryption is asked for as the properties say', async () => {
  proxy.intercept = async () => ({ status: 200 })
  await open({ 's3.sse.type': 'kms', 's3.sse.key': 'alias/lake' }).write(`${bucket}/a`, [])
  const key = randomBytes(32).toString('base64')
  await open({ 's3.sse.type': 'custom', 's3.sse.key': key }).write(`${bucket}/a`, [])
  expect(proxy.seen.map(({ headers }) => headers)).toMatchObject([
    {
      'x-amz-server-side-encryption': 'aws:kms',
      'x-amz-server-side-encryption-aws-kms-key-id': 'alias/lake',
    },
    { 'x-amz-server-side-encryption-customer-key': key },
  ])
})

describe('credentials', () => {
  test.each([
    ['are due to expire', { 's3.session-token-expires-at-ms': '1' }, 0],
    ['are refused as expired', {}, 3],
  ])('that %s are refreshed, once for all', async (_name, expiry, refusals) => {
    let refreshes = 0
    storage = open({ 's3.session-token': 'old', ...expiry }, async () => {
      refreshes++
      return proxy.properties
    })
    proxy.intercept = async ({ headers }, forward) =>
      headers['x-amz-security-token'] ? s3Error(400, 'ExpiredToken') : forward()
    await Promise.all(['a', 'b', 'c'].map((name) => put(`${bucket}/${name}`, name)))
    expect([refreshes, proxy.seen.length]).toEqual([1, 3 + refusals])
  })
})

describe('bad input', () => {
  const noKeys = { 's3.access-key-id': '', 's3.secret-access-key': '' }
  test.each([
    [{ 's3.secret-access-key': 'hush' }, 'ACCESS_DENIED', 'SignatureDoesNotMatch'],
    [{ 's3.access-key-id': 'hush' }, 'ACCESS_DENIED', 'InvalidAccessKeyId'],
    [{ 's3.session-token': 'hush' }, 'ACCESS_DENIED', 'refused the credentials'],
    [{ ...noKeys, 's3.anonymous': 'true' }, 'ACCESS_DENIED', 'denied access'],
    [{ 's3.secret-access-key': '' }, 'INVALID_ARGUMENT', 'incomplete'],
    [{ 's3.endpoint': 'http://me:hush@127.0.0.1' }, 'INVALID_ARGUMENT', 's3.endpoint'],
    [{ 's3.path-style-access': 'hush' }, 'INVALID_ARGUMENT', 'true or false'],
    [{ 's3.multipart.part-size-bytes': '1000' }, 'INVALID_ARGUMENT', 'at least 5242880'],
    [{ ...noKeys, 's3.remote-signing-enabled': 'true' }, 'UNSUPPORTED_FEATURE', 'Remote signing'],
    [{ 'client.assume-role.arn': 'hush' }, 'UNSUPPORTED_FEATURE', 'client.assume-role.arn'],
  ])('%j gives %s', async (properties, code, words) => {
    const error = await failure(open(properties).stat(`${bucket}/a`))
    expect(error).toMatchObject({ code, message: expect.stringContaining(words) })
    expect(inspect(error, { depth: 9 })).not.toMatch(/hush|test-secret-key/)
  })

  test('a missing bucket is not a missing file, nor an empty folder', async () => {
    for (const call of ['read', 'stat', 'list', 'walk', 'delete']) {
      expect(await failure(storage[call]('s3://absent/a'))).toMatchObject({
        code: 'STORAGE_FAILED',
        message: expect.stringContaining('has no bucket absent'),
      })
    }
  })

  test('a server that is gone, busy or no store is named', async () => {
    const gone = await startS3Proxy(minio)
    gone.stop()
    expect((await failure(open(gone.properties).list(bucket))).message).toMatch(/ECONNREFUSED.*s3\.endpoint/)
    proxy.intercept = async () => s3Error(503, 'SlowDown', '<Message>test-secret-key</Message>')
    expect((await failure(storage.list(bucket))).message).toContain('503 (SlowDown: ***)')
    expect(proxy.seen).toHaveLength(6)
    proxy.intercept = async () => ({ status: 200, body: '<html><p>Welcome</p></html>' })
    expect((await failure(storage.list(bucket))).message).toContain('not an S3 listing')
  })

  test.each(['s3://', 's3:/bucket/a', 's3://me:hush@bucket/a', 's3://bucket/a/../b'])(
    '%s is refused',
    async (location) => {
      const error = await failure(storage.read(location))
      expect([error.code, inspect(error).includes('hush'), proxy.seen]).toEqual([
        'INVALID_ARGUMENT',
        false,
        [],
      ])
    },
  )
})
