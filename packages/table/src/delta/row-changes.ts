import { operationOf, REPLACE_TABLE } from '@firnlake/delta/commit/operation'
import { recordCountOf } from '@firnlake/delta/files/read-stats'
import type { Actions, FileAction } from '@firnlake/delta/protocol/actions'
import { textMembers } from '@firnlake/model/json'
import {
  type PartialCounts,
  type RowChanges,
  rowChanges,
  storedCount,
  withoutUpdates,
} from '../adapter/row-changes.js'

/** The rows that some files hold, less those in their deletion vectors, or `NaN` if any file's count is not known. */
export function rowsIn(
  files: readonly FileAction[],
  known?: ReadonlyMap<string, number | undefined>,
): number {
  const rowsOf = (file: FileAction): number => recordCountOf(file) ?? known?.get(file.path) ?? Number.NaN
  return files.reduce((sum, file) => sum + rowsOf(file) - (file.deletionVector?.cardinality ?? 0), 0)
}

/**
 * What a commit says for certain of the rows that it changed. Other engines remove a file without saying how many rows
 * it had, so `recordCounts` may give those by path.
 */
export function changesOf(
  commit: Actions,
  recordCounts?: ReadonlyMap<string, number | undefined>,
): RowChanges {
  const [adds, removes] = [commit.adds, commit.removes].map((files) =>
    files.filter(({ dataChange }) => dataChange !== false),
  ) as [FileAction[], FileAction[]]
  const [added, removed] = [rowsIn(adds), rowsIn(removes, recordCounts)]
  const metrics = textMembers(commit.info?.operationMetrics)
  // These know more than the files do, as of a merge that updated rows to the values that they had.
  const isCounted = 'numInsertedRows' in metrics || 'numTargetRowsInserted' in metrics
  const copiesNoRow = adds.length === 0 || removes.length === 0 || replacesWholeFiles(commit)
  const reported = reportedCounts(operationOf(commit), metrics, removes.length > 0)
  const fromFiles = rowChanges(withoutUpdates(added, removed))
  const filesSayMore = fromFiles.netRows !== null || Object.keys(reported).length === 0
  return !isCounted && copiesNoRow && filesSayMore
    ? fromFiles
    : rowChanges({ ...reported, netRows: added - removed })
}

/** Whether a commit overwrites the whole table, or whole partitions. */
function replacesWholeFiles(commit: Actions): boolean {
  const { mode, ...others } = textMembers(commit.info?.operationParameters)
  const choosesRows = Object.entries(others).some(
    ([key, text]) => /^(predicate|replace)/.test(key) && text !== '[]',
  )
  const operation = operationOf(commit) ?? ''
  return !choosesRows && (operation === 'WRITE' ? mode === 'Overwrite' : operation.includes(REPLACE_TABLE))
}

/** The counts in `operationMetrics`. Spark writes `numDeletedRows` where delta-rs writes `num_deleted_rows`. */
function reportedCounts(
  operation: string | null,
  metrics: Readonly<Record<string, string>>,
  removesFiles: boolean,
): PartialCounts {
  const count = (name: string): number =>
    storedCount(metrics[name] ?? metrics[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)])
  const named = (nameOf: (change: string) => string): PartialCounts => ({
    insertedRows: count(nameOf('Inserted')),
    updatedRows: count(nameOf('Updated')),
    deletedRows: count(nameOf('Deleted')),
  })
  if ('numInsertedRows' in metrics) return named((change) => `num${change}Rows`)
  switch (operation) {
    case 'MERGE':
      return named((change) => `numTargetRows${change}`)
    case 'UPDATE':
      return { insertedRows: 0, updatedRows: count('numUpdatedRows'), deletedRows: 0 }
    case 'DELETE':
      // An engine that drops whole files without reading them may report 0.
      return withoutUpdates(0, count('numDeletedRows') || Number.NaN)
    case 'WRITE':
      return removesFiles
        ? withoutUpdates(Number.NaN, count('numDeletedRows'))
        : withoutUpdates(count('numOutputRows'), 0)
    default:
      return {}
  }
}
