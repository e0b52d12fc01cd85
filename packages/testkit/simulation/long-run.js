// npm run simulate -- [--format iceberg|delta] [--plot stream] [--seeds 10000] [--from 1] [--kills 200] [--jobs <cores>]
// With FIRNLAKE_SEED set, it replays that seed alone and prints every event.
import { fork } from 'node:child_process'
import { availableParallelism } from 'node:os'
import { parseArgs } from 'node:util'
import { FORMATS } from './formats.js'
import { killRun } from './processes/kill-run.js'
import { simulate } from './simulate.js'
import { killStream } from './stream/kill-run.js'
import { Tally } from './tally.js'

const KILLS_PER_WAREHOUSE = 20
const SEEDS_PER_PROGRESS_LINE = 1000

const { values } = parseArgs({
  options: {
    format: { type: 'string' },
    plot: { type: 'string' },
    seeds: { type: 'string' },
    kills: { type: 'string', default: '200' },
    from: { type: 'string', default: '1' },
    jobs: { type: 'string', default: String(availableParallelism()) },
  },
})

function wholeNumber(name, text, least = 0) {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text)
  console.error(`${name} takes a whole number from ${least} up, but got ${JSON.stringify(text)}.`)
  process.exit(2)
}

const secondsSince = (startMs) => Math.round((performance.now() - startMs) / 1000)

function report(title, count, tally, startMs) {
  if (tally.failed > 0) process.exitCode = 1
  console.log(`${title}: ${tally.failed} of ${count} runs failed, in ${secondsSince(startMs)} s\n${tally}\n`)
}

/** Shares the seeds out among `jobs` processes. It goes on after a failure, so that one run shows all there is to find. */
async function runSeeds(format, from, count, jobs) {
  const [tally, startMs] = [new Tally(), performance.now()]
  let [sent, done] = [0, 0]

  function record(result) {
    for (const [what, [seed]] of result.failures)
      if (!tally.failures.has(what)) console.error(`${format}: seed ${seed} failed: ${what}`)
    tally.addTally(result)
    if (++done % SEEDS_PER_PROGRESS_LINE > 0) return
    console.error(`${format}: ${done} of ${count} done, ${tally.failed} failed, ${secondsSince(startMs)} s`)
  }

  /** Ends when no seed is left, or when a seed takes the process down. */
  function runWorker(resolve) {
    const worker = fork(new URL('long-run-worker.js', import.meta.url), { serialization: 'advanced' })
    let seed
    const sendNext = () => {
      seed = sent < count ? from + sent++ : undefined
      return seed === undefined ? worker.disconnect() : worker.send({ seed, format, plot: values.plot })
    }
    worker.on('message', record).on('message', sendNext)
    worker.on('exit', () => {
      if (seed !== undefined) record(new Tally().addFailure(seed, 'the process died'))
      resolve()
    })
    sendNext()
  }

  await Promise.all(
    Array.from({ length: jobs }, async () => {
      while (sent < count) await new Promise(runWorker)
    }),
  )
  report(`Simulation of ${format}, seeds ${from} to ${from + count - 1}`, count, tally, startMs)
}

async function runKills(format, from, kills) {
  const [tally, startMs] = [new Tally(), performance.now()]
  const count = Math.ceil(kills / KILLS_PER_WAREHOUSE)
  for (let index = 0; index < count; index++) {
    const share = Math.min(KILLS_PER_WAREHOUSE, kills - index * KILLS_PER_WAREHOUSE)
    await (values.plot ? killStream : killRun)(from + index, share, format).then(
      (run) => tally.addRun(run),
      // The timing cannot be replayed, so this is all the evidence that there will be.
      (error) => tally.addFailure(from + index, error.stack),
    )
  }
  report(`${kills} kills on ${format}`, count, tally, startMs)
}

if (values.format !== undefined && !Object.hasOwn(FORMATS, values.format)) {
  console.error(`--format takes iceberg or delta, but got ${JSON.stringify(values.format)}.`)
  process.exit(2)
}

if (values.plot !== undefined && values.plot !== 'stream') {
  console.error(
    `--plot takes stream, but got ${JSON.stringify(values.plot)}. Without it, each seed draws another.`,
  )
  process.exit(2)
}
values.seeds ??= values.plot ? '500' : '10000'

const { FIRNLAKE_SEED } = process.env
if (FIRNLAKE_SEED) {
  const seed = wholeNumber('FIRNLAKE_SEED', FIRNLAKE_SEED)
  await simulate(seed, { format: values.format, plot: values.plot, trace: console.log })
  console.log(`Seed ${seed} broke no promise.`)
} else {
  const [seeds, kills, from] = ['seeds', 'kills', 'from'].map((name) =>
    wholeNumber(`--${name}`, values[name]),
  )
  const jobs = wholeNumber('--jobs', values.jobs, 1)
  for (const format of values.format ? [values.format] : Object.keys(FORMATS)) {
    if (seeds > 0) await runSeeds(format, from, seeds, jobs)
    if (kills > 0) await runKills(format, from, kills)
  }
}
