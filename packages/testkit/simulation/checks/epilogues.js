// Ways to go on once a run has been checked. Each is given the simulation and the checker's catalog.
import { canonicalLocation } from '@firnlake/model/storage/location'
import { rowsOf } from '../workload/tables.js'
import { SimulatedProcess } from '../world/process.js'
import { DAY_MS } from '../world/world.js'
import { invariant, must } from './invariant.js'

/** Enough for a time that was 60 days ahead to pass, and for every default retention of files after that. */
const LONG_WAIT_MS = 70 * DAY_MS

/** A default vacuum ends up taking all history and all that crashed writers left, even after a commit from the future. */
async function tidy(simulation, catalog) {
  const { world, format, foreignFiles } = simulation
  if (!simulation.hasMendableTimes) return
  await simulation.wait(LONG_WAIT_MS)
  const table = await catalog.loadTable('db.x')
  const promise = 'a read as of now sees the last commit'
  const found = await must(promise, rowsOf(table, { asOf: new Date(world.now()) }))
  const expected = await rowsOf(table)
  invariant(found === expected, promise, { found, expected })
  if (format.doubtsLastTime && world.hasClockErred) {
    await table.updateProperties({ set: { touched: 'true' } })
    await simulation.wait(LONG_WAIT_MS)
  }
  // A vacuum's commits push older metadata files off the log, for the next one to take. And the retention of a
  // snapshot that was left at a doubtful time starts only with the first.
  for (let left = world.hasClockErred ? 3 : 2; left > 0; left--) {
    await must('a default vacuum succeeds', table.vacuum())
    await simulation.wait(6 * DAY_MS)
  }

  // The files that are needed are those that a process which knows nothing yet has to look at.
  const newcomer = new SimulatedProcess(world, 'newcomer')
  const fresh = await (await newcomer.openCatalog()).loadTable('db.x')
  const kept = await format.checkTidied(fresh, world.disk)
  invariant((await must('the table stays readable', rowsOf(fresh))) === expected, 'only writes change rows')
  const left = (await filesOf(fresh, world))
    // A file that was dated by a clock that ran ahead is not old yet.
    .filter(({ modifiedMs }) => modifiedMs < world.now() - LONG_WAIT_MS / 2)
    .map(({ location }) => canonicalLocation(location))
    .filter((path) => !path.includes('/.firnlake-name-'))
    .filter((path) => !newcomer.seenFiles.has(path) && !kept(path) && !foreignFiles.includes(path))
  invariant(left.length === 0, 'clean-up ends up deleting every file that the table does not need', left)
}

async function purge({ world, foreignFiles }, catalog) {
  const files = await filesOf(await catalog.loadTable('db.x'), world)
  await must('a purge succeeds', catalog.dropTable('db.x', { purge: true }))
  const left = files
    .map(({ location }) => canonicalLocation(location))
    .filter((path) => path.endsWith('.parquet') && world.disk.files.has(path) && !foreignFiles.includes(path))
  invariant(left.length === 0, "a purge deletes the table's data", left)
}

/** A second catalog takes an Iceberg table on, and the first, which has not heard of that, goes on with its upkeep. */
async function moveOn(simulation, staleCatalog) {
  const { world } = simulation
  const { random } = world
  const stale = await staleCatalog.loadTable('db.x')
  // A copy has the same path, as when a backup is put back in place of the catalog that went on.
  const isCopy = random.chance(0.5)
  const file = world.addCatalogFile(isCopy ? undefined : 'second.db')
  if (isCopy) file.copyFrom(world.catalogFiles[0])
  const catalog = await new SimulatedProcess(world, 'mover').openCatalog(file)
  const table = isCopy
    ? await catalog.loadTable('db.x')
    : await catalog.registerTable('db.x', (await stale.describe()).metadataLocation)

  const newer = []
  for (let key = random.between(1, 3); key > 0; key--) {
    const rows = [{ key, value: 0 }]
    const { snapshotId } = await (random.chance(0.7) ? table.append(rows) : table.overwrite(rows))
    newer.push({ snapshotId, expected: await rowsOf(table) })
  }

  await simulation.wait(random.pick([0, 4, 8]) * DAY_MS)
  const cleanUp = random.pick([
    () => stale.maintain(),
    () => stale.vacuum(),
    () => stale.expireSnapshots(),
    () => stale.removeOrphanFiles(),
    () => stale.vacuum({ olderThan: new Date(world.now()), force: true }),
    () => staleCatalog.dropTable('db.x', { purge: true }),
  ])
  if (random.chance(0.25)) await stale.overwrite([{ key: 0, value: 0 }])
  await cleanUp().catch((error) =>
    invariant(error.code === 'LOCATION_SHARED', 'a call fails only for a good reason', error.stack),
  )

  const promise = "a stale catalog's clean-up spares the commits of one that moved on"
  const later = await new SimulatedProcess(world, 'newcomer').openCatalog(file)
  const moved = await must(promise, later.loadTable('db.x'))
  for (const { snapshotId, expected } of newer) {
    const found = await must(promise, rowsOf(moved, { snapshotId }))
    invariant(found === expected, promise, { cleanUp: String(cleanUp), found, expected })
  }
  await must(promise, moved.append([{ key: 0, value: 0 }]))
}

async function filesOf(table, { disk }) {
  return disk.walk((await table.describe()).location)
}

export const EPILOGUES = { none: async () => undefined, tidy, purge, moveOn }
