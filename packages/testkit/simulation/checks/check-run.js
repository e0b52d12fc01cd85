import { canonicalLocation } from '@firnlake/model/storage/location'
import { TABLES } from '../workload/tables.js'
import { checkTable, checkVerifies } from './check-table.js'
import { invariant } from './invariant.js'
import { readVersion } from './metadata.js'
import { checkOutcome } from './outcomes.js'
import { Replay } from './replay.js'

/** Checks a run that is over, simulated or real, through a fresh catalog. `options` are `checkTable`'s. Returns the replay. */
export async function checkRun(catalog, swaps, operations, options) {
  const replay = new Replay(swaps, operations)
  for (const operation of operations) checkOutcome(operation, replay, operations)
  const { moments } = replay
  for (const name of TABLES) {
    const { snapshots } = moments.at(-1).versions[name]
    const retained = [...snapshots.keys()].map((snapshotId) => [
      { snapshotId },
      replay.contents.get(snapshotId).rows,
    ])
    const headAt = (index) => moments[index]?.versions[name].head
    // Appends that shared a swap are never the head, but time travel goes by them to reach the moment before.
    const addsExpired = ({ versions }, index) =>
      [...versions[name].snapshots.keys()].some(
        (id) => !snapshots.has(id) && !moments[index - 1].versions[name].snapshots.has(id),
      )
    const first = Math.max(
      moments.findLastIndex((_, index) => !snapshots.has(headAt(index))) + 1,
      moments.findLastIndex(addsExpired),
    )
    const timeline = moments
      .map(({ contents }, index) => ({ stamp: swaps[index].stamp, rows: contents[name].rows, index }))
      .slice(first)
      .filter(({ index }) => headAt(index) !== headAt(index - 1))
    await checkTable(catalog, name, { retained, timeline, rows: moments.at(-1).contents[name].rows }, options)
  }
  return replay
}

/** Checks that only tagged history is left. Returns whether a path is one that is kept though nothing reads it. */
export async function checkTidied(table, disk) {
  const { metadataLocation } = await table.describe()
  const { head, tags, snapshots, metadataLog } = readVersion(Buffer.from(disk.read(metadataLocation)), 'x')
  const overdue = [...snapshots.keys()].filter((id) => ![head, ...tags.values()].includes(id))
  invariant(overdue.length === 0, 'snapshots end up expiring', overdue)
  await checkVerifies(table)
  return (path) => [metadataLocation, ...metadataLog].map(canonicalLocation).includes(path)
}
