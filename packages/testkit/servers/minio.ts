import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { S3 } from '@aws-sdk/client-s3'
import { freePort, peerHome } from './places.js'

// Child processes inherit this, so a test that forgets its credentials asks nobody for any.
process.env.AWS_EC2_METADATA_DISABLED = 'true'
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true'

const credentials = { accessKeyId: 'test-access-key', secretAccessKey: 'test-secret-key' }

/**
 * Starts MinIO on a free loopback port. `properties` are the `s3.*` properties that reach it, `newBucket()`
 * resolves to `s3://name`, and `client` is the SDK's, for looking behind the product's back.
 */
export async function startMinio({ region = 'us-east-1' } = {}) {
  const program = join(peerHome('minio'), 'bin', 'minio')
  const folder = mkdtempSync(join(tmpdir(), 'firnlake-minio-'))
  const address = `127.0.0.1:${await freePort()}`
  const endpoint = `http://${address}`
  const env = {
    HOME: folder,
    MINIO_ROOT_USER: credentials.accessKeyId,
    MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
    MINIO_SITE_REGION: region,
    MINIO_BROWSER: 'off',
    MINIO_UPDATE: 'off',
    MINIO_CALLHOME_ENABLE: 'off',
  }
  const server = spawn(program, ['server', '--quiet', '--address', address, join(folder, 'data')], { env })
  let output = ''
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (output += text))
  const exited = once(server, 'exit')
  const kill = () => server.kill('SIGKILL')
  process.once('exit', kill)

  const client = new S3({ endpoint, region, credentials, forcePathStyle: true })
  const stop = async () => {
    process.off('exit', kill)
    client.destroy()
    kill()
    await exited
    rmSync(folder, { recursive: true, force: true })
  }
  for (let tries = 0; !(await isReady(endpoint)); tries++) {
    if (server.exitCode !== null || tries === 1200) {
      await stop()
      throw new Error(`MinIO did not start: ${output}`)
    }
    await sleep(50)
  }

  let bucketCount = 0
  return {
    endpoint,
    client,
    stop,
    properties: {
      's3.endpoint': endpoint,
      's3.access-key-id': credentials.accessKeyId,
      's3.secret-access-key': credentials.secretAccessKey,
      's3.region': region,
      's3.path-style-access': 'true',
    },
    async newBucket() {
      const Bucket = `bucket-${++bucketCount}`
      await client.createBucket({ Bucket })
      return `s3://${Bucket}`
    },
  }
}

function isReady(endpoint) {
  return fetch(`${endpoint}/minio/health/cluster`).then(
    ({ ok }) => ok,
    () => false,
  )
}
