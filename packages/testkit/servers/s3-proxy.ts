import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { buffer } from 'node:stream/consumers'

/**
 * A loopback proxy before MinIO, which records requests in `seen`. Set `intercept` to change what becomes of one:
 * it gets the request and a function that forwards it, and returns an answer, or nothing to cut the connection.
 */
export async function startS3Proxy(minio) {
  const forward = async ({ method, url, headers, body }) => {
    const { hostname, port } = new URL(minio.endpoint)
    const [answer] = await once(request({ hostname, port, method, path: url, headers }).end(body), 'response')
    return { status: answer.statusCode, headers: answer.headers, body: await buffer(answer) }
  }
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming
    const kind = url.includes('list-type=2') ? 'LIST' : method
    const call = { kind, method, url, headers, body: await buffer(incoming) }
    proxy.seen.push(call)
    const answer = await (proxy.intercept ?? forward)(call, () => forward(call)).catch(() => undefined)
    if (!answer) return outgoing.destroy()
    outgoing.writeHead(answer.status, answer.headers)
    if (answer.cutAt === undefined) return outgoing.end(answer.body)
    outgoing.write(answer.body.subarray(0, answer.cutAt), () => answer.stalls || outgoing.destroy())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const proxy = {
    seen: [],
    intercept: undefined,
    properties: {
      ...minio.properties,
      's3.endpoint': `http://127.0.0.1:${server.address().port}`,
      's3.retry.min-wait-ms': '1',
    },
    reset() {
      Object.assign(proxy, { seen: [], intercept: undefined })
    },
    stop() {
      server.closeAllConnections()
      server.close()
    },
  }
  return proxy
}

/** An answer that is one of S3's errors. */
export const s3Error = (status, code, rest = '<Message>As the test wants.</Message>') => ({
  status,
  body: `<Error><Code>${code}</Code>${rest}</Error>`,
})

/** Lets anybody do anything in a bucket. */
export function makePublic(minio, bucket) {
  const Bucket = bucket.slice('s3://'.length)
  const Resource = [`arn:aws:s3:::${Bucket}`, `arn:aws:s3:::${Bucket}/*`]
  const Statement = [{ Effect: 'Allow', Principal: '*', Action: 's3:*', Resource }]
  return minio.client.putBucketPolicy({
    Bucket,
    Policy: JSON.stringify({ Version: '2012-10-17', Statement }),
  })
}
