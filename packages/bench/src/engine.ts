import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'

/** Every engine, ours first. Plain `firnlake` is on Iceberg. */
export const ENGINE_NAMES = ['firnlake', 'firnlake-delta', 'delta-rs', 'pyiceberg'] as const
export type EngineName = (typeof ENGINE_NAMES)[number]

/** The program that starts one of an engine's workers. */
export interface Command {
  readonly program: string
  readonly args: readonly string[]
}

const PACKAGE = resolve(import.meta.dirname, '..')
const PEERS = {
  'delta-rs': { environment: 'delta-timing', script: 'delta_worker.py' },
  pyiceberg: { environment: 'pyiceberg', script: 'pyiceberg_worker.py' },
} as const

/** Raises an error for a peer that is not installed, since a table without it could pass for a win. */
export function commandOf(engine: EngineName): Command {
  if (engine === 'firnlake' || engine === 'firnlake-delta') {
    const format = engine === 'firnlake' ? 'iceberg' : 'delta'
    return { program: process.execPath, args: [join(import.meta.dirname, 'firnlake', 'main.js'), format] }
  }
  const { environment, script } = PEERS[engine]
  const peers = process.env.FIRNLAKE_PEERS || resolve(PACKAGE, '../../.peers')
  const program = resolve(peers, environment, 'bin', 'python')
  if (!existsSync(program)) {
    throw new Error(
      `${engine} is not installed: there is no ${program}. Run scripts/install-peers.sh ${environment}, set FIRNLAKE_PEERS, or leave it out with --engines.`,
    )
  }
  return { program, args: [join(PACKAGE, 'python', script)] }
}

/** Whether the engine takes minutes over a workload that takes the others seconds. */
export function isSlow(engine: EngineName): boolean {
  return engine === 'pyiceberg'
}
