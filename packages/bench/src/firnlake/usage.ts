import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import type { Usage } from '../operations.js'

const STATUS = '/proc/self/status'
const SWEEP_MS = 50
const MIB = 2 ** 20

/** What this process holds once its garbage is collected. */
export async function usage(): Promise<Usage> {
  // Buffers are given back only after the collection that finds them dead.
  gc!()
  await setTimeout(SWEEP_MS)
  gc!()
  const { heapUsed, external, rss } = process.memoryUsage()
  return {
    peakMib: peakMib(),
    rssMib: rss / MIB,
    heapMib: (heapUsed + external) / MIB,
    handles: readdirSync('/dev/fd').length,
  }
}

/** The most that was ever resident. */
export function peakMib(): number {
  // On Linux, maxRSS starts at the size of the parent process.
  if (!existsSync(STATUS)) return process.resourceUsage().maxRSS / 1024
  return Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(STATUS, 'utf8'))![1]) / 1024
}
