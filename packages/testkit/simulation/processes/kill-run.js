import { fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { openCatalog } from '@firnlake/firnlake'
import { invariant } from '../checks/invariant.js'
import { FORMATS } from '../formats.js'
import { Random } from '../workload/random.js'
import { readJournal } from './journal-file.js'

const MAX_LIFE_MS = 1000

/**
 * Runs real processes on a new warehouse, kills `kills` of them at random moments, and checks the result as
 * a simulation's is checked. The seed fixes the tables and operations, but not the timing. A run that fails
 * leaves its folder behind.
 */
export async function killRun(seed, kills, format = 'iceberg') {
  const { createTables, checkRun, fifthRoles, RealRecord } = FORMATS[format]
  const random = new Random(seed)
  const folder = mkdtempSync(join(tmpdir(), `firnlake-kills-${seed}-`))
  await withCatalog(folder, (catalog) => createTables(catalog, random, RealRecord.properties))
  withRecord(new RealRecord(folder), (record) => record.start?.())

  const names = []
  let killsLeft = kills
  async function fillSeat(role) {
    do {
      const name = `${role}${names.length + 1}`
      names.push(name)
      const values = [format, folder, name, role, random.between(0, 2 ** 32)]
      await runWorker(
        new URL('worker.js', import.meta.url),
        values,
        random.fraction() * MAX_LIFE_MS,
        () => killsLeft-- > 0,
      )
    } while (killsLeft > 0)
  }
  const roles = ['writer', 'writer', 'appender', 'maintainer', random.pick(fifthRoles.toReversed())]
  const failure = (await Promise.allSettled(roles.map(fillSeat))).find(({ reason }) => reason)
  if (failure) throw failure.reason

  const operations = names.flatMap((name) => readJournal(join(folder, `${name}.jsonl`)))
  const swaps = withRecord(new RealRecord(folder), (record) => record.swaps())
  const replay = await withCatalog(folder, (catalog) => checkRun(catalog, swaps, operations))
  rmSync(folder, { recursive: true })
  return { operations, replay }
}

/** Lets a worker work for a while. Then it is killed, or if no kill is left, asked to stop. */
export async function runWorker(program, values, lifeMs, takeKill) {
  const child = fork(program, values.map(String), { execArgv: [] })
  const exited = once(child, 'exit')
  await Promise.race([once(child, 'message').then(() => setTimeout(lifeMs)), exited])
  const isKilled = takeKill()
  if (isKilled) child.kill('SIGKILL')
  else if (child.connected) child.disconnect()
  const [code, signal] = await exited
  invariant(isKilled ? signal === 'SIGKILL' : code === 0, 'no process dies by itself', {
    values,
    code,
    signal,
  })
}

/** Calls with a record of real processes, and closes it. */
export function withRecord(record, call) {
  try {
    return call(record)
  } finally {
    record.close?.()
  }
}

async function withCatalog(folder, work) {
  const catalog = await openCatalog(folder)
  return work(catalog).finally(() => catalog.close())
}
