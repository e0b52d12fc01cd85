// Starts a one-node Trino on loopback, and sends it queries. `scripts/install-peers.sh trino` installs it.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, openSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

const peers = process.env.FIRNLAKE_PEERS || fileURLToPath(new URL('../../.peers', import.meta.url))
const START_TIMEOUT_MS = 180_000

// A short life on few cores: no optimising compiler, no bytecode checks, the simplest collector.
const JVM_FLAGS = [
  '-Xms1G',
  '-Xmx3G',
  '-XX:TieredStopAtLevel=1',
  '-XX:ReservedCodeCacheSize=256M',
  '-XX:+UseSerialGC',
  '-XX:+UnlockDiagnosticVMOptions',
  '-XX:-BytecodeVerificationRemote',
  '-Djdk.attach.allowAttachSelf=true',
  '-Duser.timezone=UTC',
  '-Dfile.encoding=UTF-8',
]

/**
 * Starts Trino in an empty folder. Its catalog `iceberg` is the REST catalog at `url`, and its catalog `delta`
 * takes Delta Lake tables by their folders. Resolves to `query(text)`, which gives rows as arrays, and `stop()`.
 */
export async function startTrino(folder, { url, token }) {
  const java = join(peers, 'trino/bin/java')
  const home = join(peers, 'trino/opt/trino-server')
  if (!existsSync(java))
    throw new Error(`There is no ${java}. Run scripts/install-peers.sh trino, or set FIRNLAKE_PEERS.`)

  const port = await freePort()
  const address = `http://127.0.0.1:${port}`
  for (const name of ['etc/catalog', 'plugin']) mkdirSync(join(folder, name), { recursive: true })
  for (const name of ['iceberg', 'delta-lake'])
    symlinkSync(join(home, 'plugin', name), join(folder, 'plugin', name))
  const configure = (name, properties) =>
    writeFileSync(
      join(folder, `etc/${name}.properties`),
      Object.entries(properties)
        .map(([key, value]) => `${key}=${value}\n`)
        .join(''),
    )
  configure('config', {
    'node.environment': 'example',
    'node.bind-ip': '127.0.0.1',
    'node.internal-address': '127.0.0.1',
    'http-server.http.port': port,
    'http-server.log.enabled': false,
    'discovery.uri': address,
    'plugin.dir': join(folder, 'plugin'),
    // Otherwise the first queries fail until the node has announced its catalogs to itself.
    'catalog.management': 'dynamic',
    'web-ui.enabled': false,
  })
  configure('catalog/iceberg', {
    'connector.name': 'iceberg',
    'iceberg.catalog.type': 'rest',
    'iceberg.rest-catalog.uri': url,
    'iceberg.expire_snapshots.min-retention': '0s',
    ...(token && { 'iceberg.rest-catalog.security': 'OAUTH2', 'iceberg.rest-catalog.oauth2.token': token }),
  })
  configure('catalog/delta', {
    'connector.name': 'delta_lake',
    'hive.metastore': 'file',
    'hive.metastore.catalog.dir': `file://${join(folder, 'metastore')}`,
    'delta.register-table-procedure.enabled': true,
  })

  const logPath = join(folder, 'trino.log')
  const log = openSync(logPath, 'w')
  const child = spawn(
    java,
    [
      ...JVM_FLAGS,
      '-Dconfig=etc/config.properties',
      '-cp',
      join(home, 'lib/*'),
      'io.trino.server.TrinoServer',
    ],
    { cwd: folder, stdio: ['ignore', log, log] },
  )
  const ended = once(child, 'exit')
  const kill = () => child.kill('SIGKILL')
  process.once('exit', kill)
  async function stop() {
    process.off('exit', kill)
    kill()
    await ended
  }

  const query = (text) => runQuery(address, text)
  const isReady = () => query('SELECT count(*) FROM system.runtime.nodes').catch(() => false)
  for (const deadline = Date.now() + START_TIMEOUT_MS; !(await isReady()); await setTimeout(250)) {
    if (child.exitCode === null && child.signalCode === null && Date.now() < deadline) continue
    await stop()
    throw new Error(`Trino did not start:\n${readFileSync(logPath, 'utf8').slice(-4000)}`)
  }
  return { query, stop }
}

/** Trino answers in pages, each with the address of the next. */
async function runQuery(address, text) {
  const headers = {
    'x-trino-user': 'firnlake',
    'x-trino-time-zone': 'UTC',
    'x-trino-client-capabilities': 'PARAMETRIC_DATETIME',
  }
  const rows = []
  let response = await fetch(`${address}/v1/statement`, { method: 'POST', headers, body: text })
  for (;;) {
    if (!response.ok) throw new Error(`Trino answered ${response.status}: ${await response.text()}`)
    const { data = [], error, nextUri } = await response.json()
    if (error) throw new Error(`${error.message} (in: ${text})`, { cause: error.failureInfo?.cause })
    for (const row of data) rows.push(row)
    if (!nextUri) return rows
    response = await fetch(nextUri, { headers })
  }
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}
