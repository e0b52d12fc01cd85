import { TABLES } from '../workload/tables.js'
import { INJECTED } from '../world/faults.js'

const READS = ['scan', 'view', 'travel', 'travelInTime', 'history', 'verify']

/** The excuses that are the same on both formats. */
export function hasCommonExcuse({ id, kind, table, version, metForce, error }, operations) {
  if (error.code === 'TXN_OUT_OF_ORDER') {
    const others = operations.filter(
      (other) => other.id !== id && other.id.split('.')[0] === id.split('.')[0] && other.table === table,
    )
    const failed = others.filter((other) => other.error)
    // Landing would have an earlier batch of the same process, which failed, count as written.
    if (failed.some((other) => other.version < version)) return true
    // Or the process sends a batch that failed again, but has written a later one since.
    const isPassedOver = others.some((other) => other.version > version && other.result?.committed)
    return isPassedOver && failed.some((other) => other.version === version)
  }
  // A forced vacuum may take the files of any commit that is being prepared, which then has to fail.
  return metForce && !READS.includes(kind) && ['COMMIT_CONFLICT', 'FILE_NOT_FOUND'].includes(error.code)
}

/** Whether an operation had a right to its error, given the moments that it lived through. */
export function isExcused(op, during) {
  const { code, message } = op.error
  const versions = during.map((moment) => moment.versions[op.table])
  const isTargetGone = !versions.at(-1).snapshots.has(op.snapshotId)
  switch (code) {
    case 'STORAGE_FAILED':
    case 'CATALOG_FAILED':
    case 'COMMIT_STATE_UNKNOWN':
      return message.includes(INJECTED)
    case 'FILE_NOT_FOUND':
      // Expiry may take the snapshot that a call is reading, but an append reads none.
      if (op.kind.startsWith('append')) return false
      return op.snapshotId ? isTargetGone : TABLES.some((table) => lostSnapshot(during, table))
    case 'SNAPSHOT_NOT_FOUND':
      return op.snapshotId !== undefined && isTargetGone
    case 'NOT_AN_ANCESTOR':
      return op.kind === 'rollback' && versions.some((version) => !descendsFrom(version, op.snapshotId))
    case 'TIME_BEFORE_FIRST_SNAPSHOT':
    case 'SNAPSHOT_EXPIRED':
      return op.kind === 'travelInTime' && versions.some(({ logStartMs }) => op.asOf < logStartMs)
    case 'COMMIT_CONFLICT':
    case 'COMMIT_RETRIES_EXHAUSTED':
    case 'RETENTION_TOO_SHORT':
      // Deadlines and grace periods are read off the clock.
      return op.metClockJump
    default:
      return false
  }
}

function lostSnapshot(during, table) {
  const { snapshots } = during.at(-1).versions[table]
  return during.some(({ versions }) => [...versions[table].snapshots.keys()].some((id) => !snapshots.has(id)))
}

function descendsFrom({ head, snapshots }, ancestor) {
  let id = head
  while (id !== undefined && id !== ancestor) id = snapshots.get(id)?.parentId
  return id === ancestor
}
