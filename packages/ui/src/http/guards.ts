import { timingSafeEqual } from 'node:crypto'
import type { FastifyHelmetOptions } from '@fastify/helmet'
import type { FastifyReply, FastifyRequest } from 'fastify'
import type { Failure } from '../protocol/answers.js'

type Guard = (request: FastifyRequest, reply: FastifyReply) => Promise<unknown>

const [SELF, NONE] = [["'self'"], ["'none'"]]

/** The page runs its one script and reaches this server, and the browser refuses it any way to turn text into markup. */
export const SECURITY_HEADERS: FastifyHelmetOptions = {
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      ...{ defaultSrc: NONE, baseUri: NONE, formAction: NONE, frameAncestors: NONE },
      ...{ scriptSrc: SELF, styleSrc: SELF, imgSrc: SELF, connectSrc: SELF },
      requireTrustedTypesFor: ["'script'"],
      trustedTypes: NONE,
    },
  },
  strictTransportSecurity: false,
  xFrameOptions: { action: 'deny' },
}

/** Refuses what another site's page asks. It can point its own domain at 127.0.0.1, but that domain is then the Host. */
export const requireOwnOrigin: Guard = async ({ headers: { host = '', origin } }, reply) => {
  // Any port will do, since an SSH tunnel may change it.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(host))
    return refuse(reply, 403, {
      code: 'ACCESS_DENIED',
      message: 'Call this server as 127.0.0.1 or localhost.',
    })
  if (origin !== undefined && origin !== `http://${host}`)
    return refuse(reply, 403, { code: 'ACCESS_DENIED', message: 'This server answers only its own page.' })
  return undefined
}

/** The token comes in a header. As a cookie, it would also go to every other server on this machine's ports. */
export function requireToken(token: string): Guard {
  const wanted = Buffer.from(`Bearer ${token}`)
  return async ({ headers }, reply) => {
    const given = Buffer.from(headers.authorization ?? '')
    if (given.length === wanted.length && timingSafeEqual(given, wanted)) return undefined
    const message = 'Open the address that firnlake ui printed. Its token is new at each start.'
    return refuse(reply, 401, { code: 'NO_TOKEN', message })
  }
}

function refuse(reply: FastifyReply, status: number, failure: Failure): FastifyReply {
  return reply.code(status).send(failure)
}
