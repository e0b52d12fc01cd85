// npm run simulate -- [--seeds 10000] [--kills 200] [--from 1]
// With FIRNLAKE_SEED set, it replays that seed alone and prints every event.
import { parseArgs } from 'node:util'
import { killRun } from './processes/kill-run.js'
import { simulate } from './simulate.js'
import { Tally } from './tally.js'

const KILLS_PER_WAREHOUSE = 20

const { values } = parseArgs({
  options: {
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

const { FIRNLAKE_SEED } = process.env
if (FIRNLAKE_SEED) {
  await runAll('Replay', wholeNumber('FIRNLAKE_SEED', FIRNLAKE_SEED), 1, (seed) =>
    simulate(seed, console.log),
  )
} else {
  const [seeds, kills, from] = ['seeds', 'kills', 'from'].map((name) =>
    wholeNumber(`--${name}`, values[name]),
  )
  await runAll('Simulation', from, seeds, (seed) => simulate(seed))
  await runAll(`${kills} kills`, from, Math.ceil(kills / KILLS_PER_WAREHOUSE), (seed, index) =>
    killRun(seed, Math.min(KILLS_PER_WAREHOUSE, kills - index * KILLS_PER_WAREHOUSE)),
  )
}
