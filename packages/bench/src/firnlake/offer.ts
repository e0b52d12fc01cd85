import { setTimeout } from 'node:timers/promises'
import type { Table } from 'firnlake'
import { eventRow } from '../events.js'
import type { Reply, Request } from '../operations.js'
import { percentile } from '../statistics.js'
import { Tally } from './tally.js'
import { timed } from './timed.js'
import { peakMib } from './usage.js'

/** Writes each row when it is due, however many are still waiting, as requests from many clients would. */
export async function offer(
  table: Table,
  { perSecond, stretches, stretchMs }: Request<'offer'>,
): Promise<Reply<'offer'>> {
  const rowsEach = (perSecond * stretchMs) / 1000
  // A write that never settles must not pass for a quick one.
  const latencies = new Float64Array(stretches * rowsEach).fill(Number.POSITIVE_INFINITY)
  const [writer, tally] = [table.writer(), new Tally()]

  const time = await timed(async () => {
    const start = performance.now()
    let last: Promise<void> | undefined
    for (let id = 0; id < latencies.length; id++) {
      const due = start + (id * 1000) / perSecond
      while (performance.now() < due) await setTimeout(1)
      // Counted from when the row was due, a stall of this process delays every row that falls in it.
      // A write that fails is left unhandled, which ends the worker.
      last = writer.write(eventRow(id)).then((result) => {
        latencies[id] = performance.now() - due
        tally.add(result)
      })
    }
    await last
  })
  await writer.close()

  const peak = peakMib()
  const worstMs = percentile(latencies, 100)
  if (!Number.isFinite(worstMs)) throw new Error('The writer closed with a write unsettled.')
  return {
    ...time,
    ...tally.written,
    peakMib: peak,
    p50Ms: percentile(latencies, 50),
    p99Ms: percentile(latencies, 99),
    worstMs,
    p99sMs: Array.from({ length: stretches }, (_, index) =>
      percentile(latencies.subarray(index * rowsEach, (index + 1) * rowsEach), 99),
    ),
  }
}
