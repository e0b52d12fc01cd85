import type { EngineName } from './engine.js'
import type { Figure, Figures } from './figures.js'
import type { Fixtures } from './fixtures.js'
import type { Scratch } from './scratch.js'
import type { Target } from './targets.js'

/** What decides every size, and so the names of the figures. */
export interface Scale {
  readonly quick: boolean
}

/** What a measurement runs with. */
export interface Bench extends Scale {
  /** Those of the measurement's engines that were asked for. */
  readonly engines: readonly EngineName[]
  readonly runs: number
  readonly scratch: Scratch
  readonly fixtures: Fixtures
}

/** What the command line can name. */
export interface Measurement {
  readonly name: string
  readonly engines: readonly EngineName[]
  /** True if no target compares two engines, so that each engine's figures can be saved from a run of its own. */
  readonly isPerEngine?: boolean
  run(bench: Bench): Promise<Figure[]>
}

/** A measurement with targets. To add one, write a file in `workloads` and list it in that folder's index. */
export interface Workload extends Measurement {
  /** Sees the figures of every workload that ran, since a target may compare two. */
  targets(figures: Figures, scale: Scale): Target[]
}

/** Says what is running, apart from the report so that the report can be redirected. */
export function progress(message: string): void {
  console.error(`[${process.uptime().toFixed(0).padStart(4)} s] ${message}`)
}
