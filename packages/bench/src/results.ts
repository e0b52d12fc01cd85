import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import type { Figure } from './figures.js'
import type { Setup } from './setup.js'
import type { Scale } from './workload.js'

/** All that a report is made from, as `--save` keeps it. */
export interface Results extends Scale, Setup {
  /** What the group `left-alone` was measured on. No target compares it with the rest, so the machine may differ. */
  readonly leftAlone?: Setup
  readonly figures: readonly Figure[]
}

/** What saving has to know of a measurement that ran. */
export interface Ran {
  readonly name: string
  readonly isPerEngine?: boolean
  readonly isLeftAlone?: boolean
}

const mismatch = (): Error =>
  new Error('The saved figures are from other sizes or another machine. Save to a new file.')

function mergeSetups(earlier: Setup | undefined, { machine, versions }: Setup): Setup {
  if (earlier && earlier.machine !== machine) throw mismatch()
  return { machine, versions: { ...earlier?.versions, ...versions } }
}

/**
 * A workload that ran again loses all of its earlier figures, so that its ratios come from one run. One that is
 * saved for each engine loses only those of the engines that ran.
 */
export function mergeResults(earlier: Results, later: Results, ran: readonly Ran[]): Results {
  if (earlier.quick !== later.quick) throw mismatch()
  const runOf = ({ workload, engine }: Figure): string =>
    ran.some(({ name, isPerEngine }) => name === workload && isPerEngine) ? `${workload} ${engine}` : workload
  const again = new Set(later.figures.map(runOf))
  return {
    ...earlier,
    ...(ran.some(({ isLeftAlone }) => !isLeftAlone) && mergeSetups(earlier, later)),
    ...(ran.some(({ isLeftAlone }) => isLeftAlone) && { leftAlone: mergeSetups(earlier.leftAlone, later) }),
    figures: [...earlier.figures.filter((figure) => !again.has(runOf(figure))), ...later.figures],
  }
}

export function readResults(file: string): Results {
  return JSON.parse(readFileSync(file, 'utf8')) as Results
}

/** Adds to what the file holds. */
export function saveResults(file: string, results: Results, ran: readonly Ran[]): void {
  const merged = mergeResults(existsSync(file) ? readResults(file) : results, results, ran)
  writeFileSync(file, `${JSON.stringify(merged, null, 2)}\n`)
}
