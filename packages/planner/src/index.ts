export { cherryPick } from './branching/cherry-pick.js'
export { createRef, dropRef, fastForward } from './branching/refs.js'
export { rollbackToSnapshot, rollbackToTimestamp, setCurrentSnapshot } from './branching/rollback.js'
export { type Dependency, requireUndisturbed } from './conflicts/detect-conflicts.js'
export { type Expired, expireSnapshots } from './expiry/expire-snapshots.js'
export { diffSnapshots, type SnapshotDiff } from './history/snapshot-diff.js'
export { type ResolvedSnapshot, resolveSnapshot, type SnapshotSelector } from './history/time-travel.js'
export {
  type FileTask,
  type PlanRequest,
  type PruningReport,
  planScan,
  type ScanPlan,
} from './scan/plan-scan.js'
