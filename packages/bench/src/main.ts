import { commandOf } from './engine.js'
import { type Figure, Figures } from './figures.js'
import { Fixtures } from './fixtures.js'
import { parseOptions, usage } from './options.js'
import { describeSetup, figureTable, targetTable } from './report.js'
import { Scratch } from './scratch.js'
import { killWorkers } from './worker.js'
import { type Bench, progress } from './workload.js'
import { WORKLOADS } from './workloads/index.js'

async function main(): Promise<void> {
  const names = WORKLOADS.map(({ name }) => name)
  const options = parseOptions(process.argv.slice(2), names)
  if (options.help) return console.log(usage(names))
  for (const engine of options.engines) commandOf(engine)

  const workloads = WORKLOADS.filter(({ name }) => options.workloads.includes(name))
  const scratch = new Scratch(options.dir)
  const bench: Bench = { ...options, scratch, fixtures: new Fixtures(scratch) }
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, () => {
      killWorkers()
      scratch.remove()
      process.kill(process.pid, signal)
    })
  }
  try {
    const setup = await describeSetup(bench)
    const measured: Figure[] = []
    for (const workload of workloads) measured.push(...(await workload.run(bench)))
    progress('done')
    const figures = new Figures(measured)
    console.log([setup, figureTable(figures, bench), targetTable(workloads, figures, bench)].join('\n\n'))
  } finally {
    scratch.remove()
  }
}

try {
  await main()
} catch (error) {
  console.error(error instanceof Error ? error.message : error)
  process.exitCode = 1
}
