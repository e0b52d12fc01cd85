import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** The checkout. */
export const ROOT = fileURLToPath(new URL('../../..', import.meta.url))

/** The folder that a peer is installed in. */
export function peerHome(peer) {
  const home = join(process.env.FIRNLAKE_PEERS || join(ROOT, '.peers'), peer)
  if (existsSync(join(home, 'bin'))) return home
  throw new Error(`There is no ${home}. Run scripts/install-peers.sh ${peer}, or set FIRNLAKE_PEERS.`)
}

/** A loopback port that nothing listens on. */
export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  return port
}
