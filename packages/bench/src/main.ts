import { Fixtures } from './fixtures.js'
import { LEFT_ALONE } from './left-alone/index.js'
import { MEASUREMENTS, type Options, parseOptions, USAGE } from './options.js'
import { publish } from './report/publish.js'
import { sectionsOf } from './report/tables.js'
import { type Results, readResults, saveResults } from './results.js'
import { Scratch } from './scratch.js'
import { describeSetup } from './setup.js'
import { killWorkers } from './worker.js'
import { progress } from './workload.js'

function fail(error: unknown, prefix = ''): void {
  console.error(prefix + (error instanceof Error ? error.message : String(error)))
  process.exitCode = 1
}

/** A measurement that fails gives no figures, and the others go on. */
async function measure(options: Options, scratch: Scratch): Promise<Results> {
  const { measurements, runs, quick, save } = options
  const fixtures = new Fixtures(scratch)
  const needed = options.engines.filter((engine) =>
    measurements.some(({ engines }) => engines.includes(engine)),
  )
  const ran = measurements.map((each) => ({
    ...each,
    isLeftAlone: LEFT_ALONE.some(({ name }) => name === each.name),
  }))
  let results: Results = { quick, ...(await describeSetup(needed, scratch.root)), figures: [] }
  // A file that cannot take the figures is refused before the work.
  if (save) saveResults(save, results, ran)
  for (const measurement of measurements) {
    const engines = needed.filter((engine) => measurement.engines.includes(engine))
    if (engines.length === 0) continue
    try {
      const figures = await measurement.run({ engines, runs, quick, scratch, fixtures })
      results = { ...results, figures: [...results.figures, ...figures] }
    } catch (error) {
      fail(error, `${measurement.name} FAILED: `)
    }
    if (save) saveResults(save, results, ran)
  }
  progress('done')
  return results
}

function publishFile(file: string): void {
  const results = readResults(file)
  publish(results)
  const missing = MEASUREMENTS.filter(
    ({ name }) => !results.figures.some(({ workload }) => workload === name),
  )
  if (missing.length > 0)
    fail(`Published without ${missing.map(({ name }) => name).join(', ')}: ${file} has no such figures.`)
}

async function main(): Promise<void> {
  const options = parseOptions(process.argv.slice(2))
  if (options.help) return console.log(USAGE)
  if (options.publish) return publishFile(options.publish)

  const scratch = new Scratch(options.dir)
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, () => {
      killWorkers()
      scratch.remove()
      process.kill(process.pid, signal)
    })
  }
  const results = await measure(options, scratch).finally(() => scratch.remove())
  if (results.quick)
    console.log('**Quick run: every size is shrunk, so these figures and verdicts mean nothing.**\n')
  console.log(Object.values(sectionsOf(results)).filter(Boolean).join('\n\n'))
}

await main().catch(fail)
