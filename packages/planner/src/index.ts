export { type FileTask, type PlanRequest, type PruningReport, planScan, type ScanPlan } from './plan-scan.js'
export { currentAncestry, rollbackToSnapshot, rollbackToTimestamp, setCurrentSnapshot } from './rollback.js'
export {
  type ResolvedSnapshot,
  requireRef,
  requireSnapshot,
  resolveSnapshot,
  type SnapshotSelector,
} from './time-travel.js'
