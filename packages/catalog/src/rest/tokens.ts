import { FirnlakeError } from '@firnlake/model/errors'
import { isJsonObject, unspelled } from '@firnlake/model/json'
import type { Runtime } from '@firnlake/model/runtime'
import { withoutSecrets } from '@firnlake/model/storage/location'
import type { Properties } from '../api/catalog.js'
import { checkHeader, checkUrl, type HttpRequest, quoteReply, type Reply } from './http.js'

/** A token is replaced once this much of its life has passed. */
const USEFUL_LIFE = 0.8

interface Token {
  readonly value: string
  readonly renewAtMs: number
}

/** Sends a request to the authorization server, trying again if it is busy. */
type Post = (request: Omit<HttpRequest, 'timeoutMs'>) => Promise<Reply>

/** The bearer token for a catalog: the one that the user gave, or one from OAuth2's client credentials flow. */
export class Tokens {
  readonly #properties: Properties
  readonly #endpoint: string
  readonly #post: Post
  readonly #runtime: Runtime
  #token: Token | undefined
  #fetching: Promise<Token> | undefined

  constructor(catalogUrl: string, properties: Properties, post: Post, runtime: Runtime) {
    const { token, 'oauth2-server-uri': endpoint = `${catalogUrl}/v1/oauth/tokens` } = properties
    this.#properties = properties
    this.#endpoint = checkUrl(endpoint, 'The catalog property oauth2-server-uri')
    this.#post = post
    this.#runtime = runtime
    if (token) this.#token = { value: checkHeader('authorization', token, 'token'), renewAtMs: Infinity }
  }

  /** What no message may show. */
  get secrets(): string[] {
    return [this.#client().secret, this.#token?.value ?? '']
  }

  /** `undefined` if the user gave no credentials. */
  async current(): Promise<string | undefined> {
    const isFresh = this.#token && this.#runtime.now() < this.#token.renewAtMs
    if (isFresh || !this.#properties.credential) return this.#token?.value
    this.#fetching ??= this.#fetch().finally(() => {
      this.#fetching = undefined
    })
    this.#token = await this.#fetching
    return this.#token.value
  }

  /** Forgets a token that the catalog refused. False if there is no way to get another. */
  discard(refused: string | undefined): boolean {
    if (!this.#properties.credential) return false
    if (this.#token?.value === refused) this.#token = undefined
    return true
  }

  /** A credential is `id:secret`, or the secret alone. */
  #client(): { id: string | undefined; secret: string } {
    const [, id, secret = ''] = /^(?:([^:]*):)?(.*)$/s.exec(this.#properties.credential ?? '')!
    return { id, secret }
  }

  async #fetch(): Promise<Token> {
    const { scope = 'catalog', audience, resource } = this.#properties
    const { id, secret } = this.#client()
    const form = {
      grant_type: 'client_credentials',
      client_id: id,
      client_secret: secret,
      scope,
      audience,
      resource,
    }
    const askedMs = this.#runtime.now()
    const reply = await this.#post({
      method: 'POST',
      url: this.#endpoint,
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: String(
        new URLSearchParams(Object.entries(form).filter((pair): pair is [string, string] => !!pair[1])),
      ),
    })
    const { access_token: value, expires_in: seconds } = isJsonObject(reply.json) ? reply.json : {}
    if (reply.status !== 200 || typeof value !== 'string') throw this.#refusal(reply)
    return {
      value: checkHeader('authorization', value, 'access_token'),
      renewAtMs: askedMs + (Number(unspelled(seconds)) || Infinity) * 1000 * USEFUL_LIFE,
    }
  }

  #refusal(reply: Reply): FirnlakeError {
    const isDenied = [400, 401, 403].includes(reply.status)
    const remedy = isDenied ? 'properties credential and scope' : 'property oauth2-server-uri'
    return new FirnlakeError(
      isDenied ? 'ACCESS_DENIED' : 'CATALOG_FAILED',
      `${withoutSecrets(this.#endpoint)} gave no token (${quoteReply(reply, this.secrets)}). Check the catalog ${remedy}.`,
    )
  }
}
