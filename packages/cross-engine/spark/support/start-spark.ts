import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { peerHome } from '@firnlake/testkit/servers/places'

const server = fileURLToPath(new URL('../../python/spark_server.py', import.meta.url))

/** Starts one Spark for all the test files, unless `FIRNLAKE_SPARK` names the socket of one that is running. */
export default async function startSpark(project) {
  if (process.env.FIRNLAKE_SPARK) return project.provide('sparkSocket', process.env.FIRNLAKE_SPARK)
  const home = peerHome('spark')
  const python = join(home, 'bin/python')
  const folder = mkdtempSync(join(tmpdir(), 'firnlake-spark-'))
  const env = { ...process.env, SPARK_LOCAL_IP: '127.0.0.1', PYSPARK_PYTHON: python, TZ: 'UTC' }
  const child = spawn(python, ['-B', server, folder, join(home, 'jars')], { cwd: folder, env })
  const log = text(child.stderr)
  const closed = once(child, 'close')
  const [greeting] = await Promise.race([once(child.stdout, 'data'), closed])
  if (!String(greeting).startsWith('ready')) throw new Error(`Spark did not start:\n${await log}`)
  project.provide('sparkSocket', join(folder, 'socket'))
  return async () => {
    child.stdin.end()
    await closed
    rmSync(folder, { recursive: true, force: true })
  }
}
