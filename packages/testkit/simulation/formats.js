import { checkRun, checkTidied } from './checks/check-run.js'
import { checkDeltaRun } from './delta/check-run.js'
import { LogFolders, watchDisk } from './delta/record.js'
import { createDeltaTables, DELTA_WORKLOAD } from './delta/workload.js'
import { SwapLog } from './processes/swap-log.js'
import { AIMED, drawArguments, ROLES } from './workload/draw.js'
import { PERFORM } from './workload/perform.js'
import { createTables } from './workload/tables.js'
import { DELTA_FAULTS, FAULTS } from './world/faults.js'

/**
 * What differs between the formats. A record of the true order of commits comes from `watch` in a simulation, and
 * is a `RealRecord` for real processes. It tells each table's `moment`, and in the end gives `checkRun` its `swaps`.
 * `retention` gives the properties that keep history for so many milliseconds, or for the default time.
 */
export const FORMATS = {
  iceberg: {
    createTables,
    workload: { roles: ROLES, aimed: AIMED, drawArguments, perform: PERFORM },
    fifthRoles: ['reader', 'curator'],
    rounds: [1, 2],
    faults: FAULTS,
    watch: ({ swaps }) => ({
      // Moment 0 is when the last table has been made.
      start: () => swaps.splice(0, swaps.length - 1),
      moment: () => swaps.length - 1,
      swaps: () => [...swaps],
    }),
    RealRecord: SwapLog,
    checkRun,
    checkTidied,
    retention: (ms) => ({ 'history.expire.max-snapshot-age-ms': ms && String(ms) }),
    epilogues: { none: 5, tidy: 2, purge: 1, moveOn: 2 },
  },
  delta: {
    createTables: createDeltaTables,
    workload: DELTA_WORKLOAD,
    // A restore has to meet a vacuum, and a log has to grow before it is cleaned.
    fifthRoles: ['reader', 'curator', 'curator'],
    rounds: [2, 3],
    faults: DELTA_FAULTS,
    watch: watchDisk,
    RealRecord: LogFolders,
    checkRun: checkDeltaRun,
    // The log is cleaned as checkpoints are written, and not by a vacuum.
    checkTidied: async () => (path) => path.includes('/_delta_log/'),
    retention: (ms) => ({
      'delta.deletedFileRetentionDuration': ms && `${ms} milliseconds`,
      'delta.logRetentionDuration': undefined,
    }),
    epilogues: { none: 5, tidy: 2, purge: 1 },
    // The log is the truth, so two catalogs can both work on a table.
    sharesTables: true,
    // Commits dated before an earlier one may be a slow clock's, and so of any age, until a later one bounds them.
    doubtsLastTime: true,
  },
}
