import type { EngineName } from './engine.js'

/** One cell of the report. */
export interface Figure {
  readonly workload: string
  /** What was measured, with its size and unit. */
  readonly measure: string
  /** Where in a series it was measured, if the measure has one. */
  readonly at?: string
  readonly engine: EngineName
  readonly value: number
}

/** The figures of a run, for looking up. */
export class Figures {
  readonly all: readonly Figure[]

  constructor(all: readonly Figure[]) {
    this.all = all
  }

  of(workload: string): Figure[] {
    return this.all.filter((figure) => figure.workload === workload)
  }

  /** Undefined if the workload or the engine was left out. */
  get(workload: string, measure: string, engine: EngineName = 'firnlake'): number | undefined {
    return this.all.find(
      (figure) => figure.workload === workload && figure.measure === measure && figure.engine === engine,
    )?.value
  }
}

/** A number to three digits or more. */
export function formatNumber(value: number): string {
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 }
  return value.toLocaleString('en-US', digits)
}
