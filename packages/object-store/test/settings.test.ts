import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { settingsOf } from '../src/s3/settings.js'

const ENDPOINT = 'http://127.0.0.1:9000'
const KEYS = { 's3.access-key-id': 'id', 's3.secret-access-key': 'secret' }

beforeEach(() => {
  for (const name of ['AWS_ENDPOINT_URL_S3', 'AWS_ENDPOINT_URL', 'AWS_REGION', 'AWS_DEFAULT_REGION'])
    vi.stubEnv(name, undefined)
})
afterEach(() => vi.unstubAllEnvs())

test('without properties, it is Amazon S3 with the credentials that the SDK finds', () => {
  expect(settingsOf({ owner: 'ignored' })).toMatchObject({
    server: undefined,
    region: 'us-east-1',
    forcePathStyle: false,
    credentials: undefined,
    isAnonymous: false,
    expiresAtMs: Infinity,
    retries: 5,
    partBytes: 8 * 2 ** 20,
  })
})

test.each([
  [{ 's3.endpoint': ENDPOINT }, { server: ENDPOINT, forcePathStyle: true }],
  [{ 's3.endpoint': ENDPOINT, 's3.path-style-access': 'FALSE' }, { forcePathStyle: false }],
  [{ 's3.endpoint': ENDPOINT, 's3.force-virtual-addressing': 'true' }, { forcePathStyle: false }],
  [{ 's3.endpoint': 'https://account.r2.cloudflarestorage.com' }, { region: 'auto' }],
  [{ 'client.region': 'eu-west-1' }, { region: 'eu-west-1' }],
  [{ 'client.region': 'eu-west-1', 's3.region': 'eu-north-1' }, { region: 'eu-north-1' }],
  [
    { 's3.connect-timeout': '1.5', 's3.request-timeout': '2' },
    { connectTimeoutMs: 1500, idleTimeoutMs: 2000 },
  ],
  [{ 'http-client.apache.socket-timeout-ms': '250' }, { idleTimeoutMs: 250 }],
  [{ 's3.retry.num-retries': '0' }, { retries: 0 }],
  [
    { 's3.sse.type': 's3', 's3.sse.key': 'unused' },
    { newObject: { ServerSideEncryption: 'AES256', SSEKMSKeyId: undefined } },
  ],
  [
    { 'client.access-key-id': 'id', 'client.secret-access-key': 'secret', 's3.session-token': 'token' },
    {
      credentials: { accessKeyId: 'id', secretAccessKey: 'secret', sessionToken: 'token' },
      secrets: ['id', 'secret', 'token'],
    },
  ],
  [{ ...KEYS, 's3.remote-signing-enabled': 'true' }, { credentials: { accessKeyId: 'id' } }],
])('%j gives %j', (properties, expected) => {
  expect(settingsOf(properties)).toMatchObject(expected)
})

test('the environment gives the server and the region, unless the properties do', () => {
  vi.stubEnv('AWS_ENDPOINT_URL', 'http://127.0.0.1:9001')
  vi.stubEnv('AWS_DEFAULT_REGION', 'sa-east-1')
  expect(settingsOf({})).toMatchObject({
    server: 'http://127.0.0.1:9001',
    region: 'sa-east-1',
    forcePathStyle: true,
  })
  expect(settingsOf({ 's3.endpoint': ENDPOINT, 's3.region': 'eu-north-1' })).toMatchObject({
    server: ENDPOINT,
    region: 'eu-north-1',
  })
})

test.each([
  [{ 's3.access-key-id': 'hush' }, 'INVALID_ARGUMENT', 'incomplete'],
  [{ 's3.session-token': 'hush' }, 'INVALID_ARGUMENT', 'incomplete'],
  [{ 's3.endpoint': 'hush:9000' }, 'INVALID_ARGUMENT', 's3.endpoint'],
  [{ 's3.endpoint': `${ENDPOINT}?token=hush` }, 'INVALID_ARGUMENT', 's3.endpoint'],
  [{ 's3.anonymous': 'hush' }, 'INVALID_ARGUMENT', 's3.anonymous takes true or false'],
  [{ 's3.retry.num-retries': 'hush' }, 'INVALID_ARGUMENT', 'at least 0'],
  [{ 's3.request-timeout': '-1' }, 'INVALID_ARGUMENT', 'at least 0'],
  [{ 's3.sse.type': 'hush' }, 'INVALID_ARGUMENT', 's3.sse.type'],
  [{ 's3.sse.type': 'custom', 's3.sse.key': 'hush' }, 'INVALID_ARGUMENT', '256 bits'],
  [{ 's3.signer': 'hush' }, 'UNSUPPORTED_FEATURE', 'Remote signing'],
  [{ ...KEYS, 's3.proxy-uri': 'hush' }, 'UNSUPPORTED_FEATURE', 's3.proxy-uri'],
])('%j is refused without showing the value', (properties, code, words) => {
  const read = () => settingsOf(properties)
  expect(read).toThrow(expect.objectContaining({ code, message: expect.stringContaining(words) }))
  expect(read).toThrow(expect.objectContaining({ message: expect.not.stringContaining('hush') }))
})
