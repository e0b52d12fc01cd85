import { FILES } from '../bulk/files.js'
import { STATEMENTS } from '../bulk/statements.js'
import { suiteTable } from '../bulk/suite.js'
import { diffTable } from '../diff.js'
import { ENGINE_NAMES, TITLES } from '../engine.js'
import { type Figure, Figures, formatNumber } from '../figures.js'
import { curve } from '../growth/curve.js'
import { keepsPace } from '../growth/growth.js'
import { GROWTH_PARTS } from '../growth/index.js'
import { LEFT_ALONE } from '../left-alone/index.js'
import type { Results } from '../results.js'
import type { Setup } from '../setup.js'
import { formatRatio, type Target } from '../targets.js'
import type { Scale, Workload } from '../workload.js'
import { WORKLOADS } from '../workloads/index.js'
import { markdownTable } from './markdown.js'

/** The report, by the names of its markers in the docs. What was not measured is empty. */
export function sectionsOf(results: Results): Record<string, string> {
  const figures = new Figures(results.figures)
  return {
    setup: setupList(results),
    workloads: workloadTable(WORKLOADS, figures),
    targets: targetTable(WORKLOADS, figures, results),
    statements: suiteTable(STATEMENTS, figures, results),
    files: suiteTable(FILES, figures, results),
    diff: diffTable(figures, results),
    'left-alone-setup': results.leftAlone ? setupList(results.leftAlone) : '',
    'left-alone': workloadTable(LEFT_ALONE, figures),
    'left-alone-targets': targetTable(LEFT_ALONE, figures, results),
    growth: growthTable(figures, results),
    curve: seriesTable('Snapshots', figures.of(curve.name)),
  }
}

export const cellOf = (value: number | undefined): string => (value === undefined ? '' : formatNumber(value))

const distinct = <Value>(values: readonly Value[]): Value[] => [...new Set(values)]
const verdictOf = (met: boolean): string => (met ? 'Met' : '**Missed**')

function setupList({ machine, versions }: Setup): string {
  const lines = [machine, ...ENGINE_NAMES.flatMap((engine) => versions[engine] ?? [])]
  return lines.map((line) => `- ${line}`).join('\n')
}

/** Puts a heading in front of the first of some rows. */
function headed(heading: string, rows: readonly string[][]): string[][] {
  return rows.map((row, index) => [index === 0 ? heading : '', ...row])
}

/** One row for each measure, and one column for each engine. */
function workloadTable(workloads: readonly Workload[], figures: Figures): string {
  const shown = workloads.flatMap(({ name }) => figures.of(name))
  const engines = ENGINE_NAMES.filter((name) => shown.some(({ engine }) => engine === name))
  const rows = workloads.flatMap(({ name }) => {
    const measures = distinct(figures.of(name).map(({ measure }) => measure))
    const rowOf = (measure: string): string[] => [
      measure,
      ...engines.map((engine) => cellOf(figures.get(name, measure, engine))),
    ]
    return headed(name, measures.map(rowOf))
  })
  return markdownTable(['Workload', 'Measure', ...engines.map((engine) => TITLES[engine])], rows)
}

function targetRow({ goal, outcome }: Target): string[] {
  return outcome ? [goal, outcome.measured, verdictOf(outcome.met)] : [goal, '', 'Not measured']
}

function targetTable(workloads: readonly Workload[], figures: Figures, scale: Scale): string {
  const rows = workloads
    .filter(({ name }) => figures.of(name).length > 0)
    .flatMap((workload) => headed(workload.name, workload.targets(figures, scale).map(targetRow)))
  return markdownTable(['Workload', 'Target', 'Measured', 'Result'], rows)
}

function growthTable(figures: Figures, scale: Scale): string {
  const change = (from: number, to: number): string => `${formatNumber(from)} → ${formatNumber(to)}`
  const rows = GROWTH_PARTS.flatMap((part) => part.growth(figures, scale)).map((growth) => {
    const [[from, to], [small, large]] = [growth.sizes, growth.costs]
    return [
      growth.job,
      `${change(from, to)} ${growth.unit}`,
      `${to / from}×`,
      change(small.ms, large.ms),
      formatRatio(large.ms / small.ms),
      change(small.peakMib, large.peakMib),
      formatRatio(large.peakMib / small.peakMib),
      verdictOf(keepsPace(growth)),
    ]
  })
  return markdownTable(['Job', 'Size', 'Grew', 'Time, ms', 'Grew', 'Peak, MiB', 'Grew', 'Result'], rows)
}

/** One row for each point of a series, and one column for each measure. */
function seriesTable(heading: string, series: readonly Figure[]): string {
  const rows = distinct(series.map(({ at }) => at!)).map((point) => [
    point,
    ...series.filter(({ at }) => at === point).map(({ value }) => formatNumber(value)),
  ])
  return markdownTable([heading, ...distinct(series.map(({ measure }) => measure))], rows)
}
