import type { Figure, Figures } from './figures.js'
import type { Fixtures } from './fixtures.js'
import type { Options } from './options.js'
import type { Scratch } from './scratch.js'
import type { Target } from './targets.js'

/** What a workload runs with. */
export interface Bench extends Pick<Options, 'engines' | 'runs' | 'quick'> {
  readonly scratch: Scratch
  readonly fixtures: Fixtures
}

/** One benchmark. To add one, write a file in `workloads` and list it in that folder's index. */
export interface Workload {
  readonly name: string
  run(bench: Bench): Promise<Figure[]>
  /** Sees the figures of every workload that ran, since a target may compare two. */
  targets(figures: Figures, bench: Bench): Target[]
}

/** Says what is running, apart from the report so that the report can be redirected. */
export function progress(message: string): void {
  console.error(`[${process.uptime().toFixed(0).padStart(3)} s] ${message}`)
}
