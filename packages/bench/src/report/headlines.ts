import { type EngineName, FORMAT_ENGINES, TITLES } from '../engine.js'
import { Figures } from '../figures.js'
import type { Results } from '../results.js'
import { append, appendMeasure } from '../workloads/append.js'
import { commit, commitMeasure } from '../workloads/commit.js'
import { compact, compactMeasure } from '../workloads/compact.js'
import { contention, contentionMeasure } from '../workloads/contention.js'
import { history, longHistoryMeasure } from '../workloads/history.js'
import { plan, planMeasure } from '../workloads/plan.js'
import { scan, scanMeasure } from '../workloads/scan.js'
import { upsert, upsertMeasure } from '../workloads/upsert.js'
import { markdownTable } from './markdown.js'
import { cellOf } from './tables.js'

/** One comparison of the README. */
export interface Headline {
  readonly title: string
  readonly unit: 'commits/s' | 'ms'
  readonly values: ReadonlyMap<EngineName, number>
}

const ENGINES = FORMAT_ENGINES.filter((engine) => engine !== 'firnlake-delta')

/** A fixed choice, so that it shows the losses with the wins. */
export function headlinesOf(results: Results): Headline[] {
  const figures = new Figures(results.figures)
  const choice = [
    ['Small commits, one writer', 'commits/s', commit, commitMeasure(results)],
    ['Small commits, 8 writers', 'commits/s', contention, contentionMeasure(results)],
    ['Travel 10,000 snapshots back', 'ms', history, longHistoryMeasure(results)],
    ['Plan 100,000 files', 'ms', plan, planMeasure(results, 'all')],
    ['Append 2 million rows', 'ms', append, appendMeasure(results)],
    ['Scan 2 million rows', 'ms', scan, scanMeasure(results)],
    ['Upsert, copy-on-write', 'ms', upsert, upsertMeasure(results, 'copy-on-write')],
    ['Compact 300 files', 'ms', compact, compactMeasure(results)],
  ] as const
  return choice.flatMap(([title, unit, { name }, measure]) => {
    const values = new Map<EngineName, number>()
    for (const engine of ENGINES) {
      const value = figures.get(name, measure, engine)
      if (value !== undefined) values.set(engine, value)
    }
    return values.size > 0 ? [{ title, unit, values }] : []
  })
}

export function headlineTable(headlines: readonly Headline[]): string {
  return markdownTable(
    ['Workload', ...ENGINES.map((engine) => TITLES[engine])],
    headlines.map(({ title, unit, values }) => [
      `${title}, ${unit}`,
      ...ENGINES.map((engine) => cellOf(values.get(engine))),
    ]),
  )
}
