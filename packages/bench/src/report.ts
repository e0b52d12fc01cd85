import { statfsSync } from 'node:fs'
import { availableParallelism, cpus, loadavg, machine, release, totalmem, type } from 'node:os'
import { isSlow } from './engine.js'
import { type Figures, formatNumber } from './figures.js'
import { withWorker } from './worker.js'
import type { Bench, Workload } from './workload.js'

const FILE_SYSTEMS: ReadonlyMap<number, string> = new Map([
  [0xef53, 'ext4'],
  [0x58465342, 'XFS'],
  [0x9123683e, 'Btrfs'],
  [0x794c7630, 'overlayfs'],
  [0x01021994, 'tmpfs, where flushing costs nothing: choose a disk with --dir'],
])

/** The hardware, versions and settings. It starts each engine, so a broken one fails before any work. */
export async function describeSetup({ engines, runs, quick, scratch }: Bench): Promise<string> {
  const fileSystem = FILE_SYSTEMS.get(statfsSync(scratch.root).type)
  const lines = [
    `${cpus()[0]?.model ?? 'Unknown processor'}, ${availableParallelism()} cores, ${(totalmem() / 2 ** 30).toFixed(0)} GiB`,
    `${type()} ${release()} on ${machine()}, load ${loadavg()[0]!.toFixed(2)} at the start${fileSystem ? `, tables on ${fileSystem}` : ''}`,
  ]
  for (const engine of engines) lines.push(await withWorker(engine, (worker) => worker.call('describe', {})))
  const once = engines.filter(isSlow).map((engine) => ` (${engine}: 1)`)
  lines.push(
    `Runs behind each median rate: ${runs}${once.join('')}. firnlake flushes every commit; the peers flush no table files`,
  )
  const warning = quick
    ? '**Quick run: every size is shrunk, so these figures and verdicts mean nothing.**\n\n'
    : ''
  return warning + lines.map((line) => `- ${line}`).join('\n')
}

/** One row for each measure, and one column for each engine. */
export function figureTable(figures: Figures, { engines }: Bench): string {
  const rows = new Map(
    figures.all.map(({ workload, measure }) => {
      const values = engines.map((engine) => figures.get(workload, measure, engine))
      const cells = values.map((value) => (value === undefined ? '' : formatNumber(value)))
      return [`${workload} ${measure}`, [workload, measure, ...cells]]
    }),
  )
  return markdownTable(['Workload', 'Measure', ...engines], [...rows.values()])
}

export function targetTable(workloads: readonly Workload[], figures: Figures, bench: Bench): string {
  const rows = workloads.flatMap((workload) =>
    workload.targets(figures, bench).map(({ goal, outcome }) => {
      const cells = outcome ? [outcome.measured, outcome.met ? 'met' : 'MISSED'] : ['', 'not measured']
      return [workload.name, goal, ...cells]
    }),
  )
  return markdownTable(['Workload', 'Target', 'Measured', 'Result'], rows)
}

function markdownTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]!.length)))
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`)
    .join('\n')
}
