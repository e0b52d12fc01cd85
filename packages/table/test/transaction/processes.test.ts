// The child scripts load the built product, so these tests need `npm run build` first.

import { fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { catalogOn } from '@firnlake/firnlake/open-catalog'
import { connect, ids, onDisk, query } from '@firnlake/testkit/fixtures/core-catalog'
import { tempFolder } from '@firnlake/testkit/fixtures/temp-folder'
import { range } from '@firnlake/testkit/fixtures/upkeep'
import { openTestCatalog, tableFiles } from '@firnlake/testkit/fixtures/warehouse'
import { SWEEP, sampled } from '@firnlake/testkit/sweep'
import { expect, onTestFinished, test } from 'vitest'

function start(script, ...values) {
  const child = fork(new URL(`../support/${script}.mjs`, import.meta.url), values.map(String), {
    execArgv: [],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  })
  const seen = { stderr: '', message: undefined }
  child.stderr.on('data', (text) => Object.assign(seen, { stderr: seen.stderr + text }))
  child.on('message', (message) => Object.assign(seen, { message }))
  const ended = once(child, 'close').then(([code, signal]) => ({ ...seen, code, signal }))
  onTestFinished(async () => {
    child.kill('SIGKILL')
    await ended
  })
  return { child, ended }
}

/** Lets writers go together once all have loaded. Resolves to the snapshot ids, or versions, that each was given. */
async function runWriters(folder, writers, commits, format = 'iceberg') {
  const started = range(writers).map((writer) => start('writer', folder, writer, commits, format))
  await Promise.all(started.map(({ child, ended }) => Promise.race([once(child, 'message'), ended])))
  for (const { child } of started) if (child.connected) child.send('go')
  const results = await Promise.all(started.map(({ ended }) => ended))
  expect(results.map(({ code, stderr }) => (code === 0 ? 'ok' : stderr))).toEqual(started.map(() => 'ok'))
  return results.map(({ message }) => message.map(BigInt))
}

/** Expects both rows, once each, of an unbroken run of each writer's commits. Returns the count of commits. */
function expectWholeCommits(rows, writers) {
  const expected = range(writers).flatMap((writer) => {
    const commits = new Set(rows.filter((row) => row.writer === writer).map(({ commit }) => commit))
    return range(commits.size).flatMap((commit) => [`${writer} ${commit} 0`, `${writer} ${commit} 1`])
  })
  expect(rows.map(({ writer, commit, part }) => `${writer} ${commit} ${part}`).sort()).toEqual(
    expected.sort(),
  )
  return rows.length / 2
}

test('processes that open a brand-new warehouse at once share one catalog and one table', async () => {
  const folder = join(tempFolder(), 'not', 'there', 'yet')
  await runWriters(folder, 6, 1)
  const { catalog } = await openTestCatalog(folder)
  expect(expectWholeCommits(await (await catalog.loadTable('db.t')).scan().toArray(), 6)).toBe(6)
  expect(
    tableFiles(folder).filter((path) => path.includes('/00000-') && path.endsWith('.json')),
  ).toHaveLength(1)
  expect(query(folder, 'PRAGMA journal_mode')).toEqual([{ journal_mode: 'wal' }])
})

test(
  'processes that create one Delta table at once and append to it get a version for each commit',
  SWEEP,
  async () => {
    const folder = join(tempFolder(), 'not', 'there', 'yet')
    const acknowledged = await runWriters(folder, 4, 30, 'delta')
    const table = await (await openTestCatalog(folder)).catalog.loadTable('db.t')
    expect(expectWholeCommits(await table.scan().toArray(), 4)).toBe(120)
    expect(
      acknowledged
        .flat()
        .map(Number)
        .sort((a, b) => a - b),
    ).toEqual(range(121).slice(1))
    const times = (await table.history()).map(({ timestamp }) => Number(timestamp))
    expect(times).toEqual([...new Set(times)].sort((a, b) => a - b))
    // Lost attempts left nothing behind: there are the commits, their data files, and one checkpoint.
    const count = (ending) => tableFiles(folder).filter((path) => path.endsWith(ending)).length
    expect(['.json', '.parquet', '.checkpoint.parquet', '.tmp'].map(count)).toEqual([121, 121, 1, 0])
  },
)

test(
  '8 processes make 100 appends each, while a reader sees only whole commits',
  SWEEP,
  async () => {
    const { catalog, folder } = await openTestCatalog()
    const table = await catalog.createTable('db.t', { schema: { writer: 'int', commit: 'int', part: 'int' } })
    const counts = []
    let writing = true
    const read = async () => {
      while (writing) {
        counts.push(expectWholeCommits(await table.scan().toArray(), 8))
        await setTimeout(150)
      }
    }
    const writers = runWriters(folder, 8, 100).finally(() => {
      writing = false
    })
    const [acknowledged] = await Promise.all([writers, read()])

    expect(counts).toEqual(counts.toSorted((a, b) => a - b))
    expect(counts.some((count) => count > 0 && count < 800)).toBe(true)
    expect(expectWholeCommits(await table.scan().toArray(), 8)).toBe(800)

    const history = await table.history()
    expect(ids(history).sort()).toEqual(acknowledged.flat().sort())
    expect(history.map(({ parentId }) => parentId)).toEqual([null, ...ids(history).slice(0, -1)])
    expect(history.map(({ sequenceNumber }) => sequenceNumber)).toEqual(range(800).map((index) => index + 1))

    const { snapshots, log } = onDisk(folder)
    const times = log.map(({ timestampMs }) => timestampMs)
    expect([ids(snapshots), ids(log)]).toEqual([ids(history), ids(history)])
    expect(times).toEqual(times.toSorted((a, b) => a - b))
    // Lost attempts left nothing behind.
    expect(tableFiles(folder).filter((path) => path.endsWith('.parquet'))).toHaveLength(800)
    expect(tableFiles(folder).filter((path) => path.includes('/snap-'))).toHaveLength(800)
  },
  600_000,
)

sampled(test, ['inside the SQL transaction']).each([
  ['holding the turn', false],
  ['halfway through the metadata file', false],
  ['after writing the metadata file', false],
  ['inside the SQL transaction', false],
  ['just after the swap', true],
])('a writer killed %s harms and blocks nobody', async (point, landed) => {
  const { catalog: core, folder, clock } = await connect()
  const table = await catalogOn(core).createTable('db.t', { schema: { id: 'int' } })
  const idsNow = async () => (await table.scan().toArray()).map(({ id }) => id).sort()
  await table.append([{ id: 1 }])
  // Someone is in line, so the victim takes a turn too.
  query(folder, "INSERT INTO firnlake_turns VALUES (NULL, 'default', 'db', 't', 'another host', 1, 1)")

  const { child, ended } = start('killed-writer', folder, point)
  expect(await ended).toMatchObject({ signal: 'SIGKILL' })
  expect(query(folder, 'SELECT pid FROM firnlake_turns')).toEqual(landed ? [] : [{ pid: child.pid }])
  expect(await idsNow()).toEqual(landed ? [1, 2] : [1])

  // The clock here is simulated: this shows that nobody waits for a dead writer's lease to end.
  query(folder, 'UPDATE firnlake_turns SET lease_ms = 30000')
  const before = clock.time
  await table.append([{ id: 3 }])
  expect(clock.time - before).toBeLessThan(1000)
  expect(await idsNow()).toEqual(landed ? [1, 2, 3] : [1, 3])
  expect(ids(await table.history())).toEqual(ids(onDisk(folder).snapshots))
  expect(query(folder, 'SELECT * FROM firnlake_turns')).toEqual([])
  expect(query(folder, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }])
})
