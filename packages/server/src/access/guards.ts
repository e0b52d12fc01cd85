import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { BlockList, isIP } from 'node:net'
import { show } from '@firnlake/model/errors'
import { forbidden, Refusal } from '../protocol/refusal.js'

const LOOPBACK = new BlockList()
LOOPBACK.addSubnet('127.0.0.0', 8)
LOOPBACK.addAddress('::1', 'ipv6')

/** Who may call. */
export interface Admission {
  /** The address that the server listens on. */
  readonly host: string
  readonly token: string | undefined
  readonly allowedHosts: readonly string[]
}

/** Whether only this machine can reach an address. No name but `localhost` is trusted to stay that way. */
export function isLoopback(host: string): boolean {
  const version = isIP(host)
  return version === 0 ? host === 'localhost' : LOOPBACK.check(host, version === 4 ? 'ipv4' : 'ipv6')
}

/** Refuses a request that comes from a web page, or lacks the token. */
export function admit(headers: IncomingHttpHeaders, { host, token, allowedHosts }: Admission): void {
  // A web page can point its own domain at 127.0.0.1, but the browser still sends that domain as the Host.
  // A server that is not on loopback always has a token, which the page lacks.
  const called = (headers.host ?? '')
    .toLowerCase()
    .replace(/:\d*$/, '')
    .replace(/^\[(.*)\]$/, '$1')
  if (isLoopback(host) && !isLoopback(called) && !allowedHosts.some((name) => name.toLowerCase() === called))
    throw forbidden(
      `This server does not answer to the host ${show(called)}. Call it as localhost, or start it with --allow-host.`,
    )
  if (headers.origin !== undefined || (headers['sec-fetch-site'] ?? 'none') !== 'none')
    throw forbidden('This server does not answer web pages.')
  if (token === undefined) return
  const given = /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1]
  // Digests are all of one length, so the time taken does not even give away the token's length.
  if (given !== undefined && timingSafeEqual(digest(given), digest(token))) return
  throw new Refusal(
    401,
    'NotAuthorizedException',
    given === undefined
      ? 'This server needs a bearer token in the Authorization header.'
      : 'The bearer token is wrong.',
  )
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest()
}
