import { setTimeout as sleep } from 'node:timers/promises'
import type { S3 } from '@aws-sdk/client-s3'
import { getOrCreate } from '@firnlake/model/collections'
import { FirnlakeError } from '@firnlake/model/errors'
import pLimit, { type LimitFunction } from 'p-limit'
import type { Address } from './address.js'
import {
  explain,
  type Failure,
  failureOf,
  hasBadCredentials,
  isTransient,
  isUnreached,
  mayHaveActed,
} from './failure.js'
import { type S3Options, type Settings, settingsOf } from './settings.js'

const REFRESH_AHEAD_MS = 300_000
/** A server that cannot be reached at all is more likely misnamed than busy. */
const RETRIES_TO_CONNECT = 2
const REQUESTS_IN_FLIGHT = 64

/** Holds a request back until few enough are under way to its server, from the whole process. */
const limitsByServer = new Map<string, LimitFunction>()

/** Everything that lasts as long as one set of credentials. */
interface Session {
  readonly settings: Settings
  readonly clientsByRegion: Map<string, S3>
  refreshAtMs: number
  successor?: Promise<void>
}

/** One request, and what its failures mean. */
export interface Call<Result> {
  /** For messages: "Could not `verb` the location". */
  readonly verb: string
  /** One attempt, to the last byte of its answer. */
  attempt(client: S3, settings: Settings): Promise<Result>
  /** Turns an expected failure into a result, such as a 412 for a name that is taken. */
  accept?(failure: Failure): Result | undefined
  /** Whether to raise `COMMIT_STATE_UNKNOWN` when a failed attempt may have taken effect. */
  readonly isCommit?: boolean
}

/** Sends requests: with fresh credentials, to the bucket's region, and again after a passing failure. */
export class Connection {
  readonly #options: S3Options
  readonly #regionsByBucket = new Map<string, string>()
  #current: Session | undefined

  constructor(options: S3Options) {
    this.#options = options
  }

  get settings(): Settings {
    return this.#session.settings
  }

  /** Made on first use, so that the properties matter only to those who use S3. */
  get #session(): Session {
    this.#current ??= newSession(this.#options.properties)
    return this.#current
  }

  async send<Result>(address: Address, call: Call<Result>): Promise<Result> {
    let [isInDoubt, hasRefreshed, hasMoved] = [false, false, false]
    for (let retries = 0; ; ) {
      if (Date.now() >= this.#session.refreshAtMs) await this.#refreshAhead(this.#session)
      const session = this.#session
      const { settings } = session
      const region = this.#regionsByBucket.get(address.Bucket) ?? settings.region
      const client = await clientOf(session, region)
      let failure: Failure
      try {
        const limit = getOrCreate(limitsByServer, settings.server ?? region, () => pLimit(REQUESTS_IN_FLIGHT))
        return await limit(() => call.attempt(client, settings))
      } catch (error) {
        if (error instanceof FirnlakeError) throw error
        failure = failureOf(error)
      }
      const accepted = call.accept?.(failure)
      if (accepted !== undefined) return accepted
      isInDoubt ||= mayHaveActed(failure)

      const allowed = Math.min(settings.retries, isUnreached(failure) ? RETRIES_TO_CONNECT : Infinity)
      try {
        if (failure.region && failure.region !== region && !hasMoved) {
          this.#regionsByBucket.set(address.Bucket, failure.region)
          hasMoved = true
        } else if (hasBadCredentials(failure) && this.#options.refresh && !hasRefreshed) {
          await this.#refresh(session)
          hasRefreshed = true
        } else if (isTransient(failure) && retries < allowed) {
          const waitMs = Math.min(settings.maxWaitMs, settings.minWaitMs * 2 ** retries++)
          await sleep(waitMs * (0.5 + Math.random() / 2))
        } else throw explain(failure, call.verb, address, settings)
      } catch (error) {
        if (!call.isCommit || !isInDoubt) throw error
        throw new FirnlakeError('COMMIT_STATE_UNKNOWN', (error as Error).message, { file: address.location })
      }
    }
  }

  /** If an early refresh fails, the old credentials stay in use for as long as the store accepts them. */
  async #refreshAhead(session: Session): Promise<void> {
    await this.#refresh(session).catch(() => {
      session.refreshAtMs = refreshTime(session.settings)
    })
  }

  /** Requests that find the same credentials stale share one call of `refresh`. */
  async #refresh(session: Session): Promise<void> {
    session.successor ??= this.#options.refresh?.().then((properties) => {
      this.#current = newSession(properties)
    })
    try {
      await session.successor
    } catch (error) {
      session.successor = undefined
      throw error
    }
  }
}

function newSession(properties: S3Options['properties'] = {}): Session {
  const settings = settingsOf(properties)
  const refreshAtMs = settings.expiresAtMs <= Date.now() ? Date.now() : refreshTime(settings)
  return { settings, clientsByRegion: new Map(), refreshAtMs }
}

/** Short-lived credentials are used for half their life, or every request would ask for new ones. */
function refreshTime({ expiresAtMs }: Settings): number {
  return expiresAtMs - Math.min(REFRESH_AHEAD_MS, (expiresAtMs - Date.now()) / 2)
}

async function clientOf({ settings, clientsByRegion }: Session, region: string): Promise<S3> {
  if (!clientsByRegion.has(region)) {
    const { newClient } = await import('./client.js')
    if (!clientsByRegion.has(region)) clientsByRegion.set(region, newClient(settings, region))
  }
  return clientsByRegion.get(region)!
}
