// npm run simulate -- [--format iceberg|delta] [--seeds 10000] [--kills 200] [--from 1]
// With FIRNLAKE_SEED set, it replays that seed alone and prints every event.
import { parseArgs } from 'node:util'
import { FORMATS } from './formats.js'
import { killRun } from './processes/kill-run.js'
import { simulate } from './simulate.js'
import { Tally } from './tally.js'

const KILLS_PER_WAREHOUSE = 20

const { values } = parseArgs({
  options: {
    format: { type: 'string' },
    seeds: { type: 'string', default: '10000' },
    kills: { type: 'string', default: '200' },
    from: { type: 'string', default: '1' },
  },
})

function wholeNumber(name, text) {
  if (/^\d+$/.test(text)) return Number(text)
  console.error(`${name} takes a whole number, but got ${JSON.stringify(text)}.`)
  process.exit(2)
}

/** Goes on after a failure, so that one long run shows all there is to find. */
async function runAll(title, from, count, run) {
  const [tally, startMs] = [new Tally(), performance.now()]
  const seconds = () => `${Math.round((performance.now() - startMs) / 1000)} s`
  let failures = 0
  for (let index = 0; index < count; index++) {
    try {
      tally.addRun(await run(from + index, index))
    } catch (error) {
      console.error(`${title}: seed ${from + index} failed. ${error.stack}\n`)
      failures++
      process.exitCode = 1
    }
    if (index % 1000 === 999) console.error(`${index + 1} done after ${seconds()}`)
  }
  if (count > 0) console.log(`${title}: ${failures} of ${count} runs failed, in ${seconds()}\n${tally}\n`)
}

if (values.format !== undefined && !Object.hasOwn(FORMATS, values.format)) {
  console.error(`--format takes iceberg or delta, but got ${JSON.stringify(values.format)}.`)
  process.exit(2)
}

const { FIRNLAKE_SEED } = process.env
if (FIRNLAKE_SEED) {
  await runAll('Replay', wholeNumber('FIRNLAKE_SEED', FIRNLAKE_SEED), 1, (seed) =>
    simulate(seed, { format: values.format, trace: console.log }),
  )
} else {
  const [seeds, kills, from] = ['seeds', 'kills', 'from'].map((name) =>
    wholeNumber(`--${name}`, values[name]),
  )
  for (const format of values.format ? [values.format] : Object.keys(FORMATS)) {
    await runAll(`Simulation of ${format}`, from, seeds, (seed) => simulate(seed, { format }))
    await runAll(`${kills} kills on ${format}`, from, Math.ceil(kills / KILLS_PER_WAREHOUSE), (seed, index) =>
      killRun(seed, Math.min(KILLS_PER_WAREHOUSE, kills - index * KILLS_PER_WAREHOUSE), format),
    )
  }
}
