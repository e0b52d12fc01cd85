import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import type { Figure } from './figures.js'
import type { Setup } from './setup.js'
import type { Scale } from './workload.js'

/** All that a report is made from, as `--save` keeps it. */
export interface Results extends Scale, Setup {
  readonly figures: readonly Figure[]
}

/**
 * A workload that ran again loses all of its earlier figures, so that its ratios come from one run. One that is
 * named in `perEngine` loses only those of the engines that ran.
 */
export function mergeResults(earlier: Results, later: Results, perEngine: readonly string[] = []): Results {
  if (earlier.quick !== later.quick || earlier.machine !== later.machine) {
    throw new Error('The saved figures are from other sizes or another machine. Save to a new file.')
  }
  const runOf = ({ workload, engine }: Figure): string =>
    perEngine.includes(workload) ? `${workload} ${engine}` : workload
  const again = new Set(later.figures.map(runOf))
  return {
    ...later,
    versions: { ...earlier.versions, ...later.versions },
    figures: [...earlier.figures.filter((figure) => !again.has(runOf(figure))), ...later.figures],
  }
}

export function readResults(file: string): Results {
  return JSON.parse(readFileSync(file, 'utf8')) as Results
}

/** Adds to what the file holds. */
export function saveResults(file: string, results: Results, perEngine: readonly string[]): void {
  const merged = existsSync(file) ? mergeResults(readResults(file), results, perEngine) : results
  writeFileSync(file, `${JSON.stringify(merged, null, 2)}\n`)
}
