import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { checkVerifies } from '../checks/check-table.js'
import { invariant } from '../checks/invariant.js'
import { FORMATS } from '../formats.js'
import { readJournal } from '../processes/journal-file.js'
import { runWorker, withRecord } from '../processes/kill-run.js'
import { Random } from '../workload/random.js'
import { rowsOf, spell } from '../workload/tables.js'
import { audit } from './audit.js'
import { createStreamTables } from './formats.js'
import { checkOutcomes, MIRROR } from './outcomes.js'
import { openService, thinnedMarkIn } from './real-service.js'
import { Timeline } from './timeline.js'

const MAX_LIFE_MS = 2000
/** Enough for several rounds of thinning. */
const LEAST_COMMITS = 200
/** On a busy machine, every pass so far may have been cut off. Then the run goes on until one ends, or up to here. */
const MOST_COMMITS = 800

/**
 * The plot `stream` with real processes, of which `kills` are killed at random moments. Their clock runs fast, so that
 * upkeep has work within seconds. A run that fails leaves its folder behind.
 */
export async function killStream(seed, kills, format) {
  const { RealRecord, retention } = FORMATS[format]
  const random = new Random(seed)
  const folder = mkdtempSync(join(tmpdir(), `firnlake-kills-${seed}-`))
  mkdirSync(join(folder, 'deleted'))
  const settings = {
    format,
    folder,
    startMs: Date.now(),
    hasFastClock: true,
    graceMs: 300_000,
    unmerged: random.pick([2, 10]),
    retentionMs: 1e9,
    properties: {
      ...retention(1e9),
      ...(format === 'iceberg' && RealRecord.properties),
      // The default is 18 real seconds.
      'commit.retry.total-timeout-ms': String(1e9),
    },
  }
  const withService = async (name, work) => {
    const service = await openService({ ...settings, name, role: 'consumer', number: 0, seed })
    return work(service, service.client).finally(() => service.client.close())
  }
  await withService('founder', (_, { catalog }) => createStreamTables(catalog, format, random, settings))
  withRecord(new RealRecord(folder), (record) => record.start?.())

  const names = []
  let killsLeft = kills
  const isLongEnough = () =>
    withRecord(new RealRecord(folder), (record) => record.moment('x')) >=
    (existsSync(thinnedMarkIn(folder)) ? LEAST_COMMITS : MOST_COMMITS)
  async function fillSeat(role) {
    do {
      const number = names.push(`${role}${names.length + 1}`)
      const own = { ...settings, name: names.at(-1), role, number, seed: random.between(0, 2 ** 32) }
      const lifeMs = (0.2 + random.fraction()) * MAX_LIFE_MS
      await runWorker(
        new URL('worker.js', import.meta.url),
        [JSON.stringify(own)],
        lifeMs,
        () => killsLeft-- > 0,
      )
    } while (killsLeft > 0 || !isLongEnough())
  }
  const roles = ['appender', 'upserter', 'loader', 'consumer', random.pick(['curator', 'reader'])]
  const failure = (await Promise.allSettled(roles.map(fillSeat))).find(({ reason }) => reason)
  if (failure) throw failure.reason

  return withService('checker', async (service, { catalog, now }) => {
    const table = await catalog.loadTable('db.x')
    // A turn also ends when a delivery is slow.
    let turnsLeft = 500
    do await service.turn()
    while (--turnsLeft > 0 && (await table.consumers())[0]?.unreadCommits !== 0)
    const operations = [...names, 'checker']
      .flatMap((name) => readJournal(join(folder, `${name}.jsonl`)))
      .sort((a, b) => a.startMs - b.startMs)
    const timeline = new Timeline(format, operations, settings)
    withRecord(new RealRecord(folder), (record) => timeline.advance(record.swaps(), record.moment('x')))
    const { counts, landings, line } = timeline
    checkOutcomes(timeline, settings, (name) => {
      counts[name] = (counts[name] ?? 0) + 1
    })
    counts['versions thinned'] = (await audit(table, timeline, { nowMs: now(), slackMs: 0 })).length
    await checkVerifies(table)
    const [found, expected] = [
      await rowsOf(await catalog.loadTable('db.y')),
      spell(line.at(-1).contents.rows),
    ]
    invariant(found === expected, MIRROR, { found, expected })
    return { operations, replay: { landings, counts } }
  }).then((run) => {
    rmSync(folder, { recursive: true })
    return run
  })
}
