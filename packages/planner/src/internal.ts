// What firnlake's other packages need of this one. Unlike index.ts, it may change in any release.

export { mightHoldMatch } from './conflicts.js'
export { distinctDeletes } from './delete-index.js'
export { requireGcEnabled } from './expiry.js'
export { knownRowCount } from './plan-scan.js'
export { Pruner } from './pruning.js'
export { reachableFiles, walkSnapshots } from './reachable.js'
export { currentAncestry } from './rollback.js'
export { snapshotsSince } from './snapshot-diff.js'
export { requireSnapshot } from './time-travel.js'
