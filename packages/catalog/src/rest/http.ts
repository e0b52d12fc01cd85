import { bestEffort, FirnlakeError, invalidArgument, messageOf } from '@firnlake/model/errors'
import { isJsonObject, type Json, parseVerbatimJson } from '@firnlake/model/json'
import { withoutSecrets } from '@firnlake/model/storage/location'

/** Failures of a connection that was never made, so that the server cannot have seen the request. */
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_CERT_ALTNAME_INVALID|ERR_SSL_WRONG_VERSION_NUMBER|UNABLE_TO_VERIFY_LEAF_SIGNATURE|.*CERT.*)$/
const MAX_QUOTED = 400

/** One HTTP request. */
export interface HttpRequest {
  readonly method: 'GET' | 'POST' | 'DELETE'
  readonly url: string
  readonly headers: Readonly<Record<string, string>>
  readonly body?: string
  readonly timeoutMs: number
}

/** A server's answer, whatever its status. */
export interface Reply {
  readonly status: number
  readonly headers: Headers
  /** `undefined` if the body is empty, or is not JSON. */
  readonly json: Json | undefined
  readonly bytes: number
}

/** A request that got no answer. */
export class NoReply extends FirnlakeError {
  /** Whether the server may have acted on it. */
  readonly mayHaveArrived: boolean
  readonly isTimeout: boolean

  constructor({ url, timeoutMs }: HttpRequest, error: unknown) {
    const cause = (error instanceof Error && error.cause) || error
    const { code, syscall, name } = cause as NodeJS.ErrnoException
    const isTimeout = name === 'TimeoutError'
    const problem = isTimeout ? `no answer came in ${timeoutMs} ms` : messageOf(cause).trim() || code
    // The cause is left out, since it can hold the request and with that the token.
    super(
      'CATALOG_FAILED',
      `Cannot reach ${withoutSecrets(url)}: ${problem}. Check the address, and that the server is running.`,
    )
    this.isTimeout = isTimeout || code === 'UND_ERR_CONNECT_TIMEOUT'
    this.mayHaveArrived = !(
      syscall === 'connect' ||
      NEVER_CONNECTED.test(String(code)) ||
      problem === 'bad port'
    )
  }
}

/** Sends a request once. Redirects are not followed, since they would take the credentials elsewhere. */
export async function exchange(request: HttpRequest): Promise<Reply> {
  const { method, url, headers, body, timeoutMs } = request
  try {
    const signal = AbortSignal.timeout(timeoutMs)
    const response = await fetch(url, { method, headers, body, signal, redirect: 'manual' })
    const text = await response.text()
    return {
      status: response.status,
      headers: response.headers,
      json: bestEffort(() => parseVerbatimJson(text)),
      bytes: text.length,
    }
  } catch (error) {
    throw new NoReply(request, error)
  }
}

/** The kind of error that an answer names, such as `NoSuchTableException`. */
export function errorType({ json }: Reply): string | undefined {
  const error = isJsonObject(json) ? json.error : undefined
  const type = isJsonObject(error) ? error.type : error
  return typeof type === 'string' ? type : undefined
}

/** What the server said, fit for a message: short, on one line, and without any secret that it echoed. */
export function quoteReply(reply: Reply, secrets: readonly string[]): string {
  const { json, status } = reply
  const body = isJsonObject(json) ? json : {}
  const said = isJsonObject(body.error) ? body.error.message : (body.error_description ?? body.message)
  const text = [errorType(reply), said].filter((part) => typeof part === 'string' && part).join(': ')
  const safe = secrets.reduce((rest, secret) => (secret ? rest.replaceAll(secret, '***') : rest), text)
  const line = safe
    .replace(/\p{Cc}+/gu, ' ')
    .slice(0, MAX_QUOTED)
    .replace(/[.\s]+$/, '')
  return line ? `HTTP ${status}, ${line}` : `HTTP ${status}`
}

/** Checks a header here, since the error from `fetch` would show its value. */
export function checkHeader(name: string, value: string, property: string): string {
  if (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t\x20-\x7e]*$/.test(value.trim())) return value.trim()
  throw invalidArgument(
    `The catalog property ${JSON.stringify(property)} cannot go in an HTTP header. It must be one line of ASCII text.`,
  )
}

/** Checks that text is a web address that carries no secret, and gives it without a closing slash. */
export function checkUrl(text: string, what: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password)
    return url.href.replace(/\/+$/, '')
  const problem =
    url?.username || url?.password
      ? 'holds a user or password. Pass the catalog property token or credential instead'
      : 'is not an http:// or https:// URL'
  throw invalidArgument(`${what}, ${withoutSecrets(text)}, ${problem}.`)
}
