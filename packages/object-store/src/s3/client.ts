import { createHash } from 'node:crypto'
import { Agent as HttpAgent, IncomingMessage } from 'node:http'
import { Agent as HttpsAgent } from 'node:https'
import { S3, type S3ClientConfig } from '@aws-sdk/client-s3'
import type { Settings } from './settings.js'

// This is the only file that loads the AWS SDK, and `Connection` imports it only for the first request.

// Shared by all clients. Node.js does not wait for an idle socket before it exits.
const httpAgent = new HttpAgent({ keepAlive: true })
const httpsAgent = new HttpsAgent({ keepAlive: true })

const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: '', secretAccessKey: '' },
  signer: { sign: async (request) => request },
}

/** A client that tries each request once. `Connection` retries, since it must know what an attempt may have done. */
export function newClient(settings: Settings, region: string): S3 {
  const { endpoint, forcePathStyle, credentials, profile, connectTimeoutMs, idleTimeoutMs } = settings
  const client = new S3({
    endpoint,
    region,
    forcePathStyle,
    profile,
    ...(settings.isAnonymous ? UNSIGNED : { credentials: credentials && { ...credentials } }),
    maxAttempts: 1,
    // Many stores refuse the SDK's newer checksums. The signature covers each body's SHA-256 anyway.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    requestHandler: {
      httpAgent,
      httpsAgent,
      connectionTimeout: connectTimeoutMs,
      socketTimeout: idleTimeoutMs,
    },
  })

  // The SDK's timeout ends with the headers, so a body that stalls would be waited for for ever.
  client.middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args)
      const { body } = result.response as { body?: unknown }
      if (body instanceof IncomingMessage && !body.complete) {
        const stalled = (): Error => Object.assign(new Error('the answer stalled'), { code: 'ETIMEDOUT' })
        body.setTimeout(idleTimeoutMs, () => body.destroy(stalled()))
      }
      return result
    },
    { step: 'deserialize', priority: 'low' },
  )
  // Stores that know no newer checksum demand Content-MD5 on a batch of deletes.
  client.middlewareStack.add(
    (next, { commandName }) =>
      (args) => {
        const { headers, body } = args.request as { headers: Record<string, string>; body: string }
        if (commandName === 'DeleteObjectsCommand')
          headers['content-md5'] = createHash('md5').update(body).digest('base64')
        return next(args)
      },
    { step: 'build' },
  )
  return client
}
