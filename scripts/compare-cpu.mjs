// Compares the CPU time that built checkouts take on 3 million flights. Unlike time on the clock, it holds on a busy machine.
// Usage: node scripts/compare-cpu.mjs CHECKOUT...
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { root } from './packages.mjs'

const FLIGHTS = join(root, 'packages/bench/node_modules/vega-datasets/data/flights-3m.parquet')
const PROCESSES = 5
const ROUNDS = 3

/** The figures of each round after the first, which warms the process up. */
async function measure(checkout, folder) {
  const { openCatalog, readParquet } = await import(
    pathToFileURL(resolve(checkout, 'dist/firnlake/index.js'))
  )
  const catalog = await openCatalog(folder)
  const source = await readParquet(FLIGHTS)
  const batches = []
  for await (const batch of source) batches.push(batch)
  const rounds = []
  for (let round = 0; round <= ROUNDS; round++) {
    const figures = {}
    const time = async (name, work) => {
      const before = process.cpuUsage()
      await work()
      const { user, system } = process.cpuUsage(before)
      figures[`${name}, ms`] = (user + system) / 1000
    }
    const table = await catalog.createTable(`t${round}`, { schema: source.schema })
    const aggregate = async () =>
      (
        await catalog.sql(`SELECT origin, count(*), avg(delay), max(distance) FROM t${round} GROUP BY origin`)
      ).toArray()
    await time('append', () => table.append(batches))
    await time('scan to Arrow', () => table.scan().toArrow())
    await time('first aggregate', aggregate)
    await time('repeated aggregate', aggregate)
    figures.bytes = (await table.scan().explain()).bytesInFiles
    if (round > 0) rounds.push(figures)
  }
  await catalog.close()
  return rounds
}

function measureInChild(checkout) {
  const folder = mkdtempSync(join(tmpdir(), 'firnlake-cpu-'))
  try {
    return JSON.parse(execFileSync(process.execPath, [process.argv[1], '--child', checkout, folder]))
  } finally {
    rmSync(folder, { recursive: true })
  }
}

const args = process.argv.slice(2)
if (args[0] === '--child') console.log(JSON.stringify(await measure(args[1], args[2])))
else {
  const rounds = args.map(() => [])
  for (let turn = 0; turn < PROCESSES; turn++)
    for (const [index, checkout] of args.entries()) rounds[index].push(...measureInChild(checkout))
  const median = (values) => Math.round(values.sort((a, b) => a - b)[values.length >> 1])
  const medians = (each) =>
    Object.keys(each[0]).map((name) => [name, median(each.map((round) => round[name]))])
  console.table(
    Object.fromEntries(args.map((checkout, index) => [checkout, Object.fromEntries(medians(rounds[index]))])),
  )
}
