import type { Provenance } from '@firnlake/delta/commit/operation'
import type { DeltaState } from '@firnlake/delta/log/state'
import type { ContentFile } from '@firnlake/model/files/content-file'
import type { FileChanges, RowCounts, WriteCall } from '../adapter/table-adapter.js'

/**
 * Describes a write under the names that Spark would log for it. A filter's bound values stay out of the log, as `?`.
 * https://github.com/delta-io/delta/blob/master/PROTOCOL.md#commit-provenance-information
 */
export function provenanceOf(
  { name, where, columns }: WriteCall,
  changes: FileChanges,
  { metadata }: DeltaState,
): Provenance {
  const { insertedRows = 0, updatedRows = 0, deletedRows = 0 } = changes.counts ?? {}
  const isData = ({ content }: ContentFile): boolean => content === 'data'
  const added = changes.added.filter(isData)
  const sum = (measure: 'recordCount' | 'sizeInBytes'): number =>
    added.reduce((total, file) => total + file[measure], 0)
  const files = {
    numAddedFiles: added.length,
    numRemovedFiles: changes.removed?.filter(({ file }) => isData(file)).length ?? 0,
  }
  const output = {
    numFiles: added.length,
    numOutputRows: sum('recordCount'),
    numOutputBytes: sum('sizeInBytes'),
  }
  const rows = rowMetrics({ insertedRows, updatedRows, deletedRows })
  const predicate = where === undefined ? undefined : String(where)
  const logged = (
    operation: string,
    parameters: Record<string, string | undefined>,
    metrics: Record<string, number | string>,
  ): Provenance => ({
    operation,
    parameters: asText(parameters),
    metrics: asText(metrics),
    isBlindAppend: name === 'append',
  })
  const partitionBy = JSON.stringify(metadata.partitionColumns)
  switch (name) {
    case 'append':
      return logged('WRITE', { mode: 'Append', partitionBy }, output)
    case 'overwrite':
      return logged('WRITE', { mode: 'Overwrite', partitionBy, predicate }, { ...output, ...rows })
    case 'replacePartitions':
      return logged(
        'WRITE',
        { mode: 'Overwrite', partitionBy, partitionOverwriteMode: 'dynamic' },
        { ...output, ...rows },
      )
    case 'delete':
      return logged('DELETE', { predicate }, { ...files, numDeletedRows: deletedRows })
    case 'update':
      return logged('UPDATE', { predicate }, { ...files, numUpdatedRows: updatedRows })
    case 'merge':
      return logged(
        'MERGE',
        {
          predicate:
            predicate ?? columns?.map((column) => `target.${column} = source.${column}`).join(' AND '),
        },
        {
          numTargetRowsInserted: insertedRows,
          numTargetRowsUpdated: updatedRows,
          numTargetRowsDeleted: deletedRows,
        },
      )
    case 'revert':
      return logged('REVERT', {}, { ...files, ...rows })
    case 'optimize':
      return logged('OPTIMIZE', { predicate, zOrderBy: JSON.stringify(columns ?? []) }, files)
    case 'convert':
      return logged('CONVERT', { sourceFormat: 'iceberg', partitionBy }, output)
  }
}

/** The metrics of an operation for which Spark has no names of its own. A count that is `NaN` is left out. */
export function rowMetrics({ insertedRows, updatedRows, deletedRows }: RowCounts): Record<string, string> {
  return asText({ numInsertedRows: insertedRows, numUpdatedRows: updatedRows, numDeletedRows: deletedRows })
}

function asText(members: Record<string, string | number | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(members).flatMap(([key, value]) =>
      value === undefined || Number.isNaN(value) ? [] : [[key, String(value)]],
    ),
  )
}
