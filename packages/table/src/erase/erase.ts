import { checkOptions } from '@firnlake/model/arguments/checks'
import { MAINTENANCE_OPTIONS } from '@firnlake/model/arguments/progress'
import { invalidArgument, throwIfAborted } from '@firnlake/model/errors'
import type { Filter } from '@firnlake/model/expression/sql-template'
import { isLocal } from '@firnlake/model/storage/location'
import { checkNote, NOTE_OPTIONS } from '../adapter/commit-note.js'
import type { EraseOptions, EraseReport } from '../adapter/eraser.js'
import type { TableAdapter } from '../adapter/table-adapter.js'
import { requireNoTransaction } from '../adapter/table-operations.js'

export type { EraseOptions, EraseReport }

const COPIES =
  'Backups, exports, and tables that were filled or converted from this one keep their own copies.'
const ON_DISK =
  'Snapshots of the file system keep deleted files, and the disk keeps their blocks until it reuses them.'
const IN_BUCKET =
  'A bucket with versioning or replication keeps deleted objects. Delete their noncurrent versions and replicas.'

/** Takes the matching rows out of every file of a table, its history included. */
export async function eraseRows(
  table: TableAdapter,
  where: Filter,
  options: EraseOptions = {},
): Promise<EraseReport> {
  checkOptions('erase', options, ['dryRun', ...NOTE_OPTIONS, ...MAINTENANCE_OPTIONS])
  checkNote(options)
  if (where === undefined || where === null || where === '')
    throw invalidArgument('erase needs a condition, such as "user_id = 7".')
  requireNoTransaction(table.operations, 'erase')
  table.operations.requireWritable()
  throwIfAborted(options.signal)
  const { location } = await table.describe()
  const report = await table.erase(where, options)
  return {
    dryRun: options.dryRun ?? false,
    ...report,
    unreached: [...report.unreached, COPIES, isLocal(location) ? ON_DISK : IN_BUCKET],
  }
}
