// Runs the seeds that the long run sends, one at a time, and answers with each one's tally or failure.
import { Violation } from './checks/invariant.js'
import { simulate } from './simulate.js'
import { Tally } from './tally.js'

// The product makes many errors that it catches, such as for the next commit of a log. A replay has their stacks.
Error.stackTraceLimit = 0

process.on('message', async ({ seed, format, plot }) => {
  const tally = new Tally()
  try {
    tally.addRun(await simulate(seed, { format, plot }))
  } catch (error) {
    tally.addFailure(seed, error instanceof Violation ? error.promise : String(error))
  }
  process.send({ counts: tally.counts, failures: tally.failures })
})
