export { cherryPick } from './cherry-pick.js'
export { type Dependency, mightHoldMatch, requireUndisturbed } from './conflicts.js'
export { type Expired, expireSnapshots, findExpired, requireGcEnabled } from './expiry.js'
export {
  type FileTask,
  knownRowCount,
  type PlanRequest,
  type PruningReport,
  planScan,
  type ScanPlan,
} from './plan-scan.js'
export { Pruner } from './pruning.js'
export { reachableFiles, walkSnapshots } from './reachable.js'
export { createRef, dropRef, fastForward } from './refs.js'
export { currentAncestry, rollbackToSnapshot, rollbackToTimestamp, setCurrentSnapshot } from './rollback.js'
export { diffSnapshots, type SnapshotDiff, snapshotsSince } from './snapshot-diff.js'
export {
  type ResolvedSnapshot,
  requireRef,
  requireSnapshot,
  resolveSnapshot,
  type SnapshotSelector,
} from './time-travel.js'
