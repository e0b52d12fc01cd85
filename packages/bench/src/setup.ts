import { statfsSync } from 'node:fs'
import { availableParallelism, cpus, machine, totalmem, type } from 'node:os'
import type { EngineName } from './engine.js'
import { withWorker } from './worker.js'

/** What the figures were measured on. */
export interface Setup {
  readonly machine: string
  readonly versions: Readonly<Partial<Record<EngineName, string>>>
}

const FILE_SYSTEMS: ReadonlyMap<number, string> = new Map([
  [0xef53, 'ext4'],
  [0x58465342, 'XFS'],
  [0x9123683e, 'Btrfs'],
  [0x794c7630, 'overlayfs'],
  [0x01021994, 'tmpfs, where flushing costs nothing: choose a disk with --dir'],
])

/** It starts each engine, so a broken one fails before any work. */
export async function describeSetup(engines: readonly EngineName[], folder: string): Promise<Setup> {
  const versions: Partial<Record<EngineName, string>> = {}
  for (const engine of engines)
    versions[engine] = await withWorker(engine, (worker) => worker.call('describe', {}))
  const fileSystem = FILE_SYSTEMS.get(statfsSync(folder).type)
  const parts = [
    cpus()[0]?.model ?? 'Unknown processor',
    `${availableParallelism()} cores`,
    `${(totalmem() / 2 ** 30).toFixed(0)} GiB`,
    `${type()} on ${machine()}`,
    ...(fileSystem ? [`tables on ${fileSystem}`] : []),
  ]
  return { machine: parts.join(', '), versions }
}
