// What a writer's upkeep, and nothing else, has to leave of table x in the end.
import { canonicalLocation } from '@firnlake/model/storage/location'
import { checkVerifies } from '../checks/check-table.js'
import { invariant } from '../checks/invariant.js'
import { SimulatedProcess } from '../world/process.js'
import { audit, keptRefs } from './audit.js'

/** Iceberg waits until it can thin 32 snapshots. Delta Lake keeps its last 25 versions, back to a checkpoint. */
const MAX_UNTHINNED = 45
const WHOLE_VERSIONS = 25
/** Delta Lake's log starts at a checkpoint, of which there is one in 10 versions. */
const MAX_OVERDUE = { iceberg: 0, delta: 10 }

/** Hours after the stream, few are left of the writers' versions that lasted less than a second. */
export async function checkThinned(world, table, { line }) {
  const isBrief = (state, at) =>
    !state.isChosen && line[at + 1]?.landedMs - state.landedMs < 1000 && !line[at + 1].isChosen
  const left = await keptAlthough(table, line, isBrief)
  const allowed = Math.max(MAX_UNTHINNED, await versionsSinceCheckpoint(world, table))
  invariant(left.length <= allowed, "a writer's history ends up thinned", left)
}

/** The shortest that a Delta log can be. Writers that die before their upkeep leave long runs without a checkpoint. */
async function versionsSinceCheckpoint(world, table) {
  const { location, version } = await table.describe()
  const starts = world.disk
    .walk(location)
    .map((file) => Number(/(\d+)\.checkpoint\.parquet$/.exec(file.location)?.[1]))
    .filter((start) => start <= version - WHOLE_VERSIONS)
  return starts.length > 0 ? version + 1 - Math.max(...starts) : 0
}

/** Weeks after `startMs`, all that is left from before it is tagged snapshots and the files that are read. */
export async function checkTidied(world, timeline, startMs, foreignFiles) {
  // The files that are needed are those that a process which knows nothing yet has to look at.
  const newcomer = new SimulatedProcess(world, 'newcomer')
  const table = await (await newcomer.openCatalog()).loadTable('db.x')
  const [{ atMs: nowMs, slackMs }, { line, format }] = [world.stamp(), timeline]
  await audit(table, timeline, { nowMs, slackMs })
  await checkVerifies(table)

  // A call that a fault cut off may still have made its tag.
  const names = format === 'iceberg' ? (await table.inspect.refs()).map(({ name }) => name) : []
  const tagged = timeline.operations
    .filter(({ kind, id }) => kind === 'tag' && names.includes(id))
    .map(({ snapshotId }) => timeline.stateOf(snapshotId).ref)
  const isOverdue = ({ ref }, at) => line[at + 1]?.landedMs < startMs && !tagged.includes(ref)
  const overdue = await keptAlthough(table, line, isOverdue)
  invariant(overdue.length <= MAX_OVERDUE[format], 'snapshots end up expiring', overdue)
  const left = world.disk
    .walk((await table.describe()).location)
    .filter(({ modifiedMs }) => modifiedMs < startMs + world.skewMs)
    .map(({ location }) => canonicalLocation(location))
    .filter((path) => !path.includes('/.firnlake-name-'))
    .filter((path) => !newcomer.seenFiles.has(path) && !foreignFiles.includes(path))
  invariant(left.length === 0, 'clean-up ends up deleting every file that the table does not need', left)
}

/** The refs that are listed, though nothing needs any state that they have stood for. */
async function keptAlthough(table, line, isNeedless) {
  const kept = await keptRefs(table)
  return kept.filter(
    (ref) =>
      line.findLast((state) => state.ref === ref) &&
      line.every((state, at) => state.ref !== ref || isNeedless(state, at)),
  )
}
