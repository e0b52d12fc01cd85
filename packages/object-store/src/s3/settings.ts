import type { ObjectCannedACL, PutObjectRequest, StorageClass } from '@aws-sdk/client-s3'
import { FirnlakeError, invalidArgument } from '@firnlake/model/errors'

type Properties = Readonly<Record<string, string>>

/** How to reach an object store. */
export interface S3Options {
  /** Iceberg's `s3.*` properties, in Java's spelling or PyIceberg's. Others are ignored. */
  readonly properties?: Properties
  /** Gives the properties anew, when the credentials in them are about to expire. */
  readonly refresh?: () => Promise<Properties>
}

const MIB = 2 ** 20
const ENCRYPTIONS = { s3: 'AES256', kms: 'aws:kms', 'dsse-kms': 'aws:kms:dsse' } as const
/** These are refused and not ignored, since requests would then use another identity or bypass a proxy. */
const UNSUPPORTED = ['s3.role-arn', 'client.role-arn', 'client.assume-role.arn', 's3.proxy-uri']

/** The `s3.*` properties, checked and with their defaults. */
export type Settings = ReturnType<typeof settingsOf>

/** Reads and checks the properties. No message shows a value, since any may be a misplaced secret. */
export function settingsOf(properties: Properties) {
  const text = (...names: string[]): string | undefined => names.map((name) => properties[name]).find(Boolean)
  const flag = (name: string): boolean | undefined => {
    const value = text(name)?.toLowerCase()
    if (value !== undefined && value !== 'true' && value !== 'false') throw invalid(name, 'true or false')
    return value === undefined ? undefined : value === 'true'
  }
  const number = (name: string, { least = 0, unit = 1 } = {}): number | undefined => {
    if (text(name) === undefined) return undefined
    const value = Number(text(name))
    if (!(value >= least && value < Infinity)) throw invalid(name, `a number that is at least ${least}`)
    return Math.ceil(value * unit)
  }

  const endpoint = text('s3.endpoint')
  if (endpoint && !(/^https?:\/\/[^@?#]+$/i.test(endpoint) && URL.canParse(endpoint)))
    throw invalid('s3.endpoint', 'a URL such as https://host:9000, without a user or a query')
  const { env } = process
  const server = endpoint ?? (env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined)
  const isR2 = /\.r2\.cloudflarestorage\.com\b/i.test(server ?? '')
  const virtual = flag('s3.force-virtual-addressing')

  const accessKeyId = text('s3.access-key-id', 'client.access-key-id')
  const secretAccessKey = text('s3.secret-access-key', 'client.secret-access-key')
  const sessionToken = text('s3.session-token', 'client.session-token')
  const credentials = accessKeyId && secretAccessKey && { accessKeyId, secretAccessKey, sessionToken }
  if (!credentials && (accessKeyId || secretAccessKey || sessionToken)) {
    throw invalidArgument(
      'The S3 credentials are incomplete. Set both s3.access-key-id and s3.secret-access-key, or neither.',
    )
  }
  if (!credentials && (flag('s3.remote-signing-enabled') || text('s3.signer'))) {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      'Remote signing of S3 requests is not supported. Have the catalog vend credentials, or set s3.access-key-id and s3.secret-access-key.',
    )
  }
  const unsupported = UNSUPPORTED.find((name) => text(name))
  if (unsupported) {
    throw new FirnlakeError(
      'UNSUPPORTED_FEATURE',
      `The property ${unsupported} is not supported. Remove it. A role can be assumed through an AWS profile (s3.profile-name), and a gateway named in s3.endpoint.`,
    )
  }

  const encryption = text('s3.sse.type')?.toLowerCase() ?? 'none'
  const key = text('s3.sse.key')
  if (!['none', 'custom', ...Object.keys(ENCRYPTIONS)].includes(encryption))
    throw invalid('s3.sse.type', 'none, s3, kms, dsse-kms or custom')
  if (encryption === 'custom' && Buffer.from(key ?? '', 'base64').length !== 32)
    throw invalid('s3.sse.key', 'a key of 256 bits in base64, when s3.sse.type is custom')
  const customerKey: Pick<PutObjectRequest, 'SSECustomerAlgorithm' | 'SSECustomerKey'> =
    encryption === 'custom' ? { SSECustomerAlgorithm: 'AES256', SSECustomerKey: key } : {}

  return {
    endpoint,
    /** The endpoint, whether from the properties or the environment. Amazon's has none. */
    server,
    // Only a first guess: a store answers a wrong region with the right one.
    region:
      text('s3.region', 'client.region') ??
      (isR2 ? 'auto' : env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1'),
    forcePathStyle: flag('s3.path-style-access') ?? (virtual === undefined ? Boolean(server) : !virtual),
    credentials: credentials || undefined,
    expiresAtMs: number('s3.session-token-expires-at-ms') ?? Infinity,
    profile: text('s3.profile-name', 'client.profile-name'),
    isAnonymous: flag('s3.anonymous') ?? false,
    secrets: [accessKeyId, secretAccessKey, sessionToken, customerKey.SSECustomerKey].flatMap(
      (secret) => secret ?? [],
    ),
    connectTimeoutMs:
      number('s3.connect-timeout', { unit: 1000 }) ??
      number('http-client.apache.connection-timeout-ms') ??
      5000,
    idleTimeoutMs:
      number('s3.request-timeout', { unit: 1000 }) ??
      number('http-client.apache.socket-timeout-ms') ??
      30_000,
    retries: number('s3.retry.num-retries') ?? 5,
    minWaitMs: number('s3.retry.min-wait-ms') ?? 100,
    maxWaitMs: number('s3.retry.max-wait-ms') ?? 20_000,
    partBytes: number('s3.multipart.part-size-bytes', { least: 5 * MIB }) ?? 8 * MIB,
    /** For every request that touches an object's bytes. */
    customerKey,
    /** For every request that makes an object. */
    newObject: {
      ...customerKey,
      ServerSideEncryption: ENCRYPTIONS[encryption as keyof typeof ENCRYPTIONS],
      SSEKMSKeyId: encryption.endsWith('kms') ? key : undefined,
      ACL: text('s3.acl') as ObjectCannedACL | undefined,
      StorageClass: text('s3.write.storage-class') as StorageClass | undefined,
    },
  }
}

function invalid(name: string, expected: string): FirnlakeError {
  return invalidArgument(`The property ${name} takes ${expected}.`)
}
