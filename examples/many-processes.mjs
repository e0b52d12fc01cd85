// Four processes append to one table at once. They share nothing but the warehouse folder.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { openCatalog } from 'firnlake'

const WRITERS = ['north', 'east', 'south', 'west']
const APPENDS = 25

async function write(warehouse, writer) {
  const catalog = await openCatalog(warehouse)
  const ticks = await catalog.createTable('db.ticks', {
    schema: { writer: 'string', tick: 'int' },
    ifNotExists: true,
  })
  // There is no lock to take and no conflict to handle.
  for (let tick = 0; tick < APPENDS; tick++) await ticks.append([{ writer, tick }])
  await catalog.close()
}

async function supervise() {
  const warehouse = await mkdtemp(join(tmpdir(), 'firnlake-'))
  const script = fileURLToPath(import.meta.url)
  await Promise.all(
    WRITERS.map((writer) => promisify(execFile)(process.execPath, [script, warehouse, writer])),
  )

  const catalog = await openCatalog(warehouse)
  const ticks = await catalog.loadTable('db.ticks')
  const rows = await ticks.scan().toArray()
  console.log(`${rows.length} rows in ${(await ticks.history()).length} snapshots. The order of commits:`)
  console.log(rows.map(({ writer }) => writer[0]).join(''))
  assert.equal(new Set(rows.map(({ writer, tick }) => `${writer} ${tick}`)).size, WRITERS.length * APPENDS)

  await catalog.close()
  await rm(warehouse, { recursive: true })
}

const [warehouse, writer] = process.argv.slice(2)
await (writer ? write(warehouse, writer) : supervise())
