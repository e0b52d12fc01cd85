import { type ErrorCode, FirnlakeError } from '@firnlake/model/errors'
import { withoutSecrets } from '@firnlake/model/storage/location'
import type { Address } from './address.js'
import type { Settings } from './settings.js'

/** The facts of a failed attempt. The SDK's error is not kept, since it carries signed headers and tokens. */
export interface Failure {
  /** S3's code, such as `NoSuchKey`, or the system's, such as `ECONNRESET`. */
  readonly code: string
  readonly message: string
  /** `undefined` if no whole answer came. */
  readonly status: number | undefined
  /** Where the store says that the bucket is. */
  readonly region: string | undefined
  readonly isClockCorrected: boolean
}

interface SdkError extends Error {
  readonly code?: string
  readonly Region?: string
  readonly $metadata?: { readonly httpStatusCode?: number; readonly clockSkewCorrected?: boolean }
  readonly $response?: { readonly headers?: Record<string, string> }
}

const NO_CREDENTIALS = /^(Credentials|Token)ProviderError$/
const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|ConnectTimeout)$/
/** Failures before the request, which would only happen again. */
const MISCONFIGURED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|^EPROTO$|^ERR_(SSL|TLS|INVALID)|^EndpointError$/
const BAD_CREDENTIALS = /Token|^(InvalidAccessKeyId|SignatureDoesNotMatch|Unauthorized)$/
const TRY_AGAIN = /^(RequestTimeout|ConditionalRequestConflict|OperationAborted|IncompleteBody)$/

export function failureOf(error: unknown): Failure {
  const { name, message, code = name, Region, $metadata, $response } = error as SdkError
  const status = $metadata?.httpStatusCode
  const region = $response?.headers?.['x-amz-bucket-region'] ?? Region
  return {
    code: name === 'TimeoutError' && /establish a connection/.test(message) ? 'ConnectTimeout' : String(code),
    message: String(message).split('\n')[0]!.slice(0, 300),
    status: status !== undefined && status >= 300 ? status : undefined,
    region: /^[\w-]+$/.test(region ?? '') ? region : undefined,
    isClockCorrected: $metadata?.clockSkewCorrected ?? false,
  }
}

export function isUnreached({ code }: Failure): boolean {
  return NOT_CONNECTED.test(code)
}

export function hasBadCredentials({ code, status }: Failure): boolean {
  return status !== undefined && status < 500 && BAD_CREDENTIALS.test(code)
}

export function isTransient({ code, status, isClockCorrected }: Failure): boolean {
  if (status === undefined) return !NO_CREDENTIALS.test(code) && !MISCONFIGURED.test(code)
  return (status >= 500 && status !== 501) || status === 429 || TRY_AGAIN.test(code) || isClockCorrected
}

/** Whether the store may have carried the request out, or may yet. */
export function mayHaveActed(failure: Failure): boolean {
  const { status } = failure
  return isTransient(failure) && (status === undefined ? !isUnreached(failure) : status >= 500)
}

/** The error for a call on one location. */
export function couldNot(
  verb: string,
  file: string,
  reason: string,
  code: ErrorCode = 'STORAGE_FAILED',
): FirnlakeError {
  return new FirnlakeError(code, `Could not ${verb} ${file}: ${reason}.`, { file })
}

/** The error that users see for a failure, with its likely remedy and without any secret. */
export function explain(
  failure: Failure,
  verb: string,
  { location, Bucket }: Address,
  { server, secrets }: Settings,
): FirnlakeError {
  const { code, status } = failure
  const store = server ? withoutSecrets(server) : 'Amazon S3'
  const said = secrets
    .reduce((text, secret) => text.replaceAll(secret, '***'), `${code}: ${failure.message}`)
    .replace(/\p{Cc}/gu, ' ')
    .replace(/[.: ]+$/, '')
  const failed = (reason: string, kind?: ErrorCode): FirnlakeError => couldNot(verb, location, reason, kind)
  const denied = (reason: string): FirnlakeError => failed(reason, 'ACCESS_DENIED')

  if (code === 'NoSuchKey')
    return failed(
      'it does not exist. Check the path, or restore the file if a table needs it',
      'FILE_NOT_FOUND',
    )
  if (code === 'NoSuchBucket')
    return failed(`${store} has no bucket ${Bucket}. Create it, or check its name and s3.endpoint`)
  if (NO_CREDENTIALS.test(code))
    return denied(
      'no AWS credentials were found. Set the properties s3.access-key-id and s3.secret-access-key, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or sign in to a profile. For a public bucket, set s3.anonymous to true',
    )
  if (hasBadCredentials(failure))
    return denied(
      `${store} refused the credentials (${code}). Check the access key and its secret, and that any session token is still valid`,
    )
  if (status === 401 || status === 403)
    return denied(`${store} denied access (${said}). Check what the credentials may do in ${Bucket}`)
  if (status === undefined)
    return failed(`no usable answer came from ${store} (${said}). Check s3.endpoint and the network`)
  const remedy = isTransient(failure) ? 'Try again later' : 'Check s3.endpoint and the other s3.* properties'
  return failed(`${store} answered ${status} (${said}). ${remedy}`)
}
